"""Runs a function on each task, in local processes or on a Dask cluster. A task that dies takes no other with it."""

from __future__ import annotations

import faulthandler
import multiprocessing
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from validator.errors import CannotRun, Problem

Task = TypeVar("Task")
Answer = TypeVar("Answer")
CLUSTER_WAIT_SECONDS = 60
MOST_HOURS = 6.0
"""For one task, so that a model that hangs does not hold up the others for ever."""
TASKS_A_PROCESS = 25
"""Then it is replaced, so that what libraries hold on to does not add up."""


def in_processes(
    work: Callable[[Task], Answer], tasks: Sequence[Task], processes: int
) -> Iterator[tuple[Task, Answer | Exception]]:
    """A death breaks a whole pool, so each process has a pool of its own."""
    waiting = list(reversed(tasks))
    idle: list[ProcessPoolExecutor] = []
    used: Counter[ProcessPoolExecutor] = Counter()
    running: dict[Future[Answer], tuple[Task, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < processes:
                pool = idle.pop() if idle else ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _tie)
                task = waiting.pop()
                running[pool.submit(_or_die, work, task, MOST_HOURS)] = task, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, pool = running.pop(future)
                try:
                    answer: Answer | Exception = future.result()
                    used[pool] += 1
                    if used[pool] < TASKS_A_PROCESS:
                        idle.append(pool)
                    else:
                        pool.shutdown()
                except BrokenProcessPool:
                    cause = f"Its process died, or was stopped after {MOST_HOURS:g} hours."
                    answer = CannotRun(Problem(cause, "Run it alone to see why. It may need more memory."))
                    pool.shutdown()
                yield task, answer
    finally:
        for pool in [*idle, *(pool for _, pool in running.values())]:
            pool.shutdown(wait=not running)


def _or_die(work: Callable[[Task], Answer], task: Task, hours: float) -> Answer:
    """The watchdog also ends a library's own code, and logs where it hung."""
    faulthandler.dump_traceback_later(3600 * hours, exit=True)
    try:
        return work(task)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _tie() -> None:
    """Ends this process with its parent, so that a killed monitor leaves nothing running."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def on_cluster(
    work: Callable[[Task], Answer], tasks: Sequence[Task], scheduler: str
) -> Iterator[tuple[Task, Answer | Exception]]:
    """The scheduler gives a dead worker's task to another, so `work` must be safe to repeat."""
    try:
        from distributed import Client
        from distributed import wait as client_wait
    except ImportError:
        raise CannotRun(Problem("--scheduler needs Dask.", "pip install 'fraud-model-validator[dask]'")) from None
    try:
        client = Client(scheduler, set_as_default=False)
        client.wait_for_workers(1, timeout=CLUSTER_WAIT_SECONDS)
    except (OSError, ValueError) as error:
        cause = f"The Dask scheduler at {scheduler} cannot be used: {error}"
        raise CannotRun(Problem(cause, "Check the address, and that the cluster has workers.")) from None
    with client, client.as_current():
        futures = {client.submit(work, task, pure=False): task for task in tasks}
        while futures:
            try:
                done = client_wait(list(futures), 3600 * MOST_HOURS, "FIRST_COMPLETED").done
            except TimeoutError:
                cause = f"The cluster finished no model in {MOST_HOURS:g} hours."
                yield from ((task, CannotRun(Problem(cause, "See its workers' logs."))) for task in futures.values())
                return
            for future in done:
                try:
                    answer = future.result()
                except Exception as error:
                    answer = CannotRun(Problem(f"The cluster could not run it: {type(error).__name__}: {error}"))
                yield futures.pop(future), answer
                future.release()
