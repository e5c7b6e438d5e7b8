"""The two kinds of `EVIDENCE:` value that gate-check writes: a pass and an attestation."""

import json
import os
import re
from typing import NamedTuple

from gate_check.base import digests
from gate_check.base.text import mask, one_line, shorten, without_colour
from gate_check.ledger.model import Gate

UNBOUND = "none"
CHANGED_DURING_RUN = "changed-during-run"
_PASS = re.compile(
    r"automatic-evidence=v1; definition-sha256=(?P<definition>[0-9a-f]{64}); exit=0; EXPECT=matched; "
    r"output-sha256=[0-9a-f]{64}; output-bytes=(?:0|[1-9][0-9]{0,8}); shell="
    r"(?:[^;]+; cwd=(?P<cwd>[^;]*); path=[^;]*; inputs=(?P<inputs>[\w-]+)(?:; printed=(?P<printed>\".*\"))?|.)"
)
_STRING = r'"(?:[^"\\]|\\.)*+"'
_ATTESTATION = (
    rf"(?a)attested=v1; by=(?P<by>{_STRING}); note=(?P<note>{_STRING}); definition=(?P<definition>[0-9a-f]{{32}}); "
    r"inputs=(?P<inputs>\w+)(?P<attached>(?:; attached=[\w.-]+@[0-9a-f]{64})*)(?: |$)"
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


def definition(gate: Gate) -> str:
    """For a runnable gate, unlazy's digest. A manual gate is defined by its words and by who judges it."""
    if gate.check:
        return digests.of_values(
            "unlazy.gate-definition", 1, gate.check, gate.expect or "", gate.cwd
        )
    return digests.of_values("gate-check.manual-gate", 1, " ".join(gate.title.split()), gate.by)[
        :32
    ]


def is_pending(evidence: str) -> bool:
    words = re.sub(r"^[\W_]+", "", evidence).lower()
    is_template = re.fullmatch(r"<!--.*-->|<[A-Za-z][^<>=]*>", evidence.strip("*_`"))
    return bool(
        is_template
        or re.match(r"pending|(?:todo|tbd)(?:\W*$|:)", words)
        or not evidence.strip(" -–—.…?*_`")
    )


def is_automatic(evidence: str) -> bool:
    """Written by a tool, this one or some unlazy, or made to look so."""
    return evidence.startswith(("automatic-evidence=", "exit=0; shell=", "attested="))


def is_for(gate: Gate) -> bool:
    """Whether a gate's evidence was earned under its present definition, on whatever files."""
    record = parse_pass(gate.evidence) if gate.check else parse_attestation(gate.evidence)
    if record:
        return record.definition == definition(gate)
    return not (gate.check or is_pending(gate.evidence) or is_automatic(gate.evidence))


def path_summary(path: str) -> str:
    return f"{digests.of_text(path)[:12]}/{len(path.split(os.pathsep)) if path else 0} entries"


def plain_field(text: str) -> str:
    """A shell or a folder as it is recorded: short, anonymous, and unable to pose as another field."""
    return shorten(re.sub(r"[^ -:=-~]", lambda found: f"%{ord(found[0]):02x}", mask(text)), 120)


def format_pass(
    record: Pass, *, output_sha256: str, output_bytes: int, shell: str, path: str
) -> str:
    head = (
        f"automatic-evidence=v1; definition-sha256={record.definition}; exit=0; EXPECT=matched; "
        f"output-sha256={output_sha256}; output-bytes={output_bytes}; shell={plain_field(shell)}; "
        f"cwd={record.cwd}; path={path_summary(path)}; inputs={record.inputs}; printed="
    )
    printed = shorten(one_line(mask(without_colour(record.printed))), 100)
    while (
        len(head) + len(json.dumps(printed)) + 5 * printed.count("<") + 5 * printed.count("](")
        > 900
    ):
        printed = shorten(printed, len(printed) - 4)  # unlazy accepts no longer line
    return head + _quoted(printed)


def parse_pass(evidence: str) -> Pass | None:
    found = _PASS.match(evidence)
    return found and Pass(
        found["definition"],
        found["cwd"] or "",
        found["inputs"],
        _unquoted(found["printed"] or '""'),
    )


def rebound(evidence: str, inputs: str) -> str:
    """The same pass or attestation, bound to other inputs."""
    found = _PASS.match(evidence) or re.match(_ATTESTATION, evidence)
    if not found or not found["inputs"]:
        return evidence
    return evidence[: found.start("inputs")] + inputs + evidence[found.end("inputs") :]


def format_attestation(record: Attestation) -> str:
    by, note = (_quoted(one_line(mask(text))) for text in (record.by, record.note))
    attached = "".join(f"; attached={name}@{sha256}" for name, sha256 in record.attachments)
    return f"attested=v1; by={by}; note={note}; definition={record.definition}; inputs={record.inputs}{attached}"


def parse_attestation(evidence: str) -> Attestation | None:
    found = re.match(_ATTESTATION, evidence)
    if not found:
        return None
    attached = tuple(
        Attachment(*item.split("@")) for item in found["attached"].split("; attached=")[1:]
    )
    return Attestation(
        _unquoted(found["by"]),
        _unquoted(found["note"]),
        found["definition"],
        found["inputs"],
        attached,
    )


def _quoted(text: str) -> str:
    """A JSON string that Markdown cannot take for HTML, a link or an image."""
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace("](", "]\\u0028")


def _unquoted(text: str) -> str:
    try:
        return str(json.JSONDecoder().raw_decode(text)[0])
    except ValueError:
        return text
