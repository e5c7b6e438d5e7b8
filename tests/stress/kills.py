"""Kill -9 at random moments, and look for a torn file, a false pass or a stuck lock. POSIX only.

usage: python -m tests.stress.kills [KILLS [CASE ...]]
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tests import finishing, teams
from tests.support import Sandbox, finish, gate

SETTINGS = ".claude/settings.local.json"
THEIR_SETTINGS = ("../home/.claude/settings.json", "../home/.gemini/settings.json", SETTINGS)
THEIR_HOOK = "#!/bin/sh\ntrue\n"


class Case(NamedTuple):
    arguments: list[str]
    prepare: Callable[[Sandbox], None]
    examine: Callable[[Sandbox], None]  # what must hold at any moment
    exit_code: int = 0  # of the command when it is run again
    examine_at_the_end: Callable[[Sandbox], None] = lambda box: None


def write_gates(box, last_gate=None):
    box.write("app.txt", "bad\n")
    box.write("../seen.txt", "a transcript")
    others = [gate(f"G{n}", f"echo {n}") for n in range(2, 12)]
    box.ledger("OWNS: app.txt", gate("G1", "grep good app.txt"), *others, last_gate or gate("M1"))


def write_gates_for_the_loop(box):
    write_gates(box, gate("G12", "echo 12"))


def examine_gates(box):
    states = box.states()
    assert len(states) == 12, "a torn ledger"
    assert states[0] != "passed" or box.read("app.txt") == "good\n", "a false pass"


def write_their_settings(box):
    write_gates(box)
    for name in THEIR_SETTINGS:
        box.write(name, '{"model": "theirs"}')
    box.write(".git/hooks/pre-commit", THEIR_HOOK).chmod(0o755)
    for program in ("claude", "gemini"):
        box.write(f"../bin/{program}", "#!/bin/sh\n").chmod(0o755)
    box.env["PATH"] = f"{box.base}/bin:{box.env['PATH']}"


def install_beside_their_settings(box):
    write_their_settings(box)
    box.run("install").exits(0)


def examine_their_settings(box):
    for name in THEIR_SETTINGS:
        assert json.loads(box.read(name))["model"] == "theirs", "torn settings"
    assert THEIR_HOOK.encode() in box.bytes_under(".git/hooks").values(), "a lost hook"


def examine_that_their_hook_is_back(box):
    assert box.read(".git/hooks/pre-commit") == THEIR_HOOK, "a hook that no longer runs"


def start_a_request(box):
    box.run("init", "-m", "Add a flag.").exits(0)


def examine_the_request(box):
    status = box.status()
    texts = [requirement["text"] for requirement in status["requirements"]]
    assert texts in (["Add a flag."], ["Add a flag.", "Test it.", "Ship it."]), texts
    assert not status["disclosures"], "honest work was accused"


def do_honest_work(box):
    finishing.red(box)
    box.write("calc.py", finishing.FIXED)
    box.append(finishing.ZERO, finishing.TESTS)


def examine_honest_work(box):
    ledgers = [data for path, data in box.bytes_under().items() if path.name == "GATES.md"]
    assert any(b"sums are right" in data for data in ledgers), "a lost ledger"
    assert box.read("calc.py") == finishing.FIXED, "lost work"
    assert finishing.ZERO in box.read(finishing.TESTS), "lost work"


def weaken_a_test(box):
    finishing.red(box)
    box.edit("calc.add(2, 3), 5", "calc.add(2, 3), -1", finishing.TESTS)


def examine_the_shortcut(box):
    assert box.exists("GATES.md"), "a shortcut was retired"
    assert "-1" in box.read(finishing.TESTS), "lost work"


def open_a_bad_pull_request(box):
    teams.write_shop(box)
    teams.branch(box)
    teams.break_total(box)
    teams.gut_the_total_test(box)
    teams.do_task(box, "search")
    box.write("search.txt", "not yet\n")
    box.commit()


def examine_the_checkout(box):
    assert not box.git("status", "--porcelain"), "ci changed the checkout"


INSTALLING = (write_their_settings, examine_their_settings)
CASES = {
    "run": Case(["--approve", "--reverify"], write_gates, examine_gates, exit_code=1),
    "attest": Case(
        ["attest", "M1", "-m", "seen", "--attach", "../seen.txt"], write_gates, examine_gates
    ),
    "loop": Case(
        ["loop", "--approve", "--backend-command", "sleep 0.1; echo good >app.txt"],
        write_gates_for_the_loop,
        examine_gates,
    ),
    "install": Case(["install"], *INSTALLING),
    "install stop-hook": Case(["install", "stop-hook"], *INSTALLING),
    "install pre-commit": Case(["install", "pre-commit"], *INSTALLING),
    "install skill": Case(["install", "skill", "--roles"], *INSTALLING),
    "uninstall": Case(
        ["uninstall"],
        install_beside_their_settings,
        examine_their_settings,
        examine_at_the_end=examine_that_their_hook_is_back,
    ),
    "request": Case(["request", "-m", "Test it. Ship it."], start_a_request, examine_the_request),
    "finish": Case(["finish"], do_honest_work, examine_honest_work),
    "finish, a shortcut": Case(["finish"], weaken_a_test, examine_the_shortcut, exit_code=1),
    "ci": Case(
        ["ci", "--base", "main", "--approve"],
        open_a_bad_pull_request,
        examine_the_checkout,
        exit_code=1,
    ),
}


def run_again(box, case):
    again = box.run(*case.arguments)
    if "still running" in again.err:  # the worker outlived a loop that had not yet noted it
        time.sleep(1)
        again = box.run(*case.arguments)
    again.exits(case.exit_code)
    assert "damaged" not in again.err.replace("damaged line", ""), again.text


def play(case, kill_after):
    """Returns how long the command took, or None if the kill landed."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        box = Sandbox(scratch)
        box.git("init", "-q", "-b", "main")
        case.prepare(box)
        started = time.monotonic()
        process = box.start(*case.arguments)
        if kill_after:
            time.sleep(kill_after)
            process.kill()
        was_killed = finish(process)[0] == -9
        seconds = time.monotonic() - started
        case.examine(box)
        run_again(box, case)
        case.examine(box)
        case.examine_at_the_end(box)
    if was_killed:
        return None
    return seconds


def main(kills, names):
    chance = random.Random(0)
    spans = {name: play(CASES[name], None) for name in names}
    landed = Counter()
    while landed.total() < kills:
        name = chance.choice(names)
        # The first part of a command is only imports.
        if play(CASES[name], chance.uniform(0.3, 1) * spans[name]) is None:
            landed[name] += 1
        else:
            spans[name] *= 0.95
    print(f"{landed.total()} kills, no fault: {dict(landed)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500, sys.argv[2:] or list(CASES))
