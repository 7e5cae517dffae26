"""Lists of states for `chain.fit`, which must not pass through the file reader's guesses."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _inputs

#: The reader takes these for marks of its own, so private-use characters stand in for them.
_STAND_INS = {",": "\U000f0000", ";": "\U000f0001", ">": "\U000f0002", " ": "\U000f0003"}
_LONE = "\U000f0004"
_MOST_NAME = 64


def _strings(value: Any) -> list[str] | None:
    if isinstance(value, list | tuple):
        items = value
    elif hasattr(value, "tolist") and np.ndim(value) == 1 and np.asarray(value).dtype.kind in "OUT":
        items = value.tolist()
    else:
        return None
    if not items or not isinstance(items[0], str):
        return None
    return list(items) if all(issubclass(kind, str) for kind in set(map(type, items))) else None


def _are_states(items: Sequence[str]) -> bool:
    """Whether each string is one state, and not a sequence."""
    if max(map(len, items)) > _MOST_NAME:
        return False
    distinct = set(items)
    if all(len(item) <= 2 or re.fullmatch(r"-?[1-9]\d\d|-\d+|-?\d*\.\d+", item) for item in distinct):
        return True
    text, repeats = "".join(distinct), len(distinct) < len(items)
    if "\n" in text or 10 * sum(map(text.upper().count, "ACGTUN")) >= 9 * len(text):
        return False
    parted = sum(bool(re.search(r"\S[\s,;]+\S", item)) for item in distinct)
    # A word seldom repeats a letter, and a sequence mostly does.
    are_words = sum(len(set(item)) for item in distinct) > 0.7 * len(text)
    if parted:
        if repeats != (parted == len(distinct)):
            return repeats
    elif are_words and (repeats or text != text.upper()):
        return True
    elif not are_words and (not repeats or len(distinct) > 2 * len(set(text))):
        return False
    raise ValueError(
        "sequences could be one sequence of states or several sequences; "
        "give alphabet, or put states in a further list and sequences in a dict"
    )


def _rows(value: Any) -> list[list[str]] | None:
    if (items := _strings(value)) is not None:
        return [items] if not _inputs.are_paths("sequences", items, True) and _are_states(items) else None
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "OUT":
        value = [value.ravel()] if value.shape[1] == 1 else value.tolist()
    elif isinstance(value, Mapping) or hasattr(value, "iloc") and value.ndim == 1 and value.dtype == object:
        value = [row for _, row in value.items()]
    if not isinstance(value, list | tuple):
        return None
    rows = []
    for row in value:
        if (items := _strings(row)) is not None:
            rows.append(items)
        elif not (isinstance(row, list | tuple) and not row):
            return None
    return rows or None


class States:
    """Sequences of named states, spelt so that the reader takes each name as it is."""

    def __init__(self, rows: list[list[str]]) -> None:
        found = sorted(
            set().union(*rows), key=lambda s: (1, int(s), s) if _inputs.is_number(s) else (0, 0, s)
        )
        if "" in found:
            raise ValueError("sequences has an empty state; name it, or split the sequence there")
        forth = str.maketrans(_STAND_INS)
        spelt = {state: _inputs.joined(state).translate(forth) for state in found}
        #: From each stand-in that is used to what it stands for.
        self.originals = {
            ord(new): old for old, new in _STAND_INS.items() if any(new in name for name in spelt.values())
        }
        if len(found) == 1 and len(found[0]) > 1:
            # An alphabet of one word would be read as its characters.
            spelt, self.originals = {found[0]: _LONE}, {ord(_LONE): _inputs.joined(found[0])}
        is_dna = set("ACGT") <= {state.upper() for state in found} <= set("ACGTN")
        self.alphabet: _inputs.Alphabet = "dna" if is_dna else list(spelt.values())
        separator = " " * any(len(name) > 1 for name in spelt.values())
        if any(state != name for state, name in spelt.items()):
            rows = [list(map(spelt.__getitem__, row)) for row in rows]
        self.sequences = {str(number): separator.join(row) for number, row in enumerate(rows, 1)}

    @classmethod
    def among(cls, value: Any) -> "States | None":
        """None if the value is anything but lists of names."""
        rows = _rows(value)
        return None if rows is None else cls(rows)

    def restored(self, text: str) -> str:
        return text.translate(self.originals)
