"""One call in a thread. Importing concurrent.futures takes longer than most of these calls do."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Background(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        try:
            self._thread.start()
        except RuntimeError:
            self._run(work)  # there is no memory for a thread, or no more are allowed

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._value = work()
        except MemoryError:
            # The original's traceback would keep alive all that filled the memory.
            self._error = MemoryError()
        except Exception as error:
            self._error = error

    def result(self, timeout: float | None = None) -> T:
        """Wait for the call's value. Raises what the call raised, or TimeoutError."""
        if self._thread.is_alive():
            self._thread.join(timeout)
        if self._thread.is_alive():
            raise TimeoutError
        if self._error:
            raise self._error
        return self._value
