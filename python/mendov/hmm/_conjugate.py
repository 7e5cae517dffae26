"""Expectations and Kullback-Leibler divergences of the distributions that variational fits keep."""

import math

import numpy as np

from .._arrays import Reals

_log_gamma = np.vectorize(math.lgamma, otypes=[float])
#: B₂ₖ / 2k, for the asymptotic series of the digamma function, highest order first.
_SERIES = [-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0]


def digamma(x: Reals) -> Reals:
    """Of positive numbers, by ψ(x) = ψ(x + 1) − 1/x up to where the series is exact."""
    far = x + 12
    steps = (1 / (x[..., None] + np.arange(12))).sum(axis=-1)
    return np.asarray(np.log(far) - 0.5 / far - np.polyval(_SERIES, far**-2) - steps)


def expected_logs(alphas: Reals) -> Reals:
    """E[log p] under the Dirichlet of each row."""
    return digamma(alphas) - digamma(alphas.sum(axis=-1, keepdims=True))


def dirichlet_divergence(posterior: Reals, prior: Reals) -> float:
    """Summed over the rows."""

    def log_beta(alphas: Reals) -> float:
        return float(_log_gamma(alphas).sum() - _log_gamma(alphas.sum(axis=-1)).sum())

    return (
        log_beta(prior) - log_beta(posterior) + float(((posterior - prior) * expected_logs(posterior)).sum())
    )


def _halves(freedom: Reals, columns: int) -> Reals:
    return (freedom[..., None] - np.arange(columns)) / 2


def multivariate_digamma(freedom: Reals, columns: int) -> Reals:
    """At half the degrees of freedom."""
    return np.asarray(digamma(_halves(freedom, columns)).sum(axis=-1))


def wishart_divergence(freedom: Reals, scale: Reals, prior_freedom: Reals, prior_scale: Reals) -> float:
    """Summed over the leading axes. A scale is the inverse of the Wishart's matrix."""
    columns = scale.shape[-1]
    relative = np.linalg.solve(scale, prior_scale)
    log_gammas = _log_gamma(_halves(prior_freedom, columns)) - _log_gamma(_halves(freedom, columns))
    twice = (
        (freedom - prior_freedom) * multivariate_digamma(freedom, columns)
        + freedom * (np.trace(relative, axis1=-2, axis2=-1) - columns)
        - prior_freedom * (np.linalg.slogdet(prior_scale)[1] - np.linalg.slogdet(scale)[1])
    )
    return float(twice.sum() / 2 + log_gammas.sum())


def mean_divergence(shift: Reals, covariances: Reals, weight: Reals, prior_weight: Reals) -> float:
    """Between normals `shift` apart, whose matrices are the `covariances` over each weight; summed."""
    distances = (shift * np.linalg.solve(covariances, shift[..., None])[..., 0]).sum(axis=-1)
    share = prior_weight / weight
    return float((shift.shape[-1] * (share - 1 - np.log(share)) + prior_weight * distances).sum() / 2)
