"""A finished task's ledgers move to gates/closed/, and go on working where they lie."""

import itertools
import json
import os
import re
import shutil
import signal

import pytest

from gate_check.base import records
from gate_check.ledger.last_finished import Finished
from gate_check.tasks.retire import Retiring
from gate_check.tasks.retired_files import safe_title
from tests.hook_calls import stop
from tests.retire_driver import KILLED
from tests.retiring import drive, retire
from tests.support import (
    CHECKOUT,
    GOOD,
    disclosures_in,
    gate,
    loaded_by,
    pid_in,
    posix_only,
    python,
)

PLAN = "| ID | Required outcome | Observing gate |\n|---|---|---|\n| R1 | it works | leaf-1:G1 |\n"
TREE = ("GATES.md", "gates/leaf-1.md", "gates/leaf-2.md", "PLAN.md")


def last_finished(sandbox, **options):
    return drive(sandbox, "find", **options).exits(0).json


def passed_tree(repo):
    repo.ledger(GOOD, title="Gates: Safe writes")
    repo.ledger("OWNS: app.txt", GOOD, name="gates/leaf-1.md")
    repo.ledger("NEEDS: leaf-1", GOOD, name="gates/leaf-2.md")
    repo.write("PLAN.md", PLAN)
    repo.pass_all()
    return {name: repo.read(name) for name in TREE}


def test_a_tree_moves_unchanged_and_keeps_its_names_passes_and_reasons(repo):
    passed_tree(repo)
    repo.run("--claim", "--leaf", "leaf-1").exits(0)
    repo.edit("grep good", "grep -a good")
    repo.append("\nAMENDED: G1 the file may be binary\n")
    repo.pass_all()
    texts = {name: repo.read(name) for name in TREE}

    retired = retire(repo)
    folder = retired.pop("folder")
    assert re.fullmatch(r"gates/closed/\d{4}-\d\d-\d\d-safe-writes", folder)
    assert {name: repo.read(f"{folder}/{name}") for name in TREE} == texts
    assert not any(map(repo.exists, TREE))
    assert retired.pop("notes") == []
    assert retired == {
        "verdict": "met",
        "files": [f"{folder}/{name}" for name in TREE[:3]],
        "gates": ["GATES:G1", "leaf-1:G1", "leaf-2:G1"],
        "tree": {"GATES": None, "leaf-1": "GATES", "leaf-2": "GATES"},
        "reasons": ["the file may be binary"],
    }
    (repo.root / "src").mkdir()
    assert last_finished(repo.at("src")) == last_finished(repo.at(folder)) == retired
    assert not repo.bytes_under(".unlazy/locks")
    assert folder in repo.run("log").exits(0).out
    assert repo.run("show", "GATES:G1", f"{folder}/GATES.md").exits(0).out.count("good") > 1

    repo.write("app.txt", "good, and changed\n")
    assert last_finished(repo)["verdict"] == "unmet"
    repo.run("init").exits(0)
    assert last_finished(repo) is None
    assert folder.encode() not in b"".join(repo.bytes_under(".gate-check/contracts").values())


def test_a_retired_ledger_is_rerun_where_it_lies_beside_a_new_task(repo):
    nested = gate("G2", "gate-check --status gates/leaf-1.md", "ALL MET")
    bare = gate("G3", "gate-check --status --only leaf-1", "leaf-1")
    repo.ledger(GOOD, name="gates/leaf-1.md")
    repo.pass_all()
    repo.ledger(GOOD, nested, bare)
    repo.pass_all()
    folder = retire(repo)["folder"]

    repo.ledger(gate("G1", "grep better app.txt"), title="Gates: the next task")
    repo.ledger(gate("G1", "grep best app.txt"), name="gates/leaf-1.md")
    repo.run("--approve").exits(1)
    before = (repo.read(), repo.status())
    (repo.root / "src").mkdir()
    for place, path in ((".", f"{folder}/GATES.md"), ("src", f"../{folder}/GATES.md")):
        assert "ALL MET" in repo.at(place).run("--reverify", path).exits(0).out
    assert (repo.read(), repo.status()) == before
    assert len(repo.run("approvals", "--json", f"{folder}/GATES.md").json["approvals"]) == 4

    repo.write("app.txt", "bad\n")
    repo.run("--reverify", f"{folder}/gates/leaf-1.md").exits(1)


