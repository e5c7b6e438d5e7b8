"""What a single line looks like: a box, a key, or a near miss of either."""

import re
from typing import NamedTuple

from gate_check.ledger import keys
from gate_check.ledger.keys import Key

# JavaScript's white space, since trimmed values feed unlazy's digest.
WHITE_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
# A no-break space as Windows-1252 stores it, which is a stray byte in UTF-8.
LEGACY_SPACE = "\udca0"
_ZERO_WIDTH = "\u200b\u200e\u200f\u2060"
_LOOKALIKES = str.maketrans(
    dict.fromkeys(WHITE_SPACE[2:] + _ZERO_WIDTH + LEGACY_SPACE, " ") | {"：": ":"}
)

ID = r"[A-Za-z0-9][A-Za-z0-9._-]*"
SHORT_ID = r"[A-Z]{1,4}[-_]?\d+(?:[.-]\d+)*+[a-z]?"
CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")

_MARKER = r"(?:[-*+]|\d{1,9}[.)])"
_BULLET = re.compile(rf"[ \t]*+{_MARKER}[ \t]++")
_LIST_LEAD = re.compile(rf"[ \t]*+(?:{_MARKER}[ \t]++)+")
_BOX = re.compile(r"(?P<lead>[^\[A-Za-z]{0,200})\[(?P<mark>[^\[\]]{0,24})\](?![(\[])")
_STATUS_WORD = (
    r"(?i)to ?do|wip|done|skip(?:ped)?|pending|blocked|in progress|n/a|pass(?:ed)?|fail(?:ed)?|ok"
)
_NAMES_A_GATE = re.compile(rf"[^A-Za-z]{{0,200}}(?:Gate )?(?P<id>{SHORT_ID})\b")

# The ways to write the id after a box, in the order in which they are tried.
_ID_AND_COLON = rf"(?P<bold>\*\*|__|`|)(?P<id>{ID})(?:(?P=bold):|:(?P=bold))(?:\s+|$)"
_SHORT_ID_OR_NUMBER = (
    rf"(?P<bold>\*\*|__|`|)(?P<id>{SHORT_ID}|\d+(?=[.)]\s))[.):]?(?P=bold)"
    r"(?:\s*:|[.)]?(?=\s|$)|(?=[–—]))"
)
_ID_IN_BOLD_TITLE = rf"(?P<bold>\*\*|__)(?P<id>{ID}(?=:\s)|{SHORT_ID}(?=[.)]?\s))[.):]?"
_ID_WITHOUT_SPACE = rf"(?P<bold>)(?P<id>{SHORT_ID}):"
_LEADING_DASH = r"^[-–—\udc96\udc97]+\s*"

_KEY_LINE = re.compile(
    rf"(?P<lead>[ \t]*+(?:{_MARKER}[ \t]++)?)"
    r"(?P<bold>\*\*|__|\*|`|)"
    r"(?P<word>[A-Za-z][A-Za-z0-9]{0,20}(?:[ _](?i:output|result|command|cmd))?)"
    r"(?:(?P=bold) ?:| ?:(?P=bold))"
)
_DECIDING_KEY = "|".join(keys.DECIDE_PASS)
_MALFORMED_KEY = (
    rf"[^A-Za-z]{{0,200}}({_DECIDING_KEY})[*_]*+ ?(?:\([^)]*\)|\d+)?[*_]*+[:=](?!`)[*_]*+\s*\S"
)
_KEY_WITHOUT_COLON = rf"\W*({_DECIDING_KEY})\** +\S"
QUOTED = r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'"""

_DESCRIPTION = (
    r"(?i)\W*(?:"
    r"exits?(?: (?:with|code|status|cleanly|successfully)\b| (?:0|zero)\b)"
    r"|(?:return|status) code|returns 0"
    r"|(?:no|empty) output|no match(?:es)?$|succeeds"
    r"|(?:the )?(?:output|stdout|command) (?:contains|includes|shows|is|succ)"
    r"|all (?:the )?tests pass(?:$| with)"
    r"|(?:it |the \w+ )?should (?:pass|succeed|exit|print|return|run|work)"
    # A claim in the present tense. Tools report in the past, as in `All checks passed`.
    r"|(?:every(?:thing)?|each|the|it)(?: [\w-]+){0,4} "
    r"(?:pass(?:es)?|succeeds?|compiles|(?:is|are) green|exits? (?:with )?(?:0|zero|cleanly))\.?$"
    r"|(?:all|both)(?: \w+){0,2} (?:steps|commands|jobs|stages) (?:pass|succeed|are green)\.?$"
    r")"
)


class Box(NamedTuple):
    column: int  # of the opening bracket
    stop: int
    mark: str
    listed: bool  # it follows a list marker, and nothing else


class Label(NamedTuple):
    """A word and a colon at the start of a line."""

    word: str
    key: Key | None  # None if the word is not a key
    column: int
    value_column: int


def plain(line: str) -> str:
    """Replace odd spaces and colons one for one, so that columns stay the same."""
    if line.isascii() and line.isprintable():
        return line
    return line.translate(_LOOKALIKES)


def indent(line: str) -> int:
    """The width of the line's margin, with tab stops every four columns."""
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    return len(margin.expandtabs(4))


def bullet_width(line: str) -> int:
    """The column at which a list item's text starts, or 0 if the line has no bullet."""
    match = _BULLET.match(line)
    if not match:
        return 0
    return match.end()


def without_bullet(line: str) -> str:
    return line[bullet_width(line) :]


