"""A stand-in for ``hmmlearn.hmm.CategoricalHMM``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _labels, _native
from .._arrays import Reals
from ._base import BaseHMM, dirichlet_mode
from ._estimator import (
    DENSITY_HOOKS,
    Algorithm,
    Estimator,
    Implementation,
    Iteration,
    Lengths,
    Prepared,
    Samples,
    Statistics,
    built,
    pick,
)
from ._lattice import log_of
from ._monitor import ConvergenceMonitor
from ._settings import Seed, generator

# Pickles from version 0.1.0 look for the monitor here.
__all__ = ["CategoricalHMM", "ConvergenceMonitor", "OverSymbols", "random_rows"]

#: The letter in ``params`` and the attribute of each matrix.
_PARTS = (("s", "startprob_"), ("t", "transmat_"), ("e", "emissionprob_"))
#: States × symbols, as for a model file.
_MOST_EMISSIONS = 1 << 25


def random_rows(random_state: Seed, shape: tuple[int, int]) -> Reals:
    weights = generator(random_state).random_sample(shape)
    rows: Reals = weights / weights.sum(axis=1, keepdims=True)
    return rows


def _codes(X: ArrayLike) -> _arrays.Integers:
    codes = _arrays.symbols("X", X)
    if codes.size == 0:
        raise ValueError("X is empty")
    return codes


class OverSymbols(Estimator):
    """Emissions of the symbols 0 to ``n_features - 1``, with the probabilities ``emissionprob_``."""

    emissionprob_: Any
    _EMISSIONS = ("emissionprob_",)
    #: The engine's form of the parameters, kept for as long as they stay the same.
    _compiled: _native.Categorical | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def _samples(self, X: ArrayLike) -> Samples:
        return _codes(X)[:, None]

    def _check_and_set_n_features(self, X: Samples) -> None:
        codes = _codes(X)
        if self.n_features is not None:
            _arrays.whole("n_features", self.n_features, 1)
        if codes.dtype.kind == "i" and codes.min() < 0:
            place = int(np.argmax(codes < 0))
            raise ValueError(f"X has {codes[place]} at position {place}, but symbols cannot be negative")
        count = int(codes.max()) + 1 if self.n_features is None else self.n_features
        _native.Observations("X", codes, min(count, _MOST_EMISSIONS), None)
        if self.n_components * count > _MOST_EMISSIONS:
            raise ValueError(
                f"n_components × n_features, or × the largest of X, may be at most {_MOST_EMISSIONS}"
            )
        self.n_features = count

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return self._chain_freedom() | {"e": self.n_components * ((self.n_features or 1) - 1)}

    def _check(self) -> None:
        self._check_chain_shapes()
        table: Any = getattr(self, "emissionprob_", None)
        # Columns that are labelled with the symbols go in their order.
        if _labels.is_pandas(table, 2) and set(table.columns) == set(range(table.shape[1])):
            self.emissionprob_ = table.sort_index(axis=1)
        self._by_feature("emissionprob_")
        self._compile()

    def _compile(self) -> _native.Categorical:
        matrices = (self.startprob_, self.transmat_, self.emissionprob_)
        if self._compiled is None or not self._compiled.has(*matrices):
            self._compiled = built(_native.Categorical, *matrices)
        return self._compiled

    def _prepared(self, X: ArrayLike, lengths: ArrayLike | None) -> Prepared:
        if self._is_replaced((*DENSITY_HOOKS, "_check")):
            return super()._prepared(X, lengths)
        self._check()
        assert self._compiled is not None
        return self._compiled, _native.Observations("X", _codes(X), self.n_features, _arrays.lengths(lengths))

    def _walk(
        self, count: int, first: int | None, rng: "np.random.RandomState"
    ) -> tuple[Samples, NDArray[np.int64]]:
        if self._is_replaced(["_generate_sample_from_state"]):
            return super()._walk(count, first, rng)
        states, symbols = self._compile().walk(first, rng.random_sample(2 * count - (first is not None)))
        return symbols[:, None], states

    def _compute_log_likelihood(self, X: Samples) -> Reals:
        codes, logs = _codes(X), log_of(self._read("emissionprob_")).T
        _native.Observations("X", codes, len(logs), None)
        return logs[codes]

    def _generate_sample_from_state(self, state: int, random_state: Seed = None) -> ArrayLike:
        return [pick(np.cumsum(self.emissionprob_[state]).tolist(), generator(random_state))]

    def _initialize_sufficient_statistics(self) -> Statistics:
        counts = np.zeros((self.n_components, self.n_features))
        return super()._initialize_sufficient_statistics() | {"obs": counts}

    def _accumulate_sufficient_statistics(
        self,
        stats: Statistics,
        X: Samples,
        lattice: Reals,
        posteriors: Reals,
        fwdlattice: Any,
        bwdlattice: Any,
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, fwdlattice, bwdlattice)
        codes = X[:, 0].astype(np.intp)
        stats["obs"] += [np.bincount(codes, weights, self.n_features) for weights in posteriors.T]


class CategoricalHMM(OverSymbols, BaseHMM):
    """A hidden Markov model over the symbols 0 to ``n_features - 1``, with hmmlearn's interface.

    ``X`` has shape (n, 1) or (n,). The emission parameter is ``emissionprob_`` (e), and its prior is
    a Dirichlet's. `BaseHMM` describes the other arguments.

    >>> model = mendov.hmm.CategoricalHMM(n_components=2)
    >>> model.startprob_ = [0.6, 0.4]
    >>> model.transmat_ = [[0.7, 0.3], [0.4, 0.6]]
    >>> model.emissionprob_ = [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]
    >>> model.predict([[0], [1], [2]])
    array([1, 0, 0])
    """

    _KEEPS_GENERATOR = True

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.emissionprob_prior, self.n_features = emissionprob_prior, n_features

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        if self._needs_init("e", "emissionprob_"):
            self.emissionprob_ = random_rows(self.random_state, (self.n_components, self.n_features))

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        if "e" in self.params:
            prior = self._prior("emissionprob_prior", stats["obs"].shape)
            self.emissionprob_ = dirichlet_mode(stats["obs"], prior, self.emissionprob_)

    def _iterations(self, X: Samples, lengths: Lengths) -> Iterator[Iteration]:
        """The M step is in Rust too: on a short input, NumPy's would take most of the time."""
        if self._is_replaced(self._FIT_HOOKS):
            yield from super()._iterations(X, lengths)
        model, data = self._compile(), _native.Observations("X", X[:, 0], self.n_features, lengths)
        priors = [
            self._prior(f"{name}prior", getattr(self, name).shape) if code in self.params else None
            for code, name in _PARTS
        ]
        while True:
            log_likelihood, idle, model = model.step(data, priors)
            for (_, name), prior, values in zip(_PARTS, priors, model.parameters(), strict=True):
                if prior is not None:
                    setattr(self, name, values.reshape(prior.shape))
            yield Iteration(log_likelihood, idle)
