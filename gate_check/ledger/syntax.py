"""What a single line looks like: a box, a key, or a near miss of either."""

import re
from typing import NamedTuple

from gate_check.ledger import keys

_STATUS_WORD = (
    r"(?i)to ?do|wip|done|skip(?:ped)?|pending|blocked|in progress|n/a|pass(?:ed)?|fail(?:ed)?|ok"
)

# JavaScript's white space, since trimmed values feed unlazy's digest.
WHITE_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
# \udca0 is a no-break space as Windows-1252 stores it.
_PLAIN = str.maketrans(
    dict.fromkeys(WHITE_SPACE[2:] + "\u200b\u200e\u200f\u2060\udca0", " ") | {"：": ":"}
)

ID = r"[A-Za-z0-9][A-Za-z0-9._-]*"
SHORT_ID = r"[A-Z]{1,4}[-_]?\d+(?:[.-]\d+)*+[a-z]?"
_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
_BOX = re.compile(r"(?P<lead>[^\[A-Za-z]{0,200})\[(?P<mark>[^\[\]]{0,24})\](?![(\[])")
_LIST_LEAD = re.compile(rf"[ \t]*+(?:{_MARKER}[ \t]++)+")
_BULLET = re.compile(rf"[ \t]*+{_MARKER}[ \t]++")
_KEY = re.compile(
    rf"(?P<lead>[ \t]*+(?:{_MARKER}[ \t]++)?)(?P<bold>\*\*|__|\*|`|)(?P<word>[A-Za-z][A-Za-z0-9]{{0,20}}"
    r"(?:[ _](?i:output|result|command|cmd))?)"
    r"(?:(?P=bold) ?:| ?:(?P=bold))"
)
_TITLED = (
    (rf"(?P<bold>\*\*|__|`|)(?P<id>{ID})(?:(?P=bold):|:(?P=bold))(?:\s+|$)"),
    (
        rf"(?P<bold>\*\*|__|`|)(?P<id>{SHORT_ID}|\d+(?=[.)]\s))[.):]?(?P=bold)(?:\s*:|[.)]?(?=\s|$)|(?=[–—]))"
    ),
    (rf"(?P<bold>\*\*|__)(?P<id>{ID}(?=:\s)|{SHORT_ID}(?=[.)]?\s))[.):]?"),
    (rf"(?P<bold>)(?P<id>{SHORT_ID}):"),
)
_NAMES_A_GATE = re.compile(rf"[^A-Za-z]{{0,200}}(?:Gate )?(?P<id>{SHORT_ID})\b")
CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
_DESCRIPTION = (
    r"(?i)\W*(?:exits?(?: (?:with|code|status|cleanly|successfully)\b| (?:0|zero)\b)|(?:return|status) code|returns 0"
    r"|(?:no|empty) output|no match(?:es)?$|succeeds"
    r"|(?:the )?(?:output|stdout|command) (?:contains|includes|shows|is|succ)"
    r"|all (?:the )?tests pass(?:$| with)|(?:it |the \w+ )?should (?:pass|succeed|exit|print|return|run|work))"
)


class Box(NamedTuple):
    column: int  # of the opening bracket
    stop: int
    mark: str
    listed: bool  # it follows a list marker, and nothing else


class Key(NamedTuple):
    word: str
    key: str | None  # None for a word that is not ours
    column: int
    value_column: int


def plain(line: str) -> str:
    """The line as it looks, character for character, so that a column means the same in both."""
    return line if line.isascii() and line.isprintable() else line.translate(_PLAIN)


def indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def bullet_width(line: str) -> int:
    found = _BULLET.match(line)
    return found.end() if found else 0


