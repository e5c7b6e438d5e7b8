"""The two kinds of `EVIDENCE:` value that gate-check writes: a pass and an attestation."""

import json
import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

from gate_check.base import digests
from gate_check.base.text import mask, one_line, shorten, without_colour, words_of
from gate_check.ledger import markup
from gate_check.ledger.model import Gate

UNBOUND = "none"
CHANGED_DURING_RUN = "changed-during-run"
SERVER_ENDED = "server-ended"
_LONGEST_PASS = 900  # unlazy accepts no longer line

_UNLAZY_FIELDS = (
    r"automatic-evidence=v1; definition-sha256=(?P<definition>[0-9a-f]{64}); "
    r"exit=0; EXPECT=matched; "
    r"output-sha256=[0-9a-f]{64}; output-bytes=(?:0|[1-9][0-9]{0,8}); shell="
)
_OUR_FIELDS = (
    r"[^;]+; cwd=(?P<cwd>[^;]*); path=[^;]*; inputs=(?P<inputs>[\w-]+)"
    r"(?:; printed=(?P<printed>\".*\"))?"
)
_PASS = re.compile(rf"{_UNLAZY_FIELDS}(?:{_OUR_FIELDS}|.)")
# The second form is what mdformat leaves of a string outside a code span: it unescapes each quote.
_STRING = r'(?>"(?:[^"\\]|\\.)*+"(?=; )|".*?"(?=; (?:note|definition)=))'
_ATTESTATION = (
    rf"(?a)attested=v1; by=(?P<by>{_STRING}); note=(?P<note>{_STRING}); "
    r"definition=(?P<definition>[0-9a-f]{32}); inputs=(?P<inputs>\w+)"
    r"(?P<attached>(?:; attached=[\w.*\\-]+@[0-9a-f]{64})*)"
    # Earlier releases ignore what follows a space, and refuse a further field after a `;`.
    r"(?: relayed=(?P<relayed>yes|no))?(?: |$)"
)

# What follows a leading "pending" that is about the gate itself, not about something observed.
_CLAUSE_END = r"[*_`\"']*\s*(?:[,.:;!?(\[…–—]|-+\s)"
_AWAITED = r"review|approval|verification|confirmation|sign-?off|check|test|testing|feedback"
_STILL_WAITING = (
    r"\s+(?:a|an|the|until|till|on|for|while|because)\s"
    rf"|\s+(?:\S+\s+){{0,2}}(?:{_AWAITED})(?:\W*$|[,.;:]|\s+(?:by|from|of|with)\s)"
)


class Pass(NamedTuple):
    definition: str
    cwd: str
    inputs: str | None  # unlazy records none
    printed: str


class Attachment(NamedTuple):
    name: str  # inside gates/evidence/
    sha256: str


class Attestation(NamedTuple):
    by: str
    note: str
    definition: str
    inputs: str
    attachments: tuple[Attachment, ...]
    relayed: bool | None = None  # no person typed it at a terminal; old lines do not say


def definition(gate: Gate) -> str:
    """The digest of what a gate asks for.

    For a runnable gate it is unlazy's. A manual gate is defined by its title and by who judges it.
    """
    if gate.check:
        return _runnable_definition(gate.check, gate.expect or "", gate.cwd)
    # Earlier releases took the title to the letter, and their attestations still hold.
    to_the_letter = _manual_definition(words_of(gate.title), gate.by)
    if f"; definition={to_the_letter};" in gate.evidence:
        return to_the_letter
    return _manual_definition(markup.wording(gate.title), gate.by and markup.wording(gate.by))


@cache
def _runnable_definition(check: str, expect: str, cwd: str | None) -> str:
    return digests.of_values("unlazy.gate-definition", 1, check, expect, cwd)


def _manual_definition(title: str, by: str | None) -> str:
    return digests.of_values("gate-check.manual-gate", 1, title, by)[:32]


def is_pending(evidence: str) -> bool:
    """Whether an `EVIDENCE:` value is blank, a template's placeholder, or a note to do it later."""
    if not evidence.strip(" -–—.…?*_`"):
        return True
    if re.fullmatch(r"<!--.*-->|<[A-Za-z][^<>=]*>", evidence.strip("*_`")):
        return True
    return bool(re.match(r"pending|(?:todo|tbd)(?:\W*$|:)", _from_first_word(evidence)))


def says_nothing(note: str) -> bool:
    """Whether a message for `attest` fails to say what was observed.

    This is `is_pending`, except that a sentence about something pending is an observation:
    "Pending orders are shown in grey" says something, and "pending review" does not.
    """
    if not is_pending(note):
        return False
    words = _from_first_word(note)
    if not words.startswith("pending") or note.lstrip("*_`").startswith("<"):
        return True
    rest = words.removeprefix("pending")
    if re.match(_CLAUSE_END, rest) or re.match(_STILL_WAITING, rest):
        return True
    return len(re.findall(r"\w+", rest)) < 3


def _from_first_word(text: str) -> str:
    """The text in lower case, without the markup or punctuation that it starts with."""
    return re.sub(r"^[\W_]+", "", text).lower()


def is_automatic(evidence: str) -> bool:
    """Whether the evidence looks as if gate-check or some version of unlazy wrote it."""
    return is_versioned(evidence) or evidence.startswith("exit=0; shell=")


