"""From whatever users pass to the arrays and numbers that the native module takes."""

import math
import operator
import os
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]
SparseRows: TypeAlias = tuple[int, NDArray[np.uintp], NDArray[np.uintp], Floats]


def floats(name: str, value: Any, absent: float = math.nan) -> Floats:
    """An array of any shape, with `absent` for each None or masked entry."""
    try:
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind == "O":
            array = np.array([absent if entry is None else entry for entry in array.flat], float).reshape(array.shape)
        if array.dtype.kind not in "fiub":
            raise TypeError(f"it holds {array.dtype}")
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be an array of real numbers: {error}") from None
    if hasattr(value, "filled"):
        array = np.where(np.ma.getmaskarray(value), absent, array)
    return np.require(array, np.float64, ["C", "A"])


def vector(name: str, value: Any, absent: float = math.nan) -> Floats:
    """A vector, which may be given as one row or column, or a single number."""
    array = floats(name, value, absent)
    if sum(size != 1 for size in array.shape) > 1:
        raise InputError(f"`{name}` must be a vector, but has the shape {array.shape}")
    return array.reshape(-1) if array.ndim else array


def entries(name: str, value: Any, length: int, absent: float = math.nan) -> list[float]:
    """A vector of this length, for which one number may stand."""
    array = vector(name, value, absent)
    if array.ndim and len(array) != length:
        raise InputError(f"`{name}` has {len(array)} entries, but there are {length} variables")
    return list(array.tolist()) if array.ndim else [float(array)] * length


def labels(value: Any) -> list[str] | None:
    """The keys of a dictionary or a Series, or the columns of a DataFrame, if they are all names."""
    keys = list(value.keys()) if hasattr(value, "keys") and not hasattr(value, "toarray") else []
    return keys if keys and all(isinstance(key, str) for key in keys) else None


def per_variable(name: str, value: Any, problem: _native.Problem, absent: float) -> list[float]:
    """A number for each variable, in their order or by their names. One that is not named gets `absent`."""
    names = labels(value)
    if names is None:
        return entries(name, value, problem.size, absent)
    numbers = [absent] * problem.size
    for column, number in zip(problem.find(names), floats(name, [value[key] for key in names], absent), strict=True):
        numbers[column] = number
    return numbers


def dense(name: str, value: Any) -> Floats:
    """A matrix. A vector is one row."""
    array = floats(name, value)
    if array.ndim not in (1, 2):
        raise InputError(f"`{name}` must be a matrix, but has the shape {array.shape}")
    return np.atleast_2d(array)


def rows(name: str, value: Any) -> Floats | SparseRows | None:
    """A matrix of constraints, which stays sparse if it is. None if it has no entries at all."""
    if not hasattr(value, "tocsr"):
        array = None if value is None else dense(name, value)
        return array if array is not None and array.shape[1] else None
    sparse = (value if value.ndim == 2 else value.reshape(1, -1)).tocsr()
    return sparse.shape[1], sparse.indptr.astype(np.uintp), sparse.indices.astype(np.uintp), floats(name, sparse.data)


def count(name: str, value: Any) -> int:
    """A whole number that is not negative, such as 1000 or 1e3."""
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        number = -1
    if not 0 <= number < 2**64:
        raise InputError(f"`{name}` must be a whole number from 0 to 2**64 - 1, not {value!r}")
    return number


def optional_count(name: str, value: Any) -> int | None:
    """The same, or None."""
    return None if value is None else count(name, value)


def texts(values: Iterable[Any]) -> list[str]:
    """Names, of which a single string is one."""
    return [values] if isinstance(values, str) else [str(value) for value in values]
