"""A ledger is read in bounded memory, or refused by a limit that the error states."""

import json
import sys

import pytest

from tests.hook_calls import blocks
from tests.samples import parse_ledger
from tests.support import GATE_CHECK, GOOD, gate

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
ALTERNATIVES = "{a,b,c,d}" * 4

TOO_LARGE = {
    "bullets": (lambda: GOOD + "- a\n" * 262_000, "200,000 lines"),
    "nested-bullets": (lambda: GOOD + ("- " * 15 + "a\n") * 7000, "100,000 list items"),
    "gates": (lambda: "".join(f"- [ ] G{n}: a\n" for n in range(25_001)), "25,000 gates"),
    "line": (lambda: GOOD + "\n" + "a" * 1_000_001, "1,000,000 characters on one line"),
    "title": (lambda: "- [ ] G1: a\n" + ("a" * 1000 + "\n") * 1000, "in one title or value"),
    "braces": (lambda: f"PROTECT: {ALTERNATIVES}\n" * 400 + GOOD, "100,000 items"),
    "reason": (lambda: f"{GOOD}\nAMENDED: {'G1, ' * 999}G1 {'a' * 5000}", "4,000,000 characters"),
}


@pytest.mark.parametrize(("make", "limit"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_ledger_over_a_limit_is_refused(folder, make, limit):
    folder.write("GATES.md", make())
    assert limit in folder.run("--status").exits(2).err


def test_a_refused_ledger_blocks_a_stop(repo):
    repo.write("GATES.md", GOOD + "- a\n" * 262_000)
    assert blocks(repo)


def test_twenty_thousand_gates_with_evidence_are_read():
    text = "\n".join(gate(f"G{n}", "true", "ok", EVIDENCE="x" * 300) for n in range(20_000))
    assert len(parse_ledger(text).gates) == 20_000


def test_a_run_never_grows_a_ledger_past_the_limit(folder):
    text = "- [ ] G1: a\n  CHECK: exit 0\n" + "\n" * 199_998
    folder.write("GATES.md", text)
    assert "200,000 lines" in folder.run("--approve").text
    assert folder.read() == text


def test_a_gate_after_a_deep_quote_is_read():
    ledger = parse_ledger("> " * 50 + "a banner\n" + GOOD)
    assert [parsed.id for parsed in ledger.gates] == ["G1"]


def test_a_page_too_large_to_parse_is_an_ordinary_input(repo):
    repo.write("notes.md", GOOD + "- a\n" * 262_000)
    repo.ledger(GOOD)
    repo.pass_all()
    repo.append("- b\n", "notes.md")
    assert repo.states() == ["stale"]


def with_memory(sandbox, megabytes, *arguments, **options):
    script = f'ulimit -d {megabytes * 1024} && exec "$@"'
    return sandbox.call(["sh", "-c", script, "sh", *GATE_CHECK, *arguments], **options)


@linux_only
@pytest.mark.parametrize(
    "line", ["- a remark\n", "* a remark\n", "> " * 38 + "a\n"], ids=["dashes", "stars", "quotes"]
)
def test_a_large_ledger_is_read_in_200_megabytes(repo, line):
    repo.write("GATES.md", GOOD + "\n" + line * 99_000)
    assert "UNMET: 1" in with_memory(repo, 200, "--status").exits(1).out


@linux_only
def test_when_memory_runs_out_a_stop_is_blocked_and_status_says_why(repo):
    repo.write("GATES.md", GOOD + "\n" + f"* {'a' * 80}\n" * 99_000)
    payload = json.dumps({"session_id": "a", "cwd": str(repo.root)}).encode()
    assert "memory ran out" in with_memory(repo, 70, "hook", "stop", stdin=payload).json["reason"]
    assert "memory ran out" in with_memory(repo, 70, "--status").exits(2).err
