"""Writes ``mendov/_keywords.pyi``, the types of the keywords that Rust declares.

Run it with the extension built, after changing an option. A test checks that the file is current.
"""

import inspect
from pathlib import Path
from typing import Any

import mendov

STUB = Path(__file__).parent / "mendov/_keywords.pyi"
HEAD = '''"""Written by python/write_keywords.py."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike
from typing_extensions import Unpack as Unpack

from ._inputs import Alphabet, FilePath, Residues
'''
ONE = {"switch": "bool", "whole": "int", "number": "float", "text": "str", "path": "FilePath"}
MANY = {"whole": "ArrayLike", "number": "ArrayLike", "text": "str | Sequence[str]"}
OTHER = {
    "count or names": "int | str | Sequence[str]",
    "count or range": "int | str | range",
    "families": "str | Mapping[str, str]",
    "effective": 'Literal["entropy", "all"] | float',
    "identity": 'Literal["none"] | float',
    "alphabet": "Alphabet",
    "molecule": "Residues",
    "named": "Mapping[str, float]",
    "numbers": "ArrayLike | Mapping[str, float]",
}


def hint(option: Any) -> str:
    kind, details = option["kind"], option["details"]
    if kind == "output":
        return "FilePath" if option["name"] == "output" else "bool | FilePath"
    if kind == "choice":
        return "Literal[" + ", ".join(f'"{word}"' for word in details) + "]"
    if kind == "other":
        return OTHER.get(details[0], "Any")
    return (MANY if option["is_list"] else ONE).get(kind, "Any")


def text() -> str:
    classes = []
    for area in filter(inspect.ismodule, (getattr(mendov, name) for name in mendov.__all__)):
        for name in area.__all__:
            if keywords := getattr(getattr(area, name), "keywords", None):
                title = area.__name__.removeprefix("mendov.").title() + name.title()
                hints = {name: hint(option) for name, option in keywords.items()}
                lines = [f"    {name}: {it}{' | None' * (it != 'Any')}\n" for name, it in hints.items()]
                classes.append(f"\nclass {title}(TypedDict, total=False):\n{''.join(lines)}")
    return HEAD + "".join(classes)


if __name__ == "__main__":
    STUB.write_text(text())
