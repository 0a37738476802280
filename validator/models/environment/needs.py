"""Works out whether this interpreter can read a model, and what an environment that can must hold."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from validator.errors import CannotRun, Problem
from validator.models.environment.packages import DISTRIBUTIONS, EXTRAS, distributions, installed, series
from validator.models.plan import Contents

# For each series of scikit-learn: the newest Python with wheels for all of it, and the libraries of its time.
_ERAS: dict[tuple[int, ...], tuple[tuple[int, int] | None, tuple[str, ...]]] = {
    (1, 0): ((3, 10), ("numpy<1.24", "scipy<1.11", "pandas<2")),
    (1, 1): ((3, 10), ("numpy<2", "scipy<1.11", "pandas<2.1")),
    (1, 2): ((3, 11), ("numpy<2", "scipy<1.12", "pandas<2.3")),
    (1, 3): ((3, 11), ("numpy<2", "scipy<1.12", "pandas<2.3")),
    (1, 4): ((3, 12), ("scipy<1.15", "pandas<2.3")),
    (1, 5): ((3, 12), ("scipy<1.15", "pandas<2.3")),
    (1, 6): ((3, 13), ("scipy<1.16", "pandas<3")),
    (1, 7): ((3, 13), ("pandas<3",)),
}
_RECENT_PYTHON = (3, 13)
_USUAL_PYTHON = (3, 11)  # may be installed where uv cannot download another
_IMPLIED = {"numpy>=2"}  # uv takes the newest, so models with and without this bound can share an environment


@dataclass(frozen=True)
class Needs:
    saved: dict[str, str]
    """The version of each distribution that saved the model."""
    requirements: tuple[Requirement, ...]
    """What must hold for the model to be read rightly."""
    packages: frozenset[str]
    pins: tuple[Requirement, ...] = ()

    def unmet(self) -> list[Requirement]:
        """A library that is merely absent here is an extra to install, and no reason for another environment."""
        found = [(need, installed(need.name)) for need in self.requirements]
        return [
            need
            for need, version in found
            if (version is None and need.name not in DISTRIBUTIONS.values())
            or (version is not None and not need.specifier.contains(version, prereleases=True))
        ]

    def check(self, versions: Mapping[str, str], python: Path) -> list[str]:
        """Refuses an environment that may misread the model. Releases of one series share their pickles' layout."""
        notes = []
        for name in (DISTRIBUTIONS[package] for package in sorted(self.packages & EXTRAS.keys())):
            if name not in versions:
                fix = "Install it there, or name the environment that runs the model in production."
                raise CannotRun(Problem(f"The model needs {name}, which this environment lacks.", fix, python))
        for name, saved in self.saved.items():
            if series(versions.get(name, "")) != series(saved):
                has = f"{name} {versions[name]}" if name in versions else f"no {name}"
                cause = f"The model was saved with {name} {saved}, and this environment has {has}."
                fix = f"Install {name}=={saved} there, or leave out --python to have an environment built."
                raise CannotRun(Problem(cause, fix, python))
            if versions[name] != saved:
                notes.append(f"The model was saved with {name} {saved} and scored with {versions[name]}.")
        return notes

    def recipe(self) -> tuple[list[str], list[str]]:
        """The Python versions to try, and what to install."""
        exact = {need.name for need in self.requirements if "==" in str(need)}
        needs = [*self.requirements, *(pin for pin in self.pins if pin.name not in exact)]
        wanted, named = [str(need) for need in needs], {need.name for need in needs}
        sklearn = self.saved.get("scikit-learn")
        xgboost = Version(self.saved.get("xgboost", "99"))
        if "scikit-learn" not in named and (xgboost < Version("2.1.4") or "lightgbm<4" in wanted):
            sklearn = "1.3" if xgboost < Version("2") or "lightgbm<4" in wanted else "1.5"
            wanted.append(f"scikit-learn=={sklearn}.*")  # later ones break these libraries' wrappers
        newest, era = _ERAS.get(series(sklearn or ""), (None, ()))
        wanted += [bound for bound in era if Requirement(bound).name not in named]
        wanted += distributions(self.packages)
        if sys.platform != "darwin" and xgboost >= Version("2.1.1"):
            wanted = [re.sub(r"^xgboost(?![\w-])", "xgboost-cpu", line) for line in wanted]  # without CUDA's 300 MB
        here = sys.version_info[:2]
        pythons = [min(here, newest), min(_USUAL_PYTHON, newest)] if newest else [here, _RECENT_PYTHON]
        return [f"{major}.{minor}" for major, minor in dict.fromkeys(pythons)], sorted(set(wanted) - _IMPLIED)


def find_needs(contents: Contents, stated: Sequence[str], path: Path, pins: Sequence[str] = ()) -> Needs:
    """`stated` requirements are the user's. An MLflow folder's `pins` are used where an environment is built."""
    saved: dict[str, str] = {}
    for package, version in sorted(contents.versions):
        name = DISTRIBUTIONS[package]
        if not re.fullmatch(r"\d+(\.\d+){1,3}\.?(post|rc|dev|a|b)?\d*", version):
            raise CannotRun(Problem(f"The file gives {version[:40]!r} as its version of {name}.", "", path))
        if series(saved.get(name, version)) != series(version):
            cause = f"Parts of the model were saved with {name} {saved[name]}, and others with {version}."
            raise CannotRun(Problem(cause, "Ask for all of its files from the environment that runs it.", path))
        saved[name] = version
    requirements = [_requirement(line) for line in stated]
    named = {need.name for need in requirements}
    found = [*(f"{name}=={version}" for name, version in saved.items()), *sorted(contents.bounds)]
    requirements += [need for need in map(Requirement, found) if need.name not in named or need.name in saved]
    return Needs(saved, tuple(requirements), frozenset(contents.packages), tuple(map(_requirement, pins)))


def _requirement(line: str) -> Requirement:
    need = Requirement(line)
    need.name = canonicalize_name(need.name).replace("xgboost-cpu", "xgboost")
    return need