def is_versioned(evidence: str) -> bool:
    """Whether it starts as a pass or an attestation does, and not as an old unlazy's."""
    return evidence.startswith(("automatic-evidence=", "attested="))


def is_hand_written(evidence: str) -> bool:
    return not is_pending(evidence) and not is_automatic(evidence)


def names_its_inputs(evidence: str) -> bool:
    """True for gate-check's own passes and attestations, and not for unlazy's or a hand's."""
    record = parse_pass(evidence) or parse_attestation(evidence)
    return record is not None and record.inputs is not None


def path_summary(path: str) -> str:
    """A value of PATH as it is recorded: a digest, and the number of its folders."""
    count = len(path.split(os.pathsep)) if path else 0
    return f"{digests.of_text(path)[:12]}/{count} entries"


def plain_field(text: str) -> str:
    """A shell or a folder as it is recorded: short, masked, and unable to pose as another field."""
    # This leaves printable ASCII, other than `;` and `<`.
    escaped = re.sub(r"[^ -:=-~]", lambda match: f"%{ord(match[0]):02x}", mask(text))
    return shorten(escaped, 120)


def format_pass(
    record: Pass, *, output_sha256: str, output_bytes: int, shell: str, path: str
) -> str:
    head = (
        f"automatic-evidence=v1; definition-sha256={record.definition}; exit=0; EXPECT=matched; "
        f"output-sha256={output_sha256}; output-bytes={output_bytes}; "
        f"shell={_protected(plain_field(shell))}; cwd={_protected(record.cwd)}; "
        f"path={path_summary(path)}; inputs={record.inputs}; printed="
    )
    printed = shorten(one_line(mask(without_colour(record.printed))), 100)
    # Measured with every character escaped, which is never shorter than what is written.
    while len(head) + len(_markdown_safe(json.dumps(printed))) > _LONGEST_PASS:
        printed = shorten(printed, len(printed) - 4)
    return head + _quoted(printed)


@lru_cache(maxsize=1024)  # a run reads each line several times
def parse_pass(evidence: str) -> Pass | None:
    match = _PASS.match(evidence)
    if not match:
        return None
    return Pass(
        definition=match["definition"],
        cwd=markup.span_content(match["cwd"] or ""),
        inputs=match["inputs"],
        printed=_unquoted(match["printed"] or '""'),
    )


def shell_and_cwd(evidence: str) -> tuple[str, str]:
    """Those two fields of a valid pass. This is far quicker than parsing it."""
    fields = evidence.partition("; shell=")[2].partition("; path=")[0]
    shell, _, cwd = fields.partition("; cwd=")
    return markup.span_content(shell), markup.span_content(cwd)


def rebound(evidence: str, inputs: str) -> str:
    """The same pass or attestation, bound to other inputs."""
    match = _PASS.match(evidence) or re.match(_ATTESTATION, evidence)
    if not match or not match["inputs"]:
        return evidence
    start, end = match.span("inputs")
    return evidence[:start] + inputs + evidence[end:]


def format_attestation(record: Attestation) -> str:
    fields = [
        "attested=v1",
        f"by={_quoted(one_line(mask(record.by)))}",
        f"note={_quoted(one_line(mask(record.note)))}",
        f"definition={record.definition}",
        f"inputs={record.inputs}",
    ]
    fields.extend(f"attached={name}@{sha256}" for name, sha256 in record.attachments)
    text = "; ".join(fields)
    if record.relayed is None:
        return text
    if record.relayed:
        return f"{text} relayed=yes"
    return f"{text} relayed=no"


def parse_attestation(evidence: str) -> Attestation | None:
    match = re.match(_ATTESTATION, evidence)
    if not match:
        return None
    attachments = []
    for attached in match["attached"].split("; attached=")[1:]:
        name, sha256 = attached.split("@")
        # A formatter may have escaped the name's underscores, or turned them into asterisks.
        name = name.replace("\\", "").replace("*", "_")
        attachments.append(Attachment(name, sha256))
    relayed = None
    if match["relayed"]:
        relayed = match["relayed"] == "yes"
    return Attestation(
        by=_unquoted(match["by"]),
        note=_unquoted(match["note"]),
        definition=match["definition"],
        inputs=match["inputs"],
        attachments=tuple(attachments),
        relayed=relayed,
    )


def _protected(field: str) -> str:
    """A shell or a folder, in a code span if a formatter could change it."""
    if markup.has_markup(field):
        return markup.code_span(field)
    return field


def _quoted(text: str) -> str:
    return _markdown_safe(json.dumps(text, ensure_ascii=False))


def _markdown_safe(json_string: str) -> str:
    """The same JSON string, spelt so that Markdown sees no markup in it.

    The code span is inside the quotes, so that earlier releases still read the line.
    """
    text = json_string[1:-1]
    if not markup.has_markup(text):
        return json_string
    text = text.replace("<", "\\u003c").replace("](", "]\\u0028").replace("`", "\\u0060")
    return f'"`{text}`"'


def _unquoted(text: str) -> str:
    """The JSON string that `text` starts with, or `text` itself if it starts with none."""
    in_span = re.match(r'"`([^`]+)`"', text)
    if in_span and markup.has_markup(in_span[1]):
        text = f'"{in_span[1]}"'
    try:
        value, _end = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return text
    return str(value)
