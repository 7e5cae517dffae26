"""The constructor's arguments: scikit-learn's protocol for them, without importing it."""

import inspect
import math
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import _arrays
from .._arrays import Reals

Seed: TypeAlias = "int | np.random.RandomState | None"
Self = TypeVar("Self", bound="Settings")


def generator(random_state: Any) -> "np.random.RandomState":
    if isinstance(random_state, np.random.RandomState):
        return random_state
    if random_state is None or random_state is np.random:
        # The state that np.random.seed sets.
        return np.random.mtrand._rand
    return np.random.RandomState(_arrays.whole("random_state", random_state, 0, 2**32 - 1))


def not_fitted(name: str) -> Exception:
    message = f"{name} is not set; call fit, or set it yourself"
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return ValueError(message)
    return NotFittedError(message)  # type: ignore[no-any-return]


def _defaults(model: type) -> dict[str, Any]:
    """A constructor that takes ``**kwargs`` has those of its parent too."""
    found: dict[str, Any] = {}
    for constructor in (vars(parent)["__init__"] for parent in model.__mro__ if "__init__" in vars(parent)):
        arguments = list(inspect.signature(constructor).parameters.values())[1:]
        found = {argument.name: argument.default for argument in arguments} | found
        if not any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
            break
    return dict(sorted(found.items()))


class Settings:
    """Each argument of the constructor is kept, unchanged, as the attribute of its name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, as scikit-learn's ``clone`` and searches need them."""
        return {name: getattr(self, name) for name in _defaults(type(self)) if hasattr(self, name)}

    def set_params(self: Self, **params: Any) -> Self:
        """Changes some of the constructor's arguments."""
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise ValueError(f"there is no parameter {name!r}; there are {', '.join(known)}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        usual = _defaults(type(self))
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(usual.get(name))
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _prior(self, name: str, shape: tuple[int, ...], default: object = None) -> Reals:
        """A setting, or its default if it is None, repeated to fill the shape."""
        setting = getattr(self, name)
        given = _arrays.reals(name, default if setting is None else setting)
        prior = np.empty(shape)
        try:
            prior[...] = given
        except ValueError:
            raise ValueError(f"{name} must be a number or have shape {shape}") from None
        if not (np.isfinite(given).all() if given.ndim else math.isfinite(given)):
            raise ValueError(f"{name} must be finite")
        return prior

    def _weight(self, name: str, shape: tuple[int, ...]) -> Reals:
        """A prior that counts something."""
        weight = self._prior(name, shape)
        if (weight < 0).any():
            raise ValueError(f"{name} cannot be negative")
        return weight
