"""Markov chains.

A ``chain`` argument is a `Chain`, a square array, a DataFrame, a SciPy sparse matrix or the path of
a chain file. States without names are called "1", "2" and so on, as in the command. A ``start`` is
a state's name, ``"uniform"``, a dict from name to probability, or a probability for every state.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._inputs import FilePath, is_missing
from ._results import Records, Result, Table
from ._sequences import MOST_NAME, Sequences, are_paths, as_records
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import (
        ChainAbsorb,
        ChainAnalyze,
        ChainFit,
        ChainPassage,
        ChainSample,
        ChainScore,
        ChainStationary,
        ChainStep,
        Unpack,
    )

__all__ = [
    "Analysis",
    "Chain",
    "absorb",
    "analyze",
    "fit",
    "passage",
    "power",
    "sample",
    "score",
    "stationary",
    "step",
]

ChainLike: TypeAlias = "Chain | FilePath | ArrayLike"
Start: TypeAlias = str | Mapping[str, float] | ArrayLike


class Chain(Result):
    """A transition matrix with names. In a chain of higher order, the rows are contexts.

    A row is the state moved from. ``matrix`` may be anything that the functions take as a chain, and
    ``states`` names its states.

    >>> weather = mendov.chain.Chain([[0.9, 0.1], [0.5, 0.5]], ["sun", "rain"])
    >>> weather.states, weather.matrix[1]
    (['sun', 'rain'], array([0.5, 0.5]))
    """

    def __init__(self, matrix: ChainLike, states: Sequence[object] | None = None) -> None:
        super().__init__()
        self._native = _matrix("matrix", matrix, states)

    @classmethod
    def _of(cls, result: _native.Object) -> Chain:
        return cls(_native.Matrix.of(result))  # type: ignore[arg-type]

    def _given(self) -> _native.Object:
        return self._native._given()

    @property
    def states(self) -> list[str]:
        """The names of the states, which are the matrix's columns."""
        return self._native.names()[1]

    @property
    def contexts(self) -> list[str]:
        """The names of the rows: the states, or at a higher order the runs of earlier states."""
        return self._native.names()[0]

    @property
    def matrix(self) -> _arrays.Reals:
        """The transition probabilities, as a new dense array."""
        (starts, columns, values), matrix = self._native.rows(), np.zeros(self._native.shape())
        matrix[np.repeat(np.arange(len(matrix)), np.diff(starts)), columns] = values
        return matrix

    def to_scipy(self) -> Any:
        """The transition probabilities, as a new sparse array; this needs SciPy."""
        from scipy.sparse import csr_array

        return csr_array(self._native.rows()[::-1], self._native.shape())

    def to_pandas(self) -> Any:
        """A DataFrame with the names on both axes; this needs pandas."""
        import pandas

        return pandas.DataFrame(self.matrix, self.contexts, self.states)

    def save(self, path: FilePath) -> None:
        """Writes a chain file, as TSV or CSV."""
        self._native.save(_inputs.path_of(path))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.matrix, dtype)

    def __repr__(self) -> str:
        return "<Chain of {:,} × {:,}>".format(*self._native.shape())

    def __getstate__(self) -> dict[str, Any]:
        native = self._native
        return {**vars(self), "_native": (native.shape()[1], *native.rows(), native.names())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _native=_native.Matrix.sparse("chain", *state["_native"]))


def _is_file(value: Any) -> bool:
    """Whether it is a chain file, or the columns of an edge list."""
    if not _inputs.has_columns(value):
        return _inputs.is_document(value)
    return {"from", "to"} <= {label.lower() for label in _labels.of(getattr(value, "columns", value))}


def _matrix(name: str, value: Any, states: Sequence[object] | None = None) -> _native.Matrix:
    if isinstance(value, Chain):
        value = value._native
    elif _is_file(value):
        value = _native.Matrix(_inputs.plain(name, value, "input"))
    names = [[] if states is None else _labels.of(states)] * 2
    if isinstance(value, _native.Matrix):
        return (
            value if states is None else _native.Matrix.sparse(name, value.shape()[1], *value.rows(), names)
        )
    if hasattr(value, "tocsr"):
        rows = value.tocsr()
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        starts, columns = (np.ascontiguousarray(part, np.int64) for part in (rows.indptr, rows.indices))
        return _native.Matrix.sparse(
            name, rows.shape[1], starts, columns, _arrays.reals(name, rows.data), names
        )
    if hasattr(value, "columns"):
        across = _labels.of(value.columns)
        down = _labels.of(value.index) if _labels.is_pandas(value) else across
        if set(down) != set(across) and _labels.is_default(value.index):
            # A frame that was given no index has its rows in the order of its columns.
            down = across
        elif set(down) != set(across) and _labels.is_default(value.columns) and states is not None:
            across = down
        if states is None:
            names = [down, across]
        elif len(down) == len(across):
            # The states either put the labels in order, or rename the rows.
            order = names[0] if set(names[0]) == set(down) else down
            places = [_labels.places(name, axis, order) for axis in (down, across)]
            value = _arrays.reals(name, value, (len(order),) * 2)[np.ix_(*places)]
    return _native.Matrix.dense(name, _arrays.reals(name, value, (None, None)), names)


