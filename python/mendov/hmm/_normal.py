"""Arithmetic on normal distributions, which the Gaussian classes share.

A *spread* is a vector of variances or, if it is *full*, a covariance matrix. Arrays may have any
leading axes, such as states and components.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import Reals
from ._base import NEGLIGIBLE
from ._estimator import Density, Samples
from ._monitor import log

CovarianceType = Literal["spherical", "diag", "full", "tied"]

#: A variance below this share of its column's mean square is only rounding error.
_LEAST_VARIANCE = 1e-24
#: Of a correlation matrix. Below it the columns are dependent, within rounding error.
_LEAST_EIGENVALUE = 1e-12


def is_full(covariance_type: str) -> bool:
    if covariance_type not in ("spherical", "diag", "full", "tied"):
        raise ValueError(f"covariance_type is {covariance_type!r}; use spherical, diag, full or tied")
    return covariance_type in ("full", "tied")


def spread_shape(covariance_type: str, count: int, columns: int) -> tuple[int, ...]:
    """In which hmmlearn keeps the spreads of `count` distributions."""
    if is_full(covariance_type):
        return (columns, columns) if covariance_type == "tied" else (count, columns, columns)
    return (count,) if covariance_type == "spherical" else (count, columns)


def free_in_spreads(covariance_type: str, count: int, columns: int) -> int:
    entries = int(np.prod(spread_shape(covariance_type, count, columns)))
    return entries // columns * (columns + 1) // 2 if is_full(covariance_type) else entries


def expanded(spreads: Reals, covariance_type: str, means_shape: tuple[int, ...]) -> Reals:
    """From the covariance type's own shape to a spread for each mean."""
    if covariance_type == "tied":
        return np.broadcast_to(spreads[..., None, :, :], (*means_shape, means_shape[-1]))
    return np.broadcast_to(spreads[..., None], means_shape) if covariance_type == "spherical" else spreads


def as_matrices(spreads: Reals, full: bool) -> Reals:
    return spreads if full else spreads[..., None] * np.eye(spreads.shape[-1])


def variances(spreads: Reals, full: bool) -> Reals:
    return spreads.diagonal(axis1=-2, axis2=-1) if full else spreads


def product(a: Reals, b: Reals, full: bool) -> Reals:
    return a[..., :, None] * b[..., None, :] if full else a * b


def padded(values: Any, like: Reals) -> Reals:
    """With axes added at the end, so that it broadcasts along the first axes of `like`."""
    return np.reshape(values, np.shape(values) + (1,) * (like.ndim - np.ndim(values)))


def starting_spread(X: Samples, covariance_type: str, added: float) -> Reals:
    """The covariance of all the data, with something added to each variance."""
    columns = X.shape[1]
    matrix = np.cov(X.T, ddof=min(len(X) - 1, 1)).reshape(columns, columns) + added * np.eye(columns)
    if covariance_type == "spherical":
        return np.asarray(matrix.mean())
    return matrix if is_full(covariance_type) else np.diag(matrix)


def _correlations(matrices: Reals) -> tuple[Reals, Reals]:
    """And the products of standard deviations that were divided out."""
    deviations = np.sqrt(variances(matrices, True))
    units = product(deviations, deviations, True)
    return matrices / units, units


def is_singular(name: str, spreads: Reals, full: bool) -> bool:
    """Whether any spread is zero in some direction. Refuses what is no spread at all."""
    if not np.isfinite(spreads).all():
        raise ValueError(f"{name} must be finite")
    least = variances(spreads, full).min()
    if least < 0:
        raise ValueError(f"{name} holds the variance {least}, but variances must be positive")
    if least == 0 or not full:
        return bool(least == 0)
    correlations = _correlations(spreads)[0]
    if abs(correlations - correlations.swapaxes(-1, -2)).max() > 1e-5:
        raise ValueError(f"{name} must hold symmetric matrices")
    least = np.linalg.eigvalsh(correlations).min()
    if least < -_LEAST_EIGENVALUE:
        raise ValueError(f"{name} must hold positive-definite matrices")
    return bool(least < _LEAST_EIGENVALUE / 100)


def check_spreads(name: str, spreads: Reals, full: bool) -> None:
    if is_singular(name, spreads, full):
        raise ValueError(f"{name} must be {'positive-definite' if full else 'positive'}")


