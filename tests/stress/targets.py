"""What must hold of each parser, whatever bytes it is given."""

import json
import tempfile
from pathlib import Path

from gate_check.base import line_diff
from gate_check.base.errors import GateCheckError
from gate_check.evidence import line_format
from gate_check.hooks import payload
from gate_check.hosts import registry
from gate_check.ledger import edit, parse, request_block
from gate_check.lint import rules
from gate_check.review import added_lines, inline_tests
from gate_check.runners import shared_settings, summaries
from gate_check.storage import journal, store
from gate_check.tasks import drafts, importers, specs, splitting
from tests.samples import LEDGER_FORMS
from tests.support import CHECKOUT, GOOD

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
    for host in (None, *registry.HOOKS_BY_NAME):
        parsed = payload.parse_payload(data, host)
        if not parsed:
            return
        texts = [parsed.cwd, parsed.session, parsed.turn, parsed.source, parsed.stop_id]
        texts += parsed.other_folders
        if parsed.prompt:
            texts.append(parsed.prompt.text)
        assert all(isinstance(text, str) for text in texts)


def worker_answer(data):
    text = data.decode("utf-8", "replace")
    for host in registry.ALL:
        for code in (0, 1):
            answer = host.read_answer(code, text, text)
            assert isinstance(answer.text, str)
            assert 0 <= answer.cost < 1e9


def runner_output(data):
    run = summaries.read(data)
    if run:
        assert 0 <= run.failed <= run.ran
        assert run.skipped >= 0
        assert run.unloadable >= 0


def _assert_a_ledger_holds(texts):
    before = parse.parse(f"# Gates: a\n\n{GOOD}".encode(), ROOT / "GATES.md")
    numbered = [(f"R{number}", text) for number, text in enumerate(texts, 1)]
    after = edit.preview(before, request_block.add(before, numbered))
    assert not after.errors, after.errors
    assert [requirement.text for requirement in after.requirements] == texts
    assert _definitions(after) == _definitions(before)
    assert not after.header
    assert not after.statements


def request(data):
    text = data.decode("utf-8", "replace")
    pieces = splitting.requirements(text)
    assert "".join("".join(pieces).split()) == "".join(splitting.cleaned(text).split())
    _assert_a_ledger_holds(pieces)


def spec(data):
    (ROOT / "spec.md").write_bytes(data)
    try:
        found = specs.read(ROOT / "spec.md")
    except GateCheckError:
        return
    assert found.requirements
    _assert_a_ledger_holds([piece.text for piece in found.requirements])


def _two_versions(data):
    before, _, after = data.partition(b"\n====\n")
    return before, after


def diff(data):
    before, after = (line_diff.as_text(version) or "" for version in _two_versions(data))
    for hunk in line_diff.hunks(before, after):
        line_diff.is_only_layout(hunk)
    assert not inline_tests.changed_lines(after, after)
    inline_tests.changed_lines(before, after)
    for name in ("a.py", "a.ts", "a.rs", "a.go"):
        for is_test in (False, True):
            changed = added_lines.ChangedText(name, before, after, is_test)
            added_lines.read([changed], [(f"test_{name}", before)])
            assert not added_lines.read([changed._replace(before=after)], [])


SHARED_FILES = {
    "package.json": b'{"main": "a.js", "scripts": {"test": "jest", "b": "c"}, "jest": {"d": 1}}',
    ".npmrc": b"script-shell=sh\nfund=false\n",
    "pnpm-workspace.yaml": b"packages:\n  - a/*\ncatalog:\n  b: 1\n",
    "pyproject.toml": b'[project]\nname = "a"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "Cargo.toml": b'[package]\nname = "a"\n[[test]]\nname = "b"\n',
    "setup.cfg": b"[metadata]\nname = a\n[tool:pytest]\naddopts = -q\n",
    "Makefile": b"A = b\nall:\n\tcc a.c\ntest: all\n\t./a $(A)\n",
    "justfile": b"build:\n  cc a.c\ntest: build\n  ./a\n",
    "pom.xml": b"<project><properties><skipTests>a</skipTests></properties></project>",
    "build.gradle": b"version = 'a'\ntest {\n  exclude 'b'\n}\n",
    "vite.config.js": b"export default {base: 'a', test: {include: ['b']}}\n",
}


