"""The meaning of a key's value. Each function raises ValueError with the cause and the form to write."""

import re
from collections.abc import Callable, Container

from gate_check.base import globs, js_regex
from gate_check.ledger import syntax
from gate_check.ledger.model import NO_INPUTS, is_placeholder

LONGEST_TIMEOUT = 86_400
_NOTHING = (
    r"(?i)[(_*]*(?:none|n/a|nothing|[-–—]+)[)_*]*(?:\.|\s+(?:yet|so far)\.?|[.;,]?\s+[-–—(].*)?"
)
_NAMED_ID = rf"[*`]*(?:[\w./-]+:(?=\w))?({syntax.ID})[*`]*"
_ID_SEPARATOR = r"\s*[,/+&]\s*(?:and\s+)?|\s+and\s+"


def seconds(value: str) -> int:
    found = re.fullmatch(
        r"(\d{1,9}(?:\.\d{1,9})?) ?(s|sec|seconds?|m|min|minutes?|h|hours?|)", value, re.I | re.A
    )
    total = float(found[1]) * {"m": 60, "h": 3600}.get(found[2][:1].lower(), 1) if found else 0
    if not 1 <= total <= LONGEST_TIMEOUT:
        raise ValueError(f"must be 1 to {LONGEST_TIMEOUT} seconds; write it as 90, 90s or 5m")
    return round(total)


def validate_expectation(value: str) -> None:
    regex = js_regex.parse(value)
    if regex and (fault := js_regex.fault(regex)):
        remedy = r"correct it, or match a literal path with escaped slashes: /\/api\/users/"
        raise ValueError(f"is read as a regex, and is an invalid EXPECT regex: {fault}; {remedy}")


def owned_globs(value: str) -> list[str]:
    """As `file_globs`, but inside the project and normalised as unlazy does, for lease files."""
    if not _items(value, globs.split_list):
        raise ValueError("declares no paths; list some, as in src/**, or delete the line")
    owned = []
    for glob in _globs(value):
        for alternative in globs.expand_braces(glob.removeprefix("!")):
            _refuse_outside_project(alternative)
        if glob.startswith("!"):
            owned.append("!" + globs.normalised(glob[1:]))
        else:
            owned.append(globs.normalised(glob))
    return owned


def _refuse_outside_project(glob: str) -> None:
    if re.match(r"/|[A-Za-z]:/", glob):
        raise ValueError(f"path must be relative: {glob}; write it from the project's root")
    if ".." in glob.split("/"):
        raise ValueError(f"path cannot contain traversal: {glob}; write it from the project's root")
    if not globs.normalised(glob):
        raise ValueError(f"path cannot claim an implicit root: {glob}; write ** to own everything")


def file_globs(value: str) -> list[str]:
    return ["none" if glob.lower() == "none" else glob for glob in _globs(value)]


def _globs(value: str) -> list[str]:
    items = [item.replace("\\", "/") for item in _items(value, globs.split_list)]
    if not items or "!" in items:
        raise ValueError("names no files; list globs, as in src/**, tests/**, or delete the line")
    for item in items:
        if len(item) > 1000:
            raise ValueError("has a glob of over 1000 characters; separate globs with commas")
        globs.expand_braces(item)  # raises if there are too many alternatives
    return items


def input_globs(items: list[str]) -> tuple[str, ...]:
    if "none" in items and tuple(items) != NO_INPUTS:
        raise ValueError(
            "has none beside other globs; write none alone, or ./none for a file of that name"
        )
    return tuple(items)


def needed_ledgers(value: str) -> list[str]:
    return [] if re.fullmatch(_NOTHING, value) else list_items(value)


def list_items(value: str) -> list[str]:
    """The items of a list of plain text."""
    return _items(value, lambda text: text.split(","))


def _items(value: str, split: Callable[[str], list[str]]) -> list[str]:
    pieces = [piece.strip(syntax.WHITE_SPACE) for piece in split(syntax.without_code_span(value))]
    return [syntax.without_code_span(piece) for piece in pieces if piece]


def is_reason(text: str) -> bool:
    return text.lower().rstrip(".") not in ("", "no", "false", "not yet") and not is_placeholder(
        text
    )


def statement(key: str, value: str, known: Container[str]) -> tuple[list[str], str]:
    """The ids that an ABANDON, BLOCKED or AMENDED line names, and its reason. `none` names nobody."""
    if re.fullmatch(_NOTHING, value) and value not in known:
        return [], ""
    ids: list[str] = []
    position = stop = 0
    while found := re.compile(_NAMED_ID).match(value, position):
        name = found[1] if found[1] in known else found[1].rstrip(".-")
        if ids and name not in known and not re.fullmatch(syntax.SHORT_ID, name):
            break
        ids.append(name)
        stop = found.end()
        if not (separator := re.compile(_ID_SEPARATOR).match(value, stop)):
            break
        position = separator.end()
    reason = re.sub(r"^[:,.]?\**\s*(?:[-–—]+(?:\s+|$))?", "", value[stop:])
    unknown = [name for name in ids if name not in known and key != "AMENDED"]
    if not ids or unknown:
        fault = f"references unknown gate {unknown[0]}" if unknown else "needs a gate id and reason"
        raise ValueError(f"{fault}; write `{key}: <id> <reason>` with an id from this ledger")
    if not reason or is_placeholder(reason):
        raise ValueError(f"{ids[0]} needs a non-blank reason; say why after the id")
    return ids, reason
