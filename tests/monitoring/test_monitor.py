import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.monitoring.bank import ACTION_SPACE, endpoint, scores, write_bank
from tests.monitoring.runs import day
from tests.services.loopback import HANG_UP, Reply, serving
from tests.services.ticket_servers import ENVIRONMENT, KEY, JiraCloud
from validator import read_result
from validator.cli import main
from validator.monitoring.workers import in_processes, on_cluster
from validator.register.store import Register

TOOLS = Path(sys.executable).parent
QUICK = ["--only", "cost-to-evade", "--format", "json", "--jobs", "1"]


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, tmp_path):
    """A new process takes seconds to start, so only the tests about processes start any."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "validator.monitoring.monitor.in_processes", lambda work, tasks, _: ((t, work(t)) for t in tasks)
    )


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def monitor(on, *options):
    return command("monitor", "--as-of", day(on), *QUICK, *options)


def runs(model, register="validation_register.sqlite"):
    return Register(register).history(model).runs


def test_the_schedule_the_exit_status_and_the_metrics(tmp_path, capsys):
    odd = 'B "2"/../x'
    models = {"A": {}, odd: {"data": "hard.csv", "tier": 2, "policy": "strict.yaml"}}
    write_bank(tmp_path, Z={"data": "absent_*.csv"}, **models)
    (tmp_path / "strict.yaml").write_text("min_records: 500")
    assert monitor(0, "--prometheus", "metrics/validate.prom") == 2
    metrics = Path("metrics/validate.prom").read_text().splitlines()
    assert {
        'validate_model_failed{model="Z"} 1',
        'validate_model_outcome{model="A",outcome="breach"} 1',
        r'validate_model_outcome{model="B \"2\"/../x",outcome="inconclusive"} 1',
        'validate_findings_open{model="A",severity="medium"} 1',
    } <= set(metrics)
    log = capsys.readouterr().err
    assert "Z: could not run" in log and "\x1b" not in log
    [page] = Path("reports/portfolio").glob("*/portfolio.json")
    listed = json.loads(page.read_text())["models"]
    assert [model["id"] for model in listed] == ["Z", "A", odd]
    assert (page.parent / listed[1]["report"] / "result.json").exists()

    write_bank(tmp_path, **models)
    assert (monitor(30), len(runs("A")), len(runs(odd))) == (1, 1, 1)
    write_bank(tmp_path, **models | {"A": {"data": "hard.csv"}})
    assert (monitor(31), len(runs("A")), len(runs(odd))) == (3, 2, 1)
    assert (monitor(32, "--all"), len(runs("A")), len(runs(odd))) == (3, 3, 2)


def test_a_pass_does_not_outlive_the_terms_that_it_was_won_on(tmp_path):
    def write(threshold=0.5, **space):
        write_bank(tmp_path, A={"data": "hard.csv", "threshold": threshold})
        (tmp_path / "attacker.yaml").write_text(json.dumps(ACTION_SPACE | space))

    write()
    assert monitor(0) == 0
    write(approved_by="Ann")
    assert (monitor(1), len(runs("A"))) == (0, 1)
    write(features={"x": {"shift": [-9, 0]}})
    assert (monitor(2), len(runs("A"))) == (1, 2)
    write()
    assert monitor(3) == 0
    write(threshold=0.997)
    assert (monitor(4), monitor(5), len(runs("A"))) == (1, 1, 4)
    write(threshold=0.997, features="broken")
    assert monitor(6) == 2


def test_reports_reach_their_tickets_once_and_only_when_asked(tmp_path, monkeypatch, capsys):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with serving(JiraCloud()) as jira:
        write_bank(tmp_path, A={"ticket": {"system": "jira-cloud", "url": jira.url, "key": KEY}})
        assert monitor(0, "--format", "pdf") == 1
        assert list(Path("reports/portfolio").glob("*/portfolio.pdf"))
        folder = Path(runs("A")[0].folder)
        [pdf] = folder.glob("*.pdf")
        (folder / "A-0 with customers.pdf").write_bytes(b"%PDF private")
        assert (command("attach", folder, "--dry-run"), jira.requests) == (0, [])
        honest = (folder / "result.json").read_text()
        (folder / "result.json").write_text(honest.replace('"breach"', '"within_tolerance"'))
        assert (command("attach", folder), jira.requests) == (2, [])
        (folder / "result.json").write_text(honest)
        honest_pdf = pdf.read_bytes()
        pdf.write_bytes(b"%PDF private")
        assert (command("attach", folder), jira.requests) == (2, [])
        pdf.write_bytes(honest_pdf)

        jira.faults.append(Reply(403, {}))
        assert monitor(1, "--format", "pdf", "--attach") == 2
        retry = capsys.readouterr().err.partition("Retry with: validate ")[2].splitlines()[0].split()
        assert command(*retry) == command(*retry) == 0
    assert [content for _, content in jira.answer.files] == [pdf.read_bytes()]
    [comment] = jira.answer.comments
    assert f"due {day(180)}" in str(comment)


def test_the_portfolio_quotes_no_cell_of_a_bad_file(tmp_path, capsys):
    write_bank(tmp_path, A={"data": "bad.csv"})
    (tmp_path / "bad.csv").write_text((tmp_path / "easy.csv").read_text() + "Ann Customer,0,1\n")
    assert monitor(0) == 2
    [page] = Path("reports/portfolio").glob("*/portfolio.json")
    assert "Ann Customer" in capsys.readouterr().err and "Ann Customer" not in page.read_text()


def test_a_process_that_dies_takes_only_its_own_task(monkeypatch):
    monkeypatch.setattr("validator.monitoring.workers.TASKS_A_PROCESS", 1)
    answers = dict(in_processes(signal.raise_signal, [signal.SIGKILL, signal.SIGCHLD, signal.SIGURG], 2))
    assert "died" in str(answers.pop(signal.SIGKILL))
    assert answers == {signal.SIGCHLD: None, signal.SIGURG: None}


def test_a_task_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr("validator.monitoring.workers.MOST_HOURS", 1 / 3600)
    answers = dict(in_processes(time.sleep, [600, 0], 1))
    assert ("was stopped" in str(answers[600]), answers[0]) == (True, None)


def test_a_pass_against_a_weaker_attacker_is_not_the_portfolios(tmp_path):
    write_bank(tmp_path, A={})
    Path("weak.yaml").write_text("features: {x: {shift: [-0.001, 0], step: 0.001}}")
    alone = ["--inventory-id", "A", "--as-of", day(0), *QUICK, "--action-space"]
    assert (command(*alone, "attacker.yaml"), command(*alone, "weak.yaml")) == (1, 0)
    assert (monitor(1), len(runs("A"))) == (1, 2)


def test_a_cluster_that_hangs_is_given_up(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("validator.monitoring.workers.MOST_HOURS", 1 / 3600)
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=2, **settings) as cluster:
        answers = dict(on_cluster(time.sleep, [2, 0], cluster.scheduler_address))
    assert ("finished no model" in str(answers[2]), answers[0]) == (True, None)


def test_a_killed_monitor_leaves_no_process_and_is_resumed(tmp_path):
    workers = []

    def kill_monitor(_):
        workers.extend(process.children(recursive=True))
        process.kill()
        psutil.wait_procs(workers, timeout=0.5)
        return HANG_UP

    with serving(lambda request: Reply(200, scores(request))) as server:
        server.faults.append(kill_monitor)
        write_bank(tmp_path, A={}, B={"endpoint": endpoint(server), "data": "hard.csv"})
        process = psutil.Popen([TOOLS / "validate", "monitor", "--as-of", str(day(0)), *QUICK], stderr=subprocess.PIPE)
        process.communicate(timeout=120)  # the pipe stays open while any of its processes lives
        assert workers and (len(runs("A")), len(runs("B"))) == (1, 0)
        assert (monitor(1), len(runs("A")), len(runs("B"))) == (1, 1, 1)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, monkeypatch):
    def start(*arguments, **variables):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [TOOLS / "dask", *arguments, *options], env=os.environ | variables, stderr=subprocess.PIPE, text=True
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        scheduler = start("scheduler", "--port", "0")
        address = next(line.split()[-1] for line in scheduler.stderr if "Scheduler at" in line)
        # Each worker signs in with its own name, which tells the endpoint whom to kill.
        workers = {name: start("worker", address, "--no-nanny", "--nthreads", "1", TOKEN=name) for name in "ab"}
        assert all(any("Registered to" in line for line in worker.stderr) for worker in workers.values())
        server = stack.enter_context(serving(lambda request: Reply(200, scores(request))))
        server.faults.append(lambda request: workers[request.headers["Authorization"][-1]].kill() or HANG_UP)
        remote = endpoint(server, credentials={"token_env": "TOKEN"})
        write_bank(tmp_path, A={"endpoint": remote}, B={}, C={"data": "hard.csv"})
        monkeypatch.setenv("VALIDATE_REGISTER", "cluster.sqlite")
        assert monitor(0, "--scheduler", address) == 1
        assert {request.headers["Authorization"] for request in server.requests} == {"Bearer a", "Bearer b"}
        monkeypatch.delenv("VALIDATE_REGISTER")
        monkeypatch.setenv("TOKEN", "local")
        assert monitor(0) == 1
    for model in "ABC":
        [spread], [local] = runs(model, "cluster.sqlite"), runs(model)
        assert read_result(Path(spread.folder)).reproducible() == read_result(Path(local.folder)).reproducible()
