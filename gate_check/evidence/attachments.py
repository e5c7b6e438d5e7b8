"""Files that back an attestation. Each is checked, copied to `gates/evidence/` and hashed."""

import codecs
import os
import re
from pathlib import Path

from gate_check.base import digests, json_input
from gate_check.base.errors import GateCheckError
from gate_check.evidence.line_format import Attachment
from gate_check.ledger import layout
from gate_check.system import fs

FOLDER = (layout.LEDGER_FOLDER, "evidence")
LARGEST = 32 << 20
_JPEG = ("a JPEG image", rb"\xff\xd8\xff.{100}")
_DIFF = ("a diff", rb"(?m:.*?^(?:@@ |\d+(?:,\d+)?[acd]\d|\*{15}|diff |[-+<>] ?\S))")
# For each suffix: what it claims that the file is, and how such a file starts.
_SIGNATURES = {
    ".png": ("a PNG image", rb"\x89PNG\r\n\x1a\n.{4}IHDR.*?IDAT.*IEND"),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".gif": ("a GIF image", rb"GIF8[79]a.{20}"),
    ".webp": ("a WebP image", rb"RIFF.{4}WEBPVP8"),
    ".svg": ("an SVG image", rb".*?<svg[\s>]"),
    ".pdf": ("a PDF document", rb"%PDF-.*%%EOF"),
    ".mp4": ("an MP4 video", rb".{4}ftyp"),
    ".webm": ("a WebM video", rb"\x1aE\xdf\xa3"),
    ".http": ("an HTTP dump with a status line", rb"(?m:.*?^[<\s]{0,8}HTTP/\d(?:\.\d)? \d{3})"),
    ".har": ("an HTTP archive", rb'.*?"entries"\s*:\s*\[\s*\{'),
    ".cast": ("an asciinema recording", rb'\{[^\n]*"version"[^\n]*\n\s*\['),
    ".diff": _DIFF,
    ".patch": _DIFF,
}
_TEXT_SUFFIXES = (".txt", ".log", ".out", ".md", ".csv", ".tsv", ".html", ".xml")


def examine(path: Path) -> tuple[Attachment, bytes]:
    """Read a file that the user offers, and refuse it unless it is what its name says."""
    data = fs.read_through_links(path, LARGEST)
    suffix = ""
    if re.fullmatch(r"\.[A-Za-z0-9]{1,10}", path.suffix):
        suffix = path.suffix.lower()

    content = _as_plain_utf8(data)
    if not content.strip():
        raise GateCheckError("is empty, so it shows nothing; capture it again", path)
    claimed_kind = _false_claim(suffix, content)
    if claimed_kind:
        remedy = "capture it again, or name it for what it is"
        raise GateCheckError(f"is not {claimed_kind}, as its name claims; {remedy}", path)

    sha256 = digests.of_bytes(data)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", path.stem).strip("-")[:60] or "attachment"
    return Attachment(f"{name}-{sha256[:12]}{suffix}", sha256), data


def _as_plain_utf8(data: bytes) -> bytes:
    """Convert text that has a byte order mark, as PowerShell writes it. Leave all else alone."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def _false_claim(suffix: str, content: bytes) -> str | None:
    """The kind of file that the suffix claims, if the content is not of that kind."""
    if suffix in _SIGNATURES:
        kind, signature = _SIGNATURES[suffix]
        if not re.match(signature, content, re.DOTALL):
            return kind
    elif suffix == ".json":
        try:
            json_input.parse(content)
        except ValueError:
            return "JSON"
    elif suffix in _TEXT_SUFFIXES and b"\0" in content:
        return "text"
    return None


def store(root: Path, attachment: Attachment, data: bytes) -> None:
    folder = fs.real_folder(root, *FOLDER, create=True)
    attributes = folder / ".gitattributes"
    if not os.path.lexists(attributes):
        # If git converted line ends, the hash would no longer match.
        fs.replace(attributes, b"* -text\n")
    fs.replace(folder / attachment.name, data)


def location(attachment: Attachment) -> str:
    """The stored file's path from the project's root."""
    return "/".join((*FOLDER, attachment.name))


def is_intact(root: Path, attachment: Attachment) -> bool:
    try:
        folder = fs.real_folder(root, *FOLDER)
        data = fs.read(folder / attachment.name, LARGEST, allow_hard_links=True)
    except GateCheckError:
        return False
    return digests.of_bytes(data) == attachment.sha256