def as_chain(name: str, value: object) -> object:
    """What an option that is a chain takes."""
    return value if _is_file(value) else _matrix(name, value)


def _chains(name: str, value: Any) -> list[object]:
    """A list of rows of numbers is one chain."""
    is_list = isinstance(value, list | tuple) or isinstance(value, np.ndarray) and value.ndim == 3
    first: Any = value[0] if is_list and len(value) > 0 else None
    are_several = isinstance(first, Chain) or _is_file(first) or np.ndim(first) == 2
    return [as_chain(name, chain) for chain in (value if are_several else [value])]


def _start(start: Any, chain: Any) -> object:
    """Even an index that counts from 0 names the states, if they are called so."""
    if not _labels.is_pandas(start, 1):
        return start
    labels = set(_labels.of(start.index))
    is_named = not _labels.is_default(start.index) or labels == set(Chain(chain).contexts)
    return _labels.as_dict("start", start) if is_named else start


def _are_states(items: list[str]) -> bool:
    """Whether each string is one state, and not a sequence."""
    distinct = set(items)
    if max(map(len, distinct)) > MOST_NAME or are_paths("sequences", items):
        return False
    if all(len(item) <= 2 or re.fullmatch(r"-?[1-9]\d\d|-\d+|-?\d*\.\d+", item) for item in distinct):
        return True
    text, repeats = "".join(distinct), len(distinct) < len(items)
    if "\n" in text or sum(map(text.upper().count, "ACGTUN")) >= 0.9 * len(text):
        return False
    parted = sum(bool(re.search(r"\S[\s,;]+\S", item)) for item in distinct)
    # A word seldom repeats a letter, and a sequence mostly does.
    are_words = sum(len(set(item)) for item in distinct) > 0.7 * len(text)
    if parted:
        if repeats != (parted == len(distinct)):
            return repeats
    elif are_words and (repeats or text != text.upper()):
        return True
    elif not are_words and (not repeats or len(distinct) > 2 * len(set(text))):
        return False
    raise ValueError(
        "sequences could be one sequence of states or several sequences; "
        "give alphabet, or put states in a further list and sequences in a dict"
    )


def _nested(sequences: Any) -> Any:
    """Puts a flat list of states in a further list."""
    if isinstance(sequences, Iterator) and not hasattr(sequences, "read"):
        sequences = list(sequences)
    is_flat = isinstance(sequences, list | tuple) or getattr(sequences, "ndim", 0) == 1
    items = (
        [item for item in sequences if not is_missing(item)] if is_flat and _may_be_text(sequences) else []
    )
    if not items or not all(isinstance(item, str) for item in items):
        return sequences
    if _are_states(items):
        return [sequences]
    if len(items) < len(sequences):
        raise ValueError("sequences has a missing value among sequences; leave it out")
    return sequences


def _may_be_text(values: Any) -> bool:
    return any(isinstance(item, str) for item in islice(values, 1000))


@keywords("chain fit", without="output")
def fit(sequences: Sequences, order: int | Literal["auto"] = 1, **options: Unpack[ChainFit]) -> Chain:
    """Fits a chain of any ``order`` by counting transitions; ``"auto"`` chooses the order by BIC.

    Without an ``alphabet`` the states are those that occur. Integers are their own names, unless
    the alphabet has other symbols than numbers. A list of words is one sequence of states; where
    they could as well be sequences, put states in a further list, and sequences in a dict. A
    DataFrame needs a column ``state``, and may have ``id`` and ``time``. None and NaN are missing values.

    >>> fitted = mendov.chain.fit(["sun", "sun", "rain", "sun", "rain", "rain"])
    >>> fitted.states, fitted.matrix[0]
    (['rain', 'sun'], array([0.5, 0.5]))
    """
    records = as_records("sequences", _nested(sequences) if options.get("alphabet") is None else sequences)
    return run("chain fit", Chain, {"sequences": records, "order": order, **options}, output=Chain._of)


