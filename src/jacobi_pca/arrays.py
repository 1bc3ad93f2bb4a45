"""Turning what callers pass into plain NumPy arrays of real numbers, or saying why not."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Numbers: TypeAlias = NDArray[Any]  # booleans, integers or floats of up to 64 bits

UNIT_ROUNDOFF, FLOAT32_ROUNDOFF = 2.0**-53, 2.0**-24
LONG_INTEGER = 2.0**53  # from here on, a float64 cannot hold every integer
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_SLAB_SIZE = 2**20  # elements that NumPy is given at a time, to keep its temporaries small


class BadEntry(ValueError):
    """BadEntry(array's name, what is wrong, index): an entry that is no usable number."""

    def __str__(self) -> str:
        name, what, index = self.args
        places = {1: "row {}", 2: "row {}, column {}"}
        place = places.get(len(index), f"index {tuple(map(int, index))}").format(*index)
        return f"{name} contains {what} at {place} (counting from 0)."

    def after_rows(self, n_rows: int) -> "BadEntry":
        name, what, (row, *rest) = self.args
        return BadEntry(name, what, (row + n_rows, *rest))


class Doubled(NamedTuple):
    """An array in twice the precision of a float, as the sum of two."""

    high: Floats
    low: Floats


class RoundedTable(np.ndarray):
    """An array of floats, with what it forgets of the table behind it, such as a mixed frame."""

    roundoffs: Floats | None = None  # of the type that each column came in
    tails: Floats | None = None  # what rounding left out, as of integers beyond 2⁵³

    @classmethod
    def of(cls, X: Floats, tails: Floats | None, roundoffs: Floats | None = None) -> "RoundedTable":
        table = X.view(cls)
        table.tails, table.roundoffs = tails, roundoffs
        return table

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if isinstance(key, tuple) or part.ndim != 2:
            return part
        return self.of(part, None if self.tails is None else self.tails[key], self.roundoffs)


def roundoff_of(dtype: np.dtype[Any]) -> float:
    """The largest relative error of rounding to this type. Integers are not rounded."""
    return float(np.finfo(dtype).eps) / 2 if dtype.kind == "f" else 0.0


def tails_of(integers: Numbers) -> Floats:
    """What a float64 cannot hold of each 64-bit integer. Both parts convert exactly."""
    low_bits = integers & 2047
    return ((integers - low_bits).astype(np.float64) - integers.astype(np.float64)) + low_bits


def join_tails(parts: Sequence[Floats], tails: Sequence[Floats | None]) -> Floats | None:
    """The tails of these arrays when they are stacked, or None if none has any."""
    if all(each is None for each in tails):
        return None
    ends = np.cumsum([len(part) for part in parts])
    joined = np.zeros((ends[-1], parts[0].shape[1]))  # pages that are never written take no memory
    for end, each in zip(ends, tails, strict=True):
        if each is not None:
            joined[end - len(each) : end] = each
    return joined


def as_matrix(X: Any) -> Numbers:
    """X as a 2-D array that the kernels can read: the same memory, wherever possible."""
    array = as_numbers(X)
    check_matrix_shape(array.shape)
    return array


def check_matrix_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must be 2-D, with a row for each sample, but has shape {shape}. Reshape your "
            "data: X.reshape(-1, 1) is a single feature, X.reshape(1, -1) a single sample."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def as_numbers(X: Any, name: str = "X") -> Numbers:
    """An array of any shape. Missing values become NaN or are refused; they are never numbers."""
    if type(X) not in (np.ndarray, RoundedTable):
        X = _unwrap(X, name)
    kind = X.dtype.kind
    if kind in "fiub" and X.itemsize <= 8:
        has_whole_steps = X.flags.forc or not any(step % X.itemsize for step in X.strides)
        return X if has_whole_steps else X.copy()
    if kind == "f":
        return X.astype(np.float64)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if kind == "O":
        return _from_objects(X, name)
    if kind in "mM":
        _refuse_first(np.isnat(X), name, "a missing value (NaT)")
        raise TypeError(f"{name} holds dates or durations ({X.dtype}); convert them to numbers.")
    raise ValueError(f"{name} must hold numbers, but holds text or records ({X.dtype}).")


def _unwrap(X: Any, name: str) -> Numbers:
    if is_sparse(X):
        raise TypeError(f"{name} is sparse, and a dense array is needed here; use .toarray().")
    if hasattr(X, "columns") and hasattr(type(X), "dtypes"):
        return _from_frame(X, name)
    if isinstance(X, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in X):
        X = np.ma.stack(X)
    if isinstance(X, np.ma.MaskedArray):
        _refuse_first(np.ma.getmaskarray(X), name, "a missing value (masked)")
    try:
        return np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of {name} differ in length: {error}") from None


def _from_frame(frame: Any, name: str) -> Numbers:
    """A pandas or polars frame. One of mixed types is converted column by column."""
    if len(set(frame.dtypes)) <= 1:
        array = frame.to_numpy()
        if array.dtype.kind in "fiub":
            return array
    series = [column for _, column in frame.items()] if hasattr(frame, "items") else list(frame)
    if not series:
        return np.empty(frame.shape)
    columns = [as_numbers(np.asarray(each), f"{name}[{each.name!r}]") for each in series]
    merged = np.empty(frame.shape, np.result_type(*{each.dtype for each in columns}), order="F")
    for index, column in enumerate(columns):
        merged[:, index] = column
    return _keeping_types(merged, columns) if merged.dtype.kind == "f" else merged


def _keeping_types(merged: Floats, columns: list[Numbers]) -> Floats:
    too_long = [
        index
        for index, column in enumerate(columns)
        if column.dtype.kind in "iu" and np.abs(merged[:, index]).max(initial=0) >= LONG_INTEGER
    ]
    if not too_long and all(
        each.dtype.kind != "f" or each.dtype == merged.dtype for each in columns
    ):
        return merged
    tails = np.zeros(merged.shape, order="F") if too_long else None
    for index in too_long:
        assert tails is not None
        tails[:, index] = tails_of(columns[index])
    return RoundedTable.of(merged, tails, np.array([roundoff_of(each.dtype) for each in columns]))


def _from_objects(X: Numbers, name: str) -> Numbers:
    kinds = {type(item) for item in X.flat}
    for kind in kinds:
        if kind.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
            where = np.array([type(item) is kind for item in X.flat]).reshape(X.shape)
            _refuse_first(where, name, f"a missing value ({X[where][0]!r})")
        if issubclass(kind, np.datetime64 | np.timedelta64):
            times = np.array([type(item) is kind and np.isnat(item) for item in X.flat])
            _refuse_first(times.reshape(X.shape), name, "a missing value (NaT)")
            raise TypeError(f"{name} holds dates or durations; convert them to numbers.")
        if issubclass(kind, str | bytes):  # even "01234", which is no quantity
            where = np.array([isinstance(item, str | bytes) for item in X.flat]).reshape(X.shape)
            _refuse_first(where, name, f"text ({X[where][0]!r})")
        if issubclass(kind, complex | np.complexfloating):
            raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if kinds <= {int, bool} and all(abs(item) < 2**63 for item in X.flat):
        return X.astype(np.int64)
    try:
        return X.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None


def _refuse_first(is_bad: NDArray[np.bool_], name: str, what: str) -> None:
    if is_bad.any():
        raise BadEntry(name, what, np.unravel_index(is_bad.argmax(), is_bad.shape))


def describe_non_finite(value: float) -> str:
    return "NaN (a missing value)" if np.isnan(value) else "infinity"


def refuse_non_finite(X: Numbers, name: str = "X") -> None:
    """Raise an error that names the first NaN or infinity, if there is one."""
    if X.dtype.kind != "f":
        return
    for rows in slabs(len(X), X[:1].size):
        finite = np.isfinite(X[rows])
        if not finite.all():
            first, *rest = np.unravel_index(finite.argmin(), finite.shape)
            index = (rows.start + first, *rest)
            raise BadEntry(name, describe_non_finite(X[index]), index)


def slabs(n_rows: int, n_columns: int) -> list[slice]:
    """Ranges of rows that each hold about a million elements."""
    return spans(n_rows, max(1, _SLAB_SIZE // max(n_columns, 1)))


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def ones(length: int) -> Floats:
    """`np.ones` without its Python wrapper, whose cost shows in the fit of a small table."""
    array = np.empty(length)
    array.fill(1)
    return array


def row_squares(matrix: Floats) -> Floats:
    return np.einsum("ij,ij->i", matrix, matrix)


def is_sparse(X: Any) -> bool:
    """Whether X is a SciPy sparse array or matrix, without the cost of importing SciPy."""
    return type(X) is not np.ndarray and hasattr(type(X), "tocsr")


def is_lazy(X: Any) -> bool:
    """Whether X is a Dask collection."""
    return type(X) is not np.ndarray and hasattr(type(X), "__dask_graph__")


def column_names(X: Any) -> list[str] | None:
    """The names of a frame's columns, if they are all strings."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def result_dtype(X: Any) -> np.dtype[Any]:
    """float32 data gives float32 results; everything else gives float64."""
    return _FLOAT32 if X.dtype.char == "f" else _FLOAT64
