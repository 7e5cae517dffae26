"""CpG islands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._results import Table
from ._sequences import Sequences, as_records
from ._verb import keywords, run
from .hmm._model import Model

if TYPE_CHECKING:
    from ._keywords import CpgFind, CpgScore, Unpack

__all__ = ["find", "score"]


@keywords("cpg find")
def find(genome: Sequences, **options: Unpack[CpgFind]) -> Table:
    """The islands of a genome, with their statistics. Places are 0-based and half-open.

    The backgrounds are fitted to the genome, unless you give a ``model``, ``no_fit`` or a ``rule``.

    >>> islands = mendov.cpg.find("chr20_slice.fa.gz", min_confidence=0.9)
    >>> list(islands)[:5], bool(islands.gc_share.min() > 0.55), islands.bases
    (['chrom', 'start', 'end', 'name', 'confidence'], True, 1000000)
    """
    return run(
        "cpg find", Table, {"sequences": as_records("genome", genome), **options}, save_model=Model._of
    )


@keywords("cpg score")
def score(sequences: Sequences, **options: Unpack[CpgScore]) -> Table:
    """Each sequence's log-odds: the textbook's island chain over its background chain.

    >>> mendov.cpg.score({"island": "CGCG", "other": "ATTA"})
        id  length  log_odds_bits  per_base_bits
    island       4          4.085        1.02125
     other       4       -2.65321      -0.663302
    """
    return run("cpg score", Table, {"sequences": as_records("sequences", sequences), **options})
