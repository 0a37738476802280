"""Adversarial validation of fraud models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from validator.assessment.result import Result, read_result
    from validator.errors import CannotRun
    from validator.run.job import validate
    from validator.run.verification.verify import verify

__all__ = ["CannotRun", "Result", "read_result", "validate", "verify"]

# Imported on first use: `validate --help` and a model's own environment both import this package.
_HOMES = {
    "CannotRun": "errors",
    "Result": "assessment.result",
    "read_result": "assessment.result",
    "validate": "run.job",
    "verify": "run.verification.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