@pytest.mark.parametrize("place", ["repo", "folder"])
def test_no_pass_goes_stale_when_its_globs_take_in_the_ledgers(request, place):
    sandbox = request.getfixturevalue(place)
    sandbox.write("app.txt", "good\n")
    sandbox.write("README.md", "words\n")
    sandbox.write("PLAN.md", PLAN)
    sandbox.write("shot.txt", "what was seen\n")
    check = python("print(open('app.txt').read())")
    sandbox.ledger(gate("G1", check, "good", INPUTS="**/*.md"), name="gates/leaf-1.md")
    sandbox.ledger(gate("G1", check, "good", INPUTS="*.md"), gate("G2", INPUTS="app.txt"))
    sandbox.run("attest", "G2", "-m", "I looked at the page", "--attach", "shot.txt").exits(0)
    sandbox.pass_all()
    assert retire(sandbox)["verdict"] == "met"
    sandbox.write("README.md", "other words\n")
    assert last_finished(sandbox)["verdict"] == "unmet"


def test_a_scope_retires_without_touching_other_scopes_or_projects(repo):
    repo.write("sub/app.txt", "good\n")
    repo.write("sub/PLAN.md", "Our plans for the year.\n")
    repo.write("PLAN.md", PLAN)
    repo.write(".unlazy/api/PLAN.md", PLAN)
    for home in (".unlazy/api", ".unlazy/web", "sub"):
        repo.ledger(GOOD, name=f"{home}/GATES.md")
        repo.ledger(GOOD, name=f"{home}/gates/leaf-1.md")
    sub = repo.at("sub")
    sub.pass_all()
    repo.pass_all("--scope", "web")
    repo.pass_all("--scope", "api")

    retired = retire(repo, scope="api")
    assert (retired["verdict"], retired["gates"]) == ("met", ["GATES:G1", "leaf-1:G1"])
    assert repo.exists(f"{retired['folder']}/.unlazy/api/PLAN.md")
    assert repo.exists("PLAN.md")  # the other scope may be using it
    sub.run("--status").exits(0)
    assert retire(sub)["verdict"] == "met"
    assert sub.exists("PLAN.md")
    repo.run("--status", "--scope", "web").exits(0)
    assert last_finished(repo, scope="web") is None

    assert retire(repo, scope="web")["folder"] == f"{retired['folder']}-2"
    assert last_finished(repo, scope="api")["verdict"] == "met"
    repo.run("--reverify", retired["files"][1]).exits(0)
    repo.run("init", "--scope", "web").exits(0)
    assert last_finished(repo)["files"] == retired["files"]
    shutil.rmtree(repo.root / ".unlazy/api")
    repo.run("report", "--scope", "api").exits(0)


def test_named_ledgers_retire_from_unusual_places(repo):
    repo.write("docs/here.txt", "good\n")
    names = ["docs/one.md", "docs/two.md"]
    for name in names:
        repo.ledger(gate("G1", "grep good here.txt"), name=name)
    repo.pass_all(*names)
    retired = retire(repo, names=names)
    assert (retired["verdict"], retired["gates"]) == ("met", ["one:G1", "two:G1"])
    repo.run("--reverify", *retired["files"]).exits(0)


def test_a_retired_task_counts_as_closed_here_and_in_a_clone(repo):
    passed_tree(repo)
    folder = retire(repo)["folder"]
    repo.write("src/code.txt", "later work\n")
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    clone = repo.at("../clone")
    for sandbox in (repo, repo.at("src"), clone, clone.at("src")):
        message = sandbox.run("--status").exits(2).text
        assert f"1 finished task skipped: {folder}" in message
        assert "init`" in message
        assert "not read" not in message
        sandbox.run("--shard", "1/2").exits(0)
        assert stop(sandbox) == {}
    clone.run("report").exits(0)
    assert "already closed" in clone.run("close").exits(0).out
    assert "already closed" in clone.run("close", f"{folder}/GATES.md").exits(0).out
    shutil.rmtree(clone.root / ".gate-check", ignore_errors=True)
    assert "markdown_it" not in loaded_by(clone.at(folder), "hook stop")


def test_a_ledger_that_was_committed_half_done_is_not_missed_once_it_is_retired(repo):
    repo.ledger(GOOD, gate("G2", "grep better app.txt"))
    repo.run("--approve").exits(1)
    repo.commit()
    repo.write("app.txt", "good, better\n")
    repo.pass_all()
    retire(repo)
    assert repo.disclosures() == []
    repo.run("init").exits(0)
    repo.ledger(gate("G7", "grep good app.txt"), title="Gates: the next task")
    repo.pass_all()
    assert repo.disclosures() == []


def test_a_gate_that_moved_to_another_ledger_is_not_missed_afterwards(repo):
    moving = gate("G2", "grep better app.txt")
    repo.ledger(GOOD)
    repo.ledger(moving, name="gates/leaf-1.md")
    repo.run("--approve").exits(1)
    (repo.root / "gates/leaf-1.md").unlink()
    repo.append("\n" + moving)
    repo.write("app.txt", "good, better\n")
    repo.pass_all()
    retire(repo)
    assert repo.disclosures() == []


