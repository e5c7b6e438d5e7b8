"""The time, as records store it."""

import time


def now() -> str:
    """UTC with milliseconds, as JavaScript writes it."""
    moment = time.time()
    seconds = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))
    milliseconds = int(moment % 1 * 1000)
    return f"{seconds}.{milliseconds:03d}Z"
