"""Numbers, in all the forms that Python holds them."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _inputs, _labels, _native
from .._arrays import Reals

#: With any of these, an array is read as a table, whose columns have the numbers 1, 2 and so on.
_TABLE_OPTIONS = ("columns", "id_column", "time_column", "missing")


def are_files(value: Any) -> bool:
    """Whether it is a path object or a list of them, which any model takes as they are."""
    items = value if isinstance(value, list | tuple) else [value]
    return bool(items) and all(isinstance(item, os.PathLike) for item in items)


def as_numbers(name: str, value: Any, options: Mapping[str, object]) -> object:
    """What an option of sequences takes for a model over numbers: files, tables or arrays."""
    if hasattr(type(value), "read"):
        value = value.read()
    if _labels.is_pandas(value, 1) and isinstance(value.name, str):
        value = {value.name: value}
    if _is_table(value):
        return [value]
    if isinstance(value, list | tuple) and value and all(map(_is_table, value)):
        return list(value)
    ids = _labels.of(value) if isinstance(value, Mapping) else None
    arrays = [_rows(name, item) for item in _sequences(value)]
    if len({array.shape[1] for array in arrays}) != 1:
        raise ValueError(f"{name} needs sequences that all have the same number of columns")
    values = np.concatenate(arrays) if len(arrays) > 1 else np.ascontiguousarray(arrays[0])
    if any(options.get(option) is not None for option in _TABLE_OPTIONS):
        return [_inputs.table(name, dict(enumerate(array.T))) for array in arrays]
    ids = ids or [str(number + 1) for number in range(len(arrays))]
    return _native.numbers(name, values, list(zip(ids, map(len, arrays), strict=True)))


def _is_table(value: Any) -> bool:
    return _inputs.is_document(value) or _inputs.has_columns(value)


def _sequences(value: Any) -> list[Any]:
    """Nested lists that NumPy would make one array of are that array."""
    if isinstance(value, Mapping):
        return list(value.values())
    if getattr(value, "ndim", 0) == 3:
        return list(value)
    if isinstance(value, list | tuple) and value and all(hasattr(item, "__len__") for item in value):
        are_arrays = any(hasattr(item, "__array__") for item in value)
        if are_arrays or len(set(map(len, value))) > 1 or np.ndim(value[0]) > 1:
            return list(value)
    return [value]


def _rows(name: str, value: Any) -> Reals:
    """One sequence, with a row for each position. None and masked entries are missing."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        if _labels.is_pandas(value):
            value = value.to_numpy(np.float64, na_value=np.nan)
        array: Reals = np.ma.filled(np.asanyarray(value, np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be numbers, a table or a path, for a model over numbers: {error}"
        ) from None
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(
            f"{name} needs a row for each position and a column for each track, not shape {array.shape}"
        )
    return array.reshape(len(array), -1)
