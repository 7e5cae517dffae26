"""Markov chains.

A ``chain`` argument is a `Chain`, a square array, a DataFrame, a SciPy sparse matrix or the path of
a chain file. States without names are called "1", "2" and so on, as in the command. A ``start`` is
a state's name, ``"uniform"``, a dict from name to probability, or a probability for every state.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._call import Call, Layout, Records, Wanted, named, priors, rename_models
from ._inputs import Alphabet, FilePath, Sequences, Source
from ._results import Result, Table
from ._states import States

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

    >>> weather = mendov.chain.Chain([[0.9, 0.1], [0.5, 0.5]], ["sun", "rain"])
    >>> weather.states, weather.matrix[1]
    (['sun', 'rain'], array([0.5, 0.5]))
    """

    def __init__(self, matrix: ChainLike, states: Sequence[object] | None = None) -> None:
        super().__init__()
        self._native = _matrix("matrix", matrix, states)

    @property
    def states(self) -> list[str]:
        """The names of the columns."""
        return self._native.names()[1]

    @property
    def contexts(self) -> list[str]:
        """The names of the rows."""
        return self._native.names()[0]

    @property
    def matrix(self) -> _arrays.Reals:
        """A dense copy."""
        (starts, columns, values), matrix = self._native.rows(), np.zeros(self._native.shape())
        matrix[np.repeat(np.arange(len(matrix)), np.diff(starts)), columns] = values
        return matrix

    def to_scipy(self) -> Any:
        """A sparse copy; this needs SciPy."""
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


