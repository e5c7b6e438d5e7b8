"""What a clone brings in our folders cannot make us run a command or write elsewhere."""

import json
import shutil
import subprocess

import pytest

from tests.support import gate, posix_only

pytestmark = posix_only
COMMANDS = [
    "--approve",
    "--claim",
    "--release",
    "--log note",
    "--bind s1",
    "lint --fix",
    "attest G2 -m seen --attach app.txt",
    "dispatch open --scope api --wave w --leaf a",
    "hook stop",
    "loop --backend-command true --stall 1",
    "close -m why",
    "init",
    "init --scope api",
]
FOLDERS = [
    "gates",
    "gates/evidence",
    "gates/closed",
    ".unlazy",
    ".unlazy/locks",
    ".unlazy/api",
    ".gate-check/transcripts",
]
FILES = [
    "gates/evidence/.gitattributes",
    ".unlazy/api/status.log",
    ".unlazy/api/session",
    ".gate-check/loop/lock",
]


@pytest.mark.parametrize("name", FOLDERS + FILES)
def test_a_planted_link_is_never_written_through(repo, name):
    repo.ledger("OWNS: a", gate("G1", "false"), gate("G2"))
    repo.ledger("OWNS: b", gate("L1", "true"), name=".unlazy/api/gates/leaf-1.md")
    victim = repo.write("../outside/victim", "untouched")
    repo.ledger("* [ ] **X1** - theirs\n  CHECK: true", name="../outside/GATES.md")
    link = repo.root / name
    shutil.rmtree(link, ignore_errors=True)
    link.parent.mkdir(parents=True, exist_ok=True)
    if name in FOLDERS:
        link.symlink_to(victim.parent)
    else:
        link.symlink_to(victim)
    before = repo.bytes_under("../outside")
    for command in COMMANDS:
        assert "unknown option" not in repo.run(*command.split(), stdin=b"{}").err
        assert repo.bytes_under("../outside") == before, command


def test_planted_state_runs_nothing_and_kills_nobody(repo):
    repo.ledger(gate("G1", "touch ../ran"))
    repo.run("loop", "--backend-command", "true").exits(1)
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as bystander:
        (record,) = repo.root.glob(".gate-check/loop/*.json")
        worker = {
            "name": "../../x",
            "role": "implementer",
            "ledger": "GATES.md",
            "started": 0,
            "pid": bystander.pid,
            "listing_blob": "../../app.txt",
            "may_change": [],
            "lease": ["../..", "x"],
        }
        record.write_text(json.dumps({"version": 1, "workers": [worker], "plan_stage": "baseline"}))
        try:
            done = repo.run("loop", "--backend-command", "true").exits(1)
            is_alive = bystander.poll() is None
        finally:
            bystander.kill()
    assert "damaged" not in done.err, "the planted record must have been read"
    assert is_alive
    assert not repo.exists("../ran")
