"""Arguments as the arrays and numbers that the extension takes. Errors name the argument."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]


def _array(name: str, values: Any) -> NDArray[Any]:
    if type(values) is np.ndarray:
        return values
    if hasattr(type(values), "toarray"):
        return np.asarray(values.toarray())
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; remove or fill them")
    try:
        return np.asarray(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is no array: {error}") from None


def _plain(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Contiguous, aligned and of this type, without a copy if it is so already."""
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def reals(name: str, values: object, shape: tuple[int | None, ...] | None = None) -> Reals:
    """None in the shape allows any length."""
    array = _array(name, values)
    try:
        if array.dtype.kind not in "fiubO":
            raise TypeError
        array = _plain(array, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {array.dtype}") from None
    if shape is not None and array.shape != shape:
        pairs = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(wanted not in (None, found) for wanted, found in pairs):
            raise ValueError(f"{name} must have shape {str(shape).replace('None', 'n')}, not {array.shape}")
    return array


def integers(name: str, values: object) -> Integers:
    """Of any shape, and in their own integer type."""
    array = _array(name, values)
    if array.dtype.kind in "iu":
        return _plain(array, None if array.dtype.isnative else array.dtype.newbyteorder("="))
    if array.size == 0:
        return np.zeros(array.shape, np.int64)
    found = "NaN" if array.dtype.kind == "f" and np.isnan(array).any() else array.dtype
    raise ValueError(f"{name} must hold integers, not {found}")


def symbols(name: str, values: object) -> Integers:
    return flat(name, integers(name, values))


def flat(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """One sequence, which may come as a row or a column."""
    if array.ndim != 1 and (array.ndim != 2 or 1 not in array.shape):
        raise ValueError(f"{name} must have shape (n,) or (n, 1), not {array.shape}")
    return array.ravel()


def samples(name: str, values: object) -> NDArray[Any]:
    """Finite numbers in their own type, a row for each position. Shape (n,) is one column."""
    array = _array(name, values)
    if array.dtype.kind not in "fiub":
        array = reals(name, array)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n, n_features), not {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    array = array.reshape(len(array), -1)
    # A sum is the quickest test, and einsum's does not warn. It may also have overflowed.
    if array.dtype.kind == "f" and not np.isfinite(np.einsum("ij->", array)) and not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise ValueError(f"{name} has {array[row, column]} at row {row}, column {column}, but must be finite")
    return array


def lengths(values: object) -> NDArray[np.int64] | None:
    return None if values is None else symbols("lengths", values).astype(np.int64)


def whole(name: str, value: object, least: int = 0, most: int = 2**63 - 1) -> int:
    if (type(value) is int or isinstance(value, Integral)) and least <= int(value) <= most:
        return int(value)
    limits = f"from {least} to {most}" if most < 2**63 - 1 else f"of {least} or more"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")


def seed(value: object) -> int:
    return whole("seed", value, 0, 2**64 - 1)
