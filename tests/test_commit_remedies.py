"""What a refused commit advises, tried by doing as it says."""

import os
import re

import pytest

from tests.hook_managers import (
    SET_UP,
    commit_all,
    install_as_printed,
    needs_managers,
    put_programs_on_path,
)
from tests.requests import begin_covered, do_the_work
from tests.support import GOOD, gate, posix_only

pytestmark = posix_only


def refusal(sandbox, script="git add -A && git commit --allow-empty -m try"):
    text = sandbox.sh(script).exits(1).text
    assert "commit refused" in text
    assert "--no-verify" not in text
    return text


def printed(text, before):
    """The command in backticks that follows these words."""
    match = re.search(f"{before} `(.*?)`", text)
    assert match, text
    return match[1]


def bystander(repo):
    """Somebody else, with a fresh clone and no approvals, who has staged a hotfix."""
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    clone = repo.at("../clone")
    clone.env = repo.env | {"XDG_STATE_HOME": str(repo.base / "other-state")}
    clone.run("install", "pre-commit").exits(0)
    clone.append("a hotfix\n", "app.txt")
    clone.git("add", "app.txt")
    return clone


HOTFIX = "git commit -m hotfix"


@pytest.mark.parametrize("name", ["GATES.md", "gates/part.md", ".unlazy/api/GATES.md"])
def test_a_finished_task_is_closed(repo, name):
    repo.ledger(GOOD, name=name)
    repo.write("sub/file", "")
    repo.pass_all()
    clone = bystander(repo).at("sub")
    text = refusal(clone, HOTFIX)
    assert "UNMET" in text
    assert "ABANDON" not in text
    clone.sh(f"{printed(text, 'end it with')} && {HOTFIX}").exits(0)
    assert clone.git("status", "--porcelain") == ""


def test_closing_a_finished_task_spares_one_in_progress(repo):
    repo.ledger(GOOD, name=".unlazy/old/GATES.md")
    repo.pass_all()
    repo.ledger(GOOD, name=".unlazy/new/GATES.md")
    clone = bystander(repo)
    clone.sh(printed(refusal(clone, HOTFIX), "end it with")).exits(0)
    assert "CLOSED" not in clone.read(".unlazy/new/GATES.md")
    clone.sh(printed(refusal(clone, HOTFIX), "Run") + " --approve").exits(0)
    commit_all(clone).exits(0)


@pytest.mark.parametrize("way", ["then run", "unchecked:"])
@pytest.mark.parametrize("is_bystander", [True, False])
def test_a_finished_task_with_a_request_is_ended(repo, way, is_bystander):
    do_the_work(begin_covered(repo))
    here = bystander(repo)
    if not is_bystander:
        here = repo
        repo.run("install", "pre-commit").exits(0)
        repo.sh("echo fix >>app.txt; git add app.txt")
    command = printed(refusal(here, HOTFIX), way).replace("<why>", "it shipped last week")
    here.sh(f"{command} && {HOTFIX}").exits(0)
    assert here.git("status", "--porcelain") == ""


@pytest.mark.parametrize("why", ["open-gate", "dropped-gate"])
def test_close_is_not_offered_for_an_unfinished_task(repo, why):
    repo.ledger(GOOD, gate("G2", "false"))
    repo.run("--approve").exits(1)
    if why == "dropped-gate":
        repo.write("GATES.md", repo.read().partition("- [ ] G2")[0])
    repo.run("install", "pre-commit").exits(0)
    repo.append("more\n", "app.txt")
    text = refusal(repo)
    assert " close" not in text
    assert "ABANDON:" in text


def test_finish_is_not_offered_while_a_requirement_has_no_gate(repo):
    do_the_work(begin_covered(repo))
    repo.edit("CONTEXT: R3", "")
    assert "finish" not in refusal(bystander(repo), HOTFIX).replace(str(repo.base), "")


def test_small_steps_with_the_shim_keep_its_root(repo):
    repo.ledger(gate("G1", "false"), name="pkg/GATES.md")
    repo.at("pkg").run("install", "pre-commit").exits(0)
    text = refusal(repo)
    assert "FAIL" in repo.sh(printed(text, "Run") + " --approve").exits(1).out
    repo.sh(printed(text, "are unmet, run")).exits(0)
    assert "1 gate still unmet" in commit_all(repo).exits(0).err


@needs_managers
@pytest.mark.parametrize("manager", SET_UP)
def test_small_steps_under_each_manager(repo, manager):
    put_programs_on_path(repo)
    repo.ledger(GOOD)
    SET_UP[manager](repo)
    install_as_printed(repo)
    advice = re.search("are unmet, (.*)", refusal(repo))[1]
    if advice.startswith("run"):
        repo.sh(printed(advice, "run")).exits(0)
    else:
        addition, how, anchor, file = re.match(
            r"add `(.*)` (\w+) `(.*)` in (\S+)[.,]", advice
        ).groups()
        between = {"after": " ", "under": "\n    "}[how]
        repo.edit(anchor, anchor + between + addition, file)
    commit_all(repo).exits(0)
    repo.edit("[ ]", "[x]")
    assert "--allow-unmet" not in refusal(repo)


def test_small_steps_are_not_offered_for_a_false_tick(repo):
    repo.ledger(GOOD.replace("[ ]", "[x]"))
    repo.run("install", "pre-commit").exits(0)
    assert "--allow-unmet" not in refusal(repo)


