"""The lint rule for a line under a gate that looks like a setting, and is only prose."""

import re
import shlex
from typing import NamedTuple

from gate_check.ledger import keys, syntax
from gate_check.ledger.keys import Place
from gate_check.ledger.model import Gate, Ledger

_LABELLED = r"\s*(?:[-*+] +)?[*`]*(?P<word>[A-Za-z][\w-]{1,40})[*`]*:[*`]*(?:\s+(?P<value>.*))?"
_ENVIRONMENT = r"ENV(?:IRONMENT|_VARS?)?|VARS|VARIABLES|EXPORT"
_FOLDER = r"DIR(?:ECTORY)?|WORK(?:ING)?_?DIR(?:ECTORY)?|PWD|CD"
# What other runners call the settings of a step.
_SETTING = (
    rf"{_ENVIRONMENT}|{_FOLDER}|(?:MAX_)?(?:RETRY|RETRIES|ATTEMPTS)|REPEAT|FLAKY"
    r"|SHELL|STDIN|STDOUT|STDERR|ARGS|EXIT(?:_?CODE|_STATUS)?|MATCH|REGEX|REJECT|FORBID"
    r"|SKIP|DISABLED|ENABLED|OPTIONAL|ALLOW_FAILURE|CONTINUE_ON_ERROR|IF|WHEN|UNLESS|ONLY"
    r"|SETUP|TEARDOWN|CLEANUP|BEFORE|AFTER|DEPENDS(?:_ON)?|REQUIRES|PARALLEL|SERIAL"
    r"|WAIT|DELAY|SLEEP|DEADLINE|TIME_LIMIT|OS|PLATFORM|CACHE|OUTPUTS|EXCLUDE|IGNORE"
)
# These also start sentences, as in `WHEN: the user logs in` or `BEFORE: it took a minute`.
_ALSO_PROSE = r"IF|WHEN|BEFORE|AFTER|ONLY|STDOUT|STDERR|EXIT.*|MATCH|OS|PLATFORM|OUTPUTS"
_ASSIGNMENT = r"[A-Za-z_]\w*=.*"
_VALUE_OF_A_SETTING = r"(?i)true|false|\d+ ?[smh]?|(?:\w+=\S* ?)+"


class UnknownKey(NamedTuple):
    line: int
    message: str
    better: str


def find(ledger: Ledger, gate: Gate) -> list[UnknownKey]:
    unknown = []
    for row in (*range(gate.row + 1, gate.title_stop), *gate.prose_rows):
        match = re.fullmatch(_LABELLED, syntax.plain(ledger.source.lines[row]).rstrip())
        if not match:
            continue
        word = match["word"]
        value = syntax.without_code_span(match["value"] or "").strip("`")
        if _is_meant_as_a_setting(word, value):
            message = f"{word}: is not a key, so it does nothing"
            unknown.append(UnknownKey(row + 1, message, _better_line(gate, word, value)))
    return unknown


def _as_key(word: str) -> str:
    return word.upper().replace("-", "_")


def _is_meant_as_a_setting(word: str, value: str) -> bool:
    name = _as_key(word)
    is_known = bool(re.fullmatch(_SETTING, name)) or name in ("TIMEOUT", "INPUTS")
    is_also_prose = bool(re.fullmatch(_ALSO_PROSE, name))
    if is_known and word.isupper() and not is_also_prose:
        return True
    if name in ("BEFORE", "AFTER"):
        return word.isupper() and bool(re.fullmatch(syntax.SHORT_ID, value))
    if is_known and word.isupper():
        return " " not in value
    if name == "INPUTS":
        return "*" in value.strip("*") or value.endswith("/**")
    if is_known:
        return not is_also_prose and bool(re.fullmatch(_VALUE_OF_A_SETTING, value))
    return word.isupper() and "_" in word and value.lower() in ("true", "false")


def _better_line(gate: Gate, word: str, value: str) -> str:
    name = _as_key(word)
    if name in keys.terms_in(Place.GATE):
        return f"{name}: {value}"
    if re.fullmatch(_FOLDER, name):
        return f"CWD: {value}"
    is_one_line_check = gate.check and "\n" not in gate.check
    if is_one_line_check and re.fullmatch(_ENVIRONMENT, name) and _is_assignments(value):
        return f"CHECK: export {value}; {gate.check}"
    return f"NOTE: <what {word} was to say; or have the CHECK do it>"


def _is_assignments(value: str) -> bool:
    try:
        words = shlex.split(value)
    except ValueError:
        return False
    if not words or any(word.endswith((",", ";")) for word in words):
        return False
    return all(re.fullmatch(_ASSIGNMENT, word) for word in words)
