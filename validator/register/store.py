"""Runs and trail entries, to and from the database."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from validator.assessment.history.runs import History, Run, Snapshot
from validator.assessment.history.trail import Entry
from validator.inputs.inventory import Inventory
from validator.register.database import Database
from validator.register.schema import runs, trail


def register_location(inventory: Inventory) -> str:
    override = os.environ.get("VALIDATE_REGISTER")
    location = override or inventory.monitoring.register_at
    if "://" in location:
        return location
    folder = Path() if override or inventory.source_file is None else inventory.source_file.parent
    return str((folder / Path(location).expanduser()).resolve())


class Pages:
    """The register inside one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def trail(self, model: str | None = None) -> list[Entry]:
        query = trail.select() if model is None else trail.select().where(trail.c.model == model)
        rows = self._connection.execute(query.order_by(trail.c.id)).mappings()
        return [Entry.model_validate({**row, "recorded_at": _in_utc(row["recorded_at"])}) for row in rows]

    def history(self, model: str) -> History:
        query = runs.select().where(runs.c.model == model).order_by(runs.c.date, runs.c.id)
        found = [Run.model_validate(dict(row)) for row in self._connection.execute(query).mappings()]
        return History(runs=found, trail=self.trail(model))

    def add_run(self, snapshot: Snapshot, folder: Path) -> int:
        insert = runs.insert().values(
            model=snapshot.model,
            date=snapshot.date,
            outcome=snapshot.outcome,
            folder=str(folder.resolve()),
            finished=False,
            snapshot=snapshot.model_dump(mode="json"),
            recorded_at=datetime.now(UTC),
        )
        return self._connection.execute(insert.returning(runs.c.id)).scalar_one()

    def finish_run(self, run: int) -> None:
        self._connection.execute(runs.update().where(runs.c.id == run).values(finished=True))

    def append(self, entries: list[Entry], run: int | None = None) -> None:
        for entry in entries:
            row = entry.model_dump(mode="json") | {"date": entry.date, "recorded_at": datetime.now(UTC), "run": run}
            self._connection.execute(trail.insert().values(row))


class Register(Database):
    """Reading never creates the file."""

    @contextmanager
    def writing(self) -> Iterator[Pages]:
        with self.transaction(write=True) as connection:
            yield Pages(connection)

    def history(self, model: str) -> History:
        if not self.exists:
            return History()
        with self.transaction(write=False) as connection:
            return Pages(connection).history(model)

    def trail(self) -> list[Entry]:
        if not self.exists:
            return []
        with self.transaction(write=False) as connection:
            return Pages(connection).trail()


def _in_utc(moment: datetime) -> datetime:
    """SQLite keeps no time zone."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