@keywords("chain score")
def score(
    chains: ChainLike | Sequence[ChainLike] | Mapping[str, ChainLike],
    sequences: Sequences,
    **options: Unpack[ChainScore],
) -> Table:
    """Each sequence's log-likelihood under each chain, and for several their posterior and log-odds.

    A dict names the chains, and ``prior`` may use those names. Where states are numbered, as unnamed
    ones are from 1, integers are those numbers. Otherwise they are codes: 0 is the first chain's
    first state.

    >>> chains = {"sticky": [[0.9, 0.1], [0.1, 0.9]], "fair": [[0.5, 0.5], [0.5, 0.5]]}
    >>> mendov.chain.score(chains, [1, 1, 1])["posterior"].round(4)
    array([0.7642, 0.2358])
    """
    given: object
    if isinstance(chains, Mapping) and not _is_file(chains):
        given = {name: as_chain("chains", chain) for name, chain in chains.items()}
    else:
        given = _chains("chains", chains)
    return run(
        "chain score", Table, {"chains": given, "sequences": as_records("sequences", sequences), **options}
    )


@keywords("chain sample")
def sample(
    chain: ChainLike, length: int, *, start: Start | None = None, **options: Unpack[ChainSample]
) -> Records:
    """Draws sequences, by default from the stationary distribution on. Words have spaces between them.

    >>> mendov.chain.sample(mendov.chain.Chain([[0, 1], [1, 0]], ["day", "night"]), 3, start="day")
    {'1': 'day night day'}
    """
    inputs = {"chain": as_chain("chain", chain), "length": length, "start": _start(start, chain)}
    return run("chain sample", Records, {**inputs, **options})


@keywords("chain step")
def step(
    chain: ChainLike | Sequence[ChainLike], steps: float, start: Start, **options: Unpack[ChainStep]
) -> Table:
    """The distribution after some steps, or with ``math.inf`` in the long run.

    A list of chains takes turns, as a chain that changes with time. `power` gives the whole matrix.

    >>> mendov.chain.step([[0.9, 0.1], [0.5, 0.5]], 2, start=[1, 0])["probability"]
    array([0.86, 0.14])
    """
    if start is None:
        raise ValueError("start is needed; power gives the whole matrix")
    chains = _chains("chain", chain)
    return run(
        "chain step", Table, {"chain": chains, "steps": steps, "start": _start(start, chains[0]), **options}
    )


def power(chain: ChainLike | Sequence[ChainLike], steps: int) -> Chain:
    """The chain whose one step is so many ``steps`` of this one. A list of chains takes turns.

    >>> mendov.chain.power([[0.9, 0.1], [0.5, 0.5]], 2).matrix
    array([[0.86, 0.14],
           [0.7 , 0.3 ]])
    """
    return run("chain step", Chain, {"chain": _chains("chain", chain), "steps": steps}, output=Chain._of)


@keywords("chain stationary")
def stationary(chain: ChainLike, **options: Unpack[ChainStationary]) -> Table:
    """The stationary distribution of each recurrent class.

    >>> mendov.chain.stationary([[0.9, 0.1], [0.5, 0.5]])
    class  state  probability
        1      1     0.833333
        1      2     0.166667
    """
    return run("chain stationary", Table, {"chain": as_chain("chain", chain), **options})


@keywords("chain absorb")
def absorb(chain: ChainLike, **options: Unpack[ChainAbsorb]) -> Table:
    """Where each transient state ends up, and how soon.

    >>> mendov.chain.absorb([[1, 0, 0], [0.2, 0.5, 0.3], [0, 0, 1]])
    state  class  probability  expected_steps  steps_given_class
        2      1          0.4               2                  2
        2      3          0.6               2                  2
    """
    return run("chain absorb", Table, {"chain": as_chain("chain", chain), **options})


@keywords("chain passage")
def passage(chain: ChainLike, to: str | Sequence[str], **options: Unpack[ChainPassage]) -> Table:
    """The chance and the time of first reaching any of the states ``to``.

    At least one step is taken, so a target's own row has its time of return.

    >>> mendov.chain.passage([[0.9, 0.1], [0.5, 0.5]], to="2")["expected_steps"].round(9)
    array([10.,  6.])
    """
    targets = [to] if isinstance(to, str) else to
    return run("chain passage", Table, {"chain": as_chain("chain", chain), "to": targets, **options})


class Analysis(dict[str, Any], Result):
    """What `analyze` finds: the command's JSON as a dict. Each key is an attribute too."""

    def __init__(self, *items: Any) -> None:
        dict.__init__(self, *items)
        Result.__init__(self)

    def __getattr__(self, name: str) -> Any:
        return self[name] if name in self else Result.__getattr__(self, name)

    def _repr_svg_(self) -> str | None:
        return self.picture.svg if self.picture else None


@keywords("chain analyze", without="output")
def analyze(chain: ChainLike, **options: Unpack[ChainAnalyze]) -> Analysis:
    """Classes, periods, equilibrium, reversibility and the rate of mixing.

    >>> found = mendov.chain.analyze([[0, 1], [1, 0]])
    >>> found.irreducible, found["classes"][0]["period"]
    (True, 2)
    """
    arguments = {"chain": as_chain("chain", chain), "json": True, **options}
    return run("chain analyze", Analysis, arguments, output=lambda text: Analysis(json.loads(text)))
