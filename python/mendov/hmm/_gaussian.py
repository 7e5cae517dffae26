"""A stand-in for ``hmmlearn.hmm.GaussianHMM``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays, _labels
from .._arrays import Reals
from . import _normal
from ._base import BaseHMM, ratio
from ._estimator import Algorithm, Density, Estimator, Implementation, Samples, Statistics
from ._kmeans import kmeans
from ._normal import CovarianceType, Moments
from ._settings import Seed, not_fitted


class OverNormals(Estimator):
    """Emissions from one normal distribution in each state, with ``means_`` and ``covars_``."""

    covariance_type: CovarianceType
    means_: Any
    #: In the covariance type's own shape.
    _covars_: Any

    @property
    def covars_(self) -> Reals:
        """Read as a matrix for each state, but set in the shape that ``covariance_type`` has."""
        kept = np.asarray(self._covars_)
        columns = self.n_features if hasattr(self, "n_features") else np.shape(self.means_)[-1]
        if self.covariance_type == "full":
            return kept
        spreads = _normal.expanded(kept, self.covariance_type, (self.n_components, columns))
        return _normal.as_matrices(spreads, self._is_full()).copy()

    @covars_.setter
    def covars_(self, given: ArrayLike) -> None:
        states, full = self.n_components, self._is_full()
        spreads = _arrays.reals("covars_", given)
        if self.covariance_type == "spherical" and spreads.ndim > 1 and spreads.size:
            # hmmlearn repeats each variance along a row.
            rows = spreads.reshape(len(spreads), -1)
            spreads = rows[:, 0] if (rows == rows[:, :1]).all() else spreads
        columns = spreads.shape[-1] if spreads.ndim else 1
        _arrays.reals("covars_", spreads, _normal.spread_shape(self.covariance_type, states, columns))
        _normal.check_spreads("covars_", spreads, full)
        if _labels.is_pandas(given, spreads.ndim) and not full:
            # `_check` goes by its labels.
            self._covars_ = given.astype(float)  # type: ignore[union-attr]
        else:
            self._covars_ = spreads.copy()

    def _is_full(self) -> bool:
        return _normal.is_full(self.covariance_type)

    def _spread_shape(self) -> tuple[int, ...]:
        return _normal.spread_shape(self.covariance_type, self.n_components, self.n_features)

    def _expanded(self, spreads: Reals) -> Reals:
        return _normal.expanded(spreads, self.covariance_type, (self.n_components, self.n_features))

    def _check_spreads(self) -> None:
        if not hasattr(self, "_covars_"):
            raise not_fitted("covars_")
        self._covars_ = _arrays.reals("covars_", self._covars_, self._spread_shape())
        _normal.check_spreads("covars_", self._covars_, self._is_full())

    def _start_spreads(self, X: Samples, added: float) -> None:
        spread = _normal.starting_spread(X, self.covariance_type, added)
        spread = _normal.floored(spread, self.covariance_type, np.square(X.mean(axis=0)))
        self._covars_ = np.full(self._spread_shape(), spread)

    def _density(self) -> Density:
        return _normal.density(self._read("means_"), self._expanded(self._read("_covars_")), self._is_full())

    def _compute_log_likelihood(self, X: Samples) -> Reals:
        self.n_features = np.shape(self.means_)[1]
        return self._density().logs(X)

    def _generate_sample_from_state(self, state: int, random_state: "np.random.RandomState") -> ArrayLike:
        return _normal.draw(self.means_[state], self._expanded(self._covars_)[state], random_state)

    def _seconds_key(self) -> str:
        return "obs*obs.T" if self._is_full() else "obs**2"

    def _initialize_sufficient_statistics(self) -> Statistics:
        """Subclasses get moments about zero, as in hmmlearn. The engine's are about the means."""
        states, columns = self.n_components, self.n_features
        stats = super()._initialize_sufficient_statistics() | {"post": np.zeros(states)}
        stats |= {key: np.zeros((states, columns)) for key in ("origin", "obs", "obs**2")}
        return stats | ({"obs*obs.T": np.zeros((states, columns, columns))} if self._is_full() else {})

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
        self._add(stats, Moments.of(X, posteriors, np.zeros_like(stats["obs"]), self._is_full()))

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        stats["origin"] = self.means_
        self._add(stats, Moments.from_engine(sums, self.means_.shape, self._is_full()))

    def _add(self, stats: Statistics, moments: Moments) -> None:
        for key, values in zip(("post", "obs", self._seconds_key()), moments, strict=True):
            stats[key] += values

    def _moments(self, stats: Statistics) -> tuple[Moments, Reals]:
        """And their origin."""
        moments = Moments(stats["post"], stats["obs"], stats[self._seconds_key()])
        return moments, stats.get("origin", np.zeros_like(moments.firsts))

    def _shrunk_means(self, stats: Statistics, prior: Reals, weight: Reals) -> Reals:
        """The data's means, after `weight` more positions at the `prior`."""
        moments, origin = self._moments(stats)
        total = weight + moments.weights[:, None]
        return origin + ratio(weight * (prior - origin) + moments.firsts, total, self.means_ - origin)

    def _scatter(self, stats: Statistics, prior: Reals, weight: Reals) -> Reals:
        """Of the data and of those further positions, about each state's mean."""
        moments, origin = self._moments(stats)
        pull = np.sqrt(weight) * (self.means_ - prior)
        return moments.scatter(self.means_ - origin) + _normal.product(pull, pull, self._is_full())

    def _floored(self, spreads: Reals, stats: Statistics) -> Reals:
        moments, origin = self._moments(stats)
        return _normal.floored(spreads, self.covariance_type, moments.mean_squares(origin))


