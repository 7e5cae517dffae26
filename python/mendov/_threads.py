"""How many threads a call uses. Results are the same for any number."""

import atexit
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from . import _native
from ._arrays import whole

#: The threads within `calling_back`, once for each call.
_calling: list[threading.Thread] = []
_is_exiting = False
#: How long the exit waits for the functions that they are in, in seconds.
_PATIENCE = 5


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


@contextmanager
def calling_back(function: Callable[[Any], float]) -> Iterator[Callable[[Any], float]]:
    """For a function that Rust calls at every step, with the GIL held.

    Python ends a daemon thread by unwinding it, which aborts the process if Rust is on its stack,
    so such a thread must leave first. And only a frame of Python gives other threads their turn.
    """
    thread = threading.current_thread()

    def guarded(state: Any) -> float:
        if _is_exiting and thread.daemon:
            raise SystemExit
        return function(state)

    _calling.append(thread)
    try:
        if _is_exiting and thread.daemon:
            raise SystemExit
        yield function if isinstance(function, FunctionType) and not thread.daemon else guarded
    finally:
        _calling.remove(thread)


@atexit.register
def _let_daemons_leave() -> None:
    global _is_exiting
    _is_exiting, deadline = True, time.monotonic() + _PATIENCE
    while any(thread.daemon and thread.is_alive() for thread in _calling[:]) and time.monotonic() < deadline:
        time.sleep(0.001)
