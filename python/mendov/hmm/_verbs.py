"""The verbs of ``mendov hmm``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._results import Records, Result, Table
from .._sequences import Sequences, as_records
from .._verb import keywords, run
from ._model import Model, ModelLike, Path, as_model
from ._numbers import are_files, as_numbers

if TYPE_CHECKING:
    from .._keywords import (
        HmmDecode,
        HmmExplain,
        HmmNew,
        HmmPosterior,
        HmmSample,
        HmmScore,
        HmmShow,
        HmmTrain,
        Unpack,
    )


def _data(model: ModelLike | None, sequences: Sequences, options: Mapping[str, object]) -> object:
    """The model says whether values are letters or numbers. One that is yet to be fitted is over numbers."""
    if are_files(sequences):
        return sequences
    if model is None or as_model(model).columns:
        return as_numbers("sequences", sequences, options)
    return as_records("sequences", sequences)


def _inputs(
    model: ModelLike | None, sequences: Sequences, options: Mapping[str, object]
) -> dict[str, object]:
    return {"model": model, "sequences": _data(model, sequences, options), **options}


def _first(models: Any) -> Any:
    models = list(models.values()) if isinstance(models, Mapping) else models
    if isinstance(models, list | tuple) and not models:
        raise ValueError("models is empty")
    return models[0] if isinstance(models, list | tuple) else models


@keywords("hmm new")
def new(preset: Literal["cpg", "promoter"] | None = None, **options: Unpack[HmmNew]) -> Model:
    """A built-in model, or seeded starting values for a number of ``states`` or for their names.

    >>> mendov.hmm.new(states=["fair", "loaded"], alphabet="123456").emissions.shape
    (2, 6)
    """
    return run("hmm new", Model, {"preset": preset, **options}, output=Model._of)


@keywords("hmm show")
def show(model: ModelLike, **options: Unpack[HmmShow]) -> Table:
    """Each state's mean stay, its long-run share and whether it can be reached.

    >>> mendov.hmm.show(mendov.hmm.new("promoter"))["stationary"]
    array([0.625, 0.375])
    """
    return run("hmm show", Table, {"model": model, **options})


def _steps(path: Any, models: Any) -> object:
    """Integers are indices. Where states have other numbers for names, that is too easy to mistake."""
    if isinstance(path, Path):
        return path.states
    if path is not None and np.asarray(path).dtype.kind in "iu":
        states = as_model(_first(models)).states
        if any(name.isdigit() and name != str(index) for index, name in enumerate(states)):
            raise ValueError("path: these integers may be names or indices; give names as str, or a Path")
    return path


@keywords("hmm score")
def score(
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    sequences: Sequences,
    *,
    path: str | Sequence[str] | Path | ArrayLike | None = None,
    **options: Unpack[HmmScore],
) -> Table:
    """Each sequence's log-likelihood under each model, and for several models their posterior.

    A dict names the models, and ``prior`` may use those names. With ``labels``, or a ``path`` that
    names a state for each letter or comes from `Model.viterbi`, the score is their joint probability
    with the sequence.

    >>> mendov.hmm.score(mendov.hmm.new("promoter"), "GCAAATGC", path="BBBPPPBB")["log_likelihood"]
    array([-17.80541506])
    """
    data = _data(_first(models), sequences, options)
    inputs = {"models": models, "sequences": data, "path": _steps(path, models)}
    return run("hmm score", Table, {**inputs, **options})


@keywords("hmm decode")
def decode(
    model: ModelLike,
    sequences: Sequences,
    method: Literal["viterbi", "posterior", "legal"] | None = None,
    **options: Unpack[HmmDecode],
) -> Table:
    """The hidden path as runs of one label, 0-based and half-open; Viterbi's by default.

    ``"legal"`` is the possible path with the most expected correct labels. Several paths are numbered
    in a column ``path``.

    >>> mendov.hmm.decode(mendov.hmm.new("promoter"), "ATTACCGCCCGCCTAA")
    chrom  start  end       label
        1      0    4  background
        1      4   13    promoter
        1     13   16  background
    """
    return run("hmm decode", Table, {**_inputs(model, sequences, options), "method": method})


@keywords("hmm posterior")
def posterior(model: ModelLike, sequences: Sequences, **options: Unpack[HmmPosterior]) -> Table:
    """Every label's posterior at every ``position``, which counts from 1.

    One ``label``, or the mean of a ``function`` from state to value, gives a track instead: runs
    that are equal to ``digits`` places. `Model.posterior` gives a plain array.

    >>> mendov.hmm.posterior(mendov.hmm.new("promoter"), "GCAAATGC")["promoter"][:3].round(6)
    array([0.540905, 0.469643, 0.276684])
    """
    return run("hmm posterior", Table, _inputs(model, sequences, options))


@keywords("hmm explain")
def explain(model: ModelLike, sequences: Sequences, **options: Unpack[HmmExplain]) -> Table:
    """The forward, backward, Viterbi and posterior tables of a short sequence, as in a textbook.

    >>> mendov.hmm.explain(mendov.hmm.new("promoter"), "GC")["forward"][:2]
    array([0.125, 0.15 ])
    """
    return run("hmm explain", Table, _inputs(model, sequences, options))


@keywords("hmm sample")
def sample(model: ModelLike, length: int | None = None, **options: Unpack[HmmSample]) -> Records | Table:
    """Draws sequences, named "1", "2" and so on. A model with an end needs no ``length``.

    A model over numbers gives a table, with the column ``id`` and one for each track.

    >>> drawn = mendov.hmm.sample(mendov.hmm.new("promoter"), 50, count=2, labels_out=True)
    >>> len(drawn["2"]), list(drawn.extras["labels_out"])
    (50, ['chrom', 'start', 'end', 'label'])
    """
    arguments = {"model": model, "length": length, **options}
    if as_model(model).columns:
        return run("hmm sample", Table, arguments)
    return run("hmm sample", Records, arguments)


class Trained(Result):
    """What `train` gives. Any function takes it for its model.

    ``model`` is that of the best run, and ``converged`` says whether that run met the tolerance. Its
    ``log_likelihood`` is joint with the labels if there were any. ``aic`` and ``bic``, of which lower is
    better, weigh that against the ``free_parameters``.
    """

    model: Model
    log_likelihood: float
    free_parameters: int
    aic: float
    bic: float
    converged: bool

    def __init__(self, model: _native.Object) -> None:
        super().__init__()
        self.model = Model._of(model)

    def _given(self) -> _native.Object:
        return self.model._given()

    def __repr__(self) -> str:
        return f"<Trained for {self.summary}>"

    def _repr_svg_(self) -> str | None:
        return self.picture.svg if self.picture else None


@keywords("hmm train")
def train(
    model: ModelLike | Sequences | None = None,
    sequences: Sequences | None = None,
    **options: Unpack[HmmTrain],
) -> Trained:
    """Fits a model's parameters, by default with accelerated Baum-Welch.

    ``labels`` is BED4, as a path or as columns, or a dict from a label to its regions. ``plain`` with a
    ``tolerance`` and a ``pseudocount`` of 0 takes exactly so many textbook steps. With a ``checkpoint``
    file, the same call resumes after Ctrl-C.

    With ``states`` and a ``family``, give only the data, which is numbers: files, a DataFrame or a dict
    with a column for each track, an array with a row for each position, or a list of such arrays. NaN is a
    missing value.

    >>> known = {"chrom": ["1"], "start": [3], "end": [6], "label": ["promoter"]}
    >>> trained = mendov.hmm.train(
    ...     mendov.hmm.new("promoter"), "GCAAATGC", labels=known, unlabelled="background", pseudocount=0
    ... )
    >>> trained.model.transitions[0]
    array([0.75, 0.25])
    >>> counts = [2, 1, 3, 2, 0, 21, 18, 25, 19, 22, 1, 2]
    >>> mendov.hmm.decode(mendov.hmm.train(counts, states=2, family="poisson"), counts)["end"]
    array([ 5, 10, 12])
    """
    start: Any = model
    if sequences is None and options.get("states") is not None:
        start, sequences = None, start
    if sequences is None or (start is None and options.get("states") is None):
        raise TypeError("train() takes a model and sequences, or numbers with states and family")
    return run("hmm train", Trained, _inputs(start, sequences, options), output=Trained)
