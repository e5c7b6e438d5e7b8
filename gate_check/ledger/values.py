"""The meaning of a key's value. A bad one raises ValueError, with the cause and the remedy."""

import re
from collections.abc import Container

from gate_check.base import globs, js_regex
from gate_check.base.text import shorten
from gate_check.ledger import lists, syntax
from gate_check.ledger.model import NO_INPUTS, is_placeholder

LONGEST_TIMEOUT = 86_400
LONGEST_GLOB = 1000
_NOTHING = (
    r"(?i)[(_*]*(?:none|n/a|nothing|[-–—]+)[)_*]*(?:\.|\s+(?:yet|so far)\.?|[.;,]?\s+[-–—(].*)?"
)
_NAMED_ID = rf"[*`]*(?:[\w./-]+:(?=\w))?({syntax.ID})[*`]*"
_ID_SEPARATOR = r"\s*[,/+&]\s*(?:and\s+)?|\s+and\s+"
_BEFORE_REASON = r"^[:,.]?\**\s*(?:[-–—]+(?:\s+|$))?"
_DURATION = r"(\d{1,9}(?:\.\d{1,9})?) ?(s|sec|seconds?|m|min|minutes?|h|hours?|)"
_SECONDS_IN_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600}


def seconds(value: str) -> int:
    match = re.fullmatch(_DURATION, value, re.IGNORECASE | re.ASCII)
    if match:
        unit = match[2][:1].lower()
        total = float(match[1]) * _SECONDS_IN_UNIT[unit]
        if 1 <= total <= LONGEST_TIMEOUT:
            return round(total)
    raise ValueError(f"must be 1 to {LONGEST_TIMEOUT} seconds; write it as 90, 90s or 5m")


def validate_expectation(value: str) -> None:
    regex = js_regex.parse(value)
    if not regex:
        return
    fault = js_regex.fault(regex)
    if fault:
        remedy = r"correct it, or match a literal path with escaped slashes: /\/api\/users/"
        raise ValueError(f"is read as a regex, and is an invalid EXPECT regex: {fault}; {remedy}")


def owned_globs(value: str) -> list[str]:
    """As `file_globs`, but inside the project and normalised as unlazy does, for lease files."""
    if not _glob_items(value):
        raise ValueError("declares no paths; list some, as in src/**, or delete the line")
    owned = []
    for glob in _globs(value):
        for alternative in globs.expand_braces(glob.removeprefix("!")):
            _refuse_outside_project(alternative)
        owned.append(normalised_glob(glob))
    return owned


def normalised_glob(glob: str) -> str:
    """As `globs.normalised`, for a glob that may start with `!`."""
    if glob.startswith("!"):
        return "!" + globs.normalised(glob[1:])
    return globs.normalised(glob)


def _refuse_outside_project(glob: str) -> None:
    if re.match(r"/|[A-Za-z]:/", glob):
        raise ValueError(f"path must be relative: {glob}; write it from the project's root")
    if ".." in glob.split("/"):
        raise ValueError(f"path cannot contain traversal: {glob}; write it from the project's root")
    if not globs.normalised(glob):
        raise ValueError(f"path cannot claim an implicit root: {glob}; write ** to own everything")


def file_globs(value: str) -> list[str]:
    """A list of globs, with the word `none` in lower case."""
    items = []
    for glob in _globs(value):
        if glob.lower() == "none":
            items.append("none")
        else:
            items.append(glob)
    return items


def _globs(value: str) -> list[str]:
    items = [item.replace("\\", "/") for item in _glob_items(value)]
    if not items or "!" in items:
        raise ValueError("names no files; list globs, as in src/**, tests/**, or delete the line")
    for item in items:
        if len(item) > LONGEST_GLOB:
            raise ValueError(
                f"has a glob of over {LONGEST_GLOB} characters; separate globs with commas"
            )
        globs.expand_braces(item)  # raises if there are too many alternatives
    if "!" in value:
        _refuse_unclear_exclusion(value)
    return items


def _refuse_unclear_exclusion(value: str) -> None:
    """In `!a/** and b/**`, the second glob could be an input or be left out."""
    for piece in lists.pieces(value, has_braces=True):
        names = _glob_items(piece)
        if names and names[0].startswith("!") and globs.inclusions(names):
            raise ValueError(
                f"is unclear about what the ! in {shorten(piece, 60)} covers; "
                "put commas between the globs, and ! before each that is left out"
            )


def input_globs(items: list[str]) -> tuple[str, ...]:
    if "none" in items and tuple(items) != NO_INPUTS:
        raise ValueError(
            "has none beside other globs; write none alone, or ./none for a file of that name"
        )
    return tuple(items)


def needed_ledgers(value: str) -> list[str]:
    if names_nothing(value):
        return []
    return list_items(value)


def list_items(value: str) -> list[str]:
    """The items of a list of plain text."""
    return lists.items(value, has_braces=False)


def _glob_items(value: str) -> list[str]:
    return lists.items(value, has_braces=True)


def names_nothing(value: str) -> bool:
    """Whether a value is `none`, `n/a` or the like."""
    return bool(re.fullmatch(_NOTHING, value))


def is_reason(text: str) -> bool:
    if text.lower().rstrip(".") in ("", "no", "false", "not yet"):
        return False
    return not is_placeholder(text)


def statement(key: str, value: str, gate_ids: Container[str]) -> tuple[list[str], str]:
    """The ids that a statement names, and its reason. `none` names no id."""
    if names_nothing(value) and value not in gate_ids:
        return [], ""
    named_ids, rest = _leading_ids(value, gate_ids)
    remedy = f"write `{key}: <id> <reason>` with an id from this ledger"
    if not named_ids:
        raise ValueError(f"needs a gate id and reason; {remedy}")
    # An amendment may be about a header key, or about a gate that was removed.
    if key != "AMENDED":
        for named_id in named_ids:
            if named_id not in gate_ids:
                raise ValueError(f"references unknown gate {named_id}; {remedy}")
    reason = re.sub(_BEFORE_REASON, "", rest)
    if not reason or is_placeholder(reason):
        raise ValueError(f"{named_ids[0]} needs a non-blank reason; say why after the id")
    return named_ids, reason


def _leading_ids(value: str, gate_ids: Container[str]) -> tuple[list[str], str]:
    """Split `G1, G2 and G3: why` into its ids and the rest."""
    id_regex = re.compile(_NAMED_ID)
    separator_regex = re.compile(_ID_SEPARATOR)
    named_ids: list[str] = []
    stop = 0
    match = id_regex.match(value)
    while match:
        name = match[1]
        if name not in gate_ids:
            name = name.rstrip(".-")
        if named_ids and name not in gate_ids and not re.fullmatch(syntax.SHORT_ID, name):
            break  # the first word of the reason
        named_ids.append(name)
        stop = match.end()
        separator = separator_regex.match(value, stop)
        if not separator:
            break
        match = id_regex.match(value, separator.end())
    return named_ids, value[stop:]
