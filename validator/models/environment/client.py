"""A model that lives in another interpreter."""

from __future__ import annotations

import contextlib
import json
import pickle
import subprocess
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem
from validator.models.environment import wire
from validator.models.model import Model, ModelInfo, Unavailable
from validator.models.plan import Plan
from validator.models.structure.types import Structure


class Worker:
    def __init__(self, python: Path, *supplements: Path) -> None:
        self._process: Any
        self._python, self._lock = python, threading.Lock()
        self.released: deque[int] = deque()
        """The models that the next call tells it to forget."""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        # -I keeps PYTHONPATH and the working folder, with their other versions, off the path.
        command = [str(python.absolute()), "-I", str(Path(__file__).with_name("worker.py")), *map(str, supplements)]
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
            )
        except OSError as error:
            self._errors.close()
            fix = "Give --python an interpreter, or the folder of a virtual environment."
            raise CannotRun(Problem(f"This Python cannot be started: {error.strerror}.", fix, python)) from error
        self.close = weakref.finalize(self, _end, self._process, self._errors)
        try:
            self.versions: dict[str, str] = json.loads(cast(Any, self._process.stdout).readline())
        except ValueError as error:
            raise self._failure() from error

    def call(self, number: int, method: str, *arguments: Any) -> Any:
        with self._lock:
            released = [self.released.popleft() for _ in range(len(self.released))]
            try:
                wire.send(self._process.stdin, (released, number, method, arguments))
                kind, reply = wire.receive(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                raise self._failure() from error
            except BaseException:
                self.close()  # the reply to an interrupted call must not be taken for the next one's
                raise
        if kind == "problems":
            raise CannotRun(*reply)
        if kind == "unavailable":
            raise Unavailable(reply)
        return reply

    def open(self, plan: Plan) -> WorkerModel:
        number, info = self.call(0, "open", plan)
        return WorkerModel(self, number, info, owns_worker=True)

    def _failure(self) -> CannotRun:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._errors.seek(max(0, self._errors.seek(0, 2) - 2000))
        said = self._errors.read().decode(errors="replace").strip().splitlines()
        cause = f"The model's process stopped with status {self._process.returncode}."
        fix = "Check that its environment has Python 3.9 or later, libraries that work together, and enough memory."
        return CannotRun(Problem(cause, f"{fix} It said: {said[-1]}" if said else fix, self._python))


def _end(process: Any, errors: Any) -> None:
    process.kill()
    process.wait()
    for stream in (process.stdin, process.stdout, errors):
        with contextlib.suppress(OSError):
            stream.close()


class WorkerModel(Model):
    def __init__(self, worker: Worker, number: int, info: ModelInfo, owns_worker: bool = False) -> None:
        self._worker, self._number, self.info = worker, number, info
        self._release = weakref.finalize(self, worker.released.append, number)
        self._owns_worker = owns_worker

    def _call(self, method: str, table: pd.DataFrame, *arguments: Any) -> Any:
        read = [name for name in self.info.features or () if name in table.columns]
        return self._worker.call(self._number, method, table[read], *arguments)

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return self._call("score", table)

    def structure(self, sample: pd.DataFrame) -> Structure:
        return self._call("structure", sample)

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        return self._call("transform", table)

    def margin_band(self, threshold: float) -> tuple[float, float]:
        return self._worker.call(self._number, "margin_band", threshold)

    def gradient(self, table: pd.DataFrame, features: list[str]) -> np.ndarray:
        return self._call("gradient", table, list(features))

    def refit(self, table: pd.DataFrame, fraud: np.ndarray, seed: int, without: Collection[str] = ()) -> Model:
        return WorkerModel(self._worker, *self._call("refit", table, np.asarray(fraud, bool), seed, list(without)))

    def refit_work(self, rows: int) -> float:
        return self._worker.call(self._number, "refit_work", rows)

    def name_features(self, features: Sequence[str]) -> None:
        named = self._worker.call(self._number, "name_features", list(features))
        self.info = replace(self.info, features=named.features, numbers=named.numbers, categories=named.categories)

    def close(self) -> None:
        self._release()
        if self._owns_worker:
            self._worker.close()
