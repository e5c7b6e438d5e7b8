"""Kill -9 at random moments, and look for a torn file, a false pass or a stuck lock. POSIX only.

usage: python -m tests.stress.kills [KILLS]
"""

import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter

from tests.support import Sandbox, finish, gate

LOOP = ["loop", "--approve", "--backend-command", "sleep 0.1; echo good >app.txt"]
SETTINGS = ".claude/settings.local.json"
THEIR_HOOK = "#!/bin/sh\ntrue\n"
COMMANDS = {
    "run": ["--approve", "--reverify"],
    "attest": ["attest", "M1", "-m", "seen", "--attach", "../seen.txt"],
    "install stop-hook": ["install", "stop-hook"],
    "install pre-commit": ["install", "pre-commit"],
    "install skill": ["install", "skill", "--roles"],
    "loop": LOOP,
}


def prepare(box, kind):
    """Resets the project, and returns how many gates it has."""
    for folder in (
        box.root / ".gate-check",
        box.root / ".unlazy",
        box.root / "gates",
        box.home / ".claude",
        box.root / ".git/hooks",
    ):
        shutil.rmtree(folder, ignore_errors=True)
    box.write("app.txt", "bad\n")
    box.write(SETTINGS, '{"model": "theirs"}')
    box.write(".git/hooks/pre-commit", THEIR_HOOK).chmod(0o755)
    others = [gate(f"G{n}", f"echo {n}") for n in range(2, 12)]
    if kind != "loop":
        others.append(gate("M1"))
    box.ledger("OWNS: app.txt", gate("G1", "grep good app.txt"), *others)
    return 1 + len(others)


def examine(box, kind, gate_count):
    states = box.states()
    assert len(states) == gate_count, "a torn ledger"
    assert states[0] != "passed" or box.read("app.txt") == "good\n", "a false pass"
    assert json.loads(box.read(SETTINGS))["model"] == "theirs", "torn settings"
    assert THEIR_HOOK.encode() in box.bytes_under(".git/hooks").values(), "a lost hook"
    again = box.run(*COMMANDS[kind])
    if "still running" in again.err:  # the worker outlived a loop that had not yet noted it
        time.sleep(1)
        again = box.run(*COMMANDS[kind])
    again.exits(1 if kind == "run" else 0)
    assert "damaged" not in again.err.replace("damaged line", ""), again.text


def main(kills):
    chance = random.Random(0)
    landed = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(scratch)
        box.git("init", "-q")
        box.write("../seen.txt", "a transcript")
        spans = {}
        while landed.total() < kills:
            kind = chance.choice([*COMMANDS, "run", "attest", "loop"])
            gate_count = prepare(box, kind)
            started = time.monotonic()
            process = box.start(*COMMANDS[kind])
            if kind in spans:  # the first half of a short command is only imports
                earliest = 0.2 if kind == "loop" else 0.5
                time.sleep(chance.uniform(earliest, 1) * spans[kind])
                process.kill()
            if finish(process)[0] == -9:
                landed[kind] += 1
            elif kind in spans:
                spans[kind] *= 0.9
            else:
                spans[kind] = time.monotonic() - started
            examine(box, kind, gate_count)
    print(f"{landed.total()} kills, no fault: {dict(landed)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
