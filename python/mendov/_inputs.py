"""Python's values as the files that pipelines read."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _labels, _native
from ._native import File

FilePath: TypeAlias = str | os.PathLike[str]
#: Letters, codes, FASTA text or a path; or a list or dict of sequences, or a list of paths.
Sequences: TypeAlias = FilePath | bytes | NDArray[Any] | Iterable[Any] | Mapping[str, Any]
#: A path, the text of a file, or columns: a `Table`, a DataFrame or a dict.
Tabular: TypeAlias = FilePath | bytes | Mapping[str, Any] | Any
#: A name such as ``"dna"``, characters as in ``"HT"``, or a list of symbols.
Alphabet: TypeAlias = str | Sequence[str]
#: A path, a file's text, a list of rows, or a dict from id to row.
Aligned: TypeAlias = FilePath | bytes | Iterable[Any] | Mapping[str, Any]
Residues: TypeAlias = Literal["dna", "protein"]
#: An alphabet; or a function that tells DNA from protein, called only for codes; or None for states.
Meaning: TypeAlias = Alphabet | Callable[[], str] | None
#: A real path, or a file in memory.
Source: TypeAlias = str | File

_MOST_PATH = 4096
#: The starts of FASTA and FASTQ, and of gzip, zstd, xz and 2bit.
_WHOLE_FILE = rb"(\xef\xbb\xbf)?\s*[>@]|\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|\x43\x27\x41\x1a"


def spelling(alphabet: Alphabet) -> Alphabet:
    return alphabet if isinstance(alphabet, str) else [str(symbol) for symbol in alphabet]


def path_of(source: Source | FilePath) -> str:
    return source.path if isinstance(source, File) else os.path.expanduser(os.fsdecode(source))


def translated(message: str) -> str:
    """Speaks of arguments where the command speaks of flags and files."""
    message = re.sub(r"(?<=\.records), line \d+", "", message)
    message = re.sub(r"memory:\d+/(\w+(?:\[\d+\])?)(?:\.\w+)?", r"\1", message)
    flag = r"(?<![\w-])--([a-z][a-z-]*)(?: <[^>]*>(?:\.\.\.)?)?"
    return re.sub(flag, lambda found: found[1].replace("-", "_"), message).replace(" -m ", " model= ")


def is_path(name: str, value: object) -> bool:
    """A str is a path if it has a folder or an extension, which letters do not."""
    if not isinstance(value, str) or len(value) > _MOST_PATH or "\n" in value or value.startswith(">"):
        return isinstance(value, os.PathLike)
    if re.search(r"[/\\]|\.[A-Za-z0-9]+$", value):
        return True
    if os.path.isfile(value):
        raise ValueError(f"{name}: {value!r} could be letters or the file of that name; give bytes or a Path")
    return False


def _is_whole_file(text: str | bytes) -> bool:
    head = text[:256]
    return bool(re.match(_WHOLE_FILE, head.encode(errors="replace") if isinstance(head, str) else head))


def is_number(symbol: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", symbol))


def numbers(symbols: Sequence[str]) -> _arrays.Integers | None:
    """The symbols as integers, if all are such and they differ from their codes."""
    if not all(map(is_number, symbols)):
        return None
    found = np.array([int(symbol) for symbol in symbols], np.int64)
    return None if np.array_equal(found, np.arange(len(found))) else found


def codes(
    name: str, value: Any, names: _arrays.Integers | None, may_be_codes: bool = True
) -> _arrays.Integers:
    """Where symbols are `numbers`, integers name them; but `read` and `sample` give codes, unsigned."""
    given, may_be_codes = _arrays.symbols(name, value), may_be_codes and not _labels.is_pandas(value)
    if names is None or given.size == 0 or may_be_codes and given.dtype.kind == "u":
        return given
    order = np.argsort(names)
    low, high = int(names[order[0]]), int(names[order[-1]])
    if high - low == len(names) - 1 and low <= int(given.min()) and int(given.max()) <= high:
        return order.astype(np.uint32)[given.astype(np.int64, copy=False) - low]
    found: _arrays.Integers = order[np.searchsorted(names, given, sorter=order).clip(max=len(names) - 1)]
    if (wrong := given[names[found] != given]).size:
        advice = "; give codes as an unsigned array" * may_be_codes
        raise ValueError(
            f"{name} holds {wrong[0]}, which is not among the names {names[:30].tolist()}{advice}"
        )
    return found


class _Speller:
    """Writes one sequence, in whatever form, as its letters."""

    def __init__(self, name: str, alphabet: Meaning, may_be_codes: bool) -> None:
        self.name, self.alphabet, self.may_be_codes = name, alphabet, may_be_codes
        #: Without an alphabet, all sequences must agree on whether spaces part their states.
        self.is_alone = True

    @cached_property
    def symbols(self) -> list[str] | None:
        alphabet = self.alphabet() if callable(self.alphabet) else self.alphabet
        return None if alphabet is None else _native.Model.spellings(spelling(alphabet))

    @cached_property
    def numbers(self) -> _arrays.Integers | None:
        return None if self.symbols is None else numbers(self.symbols)

    @cached_property
    def separator(self) -> str:
        if callable(self.alphabet):
            return ""
        return " " * (self.symbols is None or any(len(symbol) > 1 for symbol in self.symbols))

    def are_symbols(self, items: Sequence[Any]) -> bool:
        """Whether the items make up one sequence, and are not sequences themselves."""
        if not isinstance(items[0], str):
            return isinstance(items[0], int | float | np.number)
        if callable(self.alphabet):
            return all(isinstance(item, str) and len(item) == 1 for item in items)
        known = {symbol.lower() for symbol in self.symbols or ()}
        return all(
            isinstance(item, str) and len(item) < 256 and joined(item).lower() in known for item in items
        )

    def __call__(self, value: Any) -> str | bytes:
        if isinstance(value, str | bytes):
            return value
        if isinstance(value, np.ndarray):
            if value.dtype == "S1":
                if value.squeeze().ndim > 1:
                    raise ValueError(f"{self.name} holds an array of shape {value.shape} for one sequence")
                return value.tobytes()
        elif hasattr(value, "seq"):
            return str(value.seq)
        elif _is_letters(value):
            return bytes(value)
        if not hasattr(value, "__len__"):
            raise ValueError(f"{self.name} holds {value!r}, which is no sequence")
        if len(value) == 0 or not isinstance(next(iter(value)), str):
            return self.of_codes(codes(self.name, value, self.numbers, self.may_be_codes))
        if not all(isinstance(symbol, str) for symbol in value):
            raise ValueError(f"{self.name} has a missing or mixed value among its symbols")
        return self.separator.join(map(joined, value))

    def of_codes(self, codes: _arrays.Integers) -> str | bytes:
        if self.symbols is None and not (
            self.is_alone and codes.size and 0 <= codes.min() <= codes.max() <= 9
        ):
            return " ".join(map(str, codes.tolist()))
        symbols = self.symbols or list("0123456789")
        letters = "".join(symbols).encode()
        if len(letters) == len(symbols):
            return File.spell(self.name, codes, letters)
        _native.Observations(self.name, codes, len(symbols), None)
        return self.separator.join(np.array(symbols, object)[codes])


def joined(symbol: str) -> str:
    """Within a sequence, a state's name has _ for a space."""
    return symbol.replace(" ", "_") if len(symbol) > 1 else symbol