def _is_document(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _is_edge_list(value: Any) -> bool:
    return hasattr(value, "columns") and {"from", "to"} <= {
        label.lower() for label in _labels.of(value.columns)
    }


def _matrix(name: str, value: Any, states: Sequence[object] | None = None) -> _native.Matrix:
    if isinstance(value, Chain):
        value = value._native
    elif _is_document(value) or _is_edge_list(value):
        file = _inputs.table(name, value)
        with _inputs.translating():
            value = _native.Matrix(_inputs.path_of(file))
    names = [[] if states is None else [str(state) for state in states]] * 2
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


def chain_file(name: str, value: object) -> Source:
    return (
        _inputs.document(name, value)
        if _is_document(value)
        else _native.File.matrix(name, _matrix(name, value))
    )


def _chains(value: Any) -> Any:
    """A list of chains. A list of rows of numbers is one chain."""
    if isinstance(value, Mapping):
        return value
    is_list = isinstance(value, list | tuple) or isinstance(value, np.ndarray) and value.ndim == 3
    if is_list and len(value) > 0:
        first = value[0]
        if isinstance(first, Chain) or _is_document(first) or np.ndim(first) == 2:
            return value
    return [value]


def _first(chains: Any) -> Any:
    return next(iter(chains.values() if isinstance(chains, Mapping) else chains), None)


def _start(start: Any, chain: object) -> object:
    # Even an index that counts from 0 names the states, if they are called so.
    if _labels.is_pandas(start, 1) and set(_labels.of(start.index)) == set(
        _matrix("chain", chain).names()[0]
    ):
        return _labels.as_dict("start", start)
    if isinstance(start, int | np.integer):
        raise ValueError("start takes a state's name as str; unnamed states are '1', '2' and so on")
    return start


def _steps(verb: str, chains: object, steps: float, **options: object) -> Call:
    call = Call(verb, steps="inf" if steps == math.inf else steps, **options)
    return call.inputs(named("chain", _chains(chains), chain_file)[0])


def _taking_chain(call: Call) -> Chain:
    file = _native.File.value_output("output.tsv")
    return call.run(file, lambda: Chain(file.take_matrix()))  # type: ignore[arg-type]


def fit(
    sequences: Sequences,
    order: int | Literal["auto"] = 1,
    *,
    max_order: int | None = None,
    pseudocount: float | None = None,
    alphabet: Alphabet | None = None,
    region: str | None = None,
    columns: str | Sequence[str] | None = None,
    id_column: str | int | None = None,
    time_column: str | int | None = None,
    missing: str | float | None = None,
    intervals: Wanted = False,
    orders: Wanted = False,
) -> Chain:
    """A chain of any order, by counting; ``"auto"`` chooses the order by BIC.

    Without an ``alphabet`` the states are those that occur. Integers are their own names, unless
    the alphabet has other symbols than numbers. A list of words is one sequence of states; where
    they could as well be sequences, put states in a further list, and sequences in a dict. A
    DataFrame needs a column ``state``, and may have ``id`` and ``time``; ``columns``, ``id_column``
    and ``time_column`` name others, and ``missing`` is what stands for no value.
    ``intervals`` gives each transition's count and 95% interval, and ``orders`` each order's BIC.

    >>> fitted = mendov.chain.fit(["sun", "sun", "rain", "sun", "rain", "rain"])
    >>> fitted.states, fitted.matrix[0]
    (['rain', 'sun'], array([0.5, 0.5]))
    """
    if isinstance(sequences, Iterator) and not hasattr(sequences, "read"):
        sequences = list(sequences)
    states = States.among(sequences) if alphabet is None else None
    if states:
        sequences, alphabet = states.sequences, states.alphabet
        if states.originals and _is_document(intervals):
            raise ValueError("intervals cannot be a file for states with these names; give True")
    call = Call(
        "chain fit",
        order=order,
        max_order=max_order,
        pseudocount=pseudocount,
        alphabet=alphabet,
        region=region,
    )
    call.options(columns=columns, id_column=id_column, time_column=time_column, missing=missing)
    call.extra("intervals", intervals, Layout("context next", "count"))
    call.extra("orders", orders, Layout(integers="order parameters"))
    if hasattr(sequences, "columns"):
        call.inputs([_inputs.table("sequences", sequences)])
    else:
        call.inputs(_inputs.sequences("sequences", sequences, alphabet, may_be_codes=False))
    fitted = _taking_chain(call)
    return _restored(fitted, states) if states and states.originals else fitted


def _restored(fitted: Chain, states: States) -> Chain:
    native = fitted._native
    names = [list(map(states.restored, axis)) for axis in native.names()]
    fitted._native = _native.Matrix.sparse("sequences", native.shape()[1], *native.rows(), names)
    fitted.summary, *fitted.warnings = map(states.restored, [fitted.summary, *fitted.warnings])
    if table := fitted.extras.get("intervals"):
        for column in ("context", "next"):
            table[column] = np.array(list(map(states.restored, table[column])), object)
    return fitted


def score(
    chains: "ChainLike | Sequence[ChainLike] | Mapping[str, ChainLike]",
    sequences: Sequences,
    *,
    prior: ArrayLike | Mapping[str, float] | None = None,
    region: str | None = None,
    columns: str | Sequence[str] | None = None,
    id_column: str | int | None = None,
    time_column: str | int | None = None,
    missing: str | float | None = None,
    output: FilePath | None = None,
) -> Table:
    """Each sequence's log-likelihood under each chain, and for several their posterior and log-odds.

    A dict names the chains, and ``prior`` may use those names. Where states are numbered, as unnamed
    ones are from 1, integers are those numbers. Otherwise they are codes: 0 is the first chain's
    first state.

    >>> chains = {"sticky": [[0.9, 0.1], [0.1, 0.9]], "fair": [[0.5, 0.5], [0.5, 0.5]]}
    >>> mendov.chain.score(chains, [1, 1, 1])["posterior"].round(4)
    array([0.7642, 0.2358])
    """
    chains = _chains(chains)
    files, names = named("chains", chains, chain_file)
    call = Call("chain score", prior=priors(prior, chains), region=region).repeated("model", files)
    call.options(columns=columns, id_column=id_column, time_column=time_column, missing=missing)
    is_text = _is_document(sequences) or not files
    symbols = None if is_text else _symbols(_matrix("chains", _first(chains)))
    call.inputs(_inputs.sequences("sequences", sequences, symbols, may_be_codes=False))
    return rename_models(call.table(Layout("id model", "length"), output), len(files), names)


def _symbols(matrix: _native.Matrix) -> list[str]:
    return [state.replace(" ", "_") for state in matrix.names()[1]]


def sample(
    chain: ChainLike,
    length: int,
    *,
    count: int = 1,
    start: Start | None = None,
    seed: int = 1,
    output: FilePath | None = None,
) -> Records:
    """Draws sequences, by default from the stationary distribution on. Words have spaces between them.

    >>> mendov.chain.sample(mendov.chain.Chain([[0, 1], [1, 0]], ["day", "night"]), 3, start="day")
    {'1': 'day night day'}
    """
    matrix = _matrix("chain", chain)
    call = Call("chain sample", length=length, count=count, start=_start(start, matrix), seed=seed)
    return call.inputs([chain_file("chain", matrix)]).records(_symbols(matrix), output)


def step(
    chain: "ChainLike | Sequence[ChainLike]", steps: float, start: Start, *, output: FilePath | None = None
) -> Table:
    """The distribution after some steps, or with ``math.inf`` in the long run. Several chains take turns.

    >>> mendov.chain.step([[0.9, 0.1], [0.5, 0.5]], 2, start=[1, 0])["probability"]
    array([0.86, 0.14])
    """
    if start is None:
        raise ValueError("start is needed; power gives the whole matrix")
    return _steps("chain step", chain, steps, start=_start(start, _first(_chains(chain)))).table(
        Layout("state"), output
    )


def power(chain: "ChainLike | Sequence[ChainLike]", steps: int) -> Chain:
    """The matrix of some steps. Several chains take turns.

    >>> mendov.chain.power([[0.9, 0.1], [0.5, 0.5]], 2).matrix
    array([[0.86, 0.14],
           [0.7 , 0.3 ]])
    """
    return _taking_chain(_steps("chain step", chain, steps))


def stationary(chain: ChainLike, *, output: FilePath | None = None) -> Table:
    """The stationary distribution of each recurrent class.

    >>> mendov.chain.stationary([[0.9, 0.1], [0.5, 0.5]])
    class  state  probability
        1      1     0.833333
        1      2     0.166667
    """
    return Call("chain stationary").inputs([chain_file("chain", chain)]).table(Layout("class state"), output)


def absorb(chain: ChainLike, *, output: FilePath | None = None) -> Table:
    """Where each transient state ends up, and how soon.

    >>> mendov.chain.absorb([[1, 0, 0], [0.2, 0.5, 0.3], [0, 0, 1]])
    state  class  probability  expected_steps  steps_given_class
        2      1          0.4               2                  2
        2      3          0.6               2                  2
    """
    return Call("chain absorb").inputs([chain_file("chain", chain)]).table(Layout("class state"), output)


def passage(chain: ChainLike, to: str | Sequence[str], *, output: FilePath | None = None) -> Table:
    """The chance and the time of first reaching any of some states; from a target, of returning.

    >>> mendov.chain.passage([[0.9, 0.1], [0.5, 0.5]], to="2")["expected_steps"].round(9)
    array([10.,  6.])
    """
    return Call("chain passage", to=to).inputs([chain_file("chain", chain)]).table(Layout("state"), output)


class Analysis(dict[str, Any], Result):
    """What `analyze` finds: the command's JSON as a dict."""

    def __init__(self, *items: Any) -> None:
        dict.__init__(self, *items)
        Result.__init__(self)

    def _repr_svg_(self) -> str | None:
        return self.picture.svg if self.picture else None


def analyze(chain: ChainLike, *, plot: Wanted = False) -> Analysis:
    """Classes, periods, equilibrium, reversibility and the rate of mixing.

    >>> found = mendov.chain.analyze([[0, 1], [1, 0]])
    >>> found["irreducible"], found["classes"][0]["period"]
    (True, 2)
    """
    call = Call("chain analyze").inputs([chain_file("chain", chain)]).plot(plot)
    return call.text("json", lambda text: Analysis(json.loads(text)))
