import csv
import io
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from typer.testing import CliRunner

from tests.monitoring.runs import FINDING, day, record
from validator.assessment.history.trail import standings
from validator.cli.findings import findings
from validator.errors import CannotRun
from validator.register import schema
from validator.register.store import Register

INVENTORY = "models: [{id: FRD-1, name: Cards, owner: Ann, label: fraud}]"
NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.execute("ALTER TABLE runs ADD COLUMN remark TEXT")
"""
DIES_WHILE_WRITING = """
import sys
from pathlib import Path
from tests.monitoring.runs import observe
from validator.register.store import Register

register = Register(sys.argv[1])
with register.claim("FRD-1"), register.writing() as pages:
    now, entries = observe(pages.history("FRD-1"), 0)
    pages.append(entries, pages.add_run(now, Path()))
    print("written", flush=True)
    sys.stdin.read()
"""


def execute(register, statement):
    with register.transaction(write=True) as connection:
        connection.exec_driver_sql(statement)


def test_the_migrations_build_the_declared_schema(location):
    with Register(location).transaction(write=True) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "register_version"})
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []


def test_an_upgrade_keeps_every_entry_and_a_failed_one_changes_nothing(location, tmp_path, monkeypatch):
    record(Register(location), 0)
    before = Register(location).history("FRD-1")
    migrations = shutil.copytree(Path(schema.__file__).with_name("migrations"), tmp_path / "migrations")
    monkeypatch.setattr("validator.register.database.MIGRATIONS", str(migrations))
    step = NEXT_MIGRATION.format(schema.VERSION)
    monkeypatch.setattr(schema, "VERSION", "9000")
    (migrations / "versions/9000.py").write_text(f"{step}    op.execute('SELECT * FROM nowhere')")
    with pytest.raises(CannotRun, match="nowhere"):
        Register(location).history("FRD-1")
    (migrations / "versions/9000.py").write_text(step)
    assert Register(location).history("FRD-1") == before
    execute(Register(location), "UPDATE runs SET remark = 'upgraded'")


def test_a_newer_schema_is_left_alone(location):
    execute(Register(location), "UPDATE register_version SET version_num = '9999'")
    with pytest.raises(CannotRun, match="schema 9999"):
        record(Register(location), 0)


@pytest.mark.parametrize("statement", ["DELETE FROM trail", "UPDATE trail SET why = 'x'"])
def test_the_database_keeps_the_trail_append_only(location, statement):
    record(Register(location), 0)
    with pytest.raises(CannotRun, match="append-only"):
        execute(Register(location), statement)


def test_concurrent_first_runs_raise_one_finding(location):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda on: record(Register(location), on), range(8)))
    history = Register(location).history("FRD-1")
    [finding] = standings(history.trail, day(10))
    assert [run.snapshot.date for run in history.runs] == [day(on) for on in range(8)]
    assert [entry.kind for entry in history.trail].count("new") == 1
    assert (finding.raised, finding.last_seen) == (history.trail[0].date, day(7))


def test_a_kill_leaves_no_half_of_a_run_and_frees_its_claim(location):
    register, claimed = Register(location), threading.Event()

    def claim():
        with register.claim("FRD-1"):
            claimed.set()

    command = [sys.executable, "-c", DIES_WHILE_WRITING, location]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"written\n"
        threading.Thread(target=claim, daemon=True).start()
        assert not claimed.wait(0.2)
        process.kill()
    assert claimed.wait(30)
    record(register, 5)
    history = register.history("FRD-1")
    assert (len(history.runs), [entry.date for entry in history.trail]) == (1, [day(5)])


def test_a_register_that_cannot_be_used_says_so_without_its_password(tmp_path):
    (tmp_path / "notes").write_text("not a database, but worth keeping")
    no_server = f"postgresql://ann:s3cret@/risk?host={tmp_path}"
    for location in (str(tmp_path / "notes"), no_server, "mysql://ann:s3cret@localhost/risk"):
        with pytest.raises(CannotRun, match="register") as failure:
            Register(location).check_writable()
        assert "s3cret" not in str(failure.value)
    assert (tmp_path / "notes").read_text() == "not a database, but worth keeping"


def command(tmp_path, *arguments):
    (tmp_path / "inventory.yaml").write_text(INVENTORY)
    before = ["--inventory", str(tmp_path / "inventory.yaml"), "--as-of", str(day(100))]
    return CliRunner().invoke(findings, [*before, *arguments], catch_exceptions=False).stdout


def test_listing_creates_nothing(tmp_path):
    assert json.loads(command(tmp_path, "--format", "json")) == []
    assert [path.name for path in tmp_path.iterdir()] == ["inventory.yaml"]
    with pytest.raises(CannotRun, match="Did you mean 'FRD-1'"):
        command(tmp_path, "--inventory-id", "FRD1")


def test_decisions_from_the_command_line(location, tmp_path, monkeypatch):
    monkeypatch.setenv("VALIDATE_REGISTER", location)
    record(Register(location), 0, owner="=cmd|'/c calc'!A1;=2+2 [bold]")
    assert "A1;=2+2 [bold]" in command(tmp_path, "--status", "overdue")
    signed = [FINDING, "--by", "@Bo", "--why", " \t=1+1"]
    command(tmp_path, "respond", *signed)
    command(tmp_path, "extend", *signed, "--until", str(day(150)))
    assert FINDING not in command(tmp_path, "--status", "overdue")
    command(tmp_path, "accept", *signed, "--until", str(day(300)))
    assert FINDING in command(tmp_path, "--status", "accepted")
    command(tmp_path, "close", *signed, "--without-retest")
    [finding] = json.loads(command(tmp_path, "--format", "json"))
    assert (finding["state"], finding["due"]) == ("closed", str(day(150)))
    entries = list(csv.DictReader(io.StringIO(command(tmp_path, "trail", FINDING, "--format", "csv"))))
    assert [entry["kind"] for entry in entries] == ["new", "response", "extension", "acceptance", "closure"]
    assert (entries[1]["by"], entries[1]["why"], entries[1]["date"]) == ("'@Bo", "'=1+1", str(day(100)))
    [row] = csv.DictReader(io.StringIO(command(tmp_path, "--format", "csv")))
    assert row["owner"].startswith("'=cmd")
    with pytest.raises(CannotRun, match="Did you mean"):
        command(tmp_path, "respond", "FRD-1/evasoin", *signed[1:])
