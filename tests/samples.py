"""Ledgers and files that several test modules use."""

import json
import struct
import zlib
from pathlib import Path

from gate_check.ledger import parse
from tests.support import CHECKOUT

_FORMS_FILE = CHECKOUT / "tests/data/ledger-forms.json"
LEDGER_FORMS = json.loads(_FORMS_FILE.read_text(encoding="utf-8"))["cases"]

# The bytes that various editors save for a text.
RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "ansi": lambda text: text.encode("cp1252"),
    "ansi-no-break": lambda text: text.replace("\n  ", "\n\xa0\xa0").encode("cp1252"),
    "tabs": lambda text: text.replace("\n  ", "\n\t").encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no-break": lambda text: text.replace("- [ ] ", "-\xa0[\xa0]\xa0").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


def parse_ledger(content):
    if isinstance(content, str):
        content = content.encode()
    return parse.parse(content, Path("GATES.md").absolute())


def _png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


# One grey pixel.
PNG = (
    b"\x89PNG\r\n\x1a\n"
    + _png_chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    + _png_chunk(b"IDAT", zlib.compress(b"\0\0"))
    + _png_chunk(b"IEND", b"")
)