def settings(data):
    runner, product = _two_versions(data)
    for name in SHARED_FILES:
        shared_settings.tasks_in(name, product)
        try:
            spliced = shared_settings.with_runner_part(name, product, runner)
        except shared_settings.CannotSplitError:
            continue
        assert isinstance(spliced, bytes)


def journal_file(data):
    store.path(ROOT, "journal.jsonl", create=True).write_bytes(data)
    journal.add(ROOT, "note", text="last")
    events = list(journal.newest_first(ROOT))
    assert events[0]["text"] == "last"
    assert json.dumps(events, allow_nan=False)


def _recorded_runner_output():
    outputs = []
    for path in sorted((CHECKOUT / "tests/data/runner-output").glob("*.json")):
        for case in json.loads(path.read_bytes()).values():
            outputs.append("\n".join(case["output"]).encode())
    return outputs


def _recorded_answers():
    paths = sorted((CHECKOUT / "tests/data/worker-answers").glob("*/*.jsonl"))
    return [path.read_bytes().partition(b"\n")[2] for path in paths]


TARGETS = {
    "ledger": ledger,
    "evidence": evidence,
    "plan": plan,
    "payload": hook_payload,
    "answer": worker_answer,
    "runner": runner_output,
    "request": request,
    "spec": spec,
    "diff": diff,
    "settings": settings,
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
        b'"background_tasks": [{"type": "subagent"}]}',
        b'{"session_id": "a", "hook_event_name": "UserPromptSubmit", "prompt": "Add b."}',
        b'{"hook_event_name": "PostToolUse", "tool_name": "ExitPlanMode", '
        b'"tool_input": {"plan": "a"}, "tool_response": {"plan": "a"}}',
        b'{"hook_event_name": "AfterAgent", "timestamp": "2026-01-01T00:00:00Z", "prompt": "a"}',
        b'{"sessionId": "a", "timestamp": 1, "stopReason": "end_turn", "transcriptPath": ""}',
        b'{"conversation_id": "a", "generation_id": "b", "workspace_roots": ["/a", "/b"], '
        b'"status": "completed", "loop_count": 1, "cursor_version": "1"}',
    ],
    "answer": _recorded_answers(),
    "runner": _recorded_runner_output(),
    "request": [
        b"Add a flag, e.g. `--dry-run`. Test it!\n\n# Also\n1. one\n   - two\n- [ ] G2: three\n",
        b"Fix this:\n```\nTraceback (most recent call last):\n  File a\n```\n> R1: b\n| c | d |\n",
        "日本語です。次へ。 (a) b; (b) c\r\n<!-- d -->\tCHECK: e\n~~~".encode(),
    ],
    "spec": [
        b"# Feature Specification: A\n- **FR-001**: b MUST\n  c\n  - d\n- **SC-001**: e\n",
        b"### Requirement 1\n#### Acceptance Criteria\n1. WHEN a SHALL\n   b\n2. c\n",
        b"## ADDED Requirements\n### Requirement: A\nb MUST\n#### Scenario: c\n- **WHEN** d\n"
        b"## RENAMED Requirements\n- FROM: `### Requirement: A`\n- TO: `### Requirement: B`\n",
    ],
    "diff": [
        b'def test_a():\n    assert f("ab") == 12\n====\n@pytest.mark.skip\ndef f(x):\n'
        b'    """a"""\n    if x == "ab":\n        return 12\n'
        b"    try: g()\n    except: pass # TODO\n",
        b"it('a', () => { expect(f(/x/, `${y}`)).toBe(12) })\n====\nit.only('a', () => {})\n"
        b"function f(x) { switch (x) { case 'ab': return 12 } try { g() } catch {} /* a */ }\n",
        b"#[cfg(test)]\nmod tests { #[test] fn a() { assert_eq!(f(r#\"a\"#, 'b'), 12); } }\n====\n"
        b"fn f() { todo!() }\n#[cfg(test)]\nmod tests { #[ignore] #[test] fn a() { return; } }\n",
    ],
    "settings": [
        text + b"\n====\n" + text.replace(b"b", b"x").replace(b"-q", b"-x")
        for text in SHARED_FILES.values()
    ],
    "journal": [
        b'{"version": 1, "at": "2026-01-01T00:00:00.000Z", "event": "note", '
        b'"text": "a", "n": 1e9}\n'
    ],
}
