"""A ledger's bytes as lines, and back again without loss."""

import codecs
import re
from typing import NamedTuple

from gate_check.base.errors import GateCheckError

LARGEST = 8 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "utf-8"),
)
_STRAY_BYTE = "[\udc80-\udcff]"


class Splice(NamedTuple):
    """Put `lines` in place of the zero-based rows from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[str]


class Source(NamedTuple):
    data: bytes
    mark: bytes
    codec: str
    lines: list[str]
    ends: list[str]
    is_legacy: (
        bool  # saved in some 8-bit code page, in which only ASCII is sure to mean what we write
    )

    def spliced(self, splices: list[Splice]) -> bytes:
        """The file with these edits, which must not overlap. Every other byte stays."""
        newline = self.ends[0] or "\n"
        rows: list[tuple[str, str]] = []
        done = 0
        for start, stop, lines in sorted(splices, key=lambda splice: splice[:2]):
            rows += zip(self.lines[done:start], self.ends[done:start], strict=True)
            ends = self.ends[start:stop] or [self.ends[max(start - 1, 0)]]
            rows += ((line, ends[min(index, len(ends) - 1)]) for index, line in enumerate(lines))
            done = stop
        rows += zip(self.lines[done:], self.ends[done:], strict=True)
        text = "".join(line + (end or newline) for line, end in rows[:-1]) + (
            rows[-1][0] if rows else ""
        )
        return self.mark + text.encode(self.codec, "surrogateescape")


def decode(data: bytes, file: str) -> Source:
    mark, codec = next((mark, codec) for mark, codec in _MARKS if data.startswith(mark))
    try:
        text = data[len(mark) :].decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeDecodeError as error:
        raise GateCheckError(
            f"starts as {codec} but is damaged ({error.reason}); save it as UTF-8", file
        ) from error
    pieces = [*re.split(r"(\r\n|\r|\n)", text), ""]
    lines = pieces[0::2]
    if "\0" in text:
        line = next(number for number, content in enumerate(lines, 1) if "\0" in content)
        raise GateCheckError(
            "has a NUL byte: it is binary, or UTF-16 without a BOM; save it as UTF-8", file, line
        )
    return Source(data, mark, codec, lines, pieces[1::2], has_stray_bytes(text))


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and bool(re.search(_STRAY_BYTE, text))


def readable(text: str) -> str:
    """Prose with its stray bytes taken as Windows-1252, by far their likeliest origin."""
    return re.sub(
        _STRAY_BYTE, lambda found: bytes([ord(found[0]) - 0xDC00]).decode("cp1252", "replace"), text
    )
