import random
import time

from tests.support import SLOW, during_a_check, finish, gate, posix_only, wait_until


def test_an_edit_made_during_a_run_survives_and_counts(folder):
    folder.ledger(gate("G1", SLOW), gate("G2", "echo old"))

    def edit():
        folder.edit("echo old", "echo new")
        folder.append("\n" + gate("G3"))

    code, out = during_a_check(folder, edit)
    assert code == 1
    assert "STALE GATES:G2" in out
    assert "echo new" in folder.read()
    assert folder.states() == ["passed", "open", "open"]


def test_a_ledger_broken_during_a_run_is_left_as_it_is(folder):
    folder.ledger(gate("G1", SLOW))
    code, out = during_a_check(folder, lambda: folder.append("```\n"))
    assert code == 2
    assert "unclosed" in out
    assert "[x]" not in folder.read()


def test_twelve_runs_at_once_lose_no_result(folder):
    folder.ledger(*(gate(f"G{n}", f"echo {n}") for n in range(12)))
    processes = [folder.start("--approve", "--only", f"G{n}") for n in range(12)]
    assert [finish(process)[0] for process in processes] == [0] * 12
    assert folder.states() == ["passed"] * 12


def test_a_kill_keeps_what_had_finished(folder):
    folder.ledger(gate("G1", "echo ok"), gate("G2", SLOW))
    process = folder.start("--approve")
    wait_until(lambda: folder.states() == ["passed", "open"])
    process.kill()
    folder.write("../go", "")
    finish(process)
    folder.run().exits(0)


def test_a_kill_at_any_moment_leaves_a_whole_ledger_and_no_stuck_lock(folder):
    gates = [gate("G0", "exit 1")] + [gate(f"G{n}", f"echo {n}") for n in range(1, 20)]
    folder.ledger(*gates)
    started = time.monotonic()
    folder.run("--approve").exits(1)
    span = time.monotonic() - started
    moments = random.Random(1)
    for _ in range(12):
        folder.ledger(*gates)
        process = folder.start()
        time.sleep(moments.uniform(span / 3, span))
        process.kill()
        finish(process)
        states = folder.states()
        assert len(states) == 20
        assert states[0] == "open"
    folder.run().exits(1)
    assert folder.states().count("passed") == 19


@posix_only
def test_the_files_mode_stays(folder):
    path = folder.ledger(gate("G1", "echo ok"))
    path.chmod(0o640)
    folder.pass_all()
    assert path.stat().st_mode & 0o777 == 0o640
