"""The verbs of ``mendov hmm``."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _inputs
from .._call import BED4, BEDGRAPH, Call, Layout, Records, Wanted, named, priors, rename_models, several
from .._inputs import Alphabet, FilePath, Sequences, Source, Tabular
from .._results import Result, Table
from ._model import SHOWN, Model, ModelLike, Path, alphabet_for, as_model, model_file

#: BED4 as a path or as columns, a list of such, or a dict from a label to its regions.
Labels: TypeAlias = Tabular | Sequence[Tabular] | Mapping[str, Tabular]


def label_files(labels: Labels | None) -> list[tuple[str, Source]]:
    """Each file with its prefix: ``LABEL=`` or nothing."""

    def is_regions(value: object) -> bool:
        return isinstance(value, str | bytes | os.PathLike) or _inputs.has_columns(value)

    if isinstance(labels, Mapping) and all(map(is_regions, labels.values())):
        return [(f"{label}=", _inputs.table("labels", item, header=False)) for label, item in labels.items()]
    return [("", _inputs.table("labels", item, header=False)) for item in several(labels) if item is not None]


def _with_labels(call: Call, labels: Labels | None, unlabelled: str | None) -> Call:
    for prefix, file in label_files(labels):
        call.keep(file).options(labels=prefix + _inputs.path_of(file))
    return call.options(unlabelled=unlabelled)


def _call(verb: str, model: ModelLike, sequences: Sequences, **options: object) -> Call:
    call = Call(f"hmm {verb}", model=model_file("model", model), **options)
    return call.sequences(sequences, alphabet_for(model, sequences))


def new(
    preset: Literal["cpg", "promoter"] | None = None,
    *,
    states: int | Sequence[str] | None = None,
    alphabet: Alphabet | None = None,
    order: int | None = None,
    left_to_right: bool = False,
    seed: int = 1,
) -> Model:
    """A built-in model, or seeded starting values for a number of ``states`` or for their names.

    >>> mendov.hmm.new(states=["fair", "loaded"], alphabet="123456").emissions.shape
    (2, 6)
    """
    # Without a comma, these would be read as a number of states, and as characters.
    if isinstance(states, list | tuple) and len(states) == 1 and str(states[0]).isdigit():
        raise ValueError("states: a lone state's name cannot be a number")
    if isinstance(alphabet, list | tuple) and len(alphabet) < 2:
        raise ValueError("alphabet needs at least two symbols")
    call = Call("hmm new", preset=preset, states=states, alphabet=alphabet, order=order)
    return call.options(left_to_right=left_to_right, seed=seed).text("toml", Model.parse)


def show(model: ModelLike, *, plot: Wanted = False, output: FilePath | None = None) -> Table:
    """Each state's mean stay, its long-run share and whether it can be reached.

    >>> mendov.hmm.show(mendov.hmm.new("promoter"))["stationary"]
    array([0.625, 0.375])
    """
    return Call("hmm show", model=model_file("model", model)).plot(plot).table(SHOWN, output)


def _named_path(path: Any, model: ModelLike) -> Any:
    path = path.states if isinstance(path, Path) else path
    if path is None or isinstance(path, str) or np.asarray(path).dtype.kind not in "iu":
        return path
    states = as_model(model).states
    indices = _inputs.codes("path", path, _inputs.numbers(states))
    if ((indices < 0) | (indices >= len(states))).any():
        raise ValueError(f"path must hold states' names, or their indices from 0 to {len(states) - 1}")
    return ",".join(np.array(states, object)[indices])


def score(
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    sequences: Sequences,
    *,
    prior: ArrayLike | Mapping[str, float] | None = None,
    labels: Labels | None = None,
    unlabelled: str | None = None,
    path: str | Sequence[str] | Path | ArrayLike | None = None,
    region: str | None = None,
    output: FilePath | None = None,
) -> Table:
    """Each sequence's log-likelihood under each model, and for several models their posterior.

    A dict names the models, and ``prior`` may use those names. With ``labels``, or a ``path`` that
    names a state for each letter or comes from `Model.viterbi`, the score is their joint probability
    with the sequence.

    >>> mendov.hmm.score(mendov.hmm.new("promoter"), "GCAAATGC", path="BBBPPPBB")["log_likelihood"]
    array([-17.80541506])
    """
    given: Any = models if isinstance(models, Mapping) else several(models)
    files, names = named("models", given, model_file)
    if not files:
        raise ValueError("models is empty")
    first = next(iter(given.values() if isinstance(given, Mapping) else given))
    call = Call("hmm score", prior=priors(prior, given), path=_named_path(path, first), region=region)
    call.repeated("model", files)
    _with_labels(call, labels, unlabelled).sequences(sequences, alphabet_for(first, sequences))
    return rename_models(call.table(Layout("id model", "length"), output), len(files), names)


def decode(
    model: ModelLike,
    sequences: Sequences,
    method: Literal["viterbi", "posterior", "legal"] | None = None,
    *,
    best: int | None = None,
    draws: int | None = None,
    seed: int = 1,
    region: str | None = None,
    scores: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """The hidden path as runs of one label, 0-based and half-open; Viterbi's by default.

    ``"legal"`` is the possible path with the most expected correct labels. The ``best`` k paths, or
    ``draws`` from the posterior, are numbered in a column ``path``. ``scores`` gives their log-probabilities.

    >>> mendov.hmm.decode(mendov.hmm.new("promoter"), "ATTACCGCCCGCCTAA")
    chrom  start  end       label
        1      0    4  background
        1      4   13    promoter
        1     13   16  background
    """
    call = _call("decode", model, sequences, method=method, best=best, draws=draws, seed=seed, region=region)
    call.plot(plot).extra("scores", scores, Layout("id", "path"))
    numbered = BED4._replace(header=f"{BED4.header} path", integers="start end path")
    return call.table(BED4 if best is None and draws is None else numbered, output)


def posterior(
    model: ModelLike,
    sequences: Sequences,
    *,
    label: str | None = None,
    function: Mapping[str, float] | None = None,
    digits: int | None = None,
    region: str | None = None,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Every label's posterior at every ``position``, which counts from 1.

    One ``label``, or the mean of a ``function`` from state to value, gives a track instead: runs
    that are equal to ``digits`` (6) places. `Model.posterior` gives a plain array.

    >>> mendov.hmm.posterior(mendov.hmm.new("promoter"), "GCAAATGC")["promoter"][:3].round(6)
    array([0.540905, 0.469643, 0.276684])
    """
    call = _call("posterior", model, sequences, label=label, function=function, digits=digits, region=region)
    is_track = label is not None or function is not None
    return call.plot(plot).table(BEDGRAPH if is_track else Layout("id", "position"), output)


