"""Chromatin states, in ChromHMM's files.

``data`` is a folder of binarised files, a list of such files, or a design. A design needs ``sizes``, the
chromosomes' lengths, as a file, a table or a dict. ``output`` is a folder, whose new files appear only if
all goes well.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _inputs, _labels, _native
from ._inputs import FilePath, Tabular
from ._results import Page, Result, Table
from ._verb import keywords, run, values, warn
from .hmm._model import Model, ModelLike

if TYPE_CHECKING:
    from ._keywords import (
        ChromatinBinarize,
        ChromatinEnrich,
        ChromatinLearn,
        ChromatinNeighborhood,
        ChromatinSegment,
        Unpack,
    )

__all__ = ["Learned", "binarize", "enrich", "learn", "neighborhood", "read_model", "segment"]

Data = Tabular | Sequence[FilePath]


def _with_sizes(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Turns ``sizes`` from a dict or a Series of lengths into the columns of a sizes file."""
    sizes: Any = arguments.get("sizes")
    if _labels.has_named_numbers(sizes):
        sizes = _labels.as_dict("sizes", sizes)
    if isinstance(sizes, Mapping) and not _inputs.has_columns(sizes):
        return {**arguments, "sizes": {"chrom": list(sizes), "length": list(sizes.values())}}
    return dict(arguments)


class Learned(Result):
    """What `learn` found. ``states``, ``log_likelihood`` and the other figures are attributes too."""

    #: The model that the segments were made with.
    model: Model
    #: A row for each number of states that was tried.
    comparison: Table

    def _given(self) -> _native.Object:
        return self.model._given()

    def __repr__(self) -> str:
        return f"<Learned: {self.summary}>"


def read_model(path: FilePath) -> Model:
    """ChromHMM's ``model_K.txt``, or a ``model.toml``, as a model over numbers.

    >>> learned = mendov.chromatin.learn("K562_chr11_binary.txt.gz", 3, "states")
    >>> mendov.chromatin.read_model("states/model_3.txt").labels
    ['E1', 'E2', 'E3']
    """
    return Model._of(_native.read_chromatin_model(_inputs.plain("path", path, "input")))


@keywords("chromatin binarize")
def binarize(
    design: Tabular, sizes: Tabular, output: FilePath, **options: Unpack[ChromatinBinarize]
) -> Table:
    """Calls each mark in each bin, and writes a file for each chromosome of each cell type.

    The paths in a design start from its folder, or from the present one if it is a table in memory.

    >>> _ = open("a.narrowPeak", "w").write("chr1\\t250\\t450\\n")
    >>> design = {"cell": ["liver"], "mark": ["CTCF"], "file": ["a.narrowPeak"]}
    >>> mendov.chromatin.binarize(design, {"chr1": 800}, "binary").bins
    4
    >>> open("binary/liver_chr1_binary.txt").read().split()
    ['liver', 'chr1', 'CTCF', '0', '1', '1', '0']
    """
    arguments = _with_sizes({"design": design, "sizes": sizes, "output": output, **options})
    return run("chromatin binarize", Table, arguments)


def _learn(arguments: Mapping[str, object]) -> Learned:
    outcome = _native.run("chromatin learn", values("chromatin learn", _with_sizes(arguments)))
    results, learned = {name: value for name, (_, value) in outcome["results"]}, Learned()
    learned.model, learned.comparison = Model._of(results["model"]), Table(results["comparison"])
    learned.summary, learned.warnings = outcome["summary"], outcome["warnings"]
    learned.figures = dict(outcome["figures"])
    warn(learned.warnings)
    return learned


@keywords("chromatin learn")
def learn(
    data: Data, states: int | str | range, output: FilePath, **options: Unpack[ChromatinLearn]
) -> Learned:
    """Learns one model for all cell types, and writes its files, their segments and ``report.html``.

    >>> learned = mendov.chromatin.learn(".", 6, "states", annotations="chr11_islands.bed")
    >>> learned.states, learned.model.columns[:2]
    (6, ['CTCF', 'H3K27ac'])
    """
    return _learn({"data": data, "states": states, "output": output, **options})


@keywords("chromatin segment")
def segment(model: ModelLike, data: Data, output: FilePath, **options: Unpack[ChromatinSegment]) -> Table:
    """Writes the segments of each cell type, under a `Model` or either kind of model file.

    >>> model = mendov.chromatin.learn("K562_chr11_binary.txt.gz", 4, "states").model
    >>> mendov.chromatin.segment(model, "GM12878_chr11_binary.txt.gz", "segments").bins
    40000
    """
    arguments = _with_sizes({"model": model, "data": data, "output": output, **options})
    return run("chromatin segment", Table, arguments, report=Page)


@keywords("chromatin enrich")
def enrich(
    segments: Tabular, annotations: Tabular | Sequence[Tabular], **options: Unpack[ChromatinEnrich]
) -> Table:
    """How many times as common each state is within each annotation as in all the segments.

    >>> segments = "chr1\\t0\\t600\\tE1\\nchr1\\t600\\t800\\tE2\\n"
    >>> mendov.chromatin.enrich(segments, "chr1\\t500\\t700\\n")["fold"].round(3)
    array([0.667, 2.   ])
    """
    return run("chromatin enrich", Table, {"segments": segments, "annotations": annotations, **options})


@keywords("chromatin neighborhood")
def neighborhood(segments: Tabular, anchors: Tabular, **options: Unpack[ChromatinNeighborhood]) -> Table:
    """How many times as common each state is at each distance from anchors as in all the segments.

    >>> segments = "chr1\\t0\\t600\\tE1\\nchr1\\t600\\t800\\tE2\\n"
    >>> table = mendov.chromatin.neighborhood(segments, "chr1\\t450\\t+\\n", reach=200)
    >>> table["offset"][3:], table["fold"][3:]
    (array([-200,    0,  200]), array([0., 0., 4.]))
    """
    return run("chromatin neighborhood", Table, {"segments": segments, "anchors": anchors, **options})
