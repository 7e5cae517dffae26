"""Restriction enzymes, and maps of double digests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ._results import Table
from ._sequences import Sequences, as_records
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import DigestCut, DigestEnzymes, DigestMap, Unpack

__all__ = ["cut", "enzymes", "map"]


@keywords("digest cut")
def cut(sequences: Sequences, enzyme: str | Sequence[str], **options: Unpack[DigestCut]) -> Table:
    """The fragments that one or more enzymes leave. Give a name, or a site such as ``"Mine=G^AATTC"``.

    >>> mendov.digest.cut("AAGAATTCAAGGATCCAA", ["EcoRI", "BamHI"])
    id  start  end  length   left  right
     1      0    3       3      .  EcoRI
     1      3   11       8  EcoRI  BamHI
     1     11   18       7  BamHI      .
    """
    return run(
        "digest cut", Table, {"sequences": as_records("sequences", sequences), "enzyme": enzyme, **options}
    )


@keywords("digest enzymes")
def enzymes(**options: Unpack[DigestEnzymes]) -> Table:
    """The built-in enzymes and their sites.

    >>> table = mendov.digest.enzymes()
    >>> dict(zip(table["enzyme"], table["site"]))["EcoRI"]
    'G^AATTC'
    """
    return run("digest enzymes", Table, options)


@keywords("digest map")
def map(a: ArrayLike, b: ArrayLike, ab: ArrayLike, **options: Unpack[DigestMap]) -> Table:
    """Orders of the fragments of two enzymes that explain those of both together, best first.

    ``a`` and ``b`` are the fragment lengths from each enzyme, and ``ab`` those from both, in any order. In
    the result, the columns ``a`` and ``b`` hold each map's lengths as tuples. Mirror images are left out.

    >>> mendov.digest.map([1, 3, 3, 12], [1, 2, 3, 3, 4, 6], [1, 1, 1, 1, 2, 2, 2, 3, 6], all=True).n_rows
    104
    """
    return run("digest map", Table, {"a": a, "b": b, "ab": ab, **options})