@posix_only
@pytest.mark.parametrize("was_committed", [False, True])
def test_the_commit_hook_accepts_the_commit_that_retires(repo, was_committed):
    repo.ledger(GOOD)
    if was_committed:
        repo.commit()
    repo.run("install", "pre-commit").exits(0)
    repo.pass_all()
    retire(repo)
    repo.git("add", "gates")
    if was_committed:
        refusal = repo.sh("git commit -m done").exits(1).text
        repo.sh(re.search("stage the move with `(.*?)`", refusal)[1]).exits(0)
    repo.git("commit", "-m", "done")


def since_main(repo):
    return disclosures_in(repo.run("report", "--base", "main", "--json").json)


def move_by_hand(repo):
    folder = repo.root / "gates/closed/2026-01-31-test"
    folder.mkdir(parents=True)
    return (repo.root / "GATES.md").rename(folder / "GATES.md")


@pytest.fixture
def branch(repo):
    """A branch on which a failing ledger was committed."""
    repo.write("tests/a.txt", "a test\n")
    repo.commit()
    repo.git("switch", "-qc", "work")
    repo.ledger("PROTECT: tests/**", gate("G1", "grep better app.txt"))
    repo.commit()
    repo.run("--approve").exits(1)
    return repo


@pytest.mark.parametrize("first_half", [None, "GATES.md", "gates"])
def test_git_follows_a_finished_ledger_with_its_reasons(branch, first_half):
    branch.edit("grep better", "grep good")
    branch.append("\nAMENDED: G1 the user settled for good\n")
    branch.pass_all()
    retire(branch)
    assert branch.disclosures() == []
    explained = [("changed", "GATES:G1", True)]
    assert since_main(branch) == explained
    if first_half:
        branch.git("add", "-A", first_half)
        branch.git("commit", "-m", "half of the move")
    else:
        branch.ledger(gate("G7", "grep best app.txt"), title="Gates: the next task")
    branch.commit()
    assert since_main(branch) == explained
    branch.write("tests/a.txt", "a test, as later work changed it\n")
    branch.commit()
    assert since_main(branch) == explained
    branch.git("branch", "-f", "main")
    assert since_main(branch) == []


def test_git_shows_changed_tests_of_a_retired_ledger_and_asks_no_reason(branch):
    branch.write("app.txt", "better\n")
    branch.append("another test\n", "tests/a.txt")
    branch.run("--approve")
    retire(branch)
    branch.commit()
    assert [kind for kind, _, _ in since_main(branch)] == ["tests-changed"]
    branch.run("report", "--base", "main", "--strict").exits(0)


@pytest.mark.parametrize("kind", ["removed", "changed"])
def test_a_ledger_that_is_moved_by_hand_is_disclosed(branch, kind):
    if kind == "changed":
        branch.edit("grep better", "grep good")
        branch.run("--approve")
    path = move_by_hand(branch)
    assert branch.disclosures() == [("removed", "GATES:G1", False)]
    assert since_main(branch) == [(kind, "GATES:G1", False)]
    branch.commit()
    assert since_main(branch) == [(kind, "GATES:G1", False)]

    # Both of the remedies work.
    branch.run("close", path, "-m", "the user dropped it").exits(0)
    assert since_main(branch) == [("removed", "GATES:G1", True)]
    path.unlink()
    branch.git("checkout", "HEAD~", "GATES.md")
    assert since_main(branch) == []


def copy_of(repo):
    """Returns a function that puts the project back as it is now."""
    shutil.copytree(repo.root, repo.base / "saved")

    def restore():
        repo.root.rename(repo.base / f"used-{len(os.listdir(repo.base))}")
        shutil.copytree(repo.base / "saved", repo.root)

    return restore


def places_of(repo, name):
    return [*repo.root.glob(name), *repo.root.glob(f"gates/closed/*/{name}")]


def test_a_kill_at_any_step_loses_nothing_and_the_move_is_completed(repo):
    repo.ledger(GOOD)
    repo.ledger(GOOD, name="gates/leaf-1.md")
    repo.pass_all()
    repo.edit("grep good", "grep -a good")
    repo.append("\nAMENDED: G1 the file may be binary\n")
    repo.pass_all()
    texts = {name: repo.read(name) for name in TREE[:2]}
    restore = copy_of(repo)
    completed = 0
    for step in itertools.count(1):
        done = drive(repo, kill_at=step)
        if done.code != KILLED:
            done.exits(0)
            break
        for name, text in texts.items():
            assert [path.read_bytes().decode() for path in places_of(repo, name)] == [text]
        finished = drive(repo, "complete").exits(0).json
        if finished:
            completed += 1
            assert (finished["verdict"], len(finished["files"])) == ("met", 2)
            assert finished["reasons"] == ["the file may be binary"]
        else:
            assert all(map(repo.exists, texts))
        restore()
    assert completed > 8


