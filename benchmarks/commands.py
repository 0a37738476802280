"""Time every command and the Python API on the demo, and on ten times its records: python benchmarks/commands.py"""

import contextlib
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import OUTCOMES, VALIDATE, timed

BUILD = """
import sys, pathlib, pandas, yaml
from validator.starter.demo import build_example
inventory = build_example("cards", pathlib.Path(sys.argv[1]))
holdout = inventory.parent / "data/holdout.parquet"
pandas.concat([pandas.read_parquet(holdout)] * int(sys.argv[2])).to_parquet(holdout, index=False)
content = yaml.safe_load(inventory.read_text())
content["models"][0]["ticket"] = {"system": "jira-cloud", "url": "https://example.com", "key": "MRM-1"}
inventory.write_text(yaml.safe_dump(content))
"""
VALIDATIONS = {
    "The main job: every test, and the PDF": "--inventory-id FRD-12 --out run",
    "The main job: cost-to-evade, as JSON": "--inventory-id FRD-12 --only cost-to-evade --format json --trial",
    "stand-in": "stand-in --inventory-id FRD-12",
    "monitor, with nothing due": "monitor",
    "monitor, with the model due": "monitor --all",
}
OTHERS = {
    "--help": "--help",
    "init": "init models/frd-12.pkl --data data/holdout.parquet --threshold 0.2 --inventory-id N --inventory new.yaml",
    "check": "check",
    "verify": "verify run",
    "issue": "issue run --by Validator",
    "worked-examples": "worked-examples run",
    "findings": "findings",
    "attach, as a dry run": "attach run --dry-run",
}
API = {
    "validate": "validate(inventory_id='FRD-12', trial=True)",
    "validate, for cost-to-evade": "validate(inventory_id='FRD-12', only='cost-to-evade', formats='json', trial=True)",
    "verify": "verify('run')",
    "read_result": "read_result('run')",
}


def row(name: str, folders: list[Path], command: list[str], statuses: tuple[int, ...] = (0,)) -> None:
    cells = []
    for folder in folders:
        with contextlib.chdir(folder):
            cells.append("{:.1f} | {:,.0f} |".format(*timed(*command, statuses=statuses)))
    print(f"| {name} |", *cells, *["| |"] * (2 - len(cells)), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, times) for times in ("1", "10")]
        for folder in folders:
            subprocess.run([sys.executable, "-c", BUILD, folder, folder.name], check=True)
        print("| Command | Demo, s | MB | Ten times, s | MB |\n|---|--:|--:|--:|--:|")
        for commands, statuses in ((VALIDATIONS, OUTCOMES), (OTHERS, (0,))):
            for name, arguments in commands.items():
                row(name, folders, [VALIDATE, *shlex.split(arguments)], statuses)
        for name, call in API.items():
            row(f"Python: {name}", folders, [sys.executable, "-c", f"import validator; validator.{call}"])
        for example in ("cards", "sessions"):
            row(f"demo --example {example}", folders[:1], [VALIDATE, "demo", example, "--example", example])


if __name__ == "__main__":
    main()