class GaussianHMM(OverNormals, BaseHMM):
    """A hidden Markov model with a normal distribution in each state, and hmmlearn's interface.

    The emission parameters are ``means_`` (m), of shape (n_components, n_features), and ``covars_``
    (c). A state has one variance (``"spherical"``), one for each column (``"diag"``) or a covariance
    matrix (``"full"``); or all states share a matrix (``"tied"``).

    A fit starts from k-means, and from the data's covariance with ``min_covar`` added to each variance.
    The prior adds ``means_weight`` positions at ``means_prior``, and ``covars_prior`` to each sum of
    squares; ``covars_weight`` is its degrees of freedom. `BaseHMM` describes the other arguments.

    >>> X = [0.1, -0.2, 0.0, 0.1, 5.1, 4.8, 5.0, 5.1]
    >>> model = mendov.hmm.GaussianHMM(2, random_state=1).fit(X)
    >>> np.sort(model.means_[:, 0]).round(1) + 0
    array([0., 5.])
    """

    _EMISSIONS = ("means_", "_covars_")

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: CovarianceType = "diag",
        min_covar: float = 1e-3,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike = 1e-2,
        covars_weight: ArrayLike = 1,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.covariance_type, self.min_covar = covariance_type, min_covar
        self.means_prior, self.means_weight = means_prior, means_weight
        self.covars_prior, self.covars_weight = covars_prior, covars_weight

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        states, columns = self.n_components, self.n_features
        spreads = _normal.free_in_spreads(self.covariance_type, states, columns)
        return self._chain_freedom() | {"m": states * columns, "c": spreads}

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        if self._needs_init("m", "means_"):
            self.means_ = kmeans(X, self.n_components, self.random_state).centres
        if self._needs_init("c", "covars_"):
            self._start_spreads(X, self.min_covar)

    def _check(self) -> None:
        super()._check()
        self.n_features = self._finite("means_", (self.n_components, None)).shape[1]
        self._check_spreads()

    def _by_state(self, name: str) -> Reals:
        """A prior for each state and column. A vector as long as the states runs over those."""
        if np.shape(getattr(self, name)) == (self.n_components,):
            return self._weight(name, (self.n_components,))[:, None]
        return self._weight(name, self.means_.shape)

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        prior, weight = self._prior("means_prior", self.means_.shape), self._by_state("means_weight")
        if "m" in self.params:
            self.means_ = self._shrunk_means(stats, prior, weight)
        if "c" in self.params:
            spreads = self._estimate_spreads(self._scatter(stats, prior, weight), stats["post"])
            self._covars_ = self._floored(spreads, stats)

    def _estimate_spreads(self, scatter: Reals, positions: Reals) -> Reals:
        if self.covariance_type == "tied":
            scatter, positions = scatter.sum(axis=0), positions.sum()
        freedom = self._prior("covars_weight", positions.shape) - (self.n_features if self._is_full() else 1)
        positions = positions + np.maximum(freedom, 0)
        if self.covariance_type == "spherical":
            scatter = (scatter + self._by_state("covars_prior")).mean(axis=1)
        else:
            scatter = scatter + self._prior("covars_prior", scatter.shape)
        if not self._is_full():
            # hmmlearn's bound, by which a state that is hardly used grows wide and may find data again.
            positions = np.where(positions > 0, np.maximum(positions, 1e-5), 0)
        return ratio(scatter, _normal.padded(positions, scatter), self._covars_)
