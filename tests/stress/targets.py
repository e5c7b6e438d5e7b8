"""What must hold of each parser, whatever bytes it is given."""

import json
import tempfile
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.evidence import line_format
from gate_check.hooks import payload
from gate_check.ledger import edit, parse
from gate_check.lint import rules
from gate_check.storage import journal, store
from gate_check.tasks import drafts, importers
from tests.samples import LEDGER_FORMS

SCRATCH = tempfile.TemporaryDirectory()
ROOT = Path(SCRATCH.name).resolve()

PASS = line_format.Pass("d" * 64, ".", "1" * 32, "12 passed")
EVIDENCE = line_format.format_pass(
    PASS, output_sha256="0" * 64, output_bytes=9, shell="/bin/sh", path=""
)
ATTESTATION = line_format.Attestation(
    "qa", "seen", "d" * 32, "none", (line_format.Attachment("a-1.png", "0" * 64),)
)


def _definitions(parsed):
    return [(gate.id, gate.title, gate.check, gate.expect) for gate in parsed.gates]


def ledger(data):
    before = parse.parse(data, ROOT / "GATES.md")
    assert before.gates or before.errors
    list(rules.lint(before))
    if before.errors:
        return
    splices = []
    for gate in before.gates:
        splices += edit.set_evidence(before, gate, EVIDENCE, ticked=True)
    after = parse.parse(before.source.spliced(splices), ROOT / "GATES.md")
    assert not after.errors, after.errors
    assert _definitions(after) == _definitions(before)
    for gate in after.gates:
        assert gate.ticked
        assert gate.evidence.startswith(EVIDENCE)


def _parse_evidence(text):
    return line_format.parse_pass(text) or line_format.parse_attestation(text)


def evidence(data):
    text = data.decode("utf-8", "replace")
    line_format.is_pending(text)
    record = _parse_evidence(text)
    if record and record.inputs:
        assert _parse_evidence(line_format.rebound(text, "abc")).inputs == "abc"
    written = line_format.format_attestation(ATTESTATION._replace(by=text, note=text))
    assert written.isprintable()
    assert line_format.parse_attestation(written)[2:] == ATTESTATION[2:]


def plan(data):
    try:
        files = drafts.render(importers.parse(data, "plan.md")[0], ROOT)
    except GateCheckError:
        return
    for path, text in files.items():
        made = parse.parse(text.encode(), path)
        if not made.errors:
            assert not made.closed
            assert not made.statements
            assert not any(gate.ticked for gate in made.gates)


def hook_payload(data):
    parsed = payload.parse_payload(data)
    if parsed:
        for value in (parsed.cwd, parsed.session, parsed.turn, parsed.source):
            assert isinstance(value, str)


def journal_file(data):
    store.path(ROOT, "journal.jsonl", create=True).write_bytes(data)
    journal.add(ROOT, "note", text="last")
    events = list(journal.newest_first(ROOT))
    assert events[0]["text"] == "last"
    assert json.dumps(events, allow_nan=False)


TARGETS = {
    "ledger": ledger,
    "evidence": evidence,
    "plan": plan,
    "payload": hook_payload,
    "journal": journal_file,
}
SEEDS = {
    "ledger": [case["text"].encode(case["encoding"]) for case in LEDGER_FORMS]
    + [
        b"OWNS: a,\n b\nINPUTS:\n- *.{a,b}\n\n"
        b"- [ ] G1: a\n  CHECK: ! grep a b | wc -l || echo 0\n  TIMEOUT: 5m\nAMENDED: G1 a\n"
    ],
    "evidence": [EVIDENCE.encode(), line_format.format_attestation(ATTESTATION).encode()],
    "plan": [
        b"# A\n## B\n- c\n  CHECK: make\n  1. [x] d\n     OWNS: e\n",
        b"Goal: a\n### [x] M1 - b\n- Verification checkpoint: `make`\n### [ ] M2: c\n",
        b"## Todos\n- [ ] 1. a\n  Acceptance criteria: `make`\n- [ ] 2. b\n  Blocked by: 1\n"
        b"## Final verification wave\n- [ ] F1. c\n",
        b'{"goals": [{"title": "a", "supersededBy": null, '
        b'"successCriteria": [{"scenario": "b", "expectedEvidence": "`make`"}]}]}',
    ],
    "payload": [
        b'{"session_id": "a", "cwd": "/", "stop_hook_active": true, '
        b'"background_tasks": [{"type": "subagent"}]}'
    ],
    "journal": [
        b'{"version": 1, "at": "2026-01-01T00:00:00.000Z", "event": "note", '
        b'"text": "a", "n": 1e9}\n'
    ],
}
