"""A stand-in for ``hmmlearn.hmm.GMMHMM``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays
from .._arrays import Reals
from . import _normal
from ._base import BaseHMM, dirichlet_mode, ratio
from ._estimator import Algorithm, Density, Implementation, Samples, Statistics, pick
from ._kmeans import kmeans
from ._lattice import log_of
from ._normal import CovarianceType, Moments
from ._settings import Seed, generator


class GMMHMM(BaseHMM):
    """A hidden Markov model with a mixture of ``n_mix`` normals in each state, and hmmlearn's interface.

    The emission parameters are ``weights_`` (w), of shape (n_components, n_mix), ``means_`` (m), of
    shape (n_components, n_mix, n_features), and ``covars_`` (c). The covariance types are those of
    `GaussianHMM`, but ``"tied"`` shares a matrix only within a state.

    The weights have a Dirichlet prior, and the means one worth ``means_weight`` positions at
    ``means_prior``. For matrices, ``covars_prior`` and ``covars_weight`` are an inverse Wishart's scale
    and degrees of freedom; for variances, an inverse gamma's shape and scale. `BaseHMM` describes the
    other arguments.

    >>> X = np.random.default_rng(0).normal(np.r_[[0, 8] * 100, [20, 28] * 100], 0.3)
    >>> model = mendov.hmm.GMMHMM(2, n_mix=2, n_iter=200, tol=1e-6, random_state=1).fit(X)
    >>> np.sort(model.means_.ravel()).round() + 0
    array([ 0.,  8., 20., 28.])
    """

    weights_: Any
    means_: Any
    covars_: Any
    _EMISSIONS = ("weights_", "means_", "covars_")

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float = 1e-3,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        weights_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0.0,
        means_weight: ArrayLike = 0.0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: Algorithm = "viterbi",
        covariance_type: CovarianceType = "diag",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str = "stmcw",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.n_mix, self.covariance_type, self.min_covar = n_mix, covariance_type, min_covar
        self.weights_prior, self.means_prior, self.means_weight = weights_prior, means_prior, means_weight
        self.covars_prior, self.covars_weight = covars_prior, covars_weight

    def _is_full(self) -> bool:
        return _normal.is_full(self.covariance_type)

    def _spread_shape(self) -> tuple[int, ...]:
        return (self.n_components, *_normal.spread_shape(self.covariance_type, self.n_mix, self.n_features))

    def _spreads(self) -> Reals:
        """One for each component."""
        return _normal.expanded(self._read("covars_"), self.covariance_type, np.shape(self.means_))

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        mix, columns = _arrays.whole("n_mix", self.n_mix, 1), self.n_features
        spreads = _normal.free_in_spreads(self.covariance_type, mix, columns)
        in_a_state = {"m": mix * columns, "c": spreads, "w": mix - 1}
        return self._chain_freedom() | {code: self.n_components * free for code, free in in_a_state.items()}

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        if self._needs_init("w", "weights_"):
            self.weights_ = np.full((self.n_components, self.n_mix), 1 / self.n_mix)
        if self._needs_init("m", "means_"):
            centres, labels = kmeans(X, self.n_components, self.random_state)
            rng, means = generator(self.random_state), []
            for state in range(self.n_components):
                own = X[labels == state]
                if len(own) >= self.n_mix:
                    means.append(kmeans(own, self.n_mix, self.random_state).centres)
                else:
                    spread = _normal.starting_spread(X, "full", self.min_covar)
                    means.append(rng.multivariate_normal(centres.mean(axis=0), spread, self.n_mix))
            self.means_ = np.array(means)
        if self._needs_init("c", "covars_"):
            spread = _normal.starting_spread(X, self.covariance_type, self.min_covar)
            self.covars_ = np.full(self._spread_shape(), spread)

    def _check(self) -> None:
        super()._check()
        components = (self.n_components, _arrays.whole("n_mix", self.n_mix, 1))
        self._parameter("weights_", components)
        self._check_sum_1("weights_")
        means = self._finite("means_", (*components, getattr(self, "n_features", None)))
        self.n_features = means.shape[2]
        spreads = self._parameter("covars_", self._spread_shape())
        if _normal.is_singular("covars_", spreads, self._is_full()):
            self.covars_ = _normal.floored(spreads, self.covariance_type, np.square(means).mean(axis=(0, 1)))

    def _density(self) -> Density:
        return _normal.density(self._read("means_"), self._spreads(), self._is_full(), self._read("weights_"))

    def _compute_log_likelihood(self, X: Samples) -> Reals:
        return self._density().logs(X)

    def _generate_sample_from_state(self, state: int, random_state: "np.random.RandomState") -> ArrayLike:
        component = pick(np.cumsum(self.weights_[state]).tolist(), random_state)
        return _normal.draw(self.means_[state, component], self._spreads()[state, component], random_state)

    def _means_prior(self) -> tuple[Reals, Reals]:
        """Its place, and its weight."""
        weight = self._weight("means_weight", self.weights_.shape)
        return self._prior("means_prior", self.means_.shape), weight[..., None]

    def _initialize_sufficient_statistics(self) -> Statistics:
        prior, weight = self._means_prior()
        return super()._initialize_sufficient_statistics() | {
            "post_sum": np.zeros(self.n_components),
            "post_mix_sum": np.zeros(self.weights_.shape),
            "m_n": weight * prior,
            "c_n": np.zeros(self._spread_shape()),
        }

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
        full, by_state = self._is_full(), []
        for state, spreads in enumerate(self._spreads()):
            logs = _normal.density(self.means_[state], spreads, full).logs(X) + log_of(self.weights_[state])
            shares = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
            by_state.append(Moments.of(X, posteriors[:, [state]] * shares, self.means_[state], full))
        self._add(stats, Moments(*map(np.array, zip(*by_state, strict=True))))

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        self._add(stats, Moments.from_engine(sums, self.means_.shape, self._is_full()))

    def _add(self, stats: Statistics, moments: Moments) -> None:
        """As in hmmlearn, the squares stay about the means from before the step."""
        stats["post_sum"] += moments.weights.sum(axis=1)
        stats["post_mix_sum"] += moments.weights
        stats["m_n"] += moments.firsts + moments.weights[..., None] * self.means_
        stats["c_n"] += self._pooled(moments.seconds)

    def _pooled(self, squares: Reals) -> Reals:
        """Sums what shares a spread."""
        axis = {"tied": 1, "spherical": 2}.get(self.covariance_type)
        return squares if axis is None else squares.sum(axis=axis)

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        positions, (prior, weight) = stats["post_mix_sum"], self._means_prior()
        if "w" in self.params:
            alphas = self._prior("weights_prior", positions.shape)
            self.weights_ = dirichlet_mode(positions, alphas, self.weights_)
        if "m" in self.params:
            self.means_ = ratio(stats["m_n"], positions[..., None] + weight, self.means_)
        if "c" in self.params:
            pull = np.sqrt(weight) * (self.means_ - prior)
            scatter = stats["c_n"] + self._pooled(_normal.product(pull, pull, self._is_full()))
            spreads = self._estimate_spreads(scatter, positions)
            mean_squares = np.tensordot(positions, np.square(self.means_), 2) / positions.sum()
            self.covars_ = _normal.floored(spreads, self.covariance_type, mean_squares)

    def _estimate_spreads(self, scatter: Reals, positions: Reals) -> Reals:
        """The posterior's mode. A prior's constants are summed first, lest they swamp a tiny count."""
        columns = self.n_features
        if self._is_full():
            sharing = self.n_mix if self.covariance_type == "tied" else 1
            positions, flat = self._pooled(positions), -(sharing + columns + 1)
            scatter = scatter + self._prior("covars_prior", scatter.shape, 0)
            count = positions + (self._prior("covars_weight", positions.shape, flat) - flat)
        else:
            is_spherical = self.covariance_type == "spherical"
            # hmmlearn's default shapes. The spherical one is flat only where n_mix is n_features.
            sharing, default = (columns, -(self.n_mix + 2) / 2) if is_spherical else (1, -1.5)
            scatter = scatter + 2 * self._prior("covars_weight", scatter.shape, 0)
            extra = sharing + 2 + 2 * self._prior("covars_prior", scatter.shape, default)
            count = sharing * _normal.padded(positions, scatter) + extra
        return ratio(scatter, _normal.padded(count, scatter), self.covars_)
