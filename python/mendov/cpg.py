"""CpG islands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._inputs import Tabular
from ._results import Picture, Table
from ._sequences import Sequences, as_records
from ._verb import keywords, run
from .hmm._model import Model

if TYPE_CHECKING:
    from ._keywords import CpgAnnotate, CpgFind, CpgPlot, CpgScore, CpgUnmethylated, Unpack

__all__ = ["annotate", "find", "plot", "score", "unmethylated"]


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


@keywords("cpg unmethylated")
def unmethylated(counts: Tabular | list[Tabular], **options: Unpack[CpgUnmethylated]) -> Table:
    """The unmethylated regions that bisulfite or nanopore counts show.

    ``counts`` is a file, a table headed ``chrom``, ``start``, ``methylated`` and ``reads``, or a list of
    replicates. With ``domains=True``, the partly methylated domains are in ``extras["domains"]``.

    >>> regions = mendov.cpg.unmethylated("simulated.cov.gz")
    >>> list(regions)[-3:], bool(regions.methylation.max() < 0.1)
    (['cpg_count', 'methylation', 'depth'], True)
    """
    return run("cpg unmethylated", Table, {"counts": counts, **options})


@keywords("cpg annotate")
def annotate(islands: Tabular, **options: Unpack[CpgAnnotate]) -> Table:
    """Each island's nearest start of transcription, the distance to it, and its context.

    ``islands`` is a file or a table, such as the result of `find`. With ``flanks=True``, the shores and
    shelves are in ``extras["flanks"]``.

    >>> islands = {"chrom": ["chr1", "chr1"], "start": [900, 7000], "end": [1400, 7600]}
    >>> table = mendov.cpg.annotate(islands, genes="chr1 1000 9000 ABC1 0 +\\n")
    >>> table.distance.tolist(), table.context.tolist()
    ([0, 6000], ['promoter', 'gene_body'])
    >>> int(mendov.cpg.annotate(islands, flanks=True, sizes={"chr1": 8000}).extras["flanks"].end.max())
    8000
    """
    return run("cpg annotate", Table, {"islands": islands, **options})


@keywords("cpg plot", without="output")
def plot(calls: Tabular | None = None, **options: Unpack[CpgPlot]) -> Picture:
    """A region with its calls, genes, methylation and other tracks, or a chromosome's density of calls.

    ``calls``, ``methylation`` and ``bed`` each take a file or a table, a list of them, or a dict whose keys
    name the tracks. Counts with one name are pooled, as in ``[{"liver": a}, {"liver": b}]``.

    >>> islands = mendov.cpg.find("chr20_slice.fa.gz")
    >>> mendov.cpg.plot(islands, region="chr20_slice:50,000-350,000").save("region.svg")
    """
    return run("cpg plot", Picture, {"calls": calls, **options})


@keywords("cpg score")
def score(sequences: Sequences, **options: Unpack[CpgScore]) -> Table:
    """Each sequence's log-odds: the textbook's island chain over its background chain.

    >>> mendov.cpg.score({"island": "CGCG", "other": "ATTA"})
        id  length  log_odds_bits  per_base_bits
    island       4          4.085        1.02125
     other       4       -2.65321      -0.663302
    """
    return run("cpg score", Table, {"sequences": as_records("sequences", sequences), **options})