def sequences(name: str, value: Any, alphabet: Meaning, may_be_codes: bool = True) -> list[Source]:
    """The alphabet gives codes their meaning; without one, integers are the names of states."""
    if hasattr(value, "read"):
        value = value.read()
    elif is_path(name, value):
        return [path_of(value)]
    if isinstance(value, str | bytes):
        return [File.text(name, value) if _is_whole_file(value) else _records(name, [value], None)]
    if hasattr(value, "columns") or not (isinstance(value, Iterable) or hasattr(value, "seq")):
        raise ValueError(
            f"{name} must be letters, codes, a path, or a list or dict, not {type(value).__name__}"
        )
    spell, ids = _Speller(name, alphabet, may_be_codes), None
    if isinstance(value, Mapping):
        ids, items = [str(key) for key in value], list(value.values())
    elif isinstance(value, np.ndarray) and value.dtype == "S1" and value.ndim == 2 and value.shape[1] != 1:
        items = list(value)
    elif _is_letters(value) or hasattr(value, "seq") and not hasattr(value, "__array__"):
        items = [value]
    elif hasattr(value, "__array__") and np.asarray(value).dtype.kind not in "OUST":
        items = list(value) if np.ndim(value) == 2 and np.shape(value)[1] != 1 else [value]
    else:
        items = value.tolist() if hasattr(value, "tolist") else list(value)
        if items and spell.are_symbols(items):
            items = [items]
        elif items and are_paths(name, items, alphabet is None):
            return [path_of(item) for item in items]
        else:
            ids = _labels.ids(value)
    if not items:
        raise ValueError(f"{name} is empty")
    if ids is None and hasattr(items[0], "seq"):
        given = (getattr(item, "id", None) for item in items)
        ids = [str(n if id in (None, "", "<unknown id>") else id) for n, id in enumerate(given, 1)]
    if not set(map(type, items)) <= {str, bytes}:
        spell.is_alone = len(items) == 1
        items = [spell(item) for item in items]
    return [_records(name, items, ids)]


