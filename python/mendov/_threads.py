"""How many threads a call uses. Results are the same for any number."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _native
from ._arrays import whole


def get_threads() -> int:
    """The threads that a call would use now: at first all cores, or ``RAYON_NUM_THREADS``.

    >>> mendov.get_threads() >= 1
    True
    """
    return _native.get_threads()


def set_threads(count: int) -> None:
    """Sets the threads of every later call.

    >>> mendov.set_threads(mendov.get_threads())
    """
    _native.set_threads(whole("count", count, 1, 1024))


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Sets the threads of the calls that this Python thread makes within the block.

    >>> with mendov.using_threads(1):
    ...     mendov.get_threads()
    1
    """
    before = _native.set_local_threads(whole("count", count, 1, 1024))
    try:
        yield
    finally:
        _native.set_local_threads(before)
