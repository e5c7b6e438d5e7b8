import io
import signal

import pytest

from tests.support import GATE_CHECK, gate, is_alive, pid_in, posix_only

pytestmark = posix_only


def heed_ctrl_c():
    """A suite that a script runs in the background ignores SIGINT, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def terminal(folder):
    import pexpect

    def spawn(*arguments, **env):
        program, *words = [*GATE_CHECK, *arguments]
        full_env = folder.env | {"TERM": "xterm"} | env
        child = pexpect.spawn(
            program,
            words,
            cwd=folder.root,
            env=full_env,
            encoding="utf-8",
            timeout=120,
            preexec_fn=heed_ctrl_c,
        )
        child.logfile_read = io.StringIO()
        return child

    return spawn


def end_of(child):
    child.read()
    child.close()
    return child.exitstatus, child.logfile_read.getvalue()


ANSWERS = {
    "yes": ("y\n", 0),
    "no": ("n\n", 1),
    "enter": ("\n", 1),
    "ctrl-d": ("\x04", 1),
    "ctrl-c": ("\x03", 130),
}


@pytest.mark.parametrize(("answer", "code"), ANSWERS.values(), ids=ANSWERS)
def test_the_prompt_shows_the_check_and_only_yes_approves(folder, terminal, answer, code):
    folder.ledger(gate("G1", "touch ../ran"))
    child = terminal()
    child.expect_exact("CHECK: touch ../ran")
    child.expect_exact("[y/N]")
    child.send(answer)
    status, seen = end_of(child)
    assert status == code
    assert "Traceback" not in seen
    assert folder.exists("../ran") == (code == 0)
    assert len(folder.run("approvals", "--json").json["approvals"]) == (code == 0)


def test_progress_is_shown_and_ctrl_c_keeps_finished_results(folder, terminal):
    folder.ledger(
        gate("G1", "echo ok"),
        gate("G2", "sleep 600 & echo $! >../pid; wait"),
        gate("G3", "touch ../ran"),
    )
    child = terminal("--approve")
    child.expect(r"\[1/3\] \d+s running GATES:G2")
    pid = pid_in(folder.base / "pid")
    child.sendintr()
    status, seen = end_of(child)
    assert status == 130
    assert "INTERRUPTED" in seen
    assert folder.states() == ["passed", "open", "open"]
    assert not is_alive(pid)
    assert not folder.exists("../ran")


def test_a_person_is_told_everything_each_time(folder, terminal):
    folder.ledger(gate("G1", "echo broken; exit 1"))
    child = terminal()
    for text in (f"CWD: {folder.root}", "SHELL: ", "PATH: ", "[y/N]"):
        child.expect_exact(text)
    child.sendline("y")
    end_of(child)
    assert "broken" in end_of(terminal())[1]


def test_colour_is_for_terminals_that_want_it(folder, terminal):
    folder.ledger(gate("G1", "echo ok"))
    assert "\x1b" not in folder.pass_all().text
    assert "\x1b[32mALL MET" in end_of(terminal("--status"))[1]
    assert "\x1b" not in end_of(terminal("--status", NO_COLOR="1"))[1]


def test_the_loop_shows_its_tree_and_ctrl_c_ends_the_worker(folder, terminal):
    folder.ledger(gate("G1", "false"), name="gates/leaf-1.md")
    child = terminal("loop", "--backend-command", "echo $$ >../pid; sleep 600")
    child.expect_exact("[y/N]")
    child.sendline("y")
    child.expect(r"leaf-1  implementer \d+s 0/1, attempt 1")
    pid = pid_in(folder.base / "pid")
    child.sendintr()
    assert end_of(child)[0] == 130
    assert not is_alive(pid)
