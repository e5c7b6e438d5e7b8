"""Saving results as they come. Each save rewrites a whole record, so they are saved in batches."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_LEAST_INTERVAL = 0.25


class Batches(Generic[T]):
    """Leaving it as a context manager saves what is left."""

    def __init__(self, save: Callable[[list[T]], None]) -> None:
        self._save = save
        self._unsaved: list[T] = []
        self._save_at = time.monotonic() + _LEAST_INTERVAL

    def __enter__(self) -> "Batches[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def add(self, result: T) -> None:
        self._unsaved.append(result)
        if time.monotonic() > self._save_at:
            self.flush()

    def flush(self) -> None:
        if not self._unsaved:
            return
        batch = self._unsaved
        self._unsaved = []  # so that a batch which cannot be saved is not tried again
        started = time.monotonic()
        self._save(batch)
        # Saving gets no more than a tenth of the time.
        took = time.monotonic() - started
        self._save_at = time.monotonic() + max(_LEAST_INTERVAL, 10 * took)
