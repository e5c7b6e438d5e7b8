import os
import shlex
import sys

import pytest

from tests.support import GATE_CHECK, gate, posix_only

OK = gate("G1", "echo ok")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--frobnicate", "unknown option --frobnicate"),
        ("--stat", "unknown option"),
        ("--jobs 2 --jobs 3", "duplicate option --jobs"),
        ("--shell", "needs a value"),
        ("--shell=", "needs a value"),
        ("--status --approve", "cannot be combined"),
        ("--status --timeout 5", "cannot be combined"),
        ("--claim --release", "cannot be combined"),
        ("--leaf a", "--claim"),
        ("--jobs 65", "1 to 64"),
        ("--timeout 0", "1 to 86400"),
        ("--timeout nan", "1 to 86400"),
        ("--shard 3/2", "I/N"),
        ("--root nowhere", "not a directory"),
        ("--cwd nowhere", "not a directory"),
        ("--scope ../up", "scope must match"),
        ("--scope absent", 'no such scope "absent"'),
        ("--scope a GATES.md", "one or the other"),
        ("missing.md", "no such gate file: missing.md"),
    ],
)
def test_usage_errors(folder, arguments, said):
    folder.ledger(OK)
    assert said in folder.run(*arguments.split()).exits(2).err
    report = folder.run("--json", *arguments.split()).exits(2).json
    assert report["verdict"] == "error"
    assert said in report["errors"][0]["message"]


READ_BY = {
    "GATES.md": "--approve",
    "plan.md": "init --from plan.md",
    ".unlazy/api/dispatch.json": "--approve",
    ".unlazy/locks/x.lease": "--approve",
    "shot.png": "attest G1 -m seen --attach shot.png",
}


@posix_only
@pytest.mark.parametrize("name", READ_BY)
def test_input_past_a_limit_is_refused_under_a_memory_cap(folder, name):
    folder.ledger(gate("G1"))
    os.truncate(folder.write(name, ""), 1 << 30)
    script = f"ulimit -v 300000; {shlex.join(GATE_CHECK)} {READ_BY[name]}"
    assert name in folder.sh(script).exits(2).err


def test_a_misspelt_command_is_guessed(folder):
    assert "did you mean `status`" in folder.run("statsu").exits(2).err


def test_no_ledger_is_an_error_with_a_remedy(folder):
    assert "init" in folder.run().exits(2).err
    assert not list(folder.root.iterdir())


NOT_LEDGERS = {
    "folder": (os.mkdir, "directory"),
    "pipe": (lambda path: os.mkfifo(path), "pipe"),
    "symlink": (lambda path: os.symlink("real.md", path), "link"),
    "dangling-symlink": (lambda path: os.symlink("nothing.md", path), "link"),
    "hard-link": (lambda path: os.link(path.with_name("real.md"), path), "link"),
    "too-large": (lambda path: path.write_bytes(b"\n" * ((8 << 20) + 1)), "exceeds"),
}


@posix_only
@pytest.mark.parametrize(("make", "said"), NOT_LEDGERS.values(), ids=NOT_LEDGERS)
def test_something_else_in_the_ledgers_place(folder, make, said):
    folder.ledger(OK, name="real.md")
    make(folder.root / "GATES.md")
    for arguments in ([], ["GATES.md"]):
        err = folder.run("--approve", *arguments).exits(2).err
        assert "GATES.md" in err
        assert said in err


def test_one_broken_ledger_stops_everything(folder):
    folder.ledger(OK)
    folder.ledger("- [ ] no id", name="gates/b.md")
    assert "gates/b.md:3: " in folder.run("--approve").exits(2).err
    assert "[x]" not in folder.read()


def test_a_read_only_ledger_is_left_alone(folder):
    folder.ledger(OK).chmod(0o444)
    done = folder.run("--approve").exits(2)
    assert "read-only" in done.err
    assert "ALL MET" not in done.out
    assert "[x]" not in folder.read()


BAD_DISKS = {
    "full": "cat /dev/zero >filler",
    "read-only": "cd .. && mount -o remount,ro project && cd project",
}


@posix_only
@pytest.mark.parametrize("spoil", BAD_DISKS.values(), ids=BAD_DISKS)
def test_a_full_or_read_only_disk(folder, spoil):
    if folder.sh("unshare -rm mount -t tmpfs none .").code:
        pytest.skip("cannot mount a scratch disk here")
    original = folder.ledger(OK, name="../original.md")
    script = f"""mount -t tmpfs -o size=64k none . && cd "$PWD" && cp {original} GATES.md && {spoil}
        {shlex.join(GATE_CHECK)} --approve; echo "exit $?"; cmp GATES.md {original} && ls -A"""
    done = folder.call(["unshare", "-rm", "sh", "-c", script]).exits(0)
    assert "exit 2" in done.out
    assert "tmp" not in done.out.partition("exit 2")[2]
    assert "GATES.md: cannot update" in done.err


def test_junit_overwrites_no_other_file(folder):
    before = folder.ledger(OK, "```").read_bytes()
    assert "not a JUnit file" in folder.run("--junit", "GATES.md").exits(2).err
    assert folder.read().encode() == before


def test_junit_reports_a_broken_ledger(folder):
    folder.ledger(OK, "```")
    folder.run("--junit", "out.xml").exits(2)
    assert "unclosed" in folder.read("out.xml")


def test_a_damaged_installation_is_an_error_and_not_an_unmet_gate(folder):
    report = folder.call([sys.executable, "-S", "-m", "gate_check", "--json"]).exits(2).json
    assert "install gate-check again" in report["errors"][0]["message"]
