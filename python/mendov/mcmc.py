"""Markov chain Monte Carlo: samplers and annealing for your own functions, and diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._arrays import Reals, whole
from ._inputs import FilePath, Tabular
from ._results import Table
from ._threads import calling_back
from ._verb import keywords, run, warn

if TYPE_CHECKING:
    from ._keywords import McmcDiagnose, McmcIsing, Unpack

__all__ = ["Minimum", "Run", "anneal", "diagnose", "gibbs", "ising", "metropolis"]

Propose = Callable[[Any, "np.random.Generator"], Any]

_ATOMS = frozenset({bool, int, float, complex, str, bytes, type(None), *np.sctypeDict.values()}) - {np.void}


class Run(NamedTuple):
    """What a sampler gives; `diagnose` takes it as it is.

    ``draws`` has shape (chains, draws, quantities), ``acceptance`` is each chain's share of accepted moves,
    and ``converged`` says whether ``until`` was given and met.
    """

    draws: Reals
    acceptance: Reals
    converged: bool


class Minimum(NamedTuple):
    """The best state that `anneal` visited, its energy, and the step that reached it."""

    state: Any
    energy: float
    step: int


@keywords("mcmc diagnose")
def diagnose(
    draws: Run | ArrayLike | Tabular | Sequence[FilePath],
    *,
    names: Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    **options: Unpack[McmcDiagnose],
) -> Table:
    """Means, Monte Carlo errors, effective sample sizes and R-hat, with a verdict in ``status``.

    ``draws`` is an array of shape (chains, draws) or (chains, draws, quantities), which ``names``
    may name; a dict of arrays of shape (chains, draws); a DataFrame with a ``chain`` column; or files
    from Stan, BEAST, MrBayes, RevBayes, PhyloBayes, BUGS or JAGS. ``columns`` is a second name for
    ``parameters``.

    >>> mendov.mcmc.diagnose([[1, 2, 3, 4], [2, 3, 4, 5], [4, 5, 6, 9]])["rhat_classic"].round(8)
    array([1.40312152])
    """
    if columns is not None and options.get("parameters") is not None:
        raise ValueError("columns is a second name for parameters; give one of them")
    is_declared = any(options.get(name) is not None for name in ("id_column", "time_column", "missing"))
    chosen = {"parameters": options.get("parameters") if columns is None else columns}
    return run("mcmc diagnose", Table, {"draws": _draws(draws, names, is_declared), **options, **chosen})


def _draws(draws: Any, names: Sequence[str] | None, is_declared: bool) -> list[object]:
    if isinstance(draws, Run):
        draws = draws.draws
    draws = _labels.with_index(draws)
    if isinstance(draws, dict) and draws and all(np.ndim(values) == 2 for values in draws.values()):
        shape = np.shape(next(iter(draws.values())))
        parts = [_arrays.reals(f"draws[{name!r}]", values, shape) for name, values in draws.items()]
        names, draws = names or list(draws), np.stack(parts, axis=-1)
    elif names is None and not is_declared and _inputs.has_columns(draws) and (tidy := _tidy(draws)):
        names, draws = tidy
    files = draws if isinstance(draws, list | tuple) and draws else [draws]
    if _inputs.is_document(files[0]) or _inputs.has_columns(files[0]):
        if names is not None:
            raise ValueError("names is for arrays; files and tables name their own columns")
        return [_inputs.table("draws", file, True) if _inputs.has_columns(file) else file for file in files]
    if is_declared:
        raise ValueError(
            "id_column, time_column and missing are for files and tables, not for arrays of draws"
        )
    array = _arrays.reals("draws", draws)
    if not 1 <= array.ndim <= 3:
        raise ValueError(
            f"draws must have shape (chains, draws) or (chains, draws, quantities), not {array.shape}"
        )
    array = np.atleast_3d(array)
    if array.shape[0] > max(array.shape[1], 16):
        warn([f"draws was read as {array.shape[0]} chains of {array.shape[1]} draws; chains come first"])
    names = [f"x[{index}]" for index in range(array.shape[2])] if names is None else names
    return [_native.draws([str(name) for name in names], array)]


def _tidy(table: Any) -> tuple[list[str], Reals] | None:
    """The names and draws of equal chains that follow each other, as ArviZ's frames have them.

    Anything less plain goes as text to the reader of files, which knows counters from parameters.
    """
    columns = {str(name): np.asarray(column) for name, column in table.items()}
    if len(columns) < len(table.keys()) or len({column.shape for column in columns.values()}) != 1:
        return None
    chain, draw = columns.pop("chain", None), columns.pop("draw", None)
    if chain is None or chain.dtype.kind != "i" or chain.ndim != 1 or not chain.size or not columns:
        return None
    labels, sizes = np.unique(chain, return_counts=True)
    if not np.array_equal(chain, labels.repeat(sizes[0])):
        return None
    if draw is not None and (draw.dtype.kind != "i" or (np.diff(draw.reshape(len(labels), -1)) <= 0).any()):
        return None
    if any(
        column.dtype != np.float64 or (column[:9].round() == column[:9]).all() for column in columns.values()
    ):
        return None
    return list(columns), np.stack(list(columns.values()), axis=-1).reshape(len(labels), -1, len(columns))


@keywords("mcmc ising")
def ising(size: int, temperature: ArrayLike, **options: Unpack[McmcIsing]) -> Table:
    """Samples the Ising model on a torus, or with ``open`` a square: 4 chains of 10,000 sweeps.

    ``size`` is the number of sites along a side. One ``temperature`` gives a table of quantities, and a
    list of them gives a row for each.

    >>> round(mendov.mcmc.ising(4, 2.0, sweeps=50_000)["energy_per_site"], 1)
    -1.8
    """
    return run("mcmc ising", Table, {"size": size, "temperature": temperature, **options})


def _plan(chains: int, burn_in: int, draws: int, thin: int, seed: int, until: Any) -> Any:
    goal = None if until is None else tuple(_arrays.reals("until", until, (2,)).tolist())
    sizes = whole("chains", chains, 1, 65_535), whole("burn_in", burn_in), whole("draws", draws, 1)
    return (*sizes, whole("thin", thin, 1), _arrays.seed(seed), goal)


def _walker(start: Any, scale: float, one_at_a_time: bool) -> tuple[Any, Any]:
    state = _arrays.reals("start", start)
    if state.ndim > 1 or state.size == 0 or not np.isfinite(state).all():
        raise ValueError("start must be a finite number or vector; for other states, give propose")
    if not 0 < _arrays.reals("scale", scale, ()) < np.inf:
        raise ValueError(f"scale must be above zero, not {scale}")
    return state.tolist(), (float(scale), bool(one_at_a_time))


def _copy(state: Any) -> Any:
    """A deep copy, which for the usual states is a quick one."""
    kind = type(state)
    if kind in _ATOMS:
        return state
    if kind is np.ndarray and not state.dtype.hasobject:
        return state.copy("K")
    if kind in (list, tuple) and _ATOMS.issuperset(map(type, state)):
        return state[:]
    return deepcopy(state)


def _mover(start: Any, propose: Propose, log_q: Any, seed: int, chain: int) -> tuple[Any, Any]:
    rng = np.random.default_rng([_arrays.seed(seed), chain])
    # A copy lets the function change its argument, although the move may be refused.
    return start, (lambda state: propose(_copy(state), rng), log_q)


def _numbers(observe: Callable[[Any], ArrayLike] | None, state: Any) -> Any:
    return (
        _arrays.reals("observe" if observe else "a state", observe(state) if observe else state)
        .ravel()
        .tolist()
    )


def metropolis(
    log_density: Callable[[Any], float],
    start: Any = None,
    *,
    scale: float = 1.0,
    one_at_a_time: bool = False,
    propose: Propose | None = None,
    log_q: Callable[[Any, Any], float] | None = None,
    observe: Callable[[Any], ArrayLike] | None = None,
    starts: Sequence[Any] | None = None,
    chains: int = 4,
    draws: int = 1000,
    burn_in: int = 1000,
    thin: int = 1,
    until: tuple[float, float] | None = None,
    seed: int = 1,
) -> Run:
    """Metropolis-Hastings on a function that gives ln π up to a constant, or ``-inf``.

    By default a state is a float or a vector, and moves by Gaussian noise of ``scale``, in all
    components or ``one_at_a_time``. With ``propose(x, rng)``, which returns a candidate, a state is
    any object. ``log_q(x, y)`` is the log-density of proposing y from x, unless that is symmetric;
    an independence sampler ignores x in both. ``observe`` turns a state into the numbers to keep.
    ``propose`` may change its ``x``, which is a copy. ``rng`` is a NumPy generator, seeded from ``seed``.

    All chains begin at ``start``, or each at one of ``starts``. Each discards ``burn_in`` steps, and then
    keeps one step in ``thin`` until it has ``draws``. ``until=(rhat, ess)`` stops sooner, once every quantity
    meets both. An exception in any of the functions ends the run and is raised.

    >>> run = mendov.mcmc.metropolis(lambda x: -0.5 * (x - 3) ** 2, 0.0, scale=2.4, draws=5000)
    >>> run.draws.shape, run.draws.mean().round().item()
    ((4, 5000, 1), 3.0)
    """
    if (start is None) == (starts is None):
        raise ValueError("give either start or starts")
    if log_q is not None and propose is None:
        raise ValueError("log_q needs propose")
    plan = _plan(chains if starts is None else len(starts), burn_in, draws, thin, seed, until)
    begun = [
        _mover(state, propose, log_q, seed, chain) if propose else _walker(state, scale, one_at_a_time)
        for chain, state in enumerate([start] * chains if starts is None else starts)
    ]
    first = begun[0][0] if propose or np.ndim(begun[0][0]) == 0 else np.array(begun[0][0])
    width = len(_numbers(observe, first))
    seen = partial(_numbers, observe) if observe or propose else None
    with calling_back(log_density) as target:
        values, acceptance, converged = _native.metropolis(target, begun, seen, width, plan)
    return Run(values.reshape(len(begun), -1, width), np.array(acceptance), converged)


def gibbs(
    levels: Sequence[int],
    cliques: Iterable[tuple[Sequence[int], Callable[..., float] | ArrayLike]],
    *,
    start: Sequence[int] | None = None,
    blocks: Iterable[Sequence[int]] | None = None,
    visiting: Literal["systematic", "random"] = "systematic",
    chains: int = 4,
    draws: int = 1000,
    burn_in: int = 1000,
    thin: int = 1,
    until: tuple[float, float] | None = None,
    seed: int = 1,
) -> Run:
    """Gibbs sampling of a Markov random field, π(x) ∝ exp(−Σ V). A draw is the state after a sweep.

    Site i takes the values 0 to ``levels[i] - 1``. A clique is its sites and its potential V: a
    function with an argument for each site, or an array with an axis for each. Potentials are
    tabulated once, so the sampling runs at full speed. ``blocks`` lists sites to update jointly.
    The arguments from ``chains`` on are those of `metropolis`.

    >>> run = mendov.mcmc.gibbs([2, 2], [((0, 1), lambda a, b: np.log(3) * (a != b))], draws=20_000)
    >>> (run.draws[..., 0] == run.draws[..., 1]).mean().round(2).item()
    0.75
    """
    if visiting not in ("systematic", "random"):
        raise ValueError(f"visiting is {visiting!r}; use systematic or random")
    sizes = [whole("levels", level, 1) for level in levels]

    def sites(name: str, given: Iterable[int]) -> list[int]:
        return [whole(f"a site of {name}", site, 0, len(sizes) - 1) for site in given]

    def clique(members: list[int], potential: Any) -> tuple[list[int], Any]:
        shape = tuple(sizes[site] for site in members)
        return members, potential if callable(potential) else _arrays.reals("cliques", potential, shape).item

    plan = _plan(chains, burn_in, draws, thin, seed, until)
    values, converged = _native.gibbs(
        sizes,
        [clique(sites("cliques", members), potential) for members, potential in cliques],
        [[site] for site in range(len(sizes))]
        if blocks is None
        else [sites("blocks", block) for block in blocks],
        visiting == "random",
        [0] * len(sizes) if start is None else [whole("start", value) for value in start],
        plan,
    )
    return Run(values.reshape(chains, -1, len(sizes)), np.ones(chains), converged)


def anneal(
    energy: Callable[[Any], float],
    start: Any,
    *,
    steps: int = 10_000,
    cooling: Literal["geometric", "inverse", "logarithmic"] = "geometric",
    temperature: float = 1.0,
    final_temperature: float | None = None,
    scale: float = 1.0,
    one_at_a_time: bool = False,
    propose: Propose | None = None,
    goal: float | None = None,
    seed: int = 1,
) -> Minimum:
    """Simulated annealing: looks for the state of least energy. States and moves are as in `metropolis`.

    At step t the temperature is c/t (``"inverse"``) or c/ln(1 + t) (``"logarithmic"``), where c is
    ``temperature``; or it falls geometrically from c to ``final_temperature`` (c/1000). An energy
    of ``goal`` or less ends the run.

    >>> hop = lambda x, rng: x + int(rng.integers(-3, 4))
    >>> mendov.mcmc.anneal(lambda x: abs(x - 40), 0, propose=hop).state
    40
    """
    begun = _mover(start, propose, None, seed, 0) if propose else _walker(start, scale, one_at_a_time)
    schedule = (cooling, temperature, temperature / 1000 if final_temperature is None else final_temperature)
    with calling_back(energy) as target:
        return Minimum(
            *_native.anneal(target, begun, schedule, whole("steps", steps), goal, _arrays.seed(seed))
        )
