import json
import os
import shutil

import pytest

from gate_check.storage import journal, store
from tests.support import GOOD, finish, gate, posix_only, python


def test_show_gives_the_whole_last_run(folder):
    code = r"[print('line', n) for n in range(99)]; print('\x1b[31m\x07'); raise SystemExit(3)"
    folder.ledger(gate("G1", python(code)))
    assert "No run" in folder.run("show", "G1").exits(0).out
    folder.run("--approve").exits(1)
    out = folder.run("show", "G1").exits(0).out
    for text in ("line 0\n", "line 98\n", "exit=3", "TOOK", str(folder.root), folder.env["PATH"]):
        assert text in out
    assert "\x1b" not in out
    assert "\x07" not in out
    assert folder.run("show", "GATES:G1", "--json").json["last_run"]["exit"] == 3


def test_the_journal_takes_concurrent_writers_and_a_torn_line(folder):
    folder.ledger(gate("G1", "echo ok"))
    folder.pass_all()
    folder.append('{"version": 1, "at": "20', ".gate-check/journal.jsonl")
    for process in [folder.start("log", "-m", f"note {n}") for n in range(10)]:
        assert finish(process)[0] == 0
    done = folder.run("log", "--json").exits(0)
    assert sorted(event["text"] for event in done.json["events"][1:]) == [
        f"note {n}" for n in range(10)
    ]
    assert "damaged line" in done.err
    assert "passed GATES:G1" in folder.run("log").out


def test_the_journal_and_the_outputs_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "ROTATE_AT", 2000)
    for n in range(200):
        journal.add(tmp_path, "note", text=str(n))
        store.save_blob(tmp_path, b"%100d" % n)
    store.prune(tmp_path, most_bytes=1000)
    kept = [int(event["text"]) for event in journal.newest_first(tmp_path)]
    assert kept == list(range(199, 199 - len(kept), -1))
    assert 10 < len(kept) < 100
    assert len(list((tmp_path / ".gate-check/blobs").iterdir())) == 10


def give_wrong_types(path):
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        path.write_bytes(b"[" * 100_000)
        return
    for key in record:
        if key != "version":
            record[key] = [7]
    path.write_text(json.dumps(record))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut-short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "wrong-types": give_wrong_types,
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


def damage_the_history(sandbox, damage):
    paths = list(sandbox.bytes_under(".gate-check"))
    assert paths
    for path in paths:
        damage(path)


@each_damage
def test_damaged_history_changes_no_gates_state_and_breaks_no_command(repo, damage):
    repo.write("other", "1")
    repo.ledger(gate("G0", "true", INPUTS="app.txt"), GOOD, gate("G2", "false"), gate("G3"))
    repo.run("--approve")
    repo.write("other", "2")
    damage_the_history(repo, damage)
    assert repo.states() == ["passed", "stale", "open", "open"]
    for command in ("show G1", "log", "tree", "next", "attest G3 -m seen"):
        repo.run(*command.split()).exits(0)
    repo.run("report").exits(1)
    repo.run().exits(1)
    assert repo.states() == ["passed", "passed", "open", "attested"]
    assert ".gate-check" not in repo.git("status", "--porcelain")


@each_damage
def test_damaged_history_forgets_a_weakening_that_git_still_knows(repo, damage):
    failing = gate("G2", "false")
    repo.ledger(GOOD, failing)
    repo.run("--approve").exits(1)
    repo.commit()
    repo.edit(failing, "")
    assert "GATES:G2 (unexplained change)" in repo.run("--status", "--strict").exits(1).out
    damage_the_history(repo, damage)
    if damage is DAMAGE["deleted"]:  # with no history at all, the committed ledger stands in
        assert "GATES:G2 (unexplained change)" in repo.run("--status", "--strict").exits(1).out
    else:
        assert "ALL MET" in repo.run("--status", "--strict").exits(0).out
    # Git still knows.
    assert "GATES:G2" in repo.run("report", "--strict", "--base", "HEAD").exits(1).out


@posix_only
@each_damage
def test_damaged_history_forgets_litter_so_that_one_run_fails(repo, damage):
    repo.ledger(gate("G1", "echo $$ >litter.out"))
    repo.pass_all()
    repo.run("--reverify").exits(0)
    damage_the_history(repo, damage)
    assert repo.states() == ["passed"]
    assert "litter.out" in repo.run("--reverify").exits(1).out
    assert repo.states() == ["stale"]
    repo.run().exits(0)


@posix_only
def test_planted_links_lead_nowhere(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    history = repo.root / ".gate-check"
    victim = repo.write("../outside/victim", "untouched")
    for path in [history, *history.rglob("*")]:
        if path.is_dir():
            shutil.rmtree(path)
            path.symlink_to(victim.parent)
        else:
            path.unlink()
            path.symlink_to(victim)
        repo.run("--reverify").exits(0)
        assert repo.bytes_under("../outside") == {victim: b"untouched"}, path
        path.unlink()
        repo.run("--reverify").exits(0)


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_report_says_when_what_was_agreed_has_been_lost(repo, is_deleted, is_committed):
    repo.ledger(gate("G1", "grep done one.txt"), gate("G2", "grep done two.txt"))
    repo.write("one.txt", "done\n")
    repo.run("--approve").exits(1)
    if is_committed:
        repo.commit()
    if is_deleted:
        shutil.rmtree(repo.root / ".gate-check")
    repo.write("two.txt", "done\n")
    review = repo.run("finish", "--json").exits(0).json["review"]
    expected = ["lost-history"] if is_deleted and not is_committed else []
    assert [item["kind"] for item in review] == expected


def lost_history_in(repo, command):
    review = repo.run(command, "--json").json["review"]
    return [item["file"] for item in review if item["kind"] == "lost-history"]


def drop_a_gate_and_the_history(repo):
    kept = gate("G1", "grep done one.txt")
    dropped = gate("G2", "grep done two.txt")
    repo.ledger(kept, dropped)
    repo.write("one.txt", "done\n")
    repo.run("--approve").exits(1)
    repo.edit(dropped, "")
    shutil.rmtree(repo.root / ".gate-check")


def test_a_lost_history_is_reported_before_the_next_run_as_after_it(repo):
    drop_a_gate_and_the_history(repo)
    assert lost_history_in(repo, "report") == ["GATES.md"]
    repo.run().exits(0)
    assert lost_history_in(repo, "report") == ["GATES.md"]


def test_a_new_title_does_not_hide_a_lost_history(repo):
    drop_a_gate_and_the_history(repo)
    repo.run().exits(0)
    repo.edit("Gates: test", "Gates: another")
    assert lost_history_in(repo, "finish") == ["GATES.md"]


def test_the_task_after_one_with_a_lost_history_is_not_blamed(repo):
    drop_a_gate_and_the_history(repo)
    repo.run("finish").exits(0)
    repo.ledger(gate("G1", "grep done one.txt"))
    repo.pass_all()
    assert lost_history_in(repo, "report") == []


def test_a_new_title_alone_loses_no_history(repo):
    repo.ledger(gate("G1", "grep done one.txt"))
    repo.write("one.txt", "done\n")
    repo.pass_all()
    repo.edit("Gates: test", "Gates: another")
    assert lost_history_in(repo, "report") == []
    assert lost_history_in(repo, "finish") == []
