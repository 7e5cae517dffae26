"""The labels of pandas objects, which are honoured or refused, and never passed over."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def is_pandas(value: object, axes: int | None = None) -> bool:
    # A search for an attribute that is missing takes much of a short call's time.
    if type(value) is np.ndarray:
        return False
    return hasattr(type(value), "iloc") and axes in (None, getattr(value, "ndim", None))


def is_default(axis: Any) -> bool:
    """Whether an axis counts from 0, as one that was given no labels does."""
    return axis.dtype.kind in "iu" and np.array_equal(axis, np.arange(len(axis)))


def of(axis: Any) -> list[str]:
    return [str(label) for label in axis]


def ids(value: Any) -> list[str] | None:
    """The rows' own names or numbers, if they have any."""
    if not is_pandas(value) or len(value) == 0 or is_default(value.index):
        return None
    return of(value.index) if isinstance(value.index[0], str | int | np.integer) else None


def with_index(value: Any) -> Any:
    """A DataFrame with its index as its first columns, unless that only numbers the rows."""
    if not is_pandas(value, 2) or len(value) == 0:
        return value
    names = list(value.index.names)
    if all(name is None for name in names) and not isinstance(value.index[0], str):
        return value
    if any(name in value.columns for name in names):
        return value
    return value.reset_index(names=["" if name is None else name for name in names], allow_duplicates=True)


def places(name: str, found: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted label is; letter case counts only where it must."""
    for fold in (str, str.upper):
        place = {fold(label): index for index, label in enumerate(found)}
        if len(place) == len(found) == len(wanted) and set(place) == set(map(fold, wanted)):
            return [place[fold(label)] for label in wanted]
    raise ValueError(
        f"{name} has the labels {', '.join(found[:30])}, but needs {', '.join(wanted[:30])}; "
        "rename them, or give a plain array to go by position"
    )


def arranged(name: str, value: Any, *axes: Sequence[str] | None) -> Any:
    """A Series or DataFrame with each axis in the order given, unless that is None."""
    if not is_pandas(value, len(axes)):
        return value
    for number, (axis, wanted) in enumerate(zip(value.axes, axes, strict=True)):
        if wanted is not None and (not is_default(axis) or set(of(axis)) == set(wanted)):
            value = value.take(places(name, of(axis), wanted), axis=number)
    return value


def by_state(*values: tuple[str, Any, tuple[bool, ...]]) -> list[Any]:
    """Takes names, values and which axes run over the states. The first labelled axis sets the order."""
    axes = (
        axis
        for _, value, are_states in values
        if is_pandas(value, len(are_states))
        for axis, is_states in zip(value.axes, are_states, strict=True)
        if is_states and not is_default(axis)
    )
    order = next(map(of, axes), None)
    return [
        arranged(name, value, *(order if is_states else None for is_states in are_states))
        for name, value, are_states in values
    ]


def has_named_numbers(value: Any) -> bool:
    """Whether it is a Series of numbers whose index holds names."""
    return (
        is_pandas(value, 1)
        and value.dtype.kind in "iuf"
        and len(value) > 0
        and isinstance(value.index[0], str)
    )


def as_dict(name: str, series: Any) -> dict[str, Any]:
    found = dict(zip(of(series.index), series.tolist(), strict=True))
    if len(found) < len(series):
        raise ValueError(f"{name} has a label twice; give each once")
    return found


def in_order(name: str, value: Any, keys: Sequence[str]) -> Any:
    """The values of a dict or a Series in the order of `keys`."""
    if isinstance(value, Mapping):
        values = list(value.values())
        return [values[place] for place in places(name, of(value), keys)]
    return arranged(name, value, keys).tolist() if is_pandas(value, 1) else value
