"""Ctrl-C, `kill` and a closed terminal, all handled alike."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]


@contextmanager
def calling(handler: Callable[[], None]) -> Iterator[None]:
    """Call `handler` for each interrupt during the block. Only the main thread may use this.

    A signal that is already ignored, as under nohup, stays ignored.
    """
    old_handlers = {}
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            old_handlers[number] = signal.signal(number, lambda *_: handler())
    try:
        yield
    finally:
        for number, old_handler in old_handlers.items():
            signal.signal(number, old_handler)


def raise_keyboard_interrupt() -> None:
    raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """Put off an interrupt until the block ends, for a step that must not be left half done."""
    was_interrupted = False

    def note_interrupt() -> None:
        nonlocal was_interrupted
        was_interrupted = True

    with calling(note_interrupt):
        yield
    if was_interrupted:
        raise KeyboardInterrupt
