import os
import re

import pytest

from tests.support import gate, posix_only, python

TOUCH = python("open('../ran', 'a').write('x'); print('done')")


WAYS_TO_RUN = {
    "bare": [],
    "run": ["run"],
    "reverify": ["--reverify"],
    "json": ["--json"],
    "only": ["--only", "G1"],
    "jobs": ["--jobs", "4"],
}


@pytest.mark.parametrize("arguments", WAYS_TO_RUN.values(), ids=WAYS_TO_RUN)
def test_nothing_runs_unapproved(folder, arguments):
    folder.ledger(gate("G1", TOUCH))
    done = folder.run(*arguments, stdin=b"y\n").exits(1)
    assert not folder.exists("../ran")
    if "--json" in arguments:
        assert done.json["unapproved"]
    else:
        assert "APPROVAL REQUIRED GATES:G1" in done.out


@pytest.mark.parametrize(
    "arguments", [["--status"], ["status"], ["status", "--json"]], ids=" ".join
)
def test_status_runs_and_writes_nothing_even_when_approved(repo, arguments):
    repo.ledger(gate("G1", TOUCH), gate("G2", f"{TOUCH} && exit 1"))
    repo.run("--approve").exits(1)
    repo.write("new.txt", "an edit")
    before = repo.bytes_under("..")
    assert "open('../ran'" in repo.run(*arguments).exits(1).out
    assert repo.bytes_under("..") == before


@pytest.mark.parametrize(
    ("old", "new"), [("'x'", "'y'"), ("EXPECT: done", "EXPECT: don"), ("CWD: .", "CWD: sub")]
)
def test_any_change_to_the_check_needs_new_approval(folder, old, new):
    folder.write("sub/file", "")
    folder.ledger(gate("G1", TOUCH, "done", CWD="."))
    folder.pass_all()
    folder.edit(old, new)
    assert folder.states() == ["open"]
    assert "APPROVAL REQUIRED" in folder.run().exits(1).out


def test_approval_binds_the_ledgers_path_but_not_the_path_variable_or_the_timeout(folder):
    folder.ledger(gate("G1", TOUCH))
    folder.write("other.md", folder.read())
    folder.pass_all()
    folder.run(
        "--reverify", "--timeout", "77", env={"PATH": folder.env["PATH"] + os.pathsep + "more"}
    ).exits(0)
    assert "APPROVAL REQUIRED" in folder.run("other.md").exits(1).out


def test_approve_covers_gates_that_are_not_due(folder):
    folder.ledger(gate("G1", TOUCH))
    folder.pass_all()
    assert len(folder.run("approvals", "--json").json["approvals"]) == 1
    assert "1 approval revoked" in folder.run("approvals", "--revoke").exits(0).out
    report = folder.run("--reverify", "--json").exits(1).json
    assert report["gates"][0]["reason"] == "reverify not run"
    folder.pass_all()
    assert folder.read("../ran") == "x"
    folder.run("--reverify").exits(0)


@posix_only
def test_the_printed_remedy_works(folder):
    folder.write("sub/marker", "")
    folder.ledger(gate("G1", "test -e marker"), name="odd name.md")
    remedy = re.search(r"then: (.*)", folder.run("odd name.md", "--cwd", "sub").exits(1).out)[1]
    assert "ALL MET" in folder.sh(remedy).exits(0).out


def test_what_is_shown_is_what_runs(folder):
    folder.ledger(gate("G1", "echo \x1b[2K\u202esafe\u200b\u3164x", title="a \x1b]0;title\x07"))
    for done in (folder.run(), folder.run("--status")):
        assert r"echo \x1b[2K\u202esafe\u200b\u3164x" in done.out
        assert "\x1b" not in done.text


def test_an_unwritable_store_approves_for_one_call(folder):
    folder.ledger(gate("G1", TOUCH))
    env = {"UNLAZY_APPROVAL_DIR": str(folder.write("../a-file", "") / "store")}
    assert "this call only" in folder.run("--approve", env=env).exits(0).out
    folder.run("--reverify", env=env).exits(1)


@pytest.fixture
def shut_out(folder):
    """An agent's session that cannot write the approval store, as in a sandbox."""
    folder.ledger(gate("G1", TOUCH))
    folder.env["GATE_CHECK_APPROVAL_DIR"] = str(folder.write("../a-file", "") / "store")
    folder.env["CODEX_SESSION_ID"] = "first"
    return folder


def needs_approval(folder, **variables):
    return "APPROVAL REQUIRED" in folder.run("--reverify", env=variables).out


def test_a_sessions_approval_holds_only_for_it_and_only_while_the_store_is_shut(shut_out):
    assert "this session only" in shut_out.pass_all().out
    assert not needs_approval(shut_out)
    assert needs_approval(shut_out, CODEX_SESSION_ID="second")
    assert needs_approval(shut_out, CODEX_SESSION_ID="")
    (shut_out.base / "a-file").unlink()
    assert needs_approval(shut_out)
    assert not list(shut_out.base.glob(".gate-check-probe*"))


def test_a_sessions_approval_is_listed_and_revoked(shut_out):
    shut_out.pass_all()
    as_the_user = {"CODEX_SESSION_ID": ""}
    listed = shut_out.run("approvals", "--json", env=as_the_user).json
    assert (len(listed["approvals"]), len(listed["session_approvals"])) == (0, 1)
    assert "1 session approval kept" in shut_out.run("approvals", env=as_the_user).out
    revoked = shut_out.run("approvals", "--revoke", env=as_the_user).exits(0)
    assert "1 session approval revoked" in revoked.out
    assert needs_approval(shut_out)


def test_a_worker_leaves_no_approval_for_the_session(shut_out):
    shut_out.run("--approve", env={"GATE_CHECK_ROLE": "implementer"}).exits(0)
    assert needs_approval(shut_out)


def test_a_project_cannot_bring_a_sessions_approvals(shut_out):
    shut_out.pass_all()
    inside = str((shut_out.base / "tmp").rename(shut_out.root / "tmp"))
    shut_out.env |= {"TMPDIR": inside, "TEMP": inside}
    assert needs_approval(shut_out)
    assert "this call only" in shut_out.pass_all().out


@posix_only
@pytest.mark.parametrize("change", ["chmod 777 $kept", "mv $kept ../real; ln -s ../real $kept"])
def test_a_sessions_approvals_count_only_in_a_private_folder(shut_out, change):
    shut_out.pass_all()
    shut_out.sh(f"kept=$(echo $TMPDIR/gate-check-approvals-*); {change}").exits(0)
    assert needs_approval(shut_out)
    assert "this call only" in shut_out.pass_all().out


def test_a_store_inside_the_project_is_refused(folder):
    folder.ledger(gate("G1", TOUCH))
    done = folder.run("--approve", env={"GATE_CHECK_APPROVAL_DIR": "store"}).exits(2)
    assert "outside the repository" in done.err
    assert not folder.exists("../ran")


@posix_only
def test_the_store_is_private_and_a_shared_one_is_refused(folder):
    folder.ledger(gate("G1", TOUCH))
    store = folder.base / "store"
    folder.env["GATE_CHECK_APPROVAL_DIR"] = str(store)
    folder.pass_all()
    assert [path.stat().st_mode & 0o777 for path in (store, *store.iterdir())] == [0o700, 0o600]
    store.chmod(0o777)
    assert "chmod 700" in folder.run("--reverify").exits(2).err
