"""What all the stand-ins for hmmlearn's classes share: their methods, and the hooks behind those.

A built-in family runs wholly in Rust. Once a subclass replaces a hook, the model goes through the
hooks instead, a sequence at a time, and the engine runs on the log-likelihoods that they give.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _labels, _native
from .._arrays import Reals
from ._lattice import Lattice, Trellis, log_of
from ._monitor import ConvergenceMonitor, log
from ._settings import Seed, Settings, generator, not_fitted

Algorithm = Literal["viterbi", "map"]
Implementation = Literal["log", "scaling"]
#: Of shape (positions, features), in the caller's own type.
Samples = NDArray[Any]
Shape = tuple[int | None, ...]
Lengths = NDArray[np.int64]
#: Sufficient statistics, under hmmlearn's names for them.
Statistics = dict[str, Any]
#: A model in the engine's form, and the data in the form that it takes.
Prepared = tuple[_native.Graph | _native.Categorical, Any]
Self = TypeVar("Self", bound="Estimator")
Built = TypeVar("Built")

DENSITY_HOOKS = ("_compute_log_likelihood", "_compute_likelihood")
STEP_HOOKS = (
    "_initialize_sufficient_statistics",
    "_accumulate_sufficient_statistics",
    "_estep_begin",
    "_do_estep",
    "_compute_lower_bound",
    "_do_mstep",
)
_ATTRIBUTES = {"start": "startprob_", "transitions": "transmat_", "emissions": "emissionprob_"}


class Density(NamedTuple):
    """A family of the engine's with each state's parameters, laid out as it takes them."""

    family: Literal["diagonal", "full", "poisson", "categorical", "multinomial"]
    parameters: Reals
    components: int = 1
    #: Added to each state's log density.
    offsets: Reals | None = None

    def of(self, X: Samples, lengths: Lengths | None) -> _native.Emissions:
        return _native.Emissions.of_numbers(_arrays.reals("X", X), lengths, *self)

    def logs(self, X: ArrayLike) -> Reals:
        """Of shape (positions, states)."""
        return self.of(_arrays.samples("X", X), None).logs().reshape(-1, len(self.parameters))


class Iteration(NamedTuple):
    #: The log-likelihood before it or, in a variational fit, the lower bound.
    objective: float
    #: The states that the data never moves on from.
    idle: Sequence[int]


def built(make: Callable[..., Built], *matrices: Reals) -> Built:
    """The engine's form of some matrices. Its messages get their attributes' names."""
    try:
        return make(*matrices)
    except ValueError as error:
        part, problem = str(error).split(" ", 1)
        raise ValueError(f"{_ATTRIBUTES.get(part, part)} {problem}") from None


def _sequences(X: Samples, lengths: Lengths | None) -> list[Samples]:
    """Without the empty ones."""
    ends = np.cumsum(_native.lengths("X", lengths, len(X)))
    return [sequence for sequence in np.split(X, ends[:-1]) if len(sequence)]


class Estimator(Settings):
    """The parent of `BaseHMM` and `VariationalBaseHMM`."""

    startprob_: Any
    transmat_: Any
    n_features: Any
    #: The emission parameters. The first axis of each runs over the states.
    _EMISSIONS: ClassVar[tuple[str, ...]] = ()
    #: A fit goes through the hooks if a subclass replaces any of these.
    _FIT_HOOKS: ClassVar[tuple[str, ...]] = (*DENSITY_HOOKS, *STEP_HOOKS)

    def __init__(
        self,
        n_components: int,
        startprob_prior: ArrayLike | None,
        transmat_prior: ArrayLike | None,
        algorithm: Algorithm,
        random_state: Seed,
        n_iter: int,
        tol: float,
        verbose: bool,
        params: str,
        init_params: str,
        implementation: Implementation,
    ) -> None:
        self.n_components = n_components
        self.startprob_prior, self.transmat_prior = startprob_prior, transmat_prior
        self.algorithm, self.implementation, self.random_state = algorithm, implementation, random_state
        self.n_iter, self.tol, self.verbose = n_iter, tol, verbose
        self.params, self.init_params = params, init_params
        self.monitor_ = ConvergenceMonitor(tol, n_iter, verbose)
        self._monitored = (tol, n_iter, verbose)

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all sequences together; ``-inf`` if one is impossible."""
        model, data = self._prepared(X, lengths)
        return model.score(data)

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Reals]:
        """What `score` and `predict_proba` give."""
        model, data = self._prepared(X, lengths)
        return model.score(data), model.posterior(data).reshape(-1, self.n_components)

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Reals:
        """Each state's posterior, of shape (n, n_components)."""
        model, data = self._prepared(X, lengths)
        return model.posterior(data).reshape(-1, self.n_components)

    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, algorithm: Algorithm | None = None
    ) -> tuple[float, NDArray[np.int64]]:
        """The most probable path's log-probability, and its states.

        With ``"map"`` they are each position's most probable state, and the number is, as in
        hmmlearn, the sum of those states' posteriors.
        """
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            model, data = self._prepared(X, lengths)
            return model.viterbi(data)
        if algorithm != "map":
            raise ValueError(f"algorithm is {algorithm!r}; use viterbi or map")
        posterior = self.predict_proba(X, lengths)
        states = posterior.argmax(axis=1)
        return float(np.take_along_axis(posterior, states[:, None], axis=1).sum()), states

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> NDArray[np.int64]:
        """The states that `decode` gives."""
        return self.decode(X, lengths)[1]

    def fit(self: Self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Up to ``n_iter`` steps of Baum-Welch. After Ctrl-C the model holds the last whole step."""
        if self.implementation not in ("log", "scaling"):
            raise ValueError(f"implementation is {self.implementation!r}; use log or scaling")
        steps, X = _arrays.whole("n_iter", self.n_iter), self._samples(X)
        lengths = _native.lengths("X", _arrays.lengths(lengths), len(X))
        self._init(X, lengths)
        self._check()
        if self._monitored != (settings := (self.tol, self.n_iter, self.verbose)):
            self.monitor_.tol, self.monitor_.n_iter, self.monitor_.verbose = self._monitored = settings
        self.monitor_._reset()
        idle: Sequence[int] = ()
        for iteration in islice(self._iterations(X, lengths), steps):
            objective, idle = iteration
            self.monitor_.report(objective)
            if self.monitor_.converged:
                break
        if idle and "t" in self.params:
            log.warning("X shows no transition from the states %s; fewer states may suit it", idle)
        return self

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> tuple[Samples, NDArray[np.int64]]:
        """Draws ``X`` and its states, the first of which is ``currstate`` if that is given."""
        self._check()
        count = _arrays.whole("n_samples", n_samples, 1)
        first = None if currstate is None else _arrays.whole("currstate", currstate, 0, self.n_components - 1)
        return self._walk(
            count, first, generator(self.random_state if random_state is None else random_state)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in ("startprob_", "transmat_", *self._EMISSIONS))

    # The hooks, and their helpers, under hmmlearn's names.

    def _init(self, X: Samples, lengths: Any = None) -> None:
        """Gives the parameters their first values."""
        _arrays.whole("n_components", self.n_components, 1, 1 << 14)
        self._check_and_set_n_features(X)
        free = self._get_n_fit_scalars_per_param()
        if free is None:
            return
        if not free.keys() >= set(self.params) and not self._is_replaced(self._FIT_HOOKS):
            raise ValueError(f"params is {self.params!r}; use any of the letters {', '.join(free)}")
        fitted = sum([count for code, count in free.items() if code in self.params])
        if fitted > X.size:
            log.warning("Expect a degenerate solution: %d free parameters for %d values", fitted, X.size)

    def _needs_init(self, code: str, name: str) -> bool:
        is_set = hasattr(self, name)
        if is_set and code in self.init_params:
            log.warning("%r is set, but will be overwritten because 'init_params' holds %r", name, code)
        return code in self.init_params or not is_set

    def _check_and_set_n_features(self, X: Samples) -> None:
        self._check_columns(X)
        self.n_features = X.shape[1]

    def _get_n_fit_scalars_per_param(self) -> dict[str, int] | None:
        """The number of free parameters behind each letter of ``params``, if that is known."""
        return None

    def _check(self) -> None:
        """Refuses parameters that make no model."""
        self._check_chain_shapes()
        self._graph()

    def _check_sum_1(self, name: str) -> None:
        values = self._parameter(name)
        if (values < 0).any() or not (abs(values.sum(axis=-1) - 1) <= 1.001e-5).all():
            raise ValueError(f"{name} must hold probabilities that sum to 1 in each row")

    def _compute_log_likelihood(self, X: Samples) -> Reals:
        """The log density of each row of one sequence under each state."""
        if not self._is_replaced(["_compute_likelihood"]):
            raise NotImplementedError("a subclass needs _compute_log_likelihood or _compute_likelihood")
        return log_of(self._compute_likelihood(X))

    def _compute_likelihood(self, X: Samples) -> Reals:
        return np.exp(self._compute_log_likelihood(X))

    def _generate_sample_from_state(self, state: int, random_state: "np.random.RandomState") -> ArrayLike:
        """One row of ``X``. Without it, `sample` draws only states."""
        return ()

    def _estep_begin(self) -> None:
        """Runs before each E step."""

    def _initialize_sufficient_statistics(self) -> Statistics:
        states = self.n_components
        return {"nobs": 0, "start": np.zeros(states), "trans": np.zeros((states, states))}

    def _accumulate_sufficient_statistics(
        self,
        stats: Statistics,
        X: Samples,
        lattice: Reals,
        posteriors: Reals,
        fwdlattice: Any,
        bwdlattice: Any,
    ) -> None:
        """Adds what one sequence shows."""
        stats["nobs"] += 1
        stats["start"] += posteriors[0]
        stats["trans"] += fwdlattice.trellis.transition_counts

    def _do_estep(self, X: Samples, lengths: Lengths | None) -> tuple[Statistics, float]:
        stats = self._initialize_sufficient_statistics()
        self._estep_begin()
        graph, states = self._estep_graph(), self.n_components
        density = None if self._is_replaced(self._FIT_HOOKS) else self._estep_density()
        if density is not None:
            total, (starts, moves, _, sums) = graph.counts(density.of(X, lengths))
            stats.update(start=starts, trans=moves.reshape(states, states))
            by_state = sums.reshape(states, -1)
            self._take_statistics(stats, by_state[:, 0], by_state[:, 1:])
            return stats, total

        total, is_scaled = 0.0, self.implementation == "scaling"
        for sequence in _sequences(X, lengths):
            logs = self._checked_logs(self._estep_log_densities, sequence)
            data = _native.Emissions.of_logs("X", logs, None)
            log_likelihood, (_, moves, _, _) = graph.counts(data)
            trellis = Trellis(*self._estep_chain(), logs, moves.reshape(states, states))
            self._accumulate_sufficient_statistics(
                stats,
                sequence,
                np.exp(logs) if is_scaled else logs,
                graph.posterior(data).reshape(-1, states),
                Lattice(trellis, is_forward=True, is_scaled=is_scaled),
                Lattice(trellis, is_forward=False, is_scaled=is_scaled),
            )
            total += log_likelihood
        return stats, total

    def _compute_lower_bound(self, curr_logprob: float) -> float:
        """What the fit raises, given the E step's log-likelihood."""
        return curr_logprob

    def _do_mstep(self, stats: Statistics) -> None:
        """Sets the parameters that ``params`` names."""

    # What a built-in family adds, so as to run in Rust.

    def _density(self) -> Density | None:
        return None

    def _estep_density(self) -> Density | None:
        return self._density()

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        """Files each state's expected positions, and its row of the family's statistics."""

    # The machinery.

    def _is_replaced(self, hooks: Sequence[str]) -> bool:
        for hook in hooks:
            if "mendov.hmm." not in (getattr(self, hook).__module__ or ""):
                return True
        return False

    def _samples(self, X: ArrayLike) -> Samples:
        return _arrays.samples("X", X)

    def _check_columns(self, X: Samples) -> None:
        expected = getattr(self, "n_features", None)
        if expected not in (None, X.shape[1]):
            raise ValueError(f"X has {X.shape[1]} columns, but n_features is {expected}")

    def _read(self, name: str, shape: Shape | None = None) -> Reals:
        if not hasattr(self, name):
            raise not_fitted(name)
        return _arrays.reals(name, getattr(self, name), shape)

    def _parameter(self, name: str, shape: Shape | None = None) -> Reals:
        """An attribute, which from now on is an array of this shape."""
        values = self._read(name, shape)
        setattr(self, name, values)
        return values

    def _finite(self, name: str, shape: Shape) -> Reals:
        values = self._parameter(name, shape)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} must be finite")
        return values

    def _by_feature(self, name: str) -> Reals:
        """A parameter of shape (n_components, n_features), which sets the latter if it is unknown."""
        if self.n_components == 1:
            setattr(self, name, np.atleast_2d(self._read(name)))
        values = self._parameter(name, (self.n_components, getattr(self, "n_features", None)))
        self.n_features = values.shape[1]
        return values

    def _state_attributes(self) -> tuple[str, ...]:
        """Those whose first axis runs over the states."""
        return ("startprob_", "transmat_", *self._EMISSIONS)

    def _follow_labels(self) -> None:
        """Puts the states of pandas parameters in one order."""
        names, axes = [], []
        for name in self._state_attributes():
            value: Any = getattr(self, name, None)
            if _labels.is_pandas(value):
                names.append(name)
                axes.append((name, value, (True, name.startswith("transmat_"))[: value.ndim]))
        if names:
            vars(self).update(zip(names, _labels.by_state(*axes), strict=True))

    def _check_chain_shapes(self) -> None:
        states = _arrays.whole("n_components", self.n_components, 1)
        self._follow_labels()
        self._parameter("startprob_", (states,))
        self._parameter("transmat_", (states, states))

    def _chain_freedom(self) -> dict[str, int]:
        return {"s": self.n_components - 1, "t": self.n_components * (self.n_components - 1)}

    def _chain(self) -> tuple[Reals, Reals]:
        return self._parameter("startprob_"), self._parameter("transmat_")

    def _estep_chain(self) -> tuple[Reals, Reals]:
        return self._chain()

    def _graph(self) -> _native.Graph:
        return built(_native.Graph, *self._chain())

    def _estep_graph(self) -> _native.Graph:
        return self._graph()

    def _log_densities(self, X: Samples) -> Reals:
        return self._logs_from(DENSITY_HOOKS, X)

    def _logs_from(self, hooks: tuple[str, str], X: Samples) -> Reals:
        """A subclass may replace either of a pair of hooks."""
        logarithmic, plain = hooks
        if self._is_replaced([plain]) and not self._is_replaced([logarithmic]):
            return log_of(getattr(self, plain)(X))
        return np.asarray(getattr(self, logarithmic)(X))

    def _estep_log_densities(self, X: Samples) -> Reals:
        return self._log_densities(X)

    def _checked_logs(self, hook: Callable[[Samples], Reals], sequence: Samples) -> Reals:
        return _arrays.reals(
            "a sequence's log-likelihoods", hook(sequence), (len(sequence), self.n_components)
        )

    def _prepared(self, X: ArrayLike, lengths: ArrayLike | None) -> Prepared:
        self._check()
        X, lengths = self._samples(X), _arrays.lengths(lengths)
        density = None if self._is_replaced(DENSITY_HOOKS) else self._density()
        if density is not None:
            self._check_columns(X)
            return self._graph(), density.of(X, lengths)
        logs = [self._checked_logs(self._log_densities, sequence) for sequence in _sequences(X, lengths)]
        return self._graph(), _native.Emissions.of_logs("X", np.concatenate(logs), lengths)

    def _iterations(self, X: Samples, lengths: Lengths) -> Iterator[Iteration]:
        """Changes the parameters once for each item taken."""
        if not self._is_replaced(self._FIT_HOOKS):
            # Once, where each E step would otherwise convert it.
            X = _arrays.reals("X", X)
        while True:
            stats, log_likelihood = self._do_estep(X, lengths)
            objective = self._compute_lower_bound(log_likelihood)
            self._do_mstep(stats)
            yield Iteration(objective, self._idle_states(stats))

    def _idle_states(self, stats: Statistics) -> list[int]:
        return []

    def _walk(
        self, count: int, first: int | None, rng: "np.random.RandomState"
    ) -> tuple[Samples, NDArray[np.int64]]:
        """Takes its random numbers in hmmlearn's order, so that a seed gives the same sample."""
        # The start is the row of one more state.
        sums = np.cumsum([*self.transmat_, self.startprob_], axis=1).tolist()
        states, rows, state = np.empty(count, np.int64), [], self.n_components
        for position in range(count):
            state = first if position == 0 and first is not None else pick(sums[state], rng)
            states[position] = state
            rows.append(self._generate_sample_from_state(state, random_state=rng))
        return np.array(rows).reshape(count, np.size(rows[0])), states


def pick(sums: Sequence[float], rng: "np.random.RandomState") -> int:
    """Draws from cumulative probabilities, which may end a little under one."""
    return bisect_right(sums, min(rng.random_sample(), sums[-1] - 1e-15))
