"""When gates join the contract, which edits then need a reason, and what becomes of reasons."""

import json

import pytest

from gate_check.contract.baseline import Baseline
from gate_check.contract.from_history import LocalContract
from gate_check.contract.reader import ContractReader
from gate_check.contract.stricter_check import is_stricter
from gate_check.contract.task_base import Begun
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.lint import hidden_failures
from tests.hook_calls import blocks, stop
from tests.stored_records import assert_holds, written_again
from tests.support import CHECKOUT, GOOD, from_git_alone, gate


def contract_of(sandbox):
    project = discovery.discover(sandbox.root, [])
    return LocalContract(project, InputIndex(project.ledgers))


def corrections(sandbox):
    items = contract_of(sandbox).review_items()
    return [item.lines for item in items if item.kind == "corrected-check"]


def changed(*names):
    return [("changed", f"GATES:{name}", False) for name in names]


def test_every_listed_gate_joins_at_a_run_and_none_at_a_status(repo):
    others = [gate("G2"), gate("G3", "false"), gate("G4", "<a command>")]
    repo.ledger(GOOD, *others)
    repo.run("--status")
    assert not repo.exists(".gate-check")
    repo.run("--only", "G1").exits(1)
    repo.ledger(GOOD)
    assert repo.disclosures() == [("removed", f"GATES:{name}", False) for name in ("G2", "G3")]


HARMLESS = {
    "A1": ({"check": "ls"}, {"check": "ls", "expect": "app"}),
    "A2": ({}, {"check": "ls", "expect": "app"}),
    "A3": ({"INPUTS": "src/a.py"}, {"INPUTS": "src/*.py, app.txt"}),
    "A4": ({"INPUTS": "src/*.py, !src/b.py"}, {"INPUTS": "src/**"}),
    "A5": ({"INPUTS": "none"}, {"INPUTS": "app.txt"}),
    "A6": ({"INPUTS": "app.txt"}, {}),
    "A7": ({"check": "ls", "TIMEOUT": "9"}, {"check": "ls", "TIMEOUT": "900"}),
    "A8": ({"check": "ls"}, {"check": "ls", "REGRESSION": "it worked before"}),
    "A9": ({"check": "ls || true"}, {"check": "ls"}),
}
WEAKER = {
    "B1": ({"check": "ls", "expect": "app"}, {"check": "ls"}),
    "B2": ({"BY": "qa"}, {"check": "ls"}),
    "B3": ({"INPUTS": "src/**"}, {"INPUTS": "src/*.py"}),
    "B4": ({}, {"INPUTS": "src/**, app.txt"}),
    "B5": ({"INPUTS": "src/**"}, {"INPUTS": "src/**, !src/b.py"}),
    "B6": ({"INPUTS": "app.txt"}, {"INPUTS": "none"}),
    "B7": ({"check": "ls"}, {"check": "ls || true"}),
}


def test_only_edits_that_could_weaken_need_a_reason(repo):
    def write(side):
        repo.ledger(*(gate(name, **pair[side]) for name, pair in (HARMLESS | WEAKER).items()))

    repo.write("src/a.py", "")
    repo.write("src/b.py", "")
    write(0)
    repo.commit()
    repo.git("tag", "base")
    repo.run("--approve").exits(1)
    write(1)
    assert repo.disclosures() == from_git_alone(repo) == changed(*WEAKER)
    repo.run("--approve").exits(1)
    write(0)
    # The stronger terms are now the agreed ones.
    assert repo.disclosures() == changed("A1", "A2", "A3", "A4", "A5", "A6", "A9")


def test_the_default_inputs_are_no_wider_than_an_ignored_file(repo):
    repo.write(".gitignore", "local.cfg\n")
    repo.write("local.cfg", "")
    repo.ledger("INPUTS: local.cfg", GOOD)
    repo.pass_all()
    repo.edit("local.cfg", "local.cfg, app.txt")
    assert repo.disclosures() == []
    repo.edit("INPUTS: local.cfg, app.txt", "")
    assert repo.disclosures() == changed("INPUTS")


def test_regression_needs_a_reason_only_where_it_would_spare_a_proof(repo):
    repo.run("init").exits(0)
    repo.write("new.txt", "the work\n")
    checks = {"G1": "ls", "G2": "false"}
    repo.ledger(*(gate(name, check) for name, check in checks.items()))
    repo.run("--approve").exits(1)
    repo.ledger(*(gate(name, check, REGRESSION="old") for name, check in checks.items()))
    assert repo.disclosures() == changed("G1")
    (ledger,) = discovery.discover(repo.root, []).ledgers
    contract_of(repo).note_passed_without_work(ledger, ledger.gates[:1])
    assert repo.disclosures() == []