def start_with_a_generator(repo, name, *ledger, manager=None):
    """A task whose gate has failed and then passed, under a hook that rewrites a file each time."""
    repo.write(name, "first\n")
    hook = f"#!/bin/sh\necho again >>'{name}'\ngit --literal-pathspecs add '{name}'\n"
    if manager == "husky":
        put_programs_on_path(repo)
        SET_UP[manager](repo)
        repo.write(".husky/pre-commit", hook)
    elif manager == "lefthook":
        put_programs_on_path(repo)
        SET_UP[manager](repo)
        repo.write("generate.sh", hook)
        repo.append("  jobs:\n    - run: sh generate.sh\n", "lefthook.yml")
    else:
        repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    install_as_printed(repo)
    repo.commit()
    repo.ledger(*ledger)
    repo.run("--approve").exits(1)
    repo.append("better\n", "app.txt")
    repo.pass_all()


def write_the_printed_lines(repo, text):
    place, inputs, amendment = re.search(
        r"  in GATES.md, (.*)\n.*  (INPUTS: .*)\n.*  (AMENDED: .*)", text
    ).groups()
    lines = f"{inputs}\n{amendment}"
    if place == "above the first gate":
        repo.edit("- [x] G1", f"{lines}\n\n- [x] G1")
    else:
        repo.edit(re.search("INPUTS: .*", repo.read())[0], lines)


BETTER = gate("G1", "grep better app.txt")
BEADS = ".beads/issues.jsonl"


@pytest.mark.parametrize(
    ("name", "ledger", "manager"),
    [
        (BEADS, [BETTER], None),
        (BEADS, ["INPUTS: app.txt, .beads/**", BETTER], None),
        (BEADS, [gate("G1", "grep better app.txt", INPUTS="**")], None),
        ("made/[id], {x} *.json", [BETTER], None),
        pytest.param(BEADS, [BETTER], "husky", marks=needs_managers),
        pytest.param(BEADS, [BETTER], "lefthook", marks=needs_managers),
    ],
    ids=["default", "header", "gate", "odd-name", "husky", "lefthook"],
)
def test_a_file_that_is_regenerated_in_every_commit(repo, name, ledger, manager):
    start_with_a_generator(repo, name, *ledger, manager=manager)
    for _ in range(2):
        text = refusal(repo)
        assert f"gate-check: {name} changed during this commit" in text
        repo.sh(printed(text, "Run")).exits(0)
    write_the_printed_lines(repo, text)
    repo.sh(printed(text, "Run")).exits(0)
    commit_all(repo).exits(0)
    commit_all(repo).exits(0)
    assert "ALL MET" in repo.run("finish").exits(0).out


def test_the_users_own_edit_is_not_blamed_on_a_hook(repo):
    start_with_a_generator(repo, BEADS, BETTER)
    repo.append("mine\n", "app.txt")
    os.utime(repo.root / "app.txt", (1_000_000_000, 1_000_000_000))
    text = refusal(repo, "git add -A && git commit --amend -m x")
    assert f"INPUTS: `!{BEADS}`\n" in text


def test_no_hook_is_blamed_when_ours_is_the_only_one(repo):
    repo.ledger(GOOD)
    repo.run("install", "pre-commit").exits(0)
    repo.pass_all()
    assert "earlier hook" not in refusal(repo, "git add -A; echo x >>app.txt; git commit -am x")


@needs_managers
def test_after_a_formatter_one_more_run_is_enough(repo):
    put_programs_on_path(repo)
    SET_UP["husky"](repo)
    repo.write(".husky/pre-commit", "prettier --write app.js GATES.md\ngit add app.js GATES.md\n")
    install_as_printed(repo)
    repo.ledger(GOOD)
    repo.write("app.js", "let  a=1\n")
    repo.pass_all()
    text = refusal(repo)
    assert "app.js changed during this commit" in text
    assert text.index("Run `") < text.index("once is enough") < text.index("INPUTS:")
    repo.sh(printed(text, "Run")).exits(0)
    commit_all(repo).exits(0)


def sparse(repo, ledger_name, *set_options):
    """The ledger has passed in a full checkout, which is then narrowed to `src`."""
    for name in ("src/a", "lib/b"):
        repo.write(name, "text\n")
    repo.ledger(gate("G1", "true", REGRESSION="it still starts"), name=ledger_name)
    project = repo.at("pkg") if ledger_name.startswith("pkg/") else repo
    project.pass_all()
    project.run("install", "pre-commit").exits(0)
    repo.commit()
    repo.git("sparse-checkout", "set", *set_options, "src")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gates/part.md", ["--cone"]),
        ("gates/part.md", ["--cone", "--sparse-index"]),
        ("GATES.md", ["--no-cone"]),
        ("pkg/GATES.md", ["--cone"]),
    ],
)
def test_a_sparse_checkout_that_leaves_the_ledger_out(repo, name, options):
    sparse(repo, name, *options)
    assert not repo.exists(name)
    assert repo.sh("git commit -q --allow-empty -m same").exits(0).text == ""
    inside = repo.at("src")
    inside.append("more\n", "a")
    text = refusal(inside, "git commit -am x")
    assert f"leaves out {name}" in text
    inside.sh(printed(text, "first run")).exits(0)
    inside.sh(printed(text, "Run")).exits(0)
    inside.sh("git commit -am x").exits(0)


def test_a_move_out_of_the_cone_can_be_staged(repo):
    sparse(repo, "GATES.md", "--cone")
    repo.run("finish").exits(0)
    text = refusal(repo, "git commit -am done")
    repo.sh(printed(text, "stage the move with") + " && git commit -am done").exits(0)
    assert "gates/closed/" in repo.git("show", "--name-only", "--format=")
