"""CpG islands."""

from typing import Literal

from ._call import BEDGRAPH, Call, Layout, Wanted
from ._inputs import FilePath, Sequences
from ._results import Table
from .hmm._model import Model, ModelLike, model_file

__all__ = ["find", "score"]


def find(
    genome: Sequences,
    *,
    min_confidence: float | None = None,
    model: ModelLike | None = None,
    no_fit: bool = False,
    rule: Literal["ucsc", "takai-jones"] | None = None,
    region: str | None = None,
    track: Wanted = False,
    digits: int | None = None,
    save_model: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """The islands of a genome, with their statistics. Places are 0-based and half-open.

    ``confidence`` runs from 0 to 1; islands below ``min_confidence`` (0.25) are left out. The
    backgrounds are fitted to the genome, unless you give a ``model``, ``no_fit`` or a classic ``rule``.
    ``track`` gives each base's posterior to ``digits`` (3) places, and ``save_model`` the model used.

    >>> islands = mendov.cpg.find("chr20_slice.fa.gz", min_confidence=0.9)
    >>> list(islands)[:5], bool(islands["gc_share"].min() > 0.55)
    (['chrom', 'start', 'end', 'name', 'confidence'], True)
    """
    call = Call(
        "cpg find", min_confidence=min_confidence, no_fit=no_fit, rule=rule, region=region, digits=digits
    )
    call.options(model=None if model is None else model_file("model", model))
    call.sequences(genome, "dna", "genome").plot(plot).extra("track", track, BEDGRAPH)
    call.extra_text("save_model", save_model, "toml", Model.parse)
    return call.table(Layout("chrom name", "start end length cpg_count"), output)


def score(sequences: Sequences, *, region: str | None = None, output: FilePath | None = None) -> Table:
    """Each sequence's log-odds: the textbook's island chain over its background chain.

    >>> mendov.cpg.score({"island": "CGCG", "other": "ATTA"})
        id  length  log_odds_bits  per_base_bits
    island       4          4.085        1.02125
     other       4       -2.65321      -0.663302
    """
    return Call("cpg score", region=region).sequences(sequences, "dna").table(Layout("id", "length"), output)
