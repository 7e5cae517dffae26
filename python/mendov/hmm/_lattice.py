"""The forward and backward lattices that ``_accumulate_sufficient_statistics`` is given.

The engine stores neither, and most subclasses only pass them on, so each is worked out when first read.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._arrays import Reals


class Trellis(NamedTuple):
    """One sequence under a model."""

    start: Reals
    transitions: Reals
    log_likelihoods: Reals
    #: What the engine found: the expected uses of each transition.
    transition_counts: Reals

    def forward(self) -> Reals:
        lattice = self.log_likelihoods.copy()
        moves = log_of(self.transitions)
        lattice[0] += log_of(self.start)
        for t in range(1, len(lattice)):
            lattice[t] += np.logaddexp.reduce(lattice[t - 1, :, None] + moves, axis=0)
        return lattice

    def backward(self) -> Reals:
        lattice = np.zeros_like(self.log_likelihoods)
        moves = log_of(self.transitions)
        for t in range(len(lattice) - 1, 0, -1):
            lattice[t - 1] = np.logaddexp.reduce(moves + self.log_likelihoods[t] + lattice[t], axis=1)
        return lattice

    def scaled(self, is_forward: bool) -> Reals:
        """Rabiner's scaling: a forward row sums to one, and a backward row has the factors from there on."""
        forward = self.forward()
        so_far = np.logaddexp.reduce(forward, axis=1, keepdims=True)
        before = np.vstack([[0], so_far[:-1]])
        scaled: Reals = np.exp(forward - so_far if is_forward else self.backward() + before - so_far[-1])
        return scaled


def log_of(probabilities: Any) -> Reals:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


class Lattice(NDArrayOperatorsMixin):
    """Acts as an array of shape (positions, states)."""

    def __init__(self, trellis: Trellis, is_forward: bool, is_scaled: bool) -> None:
        self.trellis, self._is_forward, self._is_scaled = trellis, is_forward, is_scaled

    @cached_property
    def _values(self) -> Reals:
        if self._is_scaled:
            return self.trellis.scaled(self._is_forward)
        return self.trellis.forward() if self._is_forward else self.trellis.backward()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Reals:
        return self._values.astype(dtype or float, copy=bool(copy))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return getattr(ufunc, method)(*map(np.asarray, inputs), **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._values, name)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __len__(self) -> int:
        return len(self.trellis.log_likelihoods)
