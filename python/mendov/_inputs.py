"""Python's types as the plain values that options take."""

import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _labels, _native

FilePath: TypeAlias = str | os.PathLike[str]
#: A path, the text of a file, or columns: a `Table`, a DataFrame or a dict.
Tabular: TypeAlias = FilePath | bytes | Mapping[str, Any] | Any
#: A name such as ``"dna"``, characters as in ``"HT"``, or a list of symbols.
Alphabet: TypeAlias = str | Sequence[str] | Sequence[int]
Residues: TypeAlias = Literal["dna", "protein"]


def path_of(path: FilePath) -> str:
    return os.path.expanduser(os.fsdecode(path))


def is_document(value: object) -> bool:
    """Whether it is a path or the contents of a file."""
    return isinstance(value, str | bytes | os.PathLike)


def has_columns(value: Any) -> bool:
    """Whether it is a DataFrame, or a dict of lists or 1-D arrays."""
    if not isinstance(value, Mapping):
        return hasattr(value, "columns")
    is_column = (
        isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) == 1 for item in value.values()
    )
    return bool(value) and all(is_column)


def is_missing(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def plain(name: str, value: Any, kind: str = "other") -> Any:
    """Numbers, texts, paths, lists, dicts and the extension's objects. `kind` is that of the option."""
    if hasattr(type(value), "_given"):
        return value._given()
    if kind == "input" and (isinstance(value, bytes) or isinstance(value, str) and "\n" in value):
        return _native.contents(name, value)
    if kind == "input" and has_columns(value):
        return table(name, value)
    if isinstance(value, os.PathLike):
        return pathlib.PurePath(path_of(value))
    if isinstance(value, str):
        return path_of(value) if kind in ("input", "output", "path") else str(value)
    if isinstance(value, int | float | _native.Object):
        return value
    if _labels.has_named_numbers(value):
        value = _labels.as_dict(name, value)
    if isinstance(value, Mapping):
        return {str(key): plain(name, item, kind) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(name, value.tolist(), kind)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(name, item, kind) for item in value]
    if hasattr(value, "__float__"):
        return float(value)
    raise ValueError(f"{name} cannot be a {type(value).__name__}")


def table(name: str, value: Any, numbers_are_names: bool = False) -> _native.Object:
    """Columns that are only numbered have no header, unless `numbers_are_names`."""
    value = _labels.with_index(value)
    columns = [(str(heading), _cells(name, column)) for heading, column in value.items()]
    if len({len(cells) for _, cells in columns}) != 1:
        raise ValueError(f"{name} needs columns, all of one length")
    has_header = [heading for heading, _ in columns] != [str(number) for number in range(len(columns))]
    return _native.table(name, columns, has_header or numbers_are_names)


def _cells(name: str, column: Any) -> NDArray[Any] | list[str]:
    if isinstance(column, str) or not hasattr(column, "__len__") or getattr(column, "ndim", 1) != 1:
        raise ValueError(f"each column of {name} must be a list or a 1-D array")
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "if":
        return np.array(column, np.int64 if dtype.kind == "i" else np.float64)
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    if set(map(type, values)) == {str}:
        return values
    return ["" if is_missing(value) else name_of(value) for value in values]


def name_of(value: object) -> str:
    """A whole number is the same name as an int and as a float."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
