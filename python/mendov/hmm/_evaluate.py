"""``mendov hmm evaluate``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._inputs import Tabular
from .._results import Table
from .._verb import keywords, run

if TYPE_CHECKING:
    from .._keywords import HmmEvaluate, Unpack


@keywords("hmm evaluate")
def evaluate(calls: Tabular, **options: Unpack[HmmEvaluate]) -> Table:
    """Each label's precision, recall and F1 against the true ``labels``, by base and by segment.

    Either side is BED, GFF3 or GTF, columns such as `decode` returns, or a dict from a label to its
    regions. A key such as ``"coding:CDS"`` picks the features of that type.

    >>> calls = {"chrom": ["1", "1"], "start": [0, 4], "end": [4, 8], "label": ["background", "island"]}
    >>> truth = {"island": {"chrom": ["1"], "start": [3], "end": [8]}}
    >>> mendov.hmm.evaluate(calls, labels=truth, unlabelled="background")["base_recall"]
    array([1. , 0.8])
    """
    return run("hmm evaluate", Table, {"calls": calls, **options})
