"""The k-means that Gaussian models start from: the best of ten, as in hmmlearn."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Reals
from ._settings import Seed, generator

_STARTS = 10
_MOST_STEPS = 300
#: The centres have settled when their squared shift is below this share of the data's variance.
_SETTLED = 1e-4


class Clusters(NamedTuple):
    centres: Reals
    #: The cluster of each row.
    labels: NDArray[np.integer[Any]]


def kmeans(X: NDArray[Any], count: int, random_state: Seed) -> Clusters:
    """scikit-learn's where it is installed, since only that gives hmmlearn's start for every seed."""
    if len(X) < count:
        raise ValueError(f"X has {len(X)} rows, too few to start {count} states from")
    try:
        from sklearn.cluster import KMeans
    except ImportError:
        return _best_of_starts(X, count, generator(random_state))
    found = KMeans(count, n_init=_STARTS, random_state=random_state).fit(X)
    return Clusters(found.cluster_centers_.astype(float), found.labels_)


def _best_of_starts(X: NDArray[Any], count: int, rng: "np.random.RandomState") -> Clusters:
    middle = X.mean(axis=0, dtype=float)
    points, best, least = X - middle, None, math.inf
    for _ in range(_STARTS):
        centres, labels = _lloyd(points, _seeds(points, count, rng))
        cost = np.square(points - centres[labels]).sum()
        if best is None or (cost < least and not _is_same_partition(labels, best.labels, count)):
            best, least = Clusters(centres + middle, labels), cost
    assert best is not None
    return best


def _is_same_partition(a: NDArray[Any], b: NDArray[Any], count: int) -> bool:
    renamed = np.zeros(count, b.dtype)
    renamed[a] = b
    return np.array_equal(renamed[a], b)


def _seeds(points: Reals, count: int, rng: "np.random.RandomState") -> Reals:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    chosen = [int(rng.random_sample() * len(points))]
    nearest = np.square(points - points[chosen[0]]).sum(axis=1)
    while len(chosen) < count:
        sums = np.cumsum(nearest)
        candidates = np.searchsorted(sums, rng.random_sample(2 + int(math.log(count))) * sums[-1])
        outcomes = [np.minimum(nearest, np.square(points - points[row]).sum(axis=1)) for row in candidates]
        winner = np.argmin([outcome.sum() for outcome in outcomes])
        chosen.append(candidates[winner])
        nearest = outcomes[winner]
    return points[chosen]


def _lloyd(points: Reals, centres: Reals) -> Clusters:
    settled = _SETTLED * points.var(axis=0).mean()
    for _ in range(_MOST_STEPS):
        labels = _nearest(points, centres)
        sizes = np.bincount(labels, minlength=len(centres))[:, None]
        sums = np.transpose([np.bincount(labels, column, len(centres)) for column in points.T])
        before, centres = centres, np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
        if np.square(centres - before).sum() <= settled:
            break
    return Clusters(centres, _nearest(points, centres))


def _nearest(points: Reals, centres: Reals) -> NDArray[np.intp]:
    halves = np.square(centres).sum(axis=1) / 2
    blocks = np.array_split(points, len(points) // 4096 + 1)
    return np.concatenate([(halves - block @ centres.T).argmin(axis=1) for block in blocks])