def floored(spreads: Reals, covariance_type: str, mean_squares: Reals) -> Reals:
    """Lifts spreads that have collapsed just far enough to have a density. Others stay as they are."""
    full = is_full(covariance_type)
    floor = np.where(
        mean_squares > 0, np.maximum(_LEAST_VARIANCE * mean_squares, NEGLIGIBLE), _LEAST_VARIANCE
    )
    if covariance_type == "spherical":
        floor = floor.min()
    is_low = variances(spreads, full) < floor
    has_collapsed = is_low.any()
    if not full:
        spreads = np.maximum(spreads, floor)
    else:
        identity = np.eye(spreads.shape[-1])
        spreads = np.where(is_low[..., None] | is_low[..., None, :], floor * identity, spreads)
        correlations, units = _correlations(spreads)
        least = np.linalg.eigvalsh(correlations)[..., :1, None]
        lift = np.maximum(_LEAST_EIGENVALUE - least, 0)
        spreads = spreads + lift * units * identity
        has_collapsed |= lift.any()
    if has_collapsed:
        log.warning("Degenerate covariance: it has collapsed onto too few distinct values")
    return spreads


def density(means: Reals, spreads: Reals, full: bool, weights: Reals | None = None) -> Density:
    """With weights, the second axis runs over the components of a mixture."""
    parts = [means, (spreads + spreads.swapaxes(-1, -2)) / 2 if full else np.sqrt(spreads)]
    components = 1 if weights is None else weights.shape[1]
    if weights is not None and components > 1:
        parts.insert(0, weights)
    parameters = np.hstack([part.reshape(len(means), -1) for part in parts])
    return Density("full" if full else "diagonal", np.ascontiguousarray(parameters), components)


class Moments(NamedTuple):
    """Sums over the positions, weighted by each distribution's posterior, about some origin."""

    weights: Reals
    firsts: Reals
    seconds: Reals

    @staticmethod
    def of(X: Samples, posteriors: Reals, origins: Reals, full: bool) -> "Moments":
        """The posteriors have a column, and the origins a row, for each distribution."""
        firsts, seconds = [], []
        for posterior, origin in zip(posteriors.T, origins, strict=True):
            deviations = X - origin
            firsts.append(posterior @ deviations)
            seconds.append((deviations.T * posterior) @ deviations if full else posterior @ deviations**2)
        return Moments(posteriors.sum(axis=0), np.array(firsts), np.array(seconds))

    @staticmethod
    def from_engine(sums: Reals, means_shape: tuple[int, ...], full: bool) -> "Moments":
        """From the statistics of the engine's Gaussian family, which are about the means."""
        columns = means_shape[-1]
        # A mixture puts one more count before the statistics of each component.
        own = 1 + columns * (columns + 3) // 2 if full else 3 * columns
        sums = sums.reshape(*means_shape[:-1], -1)[..., -own:]
        if not full:
            return Moments(sums[..., 0], sums[..., 1::3], sums[..., 2::3])
        seconds, (row, column) = np.empty((*means_shape, columns)), np.tril_indices(columns)
        seconds[..., row, column] = seconds[..., column, row] = sums[..., 1 + columns :]
        return Moments(sums[..., 0], sums[..., 1 : 1 + columns], seconds)

    def scatter(self, shift: Reals) -> Reals:
        """The second moments about a point that lies `shift` from the origin."""
        full = self.seconds.ndim > self.firsts.ndim
        halfway = self.firsts - self.weights[..., None] * shift / 2
        return self.seconds - (product(halfway, shift, full) + product(shift, halfway, full))

    def mean_squares(self, origins: Reals) -> Reals:
        """Of each column of the data."""
        squares = variances(self.scatter(-origins), self.seconds.ndim > self.firsts.ndim)
        mean: Reals = squares.reshape(-1, origins.shape[-1]).sum(axis=0) / self.weights.sum()
        return mean


def draw(mean: Reals, spread: Reals, rng: "np.random.RandomState") -> Reals:
    """What ``rng.multivariate_normal`` gives, without factoring the matrix for every draw."""
    return rng.standard_normal(len(mean)) @ _root(spread.tobytes(), spread.shape) + mean


@lru_cache(maxsize=256)
def _root(spread: bytes, shape: tuple[int, ...]) -> Reals:
    _, values, vectors = np.linalg.svd(as_matrices(np.frombuffer(spread).reshape(shape), len(shape) == 2))
    root: Reals = np.sqrt(values)[:, None] * vectors
    return root
