"""Ctrl-C, `kill` and a closed terminal, all handled alike."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


@contextmanager
def calling(handler: Callable[[], None]) -> Iterator[None]:
    """For the main thread. A signal that the caller ignores, as under nohup, stays ignored."""
    heeded = [number for number in _SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, lambda *_: handler()) for number in heeded}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)


def raise_keyboard_interrupt() -> None:
    raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """For a step that must not be left half done. An interrupt takes effect when it ends."""
    arrived: list[None] = []
    with calling(lambda: arrived.append(None)):
        yield
    if arrived:
        raise KeyboardInterrupt