def box(line: str) -> Box | None:
    """Anything that a reader would take for a task box. Citations and links are not."""
    found = _BOX.match(line)
    if not found:
        return None
    lead, mark, rest = found["lead"], found["mark"], line[found.end() :]
    listed = bool(_LIST_LEAD.fullmatch(lead))
    if listed:
        has_id = re.match(rf"\W*{SHORT_ID}\**(?: ?:|\.? [-–—]|\. )", rest) and not mark.isdigit()
        has_status = re.fullmatch(_STATUS_WORD, mark.strip()) and id_and_title(rest.strip())
        is_box = (len(mark.strip()) < 2 and not mark.isdigit()) or bool(has_id or has_status)
    else:
        after_bullet = re.fullmatch(rf"[ \t>\\]*(?:{_MARKER}|[•–—])[ \t\\*]*", lead)
        is_box = mark.strip(" \\") in ("", "x", "X") and bool(
            after_bullet or _NAMES_A_GATE.match(rest)
        )
    return Box(len(lead), found.end(), mark, listed) if is_box else None


def id_and_title(text: str) -> tuple[str, str] | None:
    """Split what follows a box."""
    for pattern in _TITLED:
        if found := re.match(pattern, text):
            title = text[found.end() :].strip()
            if pattern is _TITLED[2]:
                title = title.replace(found["bold"], "", 1)
            return found["id"], title if pattern is _TITLED[0] else re.sub(
                r"^[-–—\udc96\udc97]+\s*", "", title
            )
    return None


def key(line: str) -> Key | None:
    found = _KEY.match(line)
    if not found:
        return None
    word = found["word"]
    known = (
        word.upper() if word.upper() in keys.IN_UNLAZY else word if word in keys.BY_NAME else None
    )
    return Key(word, known, len(found["lead"]), found.end())


def intended_key(word: str) -> str | None:
    """The key that an unknown word is a slip or a synonym for."""
    return synonym_of(word) or next(
        (k for k in sorted(keys.BY_NAME) if len(k) > 2 and _one_slip_apart(word.upper(), k)), None
    )


def synonym_of(word: str) -> str | None:
    for key in keys.TABLE:
        if key.synonyms and re.fullmatch(key.synonyms, word.upper()):
            return key.name
    return None


def _one_slip_apart(typed: str, meant: str) -> bool:
    same = next((at for at, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if same is None:
        return abs(len(typed) - len(meant)) == 1
    a, b = typed[same:], meant[same:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def malformed_key(line: str) -> str | None:
    """`CHECK:` or `EXPECT:` at the start of a line, but quoted, in a heading, or qualified."""
    found = re.match(
        r"[^A-Za-z]{0,200}(CHECK|EXPECT)[*_]*+ ?(?:\([^)]*\)|\d+)?[*_]*+[:=](?!`)[*_]*+\s*\S", line
    )
    return found[1] if found else None


def key_without_colon(line: str) -> str | None:
    found = re.match(r"\W*(CHECK|EXPECT)\** +\S", line)
    return found[1] if found else None


def inline_key(text: str, names: str = "CHECK|EXPECT") -> str | None:
    """A key with a value in the middle of a line, outside quotes and code spans."""
    for found in re.finditer(
        rf"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|(?<![\w^])({names})\**:\**\s+\S""", text
    ):
        if found[1]:
            return found[1]
    return None


def named_gate(line: str) -> str | None:
    """The id that starts a line with no box, as in `**G2:** lint is clean`."""
    found = _NAMES_A_GATE.match(line)
    return found["id"] if found else None


def is_check_table(line: str) -> bool:
    cells = [cell.strip(" \t*`:") for cell in line.split("|")] if "|" in line else []
    return "CHECK" in cells or {"check", "expect"} <= {cell.lower() for cell in cells}


def is_description(expect: str) -> bool:
    """Whether an EXPECT describes success, as `exits 0` does, in place of quoting output."""
    return bool(re.match(_DESCRIPTION, expect))


def without_code_span(value: str) -> str:
    ticks = value[: len(value) - len(value.lstrip("`"))]
    inner = value[len(ticks) : -len(ticks)] if ticks and value.endswith(ticks) else ""
    return inner.strip(WHITE_SPACE) if inner.strip() and ticks not in inner else value
