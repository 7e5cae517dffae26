"""A stand-in for ``hmmlearn.vhmm.VariationalGaussianHMM`` (Bishop 2006, section 10.2)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Reals
from . import _normal
from ._conjugate import mean_divergence, multivariate_digamma, wishart_divergence
from ._estimator import Algorithm, Density, Implementation, Samples, Statistics
from ._gaussian import OverNormals
from ._kmeans import kmeans
from ._normal import CovarianceType
from ._settings import Seed
from ._variational import VariationalBaseHMM

#: The default prior's scale, and what the start adds to each variance.
_SMALL_VARIANCE = 1e-3


class VariationalGaussianHMM(VariationalBaseHMM, OverNormals):
    """`GaussianHMM` fitted by variational Bayes, under which spare states fall out of use.

    Prior and posterior are normal-Wishart. A mean (m) is worth ``beta`` positions at ``means``, by
    default one at the data's mean. A covariance (c) is worth ``dof`` positions whose sum of squares is
    ``scale``, by default ``n_features`` and 0.001. Each of the four is an attribute that ends in
    ``_prior_`` and one that ends in ``_posterior_``. `VariationalBaseHMM` describes the rest.

    >>> X = np.random.default_rng(0).normal(np.repeat([0, 8, 0, 8], 100))
    >>> model = mendov.vhmm.VariationalGaussianHMM(2, random_state=1).fit(X)
    >>> np.sort(model.means_[:, 0]).round() + 0
    array([0., 8.])
    """

    means_prior_: Any
    means_posterior_: Any
    beta_prior_: Any
    beta_posterior_: Any
    dof_prior_: Any
    dof_posterior_: Any
    scale_prior_: Any
    scale_posterior_: Any
    _EMISSIONS = ("means_posterior_", "_covars_")

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: CovarianceType = "full",
        startprob_prior: ArrayLike | None = None,
        transmat_prior: ArrayLike | None = None,
        means_prior: ArrayLike | None = None,
        beta_prior: ArrayLike | None = None,
        dof_prior: ArrayLike | None = None,
        scale_prior: ArrayLike | None = None,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 100,
        tol: float = 1e-6,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.covariance_type = covariance_type
        self.means_prior, self.beta_prior = means_prior, beta_prior
        self.dof_prior, self.scale_prior = dof_prior, scale_prior

    @property
    def means_(self) -> Any:
        """The posterior's means."""
        return self.means_posterior_

    def _freedom_shape(self) -> tuple[int, ...]:
        return () if self.covariance_type == "tied" else (self.n_components,)

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        states, columns = self.n_components, self.n_features
        spreads = _normal.free_in_spreads(self.covariance_type, states, columns)
        return self._chain_freedom() | {
            "m": states * (columns + 1),
            "c": spreads + math.prod(self._freedom_shape()),
        }

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        needs_means = self._any_needs_init("m", "means_", "beta_")
        needs_spreads = self._any_needs_init("c", "dof_", "scale_")
        if not (needs_means or needs_spreads):
            return
        states, columns = self.n_components, self.n_features
        centres, labels = kmeans(X, states, self.random_state)
        sizes = np.bincount(labels, minlength=states).astype(float)
        if needs_means:
            self.means_prior_ = self._prior("means_prior", centres.shape, X.mean(axis=0))
            self.beta_prior_ = self._prior("beta_prior", (states,), 1)
            self.means_posterior_, self.beta_posterior_ = centres, np.maximum(sizes, 1)
        if needs_spreads:
            self.dof_prior_ = self._prior("dof_prior", self._freedom_shape(), columns)
            # A Wishart has no fewer degrees of freedom than columns.
            self.dof_posterior_ = np.maximum(
                sizes.sum() if self.covariance_type == "tied" else sizes, columns
            )
            unit = np.eye(columns) if self._is_full() else 1
            self.scale_prior_ = self._prior("scale_prior", self._spread_shape(), _SMALL_VARIANCE * unit)
            self._start_spreads(X, _SMALL_VARIANCE)
            self.scale_posterior_ = self._covars_ * _normal.padded(self.dof_posterior_, self._covars_)

    def _state_attributes(self) -> tuple[str, ...]:
        shared = ("scale_prior_", "scale_posterior_") if self.covariance_type == "tied" else ()
        return tuple(name for name in super()._state_attributes() if name not in shared)

    def _check_posteriors(self) -> None:
        super()._check_posteriors()
        self._check_pair("means_", self._by_feature("means_posterior_").shape, -math.inf)
        self._check_pair("beta_", (self.n_components,))
        self._check_pair("dof_", self._freedom_shape(), self.n_features - 1)
        if self.covariance_type == "tied":
            self.dof_prior_, self.dof_posterior_ = float(self.dof_prior_), float(self.dof_posterior_)
        for name in ("scale_prior_", "scale_posterior_"):
            _normal.check_spreads(name, self._parameter(name, self._spread_shape()), self._is_full())
        if not hasattr(self, "_covars_"):
            self._covars_ = self._posterior_spreads()
        self._check_spreads()

    def _posterior_spreads(self) -> Reals:
        """The inverse of the expected precision."""
        spreads: Reals = self.scale_posterior_ / _normal.padded(self.dof_posterior_, self.scale_posterior_)
        return spreads

    def _estep_density(self) -> Density:
        """The expected log density is a normal's and a constant. As in hmmlearn, it leaves out the 2π."""
        columns, freedom = self.n_features, np.asarray(self.dof_posterior_)
        constants = np.log(2 / freedom) + math.log(2 * math.pi) - 1 / self.beta_posterior_
        offsets = (multivariate_digamma(freedom, columns) + columns * constants) / 2
        density = _normal.density(self.means_, self._expanded(self._posterior_spreads()), self._is_full())
        return density._replace(offsets=offsets)

    def _compute_subnorm_log_likelihood(self, X: Samples) -> Reals:
        return self._estep_density().logs(X)

    def _matrices(self, spreads: Reals) -> Reals:
        return _normal.as_matrices(self._expanded(spreads), self._is_full())

    def _compute_lower_bound(self, curr_logprob: float) -> float:
        shift, covariances = self.means_ - self.means_prior_, self._matrices(self._posterior_spreads())
        means = mean_divergence(shift, covariances, self.beta_posterior_, self.beta_prior_)
        distinct = slice(math.prod(self._freedom_shape()))
        spreads = wishart_divergence(
            np.atleast_1d(self.dof_posterior_),
            self._matrices(self.scale_posterior_)[distinct],
            np.atleast_1d(self.dof_prior_),
            self._matrices(self.scale_prior_)[distinct],
        )
        return super()._compute_lower_bound(curr_logprob) - means - spreads

    def _do_mstep(self, stats: Statistics) -> None:
        super()._do_mstep(stats)
        positions, weight = stats["post"], self.beta_prior_[:, None]
        if "m" in self.params:
            self.means_posterior_ = self._shrunk_means(stats, self.means_prior_, weight)
            self.beta_posterior_ = self.beta_prior_ + positions
        if "c" in self.params:
            scatter = self._scatter(stats, self.means_prior_, weight)
            if self.covariance_type == "tied":
                scatter, positions = scatter.sum(axis=0), positions.sum()
            elif self.covariance_type == "spherical":
                scatter = scatter.mean(axis=1)
            self.dof_posterior_ = self.dof_prior_ + positions
            self.scale_posterior_ = self._floored(self.scale_prior_ + scatter, stats)
            self._covars_ = self._posterior_spreads()