def _records(name: str, letters: Sequence[str | bytes], ids: Sequence[str] | None) -> File:
    return File.records(f"{name}.records", letters, ids)


def are_paths(name: str, items: Sequence[Any], may_be_states: bool) -> bool:
    if not is_path(name, items[0]):
        return False
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise ValueError(f"{name} mixes paths and sequences; give one kind")
    # States such as "A/G" repeat, and are no files.
    return not may_be_states or len(set(items)) == len(items) or os.path.exists(items[0])


def one_file(name: str, value: Any, alphabet: Meaning) -> Source:
    first, *others = sequences(name, value, alphabet)
    if others:
        raise ValueError(f"{name} must be one file, not several")
    return first


def residues(alphabet: str | None) -> Meaning:
    """For a verb that tells DNA from protein by the letters, which codes do not have."""

    def given() -> str:
        if alphabet is None:
            raise ValueError("an array of codes needs alphabet='dna' or alphabet='protein'")
        return alphabet

    return given


def alignments(name: str, value: Any, alphabet: str | None) -> list[Source]:
    if isinstance(value, str | bytes | os.PathLike):
        return [document(name, value)]
    if isinstance(value, np.ndarray) and value.ndim == 2:
        # Even a single column has a sequence in each row.
        value = list(value)
    if isinstance(value, list | tuple) and all(isinstance(row, str) for row in value):
        # A dot may be a gap, so these are paths only if the first exists.
        if value and not (is_path(name, value[0]) and os.path.exists(path_of(value[0]))):
            return [_records(name, value, None)]
    return sequences(name, value, residues(alphabet))


def aligned(name: str, value: Any, alphabet: str | None) -> Source:
    first, *others = alignments(name, value, alphabet)
    if others:
        raise ValueError(f"{name} must be one alignment, not several files")
    return first


def _is_letters(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.dtype == "S1")
    return isinstance(value, bytearray) or hasattr(value, "__bytes__") and not isinstance(value, os.PathLike)


def document(name: str, value: object) -> Source:
    """A path, or the contents of a file: bytes, or a str of several lines."""
    if isinstance(value, bytes) or isinstance(value, str) and "\n" in value:
        return File.text(name, value)
    if isinstance(value, str | os.PathLike):
        return path_of(value)
    raise ValueError(f"{name} cannot be a {type(value).__name__}; give a path")


def has_columns(value: object) -> bool:
    return isinstance(value, Mapping) or hasattr(value, "columns")


def table(name: str, value: Any, header: bool = True) -> Source:
    """As `document`, or columns, which are written as TSV; without a header, as BED."""
    if not has_columns(value):
        return document(name, value)
    value = _labels.with_index(value) if header else _labels.as_bed(name, value)
    columns = [_cells(name, column) for _, column in value.items()]
    if len(set(map(len, columns))) != 1:
        raise ValueError(f"{name} needs columns, all of one length")
    names = "\t".join(" ".join(str(key).split()) for key in value.keys())
    return File.table(name, (names + "\n") * header, columns, len(columns[0]))


def _cells(name: str, column: Any) -> NDArray[Any] | list[str]:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "NA" if value != value else str(value).removesuffix(".0")
        return "NA" if value is None or type(value).__name__ == "NAType" else str(value)

    if isinstance(column, str) or not hasattr(column, "__len__") or getattr(column, "ndim", 1) != 1:
        raise ValueError(f"each column of {name} must be a list or a 1-D array")
    if isinstance(dtype := getattr(column, "dtype", None), np.dtype) and dtype.kind in "if":
        return np.array(column, np.int64 if dtype.kind == "i" else np.float64)
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    return values if set(map(type, values)) == {str} else [cell(value) for value in values]


def read(
    source: Sequences, alphabet: Alphabet = "dna", *, region: str | None = None
) -> dict[str, _arrays.Integers]:
    """Each record's codes by its id. A, C, G and T are 0 to 3, N is 4, and other IUPAC codes follow.

    >>> mendov.read(">a first\\nACGT\\n>b\\nnnA\\n")
    {'a': array([0, 1, 2, 3], dtype=uint8), 'b': array([4, 4, 0], dtype=uint8)}
    """
    alphabet = spelling(alphabet)
    files = sequences("source", source, alphabet)
    with translating():
        batches = _native.read_sequences([path_of(file) for file in files], alphabet, region)
    found = {
        name: letters[end - length : end]
        for ids, lengths, letters in batches
        for name, length, end in zip(ids, lengths, accumulate(lengths), strict=True)
    }
    if len(found) < sum(len(ids) for ids, _, _ in batches):
        raise ValueError("source has two records with one id; give each its own")
    return found


class translating:
    """Applies `translated` to the errors of a block."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError | OSError) and len(error.args) == 1:
            error.args = (translated(str(error)),)
