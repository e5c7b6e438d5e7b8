"""A check's output as plain lines, each with the stream that it belongs to.

A tool that runs several commands at once marks each one's lines with a prefix.
"""

import re
from collections.abc import Iterator

from gate_check.base.text import without_colour

_CHUNK_BYTES = 1 << 18
_LONGEST_LINE = 1000  # the rest is dropped, which also bounds the work of every rule

_PACKAGE = r"[a-z0-9@.][\w@./-]*+"
_PREFIXES = (
    rf"{_PACKAGE} test[\w:-]*:",  # pnpm -r
    r"[\w@.-]++/[\w@./-]++ [\w:-]+:",  # pnpm -r, with a script of any name
    rf"{_PACKAGE}:[a-z][\w:-]*:",  # turbo
    r"@[\w.-]++/[\w.-]++:",  # lerna, with a scoped package
    # concurrently and yarn. Maven's levels are not streams.
    r"\[(?!(?:INFO|WARN|WARNING|ERROR)\])(?:\d{1,3}|[A-Za-z@][\w@./: -]*+)\]:?",
    r"[a-z][\w.-]*[-_]\d++ ++\|",  # docker compose
)
# This looks like prose, so it is a prefix only where lerna has spoken.
_LERNA_PREFIX = r"(?!error:|failures:|successes:)[a-z][\w.-]*+:"


def plain_lines(output: bytes) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, as a terminal would leave it: its prefix, and the rest."""
    prefixes = list(_PREFIXES)
    if b"lerna" in output:
        prefixes.append(_LERNA_PREFIX)
    match_prefix = re.compile(rf"(?:(?:{'|'.join(prefixes)})(?: |$)){{1,3}}").match
    for chunk in _chunks(output):
        # `tput sgr0` chooses a character set as well as a colour.
        text = without_colour(chunk.decode("utf-8", "replace")).replace("\x1b(B", "")
        for line in text.split("\n"):
            stream = ""
            # A carriage return draws over the line, and may or may not repeat its prefix.
            for drawn in line.rstrip().split("\r"):
                line = drawn
                prefix = match_prefix(drawn, 0, _LONGEST_LINE)
                if prefix:
                    stream = prefix[0]
                    line = drawn[prefix.end() :]
            if line:
                yield stream, line[:_LONGEST_LINE]


def _chunks(output: bytes) -> Iterator[bytes]:
    """Whole lines, a few at a time, so that no copy of all the output is made."""
    start = 0
    while start < len(output):
        stop = output.find(b"\n", start + _CHUNK_BYTES)
        if stop < 0:
            stop = len(output)
        yield output[start : min(stop, start + 2 * _CHUNK_BYTES)]
        start = stop + 1
