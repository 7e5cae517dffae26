"""Models with names."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _inputs, _labels, _native
from .._arrays import Reals
from .._inputs import Alphabet, FilePath
from .._results import Result, Table
from .._sequences import Sequences, as_records, as_symbols
from .._verb import run
from ._numbers import as_numbers

#: A diagram of more states is too crowded to show unasked.
_MOST_DRAWN = 16


class Path(NamedTuple):
    """A path of hidden states.

    ``states`` has the index of the state at each position. ``log_probability`` is the natural logarithm of
    the path's joint probability with the sequence.
    """

    states: NDArray[np.uint16]
    log_probability: float


class Model(Result):
    """A hidden Markov model that cannot change. In Jupyter a small one shows as a state diagram.

    ``emissions`` has a row for each state. For order k, it has shape (states, letters**k, letters),
    with the contexts in alphabetical order. A Series or DataFrame is read by its labels.
    `Model.parse` and `Model.load` take the model file, which can also say silent states, ends,
    minimum durations, ties and priors.

    A model over numbers comes from such a file or from `train`. It has `columns`, and no `alphabet`,
    `symbols` or `emissions`; ``str(model)`` shows its parameters.

    >>> casino = mendov.hmm.Model(
    ...     start=[0.5, 0.5],
    ...     transitions=[[0.95, 0.05], [0.1, 0.9]],
    ...     emissions=[[1 / 6] * 6, [0.1] * 5 + [0.5]],
    ...     alphabet="123456",
    ...     states=["fair", "loaded"],
    ... )
    >>> casino.viterbi("31524312456666666").states
    array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1], dtype=uint16)
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        emissions: ArrayLike,
        alphabet: Alphabet = "dna",
        states: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        super().__init__()
        alphabet = _inputs.plain("alphabet", alphabet)
        symbols, _ = _native.spellings(alphabet)
        if given := [value for value in (start, transitions, emissions) if _labels.is_pandas(value)]:
            states = _labelled_states(given) if states is None else states
            order = _numbered(np.shape(given[0])[0]) if states is None else _labels.of(states)
            start = _labels.arranged("start", start, order)
            transitions = _labels.arranged("transitions", transitions, order, order)
            emissions = _labels.arranged("emissions", emissions, order, symbols)
        start = _arrays.reals("start", start, (None,))
        count, emissions = len(start), _arrays.reals("emissions", emissions)
        transitions = _arrays.reals("transitions", transitions, (count, count))
        if emissions.ndim not in (2, 3) or len(emissions) != count or emissions.size == 0:
            raise ValueError(
                f"emissions must have a row for each of {count} states, not shape {emissions.shape}"
            )
        states = _numbered(count) if states is None else states
        labels = states if labels is None else labels
        if len(states) != count or len(labels) != count:
            raise ValueError(f"states and labels must each have {count} names")
        names, rows = list(zip(map(str, states), map(str, labels), strict=True)), emissions.reshape(count, -1)
        if emissions.shape[-1] != len(symbols):
            raise ValueError(f"emissions must have a column for each of the {len(symbols)} letters")
        self._native = _native.Model.from_arrays(alphabet, names, start.tolist(), transitions, rows)

    @classmethod
    def _wrap(cls, native: _native.Model) -> "Model":
        model = cls.__new__(cls)
        Result.__init__(model)
        model._native = native
        return model

    @classmethod
    def _of(cls, result: _native.Object) -> "Model":
        return cls._wrap(_native.Model.of(result))

    def _given(self) -> _native.Object:
        return self._native.given()

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Reads a model file."""
        return cls._wrap(_native.Model(_inputs.path_of(path)))

    @classmethod
    def parse(cls, text: str) -> "Model":
        """Reads the text of a model file; ``str(model)`` gives it back, bit for bit."""
        return cls._wrap(_native.Model(_native.contents("model", text)))

    def save(self, path: FilePath) -> None:
        """Writes a model file."""
        self._native.save(_inputs.path_of(path))

    @cached_property
    def _described(self) -> dict[str, list[Any]]:
        states = self._native.states()
        return {key: [state[key] for state in states] for key in states[0]}

    @property
    def states(self) -> list[str]:
        """The states' names."""
        return list(self._described["name"])

    @property
    def state_labels(self) -> list[str]:
        """Each state's label."""
        return list(self._described["label"])

    @property
    def labels(self) -> list[str]:
        """The distinct labels, in the order of the columns of `posterior`."""
        return self._native.labels()

    @property
    def columns(self) -> list[str]:
        """The columns of a model over numbers, in the order of an array's. A model over letters has none."""
        return self._native.columns()

    def _letters(self, member: str) -> tuple[str | None, list[str]]:
        if self.columns:
            raise AttributeError(member)
        return self._native.alphabet()

    def __getattr__(self, name: str) -> Any:
        if name in ("symbols", "alphabet", "emissions"):
            raise AttributeError(f"a model over numbers has no {name}; see its columns, or print it")
        return super().__getattr__(name)

    @property
    def symbols(self) -> list[str]:
        """The letters, in the order of their codes."""
        return self._letters("symbols")[1]

    @property
    def alphabet(self) -> Alphabet:
        """``"dna"``, ``"protein"`` or the list of symbols."""
        name, symbols = self._letters("alphabet")
        return name or symbols

    @property
    def start(self) -> Reals:
        """Each state's probability of being the first."""
        return _frozen(np.array(self._described["start"]))

    @property
    def transitions(self) -> Reals:
        """The transition probabilities, from the state of the row to that of the column."""
        matrix = np.zeros((len(self.states),) * 2)
        for row, moves in zip(matrix, self._described["next"], strict=True):
            row[[target for target, _ in moves]] = [p for _, p in moves]
        return _frozen(matrix)

    @property
    def end(self) -> Reals:
        """Each state's probability of stopping; all zero if a sequence may stop anywhere."""
        return _frozen(np.array(self._described["end"]))

    @property
    def emissions(self) -> Reals:
        """The emission probabilities, shaped as the constructor takes them. A silent state has zeros."""
        size, letters = max(map(len, self._described["emit"])), len(self.symbols)
        rows = np.array([np.resize(row or 0.0, size) for row in self._described["emit"]])
        return _frozen(rows if size == letters else rows.reshape(len(rows), -1, letters))

    @cached_property
    def _takes_codes(self) -> bool:
        _, numbers = _native.spellings(self.alphabet)
        return numbers is None or numbers == list(range(len(numbers)))

    def _run(self, method: Any, sequence: Any, *arguments: object) -> Any:
        if self.columns:
            data = _inputs.plain("sequence", as_numbers("sequence", sequence, {}), "input")
            return method({"sequences": data}, *arguments)
        if type(sequence) is np.ndarray and sequence.dtype.kind in "iu" and self._takes_codes:
            return method(_arrays.symbols("sequence", sequence), *arguments)
        return method(
            {"sequences": _inputs.plain("sequence", as_records("sequence", sequence), "input")}, *arguments
        )

    def log_likelihood(self, sequence: Sequences) -> float:
        """The natural logarithm of one sequence's probability; ``-inf`` if it is impossible.

        >>> round(mendov.hmm.new("promoter").log_likelihood("GCAAATGC"), 9)
        -11.140251313
        """
        return float(self._run(self._native.log_likelihood, sequence))

    def viterbi(self, sequence: Sequences) -> Path:
        """The most probable path through one sequence, as indices of `states`.

        >>> mendov.hmm.new("promoter").viterbi("ATTACCGCCCGCCTAA").states
        array([0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0], dtype=uint16)
        """
        return Path(*self._run(self._native.viterbi, sequence))

    def posterior(self, sequence: Sequences, label: str | None = None) -> Reals:
        """One sequence's posteriors, of shape (positions, labels), or for one ``label`` (positions,).

        >>> mendov.hmm.new("promoter").posterior("GCAAATGC", "promoter")[:3].round(6)
        array([0.540905, 0.469643, 0.276684])
        """
        values: Reals = self._run(self._native.posterior, sequence, label)
        return values.reshape(-1, len(self.labels)) if label is None else values

    def sample(self, length: int | None = None, *, seed: int = 1) -> tuple[NDArray[Any], NDArray[np.uint16]]:
        """Draws the codes of one sequence, and its states. A model with an end needs no length.

        Where the symbols are numbers, as on a die, the first array holds those numbers. For a model over
        numbers, it has a row for each position and a column for each of `columns`.

        >>> codes, states = mendov.hmm.new("promoter").sample(1000)
        >>> codes.shape, set(states.tolist())
        ((1000,), {0, 1})
        """
        length = None if length is None else _arrays.whole("length", length)
        codes, states = self._native.sample(length, _arrays.seed(seed))
        if self.columns:
            return codes.reshape(-1, len(self.columns)), states
        return (codes if self._takes_codes else as_symbols(codes, self.alphabet)), states

    @cached_property
    def _text(self) -> str:
        return self._native.text()

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        observed = ", ".join(self.columns) or f"{len(self.symbols):,} letters"
        return f"<Model of {len(self.states):,} states over {observed}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        result = {name: getattr(self, name) for name in vars(Result())}
        return Model.parse, (str(self),), result

    def _repr_svg_(self) -> str | None:
        if len(self.states) > _MOST_DRAWN:
            return None
        shown = run("hmm show", Table, {"model": self, "plot": True})
        return shown.picture.svg if shown.picture else None


#: A model, what `train` gave, or the path or text of a model file.
ModelLike: TypeAlias = Model | Result | FilePath


def _numbered(count: int) -> list[str]:
    return [f"S{number + 1}" for number in range(count)]


def _labelled_states(given: Sequence[Any]) -> list[str] | None:
    """The names on the rows of pandas objects. Plain arrays beside them follow the same order."""
    orders = {tuple(_labels.of(value.index)) for value in given if not _labels.is_default(value.index)}
    if len(orders) > 1:
        raise ValueError("start, transitions and emissions differ in their rows' labels; give states")
    return list(orders.pop()) if orders else None


def _frozen(array: Reals) -> Reals:
    """Changing a copy would silently change nothing."""
    array.flags.writeable = False
    return array


def as_model(model: ModelLike) -> Model:
    return (
        model
        if isinstance(model, Model)
        else Model._wrap(_native.Model(_inputs.plain("model", model, "input")))
    )