def find_box(line: str) -> Box | None:
    """Find anything that a reader would take for a task box. Citations and links are not."""
    match = _BOX.match(line)
    if not match:
        return None
    lead = match["lead"]
    mark = match["mark"]
    rest = line[match.end() :]
    if lead.endswith("\\") and mark.endswith("\\") and _LIST_LEAD.fullmatch(lead[:-1]):
        if mark[:-1] in (" ", "x", "X"):
            return Box(len(lead), match.end(), mark[:-1], True)  # as mdformat may escape it
    listed = bool(_LIST_LEAD.fullmatch(lead))
    if listed:
        is_box = _is_listed_box(mark, rest)
    else:
        is_box = _is_unlisted_box(lead, mark, rest)
    if not is_box:
        return None
    return Box(len(lead), match.end(), mark, listed)


def _is_listed_box(mark: str, rest: str) -> bool:
    if mark.isdigit():
        return False  # a citation
    if len(mark.strip()) < 2:
        return True
    if re.match(rf"\W*{SHORT_ID}\**(?: ?:|\.? [-–—]|\. )", rest):
        return True
    return bool(re.fullmatch(_STATUS_WORD, mark.strip()) and id_and_title(rest.strip()))


def _is_unlisted_box(lead: str, mark: str, rest: str) -> bool:
    if mark.strip(" \\") not in ("", "x", "X"):
        return False
    follows_odd_bullet = re.fullmatch(rf"[ \t>\\]*(?:{_MARKER}|[•–—])[ \t\\*]*", lead)
    return bool(follows_odd_bullet or _NAMES_A_GATE.match(rest))


def id_and_title(text: str) -> tuple[str, str] | None:
    """Split what follows a box. None if it starts with no id."""
    match = re.match(_ID_AND_COLON, text)
    if match:
        return match["id"], text[match.end() :].strip()
    for pattern in (_SHORT_ID_OR_NUMBER, _ID_IN_BOLD_TITLE, _ID_WITHOUT_SPACE):
        match = re.match(pattern, text)
        if match:
            title = text[match.end() :].strip()
            if pattern == _ID_IN_BOLD_TITLE:
                title = title.replace(match["bold"], "", 1)
            return match["id"], re.sub(_LEADING_DASH, "", title)
    return None


def gate_ids_in_comment(lines: list[str]) -> list[str]:
    gate_ids = []
    for line in lines:
        text = line.replace("<!--", "", 1)
        box = find_box(text)
        if box:
            named = id_and_title(text[box.stop :].strip())
            if named:
                gate_ids.append(named[0])
    return gate_ids


def find_label(line: str) -> Label | None:
    match = _KEY_LINE.match(line)
    if not match:
        return None
    word = match["word"]
    key = keys.BY_NAME.get(word.upper())
    if key and word != key.name and not key.in_unlazy:
        key = None
    return Label(word, key, len(match["lead"]), match.end())


def find_key(line: str) -> Key | None:
    """The key that starts the line."""
    label = find_label(line)
    if not label:
        return None
    return label.key


def intended_key(word: str) -> Key | None:
    """The key that an unknown word is a synonym or a misspelling of."""
    key = synonym_of(word)
    if key:
        return key
    for name in sorted(keys.BY_NAME):
        if len(name) > 2 and _is_one_typo_apart(word.upper(), name):
            return keys.BY_NAME[name]
    return None


def synonym_of(word: str) -> Key | None:
    for key in keys.TABLE:
        if key.synonyms and re.fullmatch(key.synonyms, word.upper()):
            return key
    return None


def _is_one_typo_apart(typed: str, meant: str) -> bool:
    """Whether one letter was changed, added or dropped, or two were swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed = typed[1:]
        meant = meant[1:]
    if not typed or not meant:
        return len(typed) + len(meant) == 1
    is_changed = typed[1:] == meant[1:]
    is_added = typed[1:] == meant
    is_dropped = typed == meant[1:]
    is_swapped = typed[:2] == meant[1::-1] and typed[2:] == meant[2:]
    return is_changed or is_added or is_dropped or is_swapped


def malformed_key(line: str) -> Key | None:
    """Find a key like `CHECK:` that starts the line, but is quoted, in a heading or qualified."""
    match = re.match(_MALFORMED_KEY, line)
    if not match:
        return None
    return keys.BY_NAME[match[1]]


def key_without_colon(line: str) -> Key | None:
    match = re.match(_KEY_WITHOUT_COLON, line)
    if not match:
        return None
    return keys.BY_NAME[match[1]]


def inline_key(text: str, name_pattern: str = _DECIDING_KEY) -> str | None:
    """The name of a key with a value in the middle of a line, outside quotes and code spans."""
    if ":" not in text:
        return None
    for match in re.finditer(rf"{QUOTED}|(?<![\w^])({name_pattern})\**:\**\s+\S", text):
        if match[1]:
            return match[1]
    return None


def named_gate(line: str) -> str | None:
    """The id that starts a line with no box, as in `**G2:** lint is clean`."""
    match = _NAMES_A_GATE.match(line)
    if not match:
        return None
    return match["id"]


def is_check_table(line: str) -> bool:
    """Whether the line is the head of a table of checks."""
    if "|" not in line:
        return False
    cells = [cell.strip(" \t*`:") for cell in line.split("|")]
    lowered = [cell.lower() for cell in cells]
    return "CHECK" in cells or ("check" in lowered and "expect" in lowered)


def is_description(expect: str) -> bool:
    """Whether an EXPECT describes success, as `exits 0` does, in place of quoting output."""
    return bool(re.match(_DESCRIPTION, expect))


def without_code_span(value: str) -> str:
    """Take the backticks off a value that is one code span. Any other value is returned."""
    ticks = value[: len(value) - len(value.lstrip("`"))]
    if not ticks or not value.endswith(ticks):
        return value
    inner = value[len(ticks) : -len(ticks)]
    if not inner.strip() or ticks in inner:
        return value
    return inner.strip(WHITE_SPACE)