@pytest.mark.parametrize(
    "check",
    ["pytest || true", "pytest; echo done", "pytest | tail -5", "! grep -r TODO src"],
)
def test_what_lint_suggests_is_stricter(check):
    better = hidden_failures.find(check, None).better
    assert is_stricter(check, better, has_expect=False)
    assert not is_stricter(better, check, has_expect=False)


@pytest.mark.parametrize(
    ("old", "new", "has_expect", "expected"),
    [
        ("pytest", "pytest && mypy | cat", False, True),
        ("pytest | sort", "set -o pipefail; pytest | sort", True, True),
        ("pytest", "pytest && echo passed", True, False),
        ("pytest", "pytest && mypy || true", False, False),
        ("pytest", "pytest && mypy; true", False, False),
        ("pytest", "pytest && mypy & true", False, False),
        ("pytest", "pytest -k easy", False, False),
        ("make; pytest", "make", False, False),
        ("pytest | grep ok", "pytest", False, False),
        ("pytest | tail -1", "pytest", True, False),
        ("pytest || echo failed", "pytest && echo failed", True, False),
        ("! pytest | cat", "set -o pipefail; ! pytest | cat", False, False),
    ],
)
def test_which_checks_are_stricter(old, new, has_expect, expected):
    assert is_stricter(old, new, has_expect=has_expect) == expected


def test_a_check_is_corrected_freely_until_it_has_run_or_work_has_begun(repo):
    repo.ledger(gate("G1", "no-such-program"), gate("G2", "grep nwe app.txt"))
    repo.run("--approve").exits(1)
    repo.edit("no-such-program", "ls")
    repo.edit("nwe", "new")
    assert corrections(repo) == [["-CHECK: no-such-program", "+CHECK: ls"]]
    repo.run("--approve").exits(1)
    assert repo.disclosures() == []
    assert corrections(repo)[1] == ["-CHECK: grep nwe app.txt", "+CHECK: grep new app.txt"]
    repo.write("app.txt", "some work\n")
    repo.edit("grep new", "grep newer")
    repo.run("--approve").exits(1)
    assert repo.disclosures() == changed("G2")


def test_an_untried_check_that_blocked_a_stop_is_not_swapped_for_one_that_passes(repo):
    repo.ledger(gate("G1", "grep new app.txt"), gate("G2", "grep nwe app.txt"))
    assert blocks(repo)
    repo.ledger(gate("G1", "ls"), gate("G2", "grep new app.txt"))
    repo.run("--approve").exits(1)
    assert repo.disclosures() == changed("G1")
    assert len(corrections(repo)) == 1


def test_protection_takes_hold_at_a_run_with_nothing_to_do(repo):
    repo.write("check.sh", "true\n")
    repo.ledger(GOOD)
    repo.pass_all()
    repo.edit("# Gates: test\n", "# Gates: test\n\nPROTECT: check.sh\n")
    repo.run().exits(0)
    repo.write("check.sh", "")
    project = discovery.discover(repo.root, [])
    (disclosure,) = ContractReader(project, InputIndex(project.ledgers)).disclosures()
    assert disclosure.files == ("check.sh",)


def test_every_reason_is_kept_and_told_to_the_user_once(repo):
    repo.ledger(GOOD, gate("G2", "false"))
    repo.run("--approve").exits(1)
    repo.edit("grep good", "grep goo")
    repo.append("\nAMENDED: G1 the first reason\n")
    repo.run("--approve").exits(1)
    repo.edit("grep goo", "grep go")
    repo.edit("the first reason", "the second reason\nAMENDED: TESTS the third reason")
    (disclosure,) = contract_of(repo).disclosures()
    assert disclosure.explanation == "the second reason"
    assert disclosure.earlier_reasons == ("the first reason",)
    assert disclosure.lines == ("-CHECK: grep good app.txt", "+CHECK: grep go app.txt")

    first = stop(repo)
    for reason in ("G1 the first reason", "G1 the second reason", "TESTS the third reason"):
        assert f"AMENDED: GATES:{reason}" in first["systemMessage"]
        assert reason not in first["reason"]
    assert "AMENDED" not in stop(repo)["systemMessage"]


@pytest.mark.parametrize(("name", "record_type"), [("contract", Baseline), ("begun", Begun)])
def test_every_added_field_is_read_and_written_again(name, record_type):
    file = CHECKOUT / "tests/data/format-1-additions/contract.json"
    stored = json.loads(file.read_bytes())[name]
    assert_holds(written_again(record_type, stored), stored)
