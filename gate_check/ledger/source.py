"""A ledger's bytes as lines, and back again without loss."""

import codecs
import re
from functools import cache
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.ledger import limits

LARGEST = 8 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_STRAY_BYTE = "[\udc80-\udcff]"


class Splice(NamedTuple):
    """Put `lines` in place of the zero-based rows from `start` up to `stop`."""

    start: int
    stop: int
    lines: list[str]

    @classmethod
    def of_row(cls, row: int, line: str) -> "Splice":
        """Put one line in place of one row."""
        return cls(row, row + 1, [line])


class Source(NamedTuple):
    data: bytes
    mark: bytes  # the byte order mark, if any
    codec: str
    lines: list[str]
    ends: list[str]  # the line ending of each line; the last is empty
    # It was saved in some 8-bit code page, in which only ASCII is sure to mean what we write.
    is_legacy: bool

    def spliced(self, splices: list[Splice]) -> bytes:
        """The file with these edits, which must not overlap. Every other byte stays."""
        newline = self.ends[0] or "\n"
        rows: list[tuple[str, str]] = []
        done = 0
        for start, stop, lines in sorted(splices, key=lambda splice: splice[:2]):
            rows += zip(self.lines[done:start], self.ends[done:start], strict=True)
            ends = self.ends[start:stop] or [self.ends[max(start - 1, 0)]]
            for index, line in enumerate(lines):
                rows.append((line, ends[min(index, len(ends) - 1)]))
            done = stop
        rows += zip(self.lines[done:], self.ends[done:], strict=True)
        text = "".join(line + (end or newline) for line, end in rows[:-1])
        if rows:
            last_line, _ = rows[-1]
            text += last_line
        return self.mark + text.encode(self.codec, "surrogateescape")


def decode(data: bytes, file: str) -> Source:
    """Split a file into lines. In UTF-8, a stray byte is kept as a lone surrogate."""
    mark, codec = _mark_and_codec(data)
    errors = "surrogateescape" if codec == "utf-8" else "strict"
    try:
        text = data[len(mark) :].decode(codec, errors)
    except UnicodeDecodeError as error:
        raise GateCheckError(
            f"starts as {codec} but is damaged ({error.reason}); save it as UTF-8", file
        ) from error
    pieces = [*re.split(r"(\r\n|\r|\n)", text, maxsplit=limits.LINES + 1), ""]
    lines = pieces[0::2]
    _refuse_excess(lines, file)
    if "\0" in text:
        line = next(number for number, content in enumerate(lines, 1) if "\0" in content)
        raise GateCheckError(
            "has a NUL byte: it is binary, or UTF-16 without a BOM; save it as UTF-8", file, line
        )
    return Source(data, mark, codec, lines, pieces[1::2], has_stray_bytes(text))


def _refuse_excess(lines: list[str], file: str) -> None:
    # A final line ending leaves an empty last line, which is not counted.
    if any(lines[limits.LINES :]) or len(lines) > limits.LINES + 1:
        raise limits.exceeded(limits.LINES, "lines", file)
    longest = max(lines, key=len)
    if len(longest) > limits.VALUE_CHARACTERS:
        line = lines.index(longest) + 1
        raise limits.exceeded(limits.VALUE_CHARACTERS, "characters on one line", file, line)


def _mark_and_codec(data: bytes) -> tuple[bytes, str]:
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return mark, codec
    return b"", "utf-8"


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and bool(re.search(_STRAY_BYTE, text))


def readable(text: str) -> str:
    """Prose with its stray bytes taken as Windows-1252, by far their likeliest origin."""
    if text.isascii():
        return text
    return text.translate(_windows_1252())


@cache
def _windows_1252() -> dict[int, str]:
    """The character that each stray byte stands for."""
    return {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