def kill_between_two_files(repo):
    """Leaves GATES.md moved, and the leaves where they were."""
    restore = copy_of(repo)
    for step in itertools.count(1):
        drive(repo, kill_at=step).exits(KILLED)
        if not repo.exists("GATES.md"):
            return
        restore()


@pytest.mark.parametrize("is_edited", [False, True])
def test_init_completes_a_move_or_undoes_it_if_the_task_went_on(repo, is_edited):
    texts = passed_tree(repo)
    kill_between_two_files(repo)
    if is_edited:
        repo.append("\n" + gate("G2", "grep better app.txt"), "gates/leaf-2.md")
        repo.run("init").exits(2)
        assert repo.read() == texts["GATES.md"]
        assert not repo.exists("gates/closed")
    else:
        repo.run("init").exits(0)
        assert not any(map(repo.exists, TREE[1:]))
    assert repo.disclosures() == []


def test_a_full_disk_leaves_everything_as_it_was(repo):
    passed_tree(repo)
    before = repo.bytes_under()
    refusals = 0
    for step in itertools.count(1):
        done = drive(repo, full_at=step)
        if done.code == 0:
            break  # every file has moved, and the rest is local history
        refusals += 1
        assert re.search("free some space|writable", done.exits(2).err)
        assert repo.bytes_under() == before
        assert not repo.exists("gates/closed")
    assert refusals > len(TREE)
    assert done.json["verdict"] == "met"


@pytest.mark.parametrize("name", ["gates/leaf-2.md", "gates/leaf-3.md"])
def test_a_ledger_that_changed_or_appeared_since_is_not_retired(repo, name):
    passed_tree(repo)
    assert f"{name}: has changed since" in drive(repo, edit=name).exits(2).err
    assert all(map(repo.exists, TREE))


def test_a_ledger_that_an_open_one_needs_is_not_retired(repo):
    passed_tree(repo)
    assert "NEEDS leaf-1" in drive(repo, names=["gates/leaf-1.md"]).exits(2).err
    assert all(map(repo.exists, TREE))


@posix_only
def test_what_a_check_left_running_is_named(repo):
    repo.ledger(gate("G1", "sleep 300 >/dev/null 2>&1 & echo $! > ../pid"))
    repo.pass_all()
    pid = pid_in(repo.base / "pid")
    try:
        assert retire(repo)["notes"] == [f"GATES:G1 left sleep running; to end it: kill {pid}"]
    finally:
        os.kill(pid, signal.SIGTERM)


@posix_only
def test_nothing_is_moved_through_a_link(repo):
    passed_tree(repo)
    (repo.base / "outside").mkdir()
    (repo.root / "gates/closed").symlink_to(repo.base / "outside")
    assert "must be a real directory" in drive(repo).exits(2).err
    assert all(map(repo.exists, TREE))
    assert not os.listdir(repo.base / "outside")


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Gates: Safe writes", "safe-writes"),
        ('../a\\b: <c>|"d"?*. ', "a-b-c-d"),
        ("GATES: Исправить запись", "исправить-запись"),
        ("हिन्दी 修复", "हिन्दी-修复"),
        ("Cafe\u0301\u202e\0", "caf\u00e9"),
        ("Gates: 🎉", "task"),
        ("word " * 100, "-".join(["word"] * 10)[:48]),
    ],
)
def test_a_title_becomes_a_safe_name(title, expected):
    try:
        os.fsencode(expected)
    except UnicodeEncodeError:
        pytest.skip("file names cannot hold this script here")
    assert safe_title(title) == expected


def test_the_records_of_retiring_are_read_and_written_again():
    file = CHECKOUT / "tests/data/format-1-additions/retiring.json"
    stored = json.loads(file.read_text(encoding="utf-8"))
    for name, shape in (("finished.json", Finished), ("retiring.json", Retiring)):
        record = records.decode(shape, stored[name])
        assert json.loads(records.to_json(record, version=1)) == stored[name]


def test_close_says_finished_only_of_gates_that_are_met_now(repo):
    repo.write("other.txt", "one\n")
    repo.ledger(gate("G1", "grep good app.txt", INPUTS="app.txt"))
    repo.ledger(GOOD, name="gates/leaf-1.md")
    repo.pass_all()
    repo.commit()
    repo.write("other.txt", "two\n")
    repo.run("close").exits(0)
    assert "CLOSED: finished\n" in repo.read()
    assert "CLOSED: stale\n" in repo.read("gates/leaf-1.md")
    assert repo.disclosures() == since_main(repo) == []