def explain(
    model: ModelLike,
    sequences: Sequences,
    *,
    log: bool = False,
    region: str | None = None,
    output: FilePath | None = None,
) -> Table:
    """The forward, backward, Viterbi and posterior tables of a short sequence, as in a textbook.

    >>> mendov.hmm.explain(mendov.hmm.new("promoter"), "GC")["forward"][:2]
    array([0.125, 0.15 ])
    """
    call = _call("explain", model, sequences, log=log, region=region)
    return call.table(Layout("id letter state", "position on_viterbi_path"), output)


def sample(
    model: ModelLike,
    length: int | None = None,
    *,
    count: int = 1,
    seed: int = 1,
    labels_out: Wanted = False,
    output: FilePath | None = None,
) -> Records:
    """Draws sequences, named "1", "2" and so on. ``labels_out`` gives their true labels.

    >>> drawn = mendov.hmm.sample(mendov.hmm.new("promoter"), 50, count=2, labels_out=True)
    >>> len(drawn["2"]), list(drawn.extras["labels_out"])
    (50, ['chrom', 'start', 'end', 'label'])
    """
    model = as_model(model)
    call = Call("hmm sample", model=model_file("model", model), length=length, count=count, seed=seed)
    return call.extra("labels_out", labels_out, BED4).records(model.alphabet, output)


class Trained(Result):
    """What `train` gives."""

    def __init__(self, text: str) -> None:
        super().__init__()
        figures = dict(re.findall(r"^# (\w+) = (\S+)$", text[: text.index("\nformat")], re.MULTILINE))
        #: The best run's model.
        self.model = Model.parse(text)
        #: Its log-likelihood, jointly with the labels if there were any.
        self.log_likelihood = float(figures["log_likelihood"])
        #: The number of values that training was free to choose.
        self.free_parameters = int(figures["free_parameters"])
        #: Information criteria; lower is better.
        self.aic, self.bic = float(figures["aic"]), float(figures["bic"])

    def __repr__(self) -> str:
        return f"<Trained for {self.summary}>"

    def _repr_svg_(self) -> str | None:
        return self.picture.svg if self.picture else None


def finish_training(call: Call, trace: Wanted, plot: Wanted) -> Trained:
    return call.plot(plot).extra("trace", trace, Layout(integers="run iteration")).text("toml", Trained)


def train(
    model: ModelLike,
    sequences: Sequences,
    *,
    labels: Labels | None = None,
    unlabelled: str | None = None,
    method: Literal["baum-welch", "viterbi", "posterior"] | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    pseudocount: float | None = None,
    restarts: int | None = None,
    plain: bool = False,
    strand_symmetric: bool = False,
    start_from: Literal["first", "frequencies"] | None = None,
    seed: int = 1,
    region: str | None = None,
    checkpoint: FilePath | None = None,
    trace: Wanted = False,
    plot: Wanted = False,
) -> Trained:
    """Fits a model's parameters, by default with accelerated Baum-Welch.

    ``labels`` is BED4, as a path or as columns, or a dict from a label to its regions. Where they
    leave gaps, ``unlabelled`` is the label there, or ``"unknown"``. The defaults are 300
    ``iterations``, a ``tolerance`` of 0.001 and a ``pseudocount`` of 0.01; ``plain`` with both at 0
    takes exactly so many textbook steps. With a ``checkpoint`` file, the same call resumes after Ctrl-C.

    >>> known = {"chrom": ["1"], "start": [3], "end": [6], "label": ["promoter"]}
    >>> trained = mendov.hmm.train(
    ...     mendov.hmm.new("promoter"), "GCAAATGC", labels=known, unlabelled="background", pseudocount=0
    ... )
    >>> trained.model.transitions[0]
    array([0.75, 0.25])
    """
    call = _call("train", model, sequences, method=method, iterations=iterations, tolerance=tolerance)
    call.options(pseudocount=pseudocount, restarts=restarts, plain=plain, strand_symmetric=strand_symmetric)
    call.options(start_from=start_from, seed=seed, region=region, checkpoint=checkpoint)
    return finish_training(_with_labels(call, labels, unlabelled), trace, plot)
