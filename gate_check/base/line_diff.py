"""The lines in which two versions of a text file differ, for a person to read."""

import codecs
import re
from collections import Counter

# difflib takes quadratic time, so more lines than this are compared without their order.
_MOST_LINES_IN_ORDER = 2000
_TOKEN = r"""(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|\w++|[^\s;]"""
_BEFORE_A_GROUP = {"assert", "return", "import", "with", "if", "in", "and", "or", "not", "async"}
_COMMENT_OR_IMPORT = r"\s*(?:#|//|import\s|from\s|use\s|(?:const|let|var)\s[^=]*=\s*require\()"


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
    if old == new:
        return []
    if max(len(old), len(new)) > _MOST_LINES_IN_ORDER:
        removed = list((Counter(old) - Counter(new)).elements())
        added = list((Counter(new) - Counter(old)).elements())
        return [_hunk(removed, added)]

    from difflib import SequenceMatcher

    changed = []
    matcher = SequenceMatcher(a=old, b=new)
    for how, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        if how != "equal":
            changed.append(_hunk(old[old_start:old_stop], new[new_start:new_stop]))
    return changed


def _hunk(removed: list[str], added: list[str]) -> list[str]:
    return [f"-{line}" for line in removed] + [f"+{line}" for line in added]


def removed_lines(hunk: list[str]) -> list[str]:
    return [line[1:] for line in hunk if line.startswith("-")]


def removed_code(hunk: list[str]) -> list[str]:
    """The removed lines, less comments and imports."""
    return [line for line in removed_lines(hunk) if not re.match(_COMMENT_OR_IMPORT, line)]


def is_only_layout(hunk: list[str]) -> bool:
    """Whether a formatter could have made this change."""
    added = [line[1:] for line in hunk if line.startswith("+")]
    return _tokens(removed_lines(hunk)) == _tokens(added)


def _tokens(lines: list[str]) -> list[str]:
    """Without spaces, semicolons, the kind of quote, last commas, and brackets that only group."""
    tokens: list[str] = []
    opened: list[tuple[bool, int]] = []  # whether each open bracket only groups, and its place
    for match in re.finditer(_TOKEN, "\n".join(lines)):
        token = match[0]
        last = "".join(tokens[-1:])
        if match["string"]:
            tokens.append('"' + re.sub(r"""\\(["'])""", r"\1", token[1:-1]))
        elif token == "(":
            is_call = last not in _BEFORE_A_GROUP and bool(re.fullmatch(r"\w+|[)\]]", last))
            opened.append((not is_call, len(tokens)))
            if is_call:
                tokens.append(token)
        elif token in ")]}":
            is_group = False
            start = 0
            if token == ")" and opened:
                is_group, start = opened.pop()
            # `(x,)` is a tuple, and always true.
            is_tuple_of_one = is_group and tokens[start:].count(",") == 1
            if last == "," and not is_tuple_of_one:
                tokens.pop()
            if not is_group:
                tokens.append(token)
        else:
            tokens.append(token)
    if tokens[-1:] == [","] and lines[-1].endswith(","):
        tokens.pop()
    return tokens
