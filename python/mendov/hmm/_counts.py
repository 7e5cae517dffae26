"""Stand-ins for hmmlearn's ``PoissonHMM`` and ``MultinomialHMM``."""

from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays
from .._arrays import Reals
from ._base import BaseHMM, dirichlet_mode, ratio
from ._categorical import random_rows
from ._estimator import DENSITY_HOOKS, Algorithm, Density, Implementation, Samples, Statistics
from ._monitor import log
from ._settings import Seed, generator


class OverCounts(BaseHMM):
    """Emissions of counts, with one parameter for each state and column."""

    _FAMILY: ClassVar[Literal["poisson", "multinomial"]]
    _KEEPS_GENERATOR = True

    def _samples(self, X: ArrayLike) -> Samples:
        """In the engine's type, unless a subclass will see them."""
        X = super()._samples(X)
        return X if self._is_replaced(("_init", *self._FIT_HOOKS)) else _arrays.reals("X", X)

    def _check_and_set_n_features(self, X: Samples) -> None:
        if not self._is_replaced(DENSITY_HOOKS):
            Density(self._FAMILY, np.full((1, X.shape[1]), 1 / X.shape[1])).of(X, None).check()
        super()._check_and_set_n_features(X)

    def _density(self) -> Density:
        return Density(self._FAMILY, self._read(self._EMISSIONS[0]))

    def _compute_log_likelihood(self, X: Samples) -> Reals:
        return self._density().logs(X)

    def _initialize_sufficient_statistics(self) -> Statistics:
        sums = {"post": np.zeros(self.n_components), "obs": np.zeros((self.n_components, self.n_features))}
        return super()._initialize_sufficient_statistics() | sums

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
        stats["post"] += posteriors.sum(axis=0)
        stats["obs"] += posteriors.T @ X


class PoissonHMM(OverCounts):
    """A hidden Markov model over counts, each column a Poisson variable, with hmmlearn's interface.

    The emission parameter is ``lambdas_`` (l), of shape (n_components, n_features). Its prior is worth
    ``lambdas_prior`` events in ``lambdas_weight`` positions, which the states share in proportion to
    their own positions. `BaseHMM` describes the other arguments.

    >>> counts = [1, 0, 2, 1, 1, 9, 12, 10, 9]
    >>> model = mendov.hmm.PoissonHMM(2, n_iter=50, random_state=1).fit(counts)
    >>> np.sort(model.lambdas_[:, 0]).round()
    array([ 1., 10.])
    """

    lambdas_: Any
    _EMISSIONS = ("lambdas_",)
    _FAMILY = "poisson"

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.lambdas_prior, self.lambdas_weight = lambdas_prior, lambdas_weight

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return self._chain_freedom() | {"l": self.n_components * self.n_features}

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        if self._needs_init("l", "lambdas_"):
            mean, variance, shape = X.mean(), X.var(), (self.n_components, self.n_features)
            if variance == 0:
                self.lambdas_ = np.full(shape, float(mean))
            else:
                self.lambdas_ = generator(self.random_state).gamma(mean**2 / variance, variance / mean, shape)
                # On sparse counts a draw can underflow to zero, and would then rule out every count.
                self.lambdas_ = np.maximum(self.lambdas_, 1e-300)

    def _check(self) -> None:
        super()._check()
        rates = self._by_feature("lambdas_")
        if not ((rates >= 0) & np.isfinite(rates)).all():
            raise ValueError("lambdas_ must be finite, and cannot be negative")

    def _generate_sample_from_state(self, state: int, random_state: "np.random.RandomState") -> ArrayLike:
        return np.asarray(random_state.poisson(self.lambdas_[state]))

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        stats.update(post=positions, obs=sums[:, 1::2])

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        if "l" in self.params:
            shape, total = self.lambdas_.shape, stats["post"].sum()
            events, positions = self._weight("lambdas_prior", shape), self._weight("lambdas_weight", shape)
            means = ratio(stats["obs"], stats["post"][:, None], self.lambdas_)
            self.lambdas_ = (events + total * means) / (positions + total)


class MultinomialHMM(OverCounts):
    """A hidden Markov model over rows of counts by category, with hmmlearn's interface.

    The emission parameter is ``emissionprob_`` (e), of shape (n_components, n_features). ``n_trials``
    is the sum of a row, or of each row; if it is None, `fit` sets it. `BaseHMM` describes the other
    arguments. For one symbol at each position, use `CategoricalHMM`.

    >>> reads = [[9, 1], [10, 0], [8, 2]] * 10 + [[1, 9], [2, 8], [0, 10]] * 10
    >>> model = mendov.hmm.MultinomialHMM(2, n_trials=10, n_iter=50, random_state=1).fit(reads)
    >>> np.sort(model.emissionprob_[:, 0]).round(2)
    array([0.1, 0.9])
    """

    emissionprob_: Any
    _EMISSIONS = ("emissionprob_",)
    _FAMILY = "multinomial"

    def __init__(
        self,
        n_components: int = 1,
        n_trials: ArrayLike | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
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
        self.n_trials = n_trials

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return self._chain_freedom() | {"e": self.n_components * (self.n_features - 1)}

    def _check_and_set_n_features(self, X: Samples) -> None:
        super()._check_and_set_n_features(X)
        if self.n_features == 1:
            log.warning("X has one column, so all states are alike; for symbols, use CategoricalHMM")
        totals = X.sum(axis=1).astype(np.int64)
        if self.n_trials is None:
            self.n_trials = totals
        elif (wrong := np.flatnonzero(totals != self._prior("n_trials", totals.shape))).size:
            raise ValueError(f"row {wrong[0]} of X sums to {totals[wrong[0]]}, which is not n_trials")

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        if self._needs_init("e", "emissionprob_"):
            self.emissionprob_ = random_rows(self.random_state, (self.n_components, self.n_features))

    def _check(self) -> None:
        super()._check()
        self._by_feature("emissionprob_")
        self._check_sum_1("emissionprob_")

    def _generate_sample_from_state(self, state: int, random_state: "np.random.RandomState") -> ArrayLike:
        trials = np.ravel(-1 if self.n_trials is None else self.n_trials)
        if not 0 <= trials.min() == trials.max():
            raise ValueError("sample needs n_trials to be one number")
        shares = self.emissionprob_[state]
        return random_state.multinomial(int(trials[0]), shares / shares.sum())

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        stats["obs"] = sums

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        if "e" in self.params:
            self.emissionprob_ = dirichlet_mode(stats["obs"], 1.0, self.emissionprob_)
