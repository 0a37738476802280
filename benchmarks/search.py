"""Time the search beside its peers, in one run: python benchmarks/search.py CASES PEERS [--only PART ...]

CASES holds a model_inventory.yaml and its models. PEERS holds baseline.py (CP-SAT), versus_treecf.py and referee.py.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from timing import VALIDATE, timed

Line = dict[str, Any]


@dataclass
class Run:
    seconds: float
    """Of the cost-to-evade test."""
    process_seconds: float
    megabytes: float
    evidence: Path
    lines: list[Line]

    @property
    def each(self) -> float:
        return self.seconds / len(self.lines)

    @property
    def proven(self) -> str:
        settled = ("optimal", "impossible")
        count = sum(line["status"] in settled and line["fewest_moves_status"] in settled for line in self.lines)
        return f"{count}/{len(self.lines)}"


class Benchmark:
    def __init__(self, cases: Path, peers: Path, peer_records: int, scratch: Path) -> None:
        self.inventory, self.peers, self.scratch = cases / "model_inventory.yaml", peers, scratch
        self.peer_records = peer_records
        self.records = {record["id"]: record for record in yaml.safe_load(self.inventory.read_text())["models"]}
        self.readable = [case for case in self.records if not case.endswith("-mlp")]
        self.ours = cache(self.validate)

    def validate(self, case: str, *options: str, jobs: int = 1) -> Run:
        out = Path(tempfile.mkdtemp(dir=self.scratch)) / "out"
        where = ["--inventory", self.inventory, "--inventory-id", case, "--out", out, "--trial"]
        what = ["--only", "cost-to-evade", "--format", "json", "--jobs", str(jobs)]
        seconds, megabytes = timed(VALIDATE, *where, *what, *options)
        test = json.loads((out / "result.json").read_text())["tests"]["cost-to-evade"]
        lines = [json.loads(line) for line in (out / "evasions.jsonl").read_text().splitlines()]
        return Run(test["seconds"], seconds, megabytes, out / "evasions.jsonl", lines)

    def peer(self, script: str, case: str, argument: object) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", str(self.peers / script), str(self.inventory), case, str(argument)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise SystemExit(f"{script} gave nothing for {case}:\n{done.stderr}")
        return done

    def solver(self) -> None:
        print(
            "| Case | Proven | Ours, ms | CP-SAT, ms | Ratio | Same answers | Referee |\n|---|--:|--:|--:|--:|--:|---|"
        )
        ratios = {}
        for case in self.readable:
            run, theirs = self.ours(case), []
            if not case.endswith("-wide"):  # the solver takes minutes a record on these
                theirs = [
                    json.loads(line)
                    for line in self.peer("baseline.py", case, self.peer_records).stdout.split("\n")[:-1]
                ]
            referee = self.peer("referee.py", case, run.evidence).stdout.strip().rpartition(", ")[2]
            against = "| | |"
            if theirs:
                each, ours = (
                    statistics.mean(line["seconds"] for line in theirs),
                    {line["row"]: line for line in run.lines},
                )
                proven = [line for line in theirs if line["proven"]]
                ratios[case] = each / run.each
                same = sum(_same(ours[line["row"]], line) for line in proven)
                against = f"{each * 1e3:,.0f} | {ratios[case]:,.0f}× | {same}/{len(proven)} |"
            print(f"| {case} | {run.proven} | {run.each * 1e3:.2f} | {against} {referee} |", flush=True)
        trees = [ratio for case, ratio in ratios.items() if not case.endswith("-lr")]
        print(f"\nTree cases: geometric mean {statistics.geometric_mean(trees):,.0f}×, least {min(trees):,.0f}×")

    def treecf(self) -> None:
        for case in (case for case in self.records if case.endswith("-distance")):
            run = self.ours(case)
            theirs = [json.loads(line) for line in self.peer("versus_treecf.py", case, 20).stdout.splitlines()]
            each, ours = statistics.mean(line["seconds"] for line in theirs), run.process_seconds / len(run.lines)
            print(
                f"{case}: our whole process {ours * 1e3:.1f} ms a record ({run.proven} proven), treecf {each:.1f} s "
                f"({sum(line['proven'] for line in theirs)}/{len(theirs)} proven): {each / ours:,.0f}×"
            )

    def jobs(self) -> None:
        for case in sorted(self.readable, key=lambda case: -self.ours(case).seconds)[:3]:
            one, two = self.ours(case), self.validate(case, jobs=2)
            same = "identical" if one.evidence.read_bytes() == two.evidence.read_bytes() else "DIFFERENT"
            ratio = one.seconds / two.seconds
            print(f"{case}: {one.seconds:.1f} s on one job, {two.seconds:.1f} s on two: {ratio:.2f}×, {same} evidence")

    def scale(self) -> None:
        case = next(case for case in self.records if case.endswith("-lgbm"))
        table = pd.read_parquet(self.inventory.parent / self.records[case]["data"])
        fraud = table[self.records[case]["label"]] == 1
        for frauds, rows in ((1_000, 150_000), (10_000, 1_500_000)):
            parts = ((table[fraud], frauds), (table[~fraud], rows - frauds))
            sample = pd.concat([part.sample(count, replace=True, random_state=0) for part, count in parts])
            sample.to_parquet(self.scratch / "scaled.parquet", index=False)
            run = self.validate(case, "--data", str(self.scratch / "scaled.parquet"))
            print(
                f"{case}, {frauds:,} frauds in {rows:,} rows: search {run.seconds:.1f} s, "
                f"whole process {run.process_seconds:.1f} s, {run.megabytes:,.0f} MB"
            )

    def scores(self) -> None:
        subprocess.run([sys.executable, Path(__file__).with_name("blackbox.py"), self.inventory.parent], check=True)

    def start(self) -> None:
        print(f"validate --help: {statistics.median(timed(VALIDATE, '--help')[0] for _ in range(9)):.2f} s")


def _same(ours: Line, theirs: Line) -> bool:
    if ours["cost"] is None or theirs["cost"] is None:
        return ours["cost"] is theirs["cost"]
    return abs(ours["cost"] - theirs["cost"]) < 1e-3 and ours["fewest_moves"] == theirs["fewest_moves"]


def main() -> None:
    parts = ["solver", "treecf", "jobs", "scale", "scores", "start"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peer-records", type=int, default=40, help="how many records of each case the solver gets")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.cases, arguments.peers, arguments.peer_records, Path(scratch))
        benchmark.validate(benchmark.readable[0], "--records", "1")  # so that no timed run compiles
        for part in arguments.only:
            getattr(benchmark, part)()
            print(flush=True)


if __name__ == "__main__":
    main()
