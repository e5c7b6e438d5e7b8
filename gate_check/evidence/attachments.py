"""Files that back an attestation: checked for kind, copied to `gates/evidence/`, and bound by hash."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError
from gate_check.evidence.line_format import Attachment
from gate_check.ledger import layout
from gate_check.system import fs

FOLDER = (layout.LEDGER_FOLDER, "evidence")
LARGEST = 32 << 20
_JPEG = ("a JPEG image", rb"\xff\xd8\xff.{100}")
_DIFF = ("a diff", rb"(?m:.*?^(?:@@ |\d+(?:,\d+)?[acd]\d|\*{15}|diff |[-+<>] ?\S))")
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
_TEXT = (".txt", ".log", ".out", ".md", ".csv", ".tsv", ".html", ".xml")


def examine(path: Path) -> tuple[Attachment, bytes]:
    """Read a file that the user offers, and refuse it unless it is what its name says."""
    data = fs.read_through_links(path, LARGEST)
    suffix = path.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]{1,10}", path.suffix) else ""
    content = (
        data.decode("utf-16", "replace").encode()
        if data[:2] in (b"\xff\xfe", b"\xfe\xff")
        else data
    )
    content = content.removeprefix(b"\xef\xbb\xbf")
    if not content.strip():
        raise GateCheckError("is empty, so it shows nothing; capture it again", path)
    if claimed := _unmet_claim(suffix, content):
        raise GateCheckError(
            f"is not {claimed}, as its name claims; capture it again, or name it for what it is",
            path,
        )
    sha256 = digests.of_bytes(data)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", path.stem).strip("-")[:60] or "attachment"
    return Attachment(f"{name}-{sha256[:12]}{suffix}", sha256), data


def _unmet_claim(suffix: str, content: bytes) -> str | None:
    if suffix in _SIGNATURES:
        kind, signature = _SIGNATURES[suffix]
        return None if re.match(signature, content, re.DOTALL) else kind
    if suffix == ".json":
        with suppress(ValueError, RecursionError):
            json.loads(content)
            return None
        return "JSON"
    return "text" if suffix in _TEXT and b"\0" in content else None


def store(root: Path, attachment: Attachment, data: bytes) -> None:
    folder = fs.real_folder(root, *FOLDER, create=True)
    if not os.path.lexists(folder / ".gitattributes"):
        fs.replace(
            folder / ".gitattributes", b"* -text\n"
        )  # converted line ends would break the hash
    fs.replace(folder / attachment.name, data)


def location(attachment: Attachment) -> str:
    return "/".join((*FOLDER, attachment.name))


def is_intact(root: Path, attachment: Attachment) -> bool:
    with suppress(GateCheckError):
        data = fs.read(
            fs.real_folder(root, *FOLDER) / attachment.name, LARGEST, allow_hard_links=True
        )
        return digests.of_bytes(data) == attachment.sha256
    return False
