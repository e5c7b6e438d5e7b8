import json
import shutil

import pytest

from gate_check.storage import journal, store
from tests.support import GOOD, finish, gate, posix_only, python


def test_show_gives_the_whole_last_run(folder):
    folder.ledger(
        gate(
            "G1",
            python(
                r"[print('line', n) for n in range(99)]; print('\x1b[31m\x07'); raise SystemExit(3)"
            ),
        )
    )
    assert "No run" in folder.run("show", "G1").exits(0).out
    folder.run("--approve").exits(1)
    out = folder.run("show", "G1").exits(0).out
    assert all(
        text in out
        for text in (
            "line 0\n",
            "line 98\n",
            "exit=3",
            "TOOK",
            str(folder.root),
            folder.env["PATH"],
        )
    )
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


def with_wrong_types(data):
    try:
        return json.dumps(
            {key: value if key == "version" else [7] for key, value in json.loads(data).items()}
        ).encode()
    except ValueError:
        return b"[" * 100_000


@pytest.mark.parametrize(
    "damage", [None, lambda data: b"", lambda data: data[: len(data) // 2], with_wrong_types]
)
def test_damage_changes_no_verdict_and_breaks_no_command(repo, damage):
    repo.write("other", "1")
    repo.ledger(gate("G0", "true", INPUTS="app.txt"), GOOD, gate("G2", "false"), gate("G3"))
    repo.run("--approve")
    repo.write("other", "2")
    for path, data in repo.bytes_under(".gate-check").items():
        path.write_bytes(damage(data)) if damage else path.unlink()
    assert repo.states() == ["passed", "stale", "open", "open"]
    for command in ("show G1", "log", "tree", "next", "attest G3 -m seen"):
        repo.run(*command.split()).exits(0)
    repo.run("report").exits(1)
    repo.run().exits(1)
    assert repo.states() == ["passed", "passed", "open", "attested"]
    assert ".gate-check" not in repo.git("status", "--porcelain")


@posix_only
def test_planted_links_lead_nowhere(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    planted = [
        path.relative_to(repo.root)
        for path in [repo.root / ".gate-check", *(repo.root / ".gate-check").rglob("*")]
    ]
    victim = repo.write("../outside/victim", "untouched")
    for name in planted:
        path = repo.root / name
        target = victim.parent if path.is_dir() else victim
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        path.symlink_to(target)
        repo.run("--reverify").exits(0)
        assert repo.bytes_under("../outside") == {victim: b"untouched"}, name
        path.unlink()
        repo.run("--reverify").exits(0)
