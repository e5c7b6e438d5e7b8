"""Processes and scratch folders that must not outlive gate-check.

A thread that is abandoned at exit never reaches its `finally`, so the main thread does it instead.
"""

from _thread import allocate_lock  # a hook with no ledger does without `threading`
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_lock = allocate_lock()
_is_exiting = False
_in_use: dict[object, Callable[[], None]] = {}


@contextmanager
def guarded(create: Callable[[], T], dispose: Callable[[T], None]) -> Iterator[T]:
    """Dispose of something when the block ends, or before exit. It may happen twice."""
    token = object()
    with _lock:
        if _is_exiting:
            raise SystemExit  # which ends an abandoned thread quietly
        resource = create()
        _in_use[token] = lambda: dispose(resource)
    try:
        yield resource
    finally:
        dispose(resource)
        with _lock:
            del _in_use[token]


def before_exit() -> None:
    global _is_exiting
    with _lock:
        _is_exiting = True
        left = list(_in_use.values())
    # Newest first, so that a process has ended before the folder that it writes in is removed.
    for dispose in reversed(left):
        dispose()
