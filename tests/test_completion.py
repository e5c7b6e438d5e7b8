"""Shell completion."""

import shlex

import pytest

from tests.support import GATE_CHECK, gate, posix_only


@pytest.fixture
def tree(folder):
    folder.ledger(gate("G1"), gate("docs", title="the manual is right"))
    folder.ledger(gate("G1"), gate("speed"), name="gates/leaf-1.md")
    return folder


def offered(folder, line, shell="bash"):
    env = {
        "_GATE_CHECK_COMPLETE": f"{shell}_complete",
        "COMP_WORDS": f"gate-check {line}",
        "COMP_CWORD": str(line.count(" ") + 1),
    }
    return folder.run(env=env).exits(0).out.replace("plain,", "").strip().splitlines()


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("show ", ["GATES:G1", "docs", "leaf-1:G1", "speed"]),
        ("attest d", ["docs"]),
        ("show leaf-1:", ["leaf-1:G1", "leaf-1:speed"]),
        ("--only le", ["leaf-1:G1", "leaf-1:speed", "leaf-1"]),
        ("prove --only s", ["speed"]),
        ("--rev", ["--reverify"]),
        ("fin", ["finish"]),
    ],
)
def test_what_is_offered(tree, line, names):
    assert offered(tree, line) == names


def test_zsh_shows_the_title(tree):
    assert offered(tree, "show d", "zsh") == ["plain", "docs", "the manual is right"]


def test_zsh_keeps_the_option_before_an_equals_sign(tree):
    assert offered(tree, "--only=d", "zsh")[1] == "--only=docs"


def test_the_root_on_the_line_is_used(tree):
    assert offered(tree.at(".."), "show --root project d") == ["docs"]
    assert offered(tree, "show --root nowhere d") == []


def test_a_name_that_a_shell_would_act_on_is_not_offered(folder):
    folder.ledger(gate("G1"))
    folder.ledger(gate("G1"), name="gates/a$(touch b).md")
    assert offered(folder, "--only ") == ["GATES:G1", "GATES"]


@posix_only
def test_bash_completes_a_name_across_a_colon_or_an_equals_sign(tree):
    import pexpect

    tree.write("../bin/gate-check", f'#!/bin/sh\nexec {shlex.join(GATE_CHECK)} "$@"\n').chmod(0o755)
    env = tree.env | {"PATH": f"{tree.base}/bin:{tree.env['PATH']}", "PS1": "ready> "}
    if tree.call(["bash", "-c", "(( BASH_VERSINFO >= 5 ))"]).code:
        pytest.skip("needs bash 5")
    bash = pexpect.spawn("bash", ["--norc"], cwd=tree.root, env=env, encoding="utf-8", timeout=120)
    bash.expect("ready> ")
    bash.sendline('eval "$(gate-check completion bash)"')
    for typed, shown in (
        ("show leaf-1:s", "leaf-1:speed"),
        ("show GATES:G", "GATES:G1"),
        ("--status --only=leaf-1:s", "leaf-1:speed"),
        ("--status --only=d", "GATES:docs"),
    ):
        bash.expect("ready> ")
        bash.sendline(f"gate-check {typed}\t")
        bash.expect(f"{shown} \\(")
    bash.close(force=True)
