"""Compiles the loops that every round of every record runs, on arrays too small for numpy to be quick."""

from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np

from validator.search.exact.kernel.jit import Function, entry_point

Floats = Annotated[np.ndarray, "float64[::1]"]
Matrix = Annotated[np.ndarray, "float64[:, ::1]"]
Cube = Annotated[np.ndarray, "float64[:, :, ::1]"]
Ints = Annotated[np.ndarray, "int64[::1]"]
Flags = Annotated[np.ndarray, "boolean[::1]"]
Choices = Annotated[np.ndarray, "int32[:, ::1]"]
KERNELS: list[Any] = []


def kernel(function: Function) -> Function:
    KERNELS.append(entry_point(function))
    return KERNELS[-1]


@cache
def load() -> None:
    """Compiles them or reads them from the cache, which would otherwise count as the first search's time."""
    for each in KERNELS:
        hints = get_type_hints(each.py_func, include_extras=True)
        kinds = (kind for name, kind in hints.items() if name != "return")
        each.compile(f"({', '.join({int: 'int64', float: 'float64'}.get(k) or k.__metadata__[0] for k in kinds)},)")
