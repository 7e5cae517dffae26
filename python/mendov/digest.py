"""Restriction enzymes, and maps of double digests."""

from collections.abc import Sequence
from typing import Literal

from numpy.typing import ArrayLike

from ._call import Call, Layout, Wanted
from ._inputs import FilePath, Sequences
from ._results import Table

__all__ = ["cut", "enzymes", "map"]


def cut(
    sequences: Sequences,
    enzyme: str | Sequence[str],
    *,
    circular: bool = False,
    region: str | None = None,
    sites_out: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """The fragments that one or more enzymes leave. Give a name, or a site such as ``"Mine=G^AATTC"``.

    >>> mendov.digest.cut("AAGAATTCAAGGATCCAA", ["EcoRI", "BamHI"])
    id  start  end  length   left  right
     1      0    3       3      .  EcoRI
     1      3   11       8  EcoRI  BamHI
     1     11   18       7  BamHI      .
    """
    call = Call("digest cut", enzyme=enzyme, circular=circular, region=region).sequences(sequences, "dna")
    call.plot(plot).extra("sites_out", sites_out, Layout("id enzyme strand", "cut site_start"))
    return call.table(Layout("id left right", "start end length"), output)


def enzymes() -> Table:
    """The built-in enzymes and their sites.

    >>> table = mendov.digest.enzymes()
    >>> dict(zip(table["enzyme"], table["site"]))["EcoRI"]
    'G^AATTC'
    """
    return Call("digest enzymes").table(Layout("enzyme site"))


def map(
    a: ArrayLike,
    b: ArrayLike,
    ab: ArrayLike,
    *,
    all: bool = False,
    error: float | None = None,
    circular: bool = False,
    method: Literal["auto", "search", "anneal"] | None = None,
    max_maps: int | None = None,
    max_steps: int | None = None,
    restarts: int | None = None,
    steps: int | None = None,
    cooling: Literal["geometric", "inverse", "logarithmic"] | None = None,
    adjacent: bool = False,
    seed: int = 1,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Orders of the fragments of two enzymes that explain those of both together, best first.

    The columns ``a`` and ``b`` hold tuples; mirror images are left out. ``all`` lists every exact
    map, and ``error`` is the fraction by which a length may be off. ``restarts``, ``steps``,
    ``cooling`` and ``adjacent`` steer the annealing.

    >>> mendov.digest.map([1, 3, 3, 12], [1, 2, 3, 3, 4, 6], [1, 1, 1, 1, 2, 2, 2, 3, 6], all=True).n_rows
    104
    """
    call = Call("digest map", a=a, b=b, ab=ab, all=all, error=error, circular=circular, method=method)
    call.options(max_maps=max_maps, max_steps=max_steps, restarts=restarts, steps=steps, cooling=cooling)
    call.options(adjacent=adjacent, seed=seed).plot(plot)
    return call.table(Layout(integers="group", lists="a b"), output)
