"""Sequences, in all the forms that Python holds them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _inputs, _labels, _native
from ._inputs import Alphabet, FilePath
from ._results import Table

#: Letters, integers, FASTA text, a table or a path; or a list or dict of sequences, or a list of paths.
Sequences: TypeAlias = FilePath | bytes | NDArray[Any] | Iterable[Any] | Mapping[str, Any]
#: A path, a file's text, a list of rows, or a dict from id to row.
Aligned: TypeAlias = FilePath | bytes | Iterable[Any] | Mapping[str, Any]

_MOST_PATH = 4096
#: A longer text is a sequence, and no state's name.
MOST_NAME = 64
#: The starts of FASTA and FASTQ, and of gzip, zstd, xz and 2bit.
_WHOLE_FILE = rb"(\xef\xbb\xbf)?\s*[>@]|\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|\x43\x27\x41\x1a"
#: No value, among integers.
_MISSING = np.iinfo(np.int64).min


def is_path(name: str, value: object) -> bool:
    """A str is a path if it has a folder or an extension, which letters do not."""
    if not isinstance(value, str) or len(value) > _MOST_PATH or "\n" in value or value.startswith(">"):
        return isinstance(value, os.PathLike)
    if re.search(r"[/\\]|\.[A-Za-z0-9]+$", value):
        return True
    if os.path.isfile(value):
        raise ValueError(f"{name}: {value!r} could be letters or the file of that name; give bytes or a Path")
    return False


def are_paths(name: str, items: Sequence[Any]) -> bool:
    if not is_path(name, items[0]):
        return False
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise ValueError(f"{name} mixes paths and sequences; give one kind")
    # States such as "A/G" repeat, and are no files.
    return len(set(items)) == len(items) or os.path.exists(_inputs.path_of(items[0]))


def _is_whole_file(text: str | bytes) -> bool:
    head = text[:256]
    return bool(re.match(_WHOLE_FILE, head.encode(errors="replace") if isinstance(head, str) else head))


def _is_letters(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.dtype == "S1")
    return isinstance(value, bytearray) or hasattr(value, "__bytes__") and not isinstance(value, os.PathLike)


def as_records(name: str, value: Any) -> object:
    """What an option of sequences takes: a list of files, or the sequences themselves."""
    if hasattr(type(value), "read"):
        value = value.read()
    elif is_path(name, value):
        return [value]
    if isinstance(value, str | bytes):
        if _is_whole_file(value):
            return [_native.contents(name, value)]
        return _native.supplied(name, [value], None, False)
    if isinstance(value, Table) or hasattr(type(value), "columns"):
        return [_inputs.table(name, value)]
    items, ids = _items(name, value)
    if not items:
        raise ValueError(f"{name} is empty")
    if not isinstance(value, Mapping) and are_paths(name, items):
        return items
    if ids is None and hasattr(items[0], "seq"):
        given = (getattr(item, "id", None) for item in items)
        ids = [str(number if id in (None, "", "<unknown id>") else id) for number, id in enumerate(given, 1)]
    are_texts = set(map(type, items)) <= {str, bytes}
    items = items if are_texts else [_observations(name, item) for item in items]
    return _native.supplied(name, items, ids, are_texts and not isinstance(value, Mapping))


def _items(name: str, value: Any) -> tuple[list[Any], list[str] | None]:
    """The sequences, or perhaps the symbols of one, and their ids if they have any."""
    if isinstance(value, Mapping):
        return list(value.values()), _labels.of(value)
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return (list(value) if value.shape[1] != 1 else [value]), None
    if _is_letters(value) or hasattr(value, "seq") and not hasattr(value, "__array__"):
        return [value], None
    if not isinstance(value, Iterable):
        raise ValueError(
            f"{name} must be letters, codes, a path, or a list or dict, not {type(value).__name__}"
        )
    if hasattr(value, "__array__") and np.asarray(value).dtype.kind not in "OUST":
        return [value], None
    items = value.tolist() if hasattr(value, "tolist") else list(value)
    if items and not set(map(type, items)) <= {str, bytes} and any(map(_is_scalar, items)):
        return [items], None
    return items, _labels.ids(value)


def _is_scalar(item: object) -> bool:
    return item is None or isinstance(item, int | float | np.number) or type(item).__name__ == "NAType"


def _observations(name: str, value: Any) -> object:
    """One sequence as letters, an array of integers, or a list of names."""
    if isinstance(value, str | bytes):
        return value
    if isinstance(value, np.ndarray) and value.dtype == "S1":
        return value.tobytes()
    if hasattr(value, "seq") and not hasattr(value, "__array__"):
        return str(value.seq)
    if _is_letters(value):
        return bytes(value)
    if not hasattr(value, "__len__"):
        raise ValueError(f"{name} holds {value!r}, which is no sequence")
    if isinstance(value, list) and set(map(type, value)) == {str}:
        return value
    array = np.asarray(value) if hasattr(value, "__array__") else np.array(value, object)
    if array.dtype.kind in "OUT":
        items = _arrays.flat(name, array).tolist()
        if any(isinstance(item, str) and len(item) > MOST_NAME for item in items) and not all(
            isinstance(item, str) for item in items
        ):
            raise ValueError(f"{name} has a missing value among sequences; leave it out")
        if any(isinstance(item, str) for item in items):
            return [None if _inputs.is_missing(item) else _inputs.name_of(item) for item in items]
        value = array = np.array([np.nan if _inputs.is_missing(item) else item for item in items])
    if array.dtype.kind == "f" and np.all(np.isnan(array) | (abs(array) < 2**53) & (array == array.round())):
        value = np.where(np.isnan(array), _MISSING, array).astype(np.int64)
    return _arrays.symbols(name, value)


def as_symbols(codes: _arrays.Integers, alphabet: Alphabet) -> NDArray[Any]:
    """Codes as the integers that mean them: themselves, unless the symbols are numbers."""
    symbols, numbers = _native.spellings(_inputs.plain("alphabet", alphabet))
    if numbers is None:
        return codes
    has_missing = codes.size and codes.max() == len(symbols)
    return np.array([*numbers, np.nan] if has_missing else numbers).take(codes)


def read(
    source: Sequences, alphabet: Alphabet = "dna", *, region: str | None = None
) -> dict[str, NDArray[Any]]:
    """Reads sequences, and returns each record's codes by its id.

    In DNA, A, C, G and T are 0 to 3, N is 4, and the other IUPAC codes follow. Where the symbols are
    numbers, as on a die, the arrays hold those numbers. A function that tells DNA from protein by the
    letters needs an ``alphabet`` with such arrays.

    >>> mendov.read(">a first\\nACGT\\n>b\\nnnA\\n")
    {'a': array([0, 1, 2, 3], dtype=uint8), 'b': array([4, 4, 0], dtype=uint8)}
    """
    options = {"sequences": _inputs.plain("source", as_records("source", source), "input")}
    files = _native.read_sequences(
        options | ({"region": region} if region else {}), _inputs.plain("alphabet", alphabet)
    )
    found = {}
    for file in files:
        letters, lengths = as_symbols(file["codes"], alphabet), file["lengths"]
        for id, length, end in zip(file["ids"], lengths, accumulate(lengths), strict=True):
            if id in found:
                raise ValueError("source has two records with one id; give each its own")
            found[id] = letters[end - length : end]
    return found
