"""The lines in which two versions of a text file differ, for a person to read."""

import codecs
from collections import Counter

from gate_check.base.text import shorten

_LONGEST_LINE = 200
# difflib takes quadratic time, so more lines than this are compared without their order.
_MOST_LINES_IN_ORDER = 2000


def as_text(data: bytes | None) -> str | None:
    """A file as people save it, with `\\n` for its line ends. None if it is not text."""
    if not data:
        return ""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif b"\0" in data[:8000]:
        return None
    else:
        text = data.decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def hunks(before: str, after: str) -> list[list[str]]:
    """Each run of changed lines, after their `-` or `+`. Blank lines are left out."""
    old = [line.rstrip() for line in before.split("\n") if line.strip()]
    new = [line.rstrip() for line in after.split("\n") if line.strip()]
    if max(len(old), len(new)) > _MOST_LINES_IN_ORDER:
        removed = list((Counter(old) - Counter(new)).elements())
        added = list((Counter(new) - Counter(old)).elements())
        return [hunk for hunk in [_hunk(removed, added)] if hunk]

    from difflib import SequenceMatcher

    changed = []
    for how, old_start, old_stop, new_start, new_stop in SequenceMatcher(
        a=old, b=new
    ).get_opcodes():
        if how != "equal":
            changed.append(_hunk(old[old_start:old_stop], new[new_start:new_stop]))
    return changed


def _hunk(removed: list[str], added: list[str]) -> list[str]:
    lines = [f"-{line}" for line in removed] + [f"+{line}" for line in added]
    return [shorten(line, _LONGEST_LINE) for line in lines]


def removed_lines(hunk: list[str]) -> list[str]:
    return [line[1:] for line in hunk if line.startswith("-")]


def is_only_layout(hunk: list[str]) -> bool:
    """Whether a formatter could have made this change."""
    added = [line[1:] for line in hunk if line.startswith("+")]
    return _without_layout(removed_lines(hunk)) == _without_layout(added)


def _without_layout(lines: list[str]) -> str:
    return "".join("".join(lines).split()).translate(str.maketrans("", "", "\"',;()"))
