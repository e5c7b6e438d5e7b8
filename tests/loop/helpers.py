"""Running the loop with shell scripts in place of a model."""

import json
import re

from tests.support import CHECKOUT, gate

BACKEND = ["--backend-command", f"exec python -S '{CHECKOUT}/tests/worker.py'"]
LOOP = ["loop", "--approve", *BACKEND]
COMPLETE = "ORCHESTRATION COMPLETE"
CHECK = gate("G1", "grep done src/a")
WORK = "echo done >src/a"
ACCEPT = "echo 'REVIEW: accept'"
# With `two_leaves`, these start a script. The first sets $f to the name of the worker's own file.
OWN_FILE = "case $GATE_CHECK_LEDGER in *1.md) f=a;; *) f=b;; esac; "
MEET = OWN_FILE + "touch ../$f; until test -e ../a -a -e ../b; do sleep 0.1; done; "


def script(sandbox, role, *texts):
    """Say what a role does at each of its launches. The last text serves for all the rest."""
    for number, text in enumerate(texts[:-1], start=1):
        sandbox.write(f"../{role}.{number}.sh", text)
    sandbox.write(f"../{role}.sh", texts[-1])


def writing(name, text):
    """A script that writes a ledger."""
    return f"mkdir -p gates; cat >{name} <<'END'\n{text}\nEND\n"


def launches(sandbox, key="role"):
    """The role, ledger, brief or pid of each worker so far."""
    if not sandbox.exists("../launches"):
        return []
    return [json.loads(line)[key] for line in sandbox.read("../launches").splitlines()]


def handoff(sandbox, *arguments):
    """Run the loop, which must hand off, and return its reason."""
    out = sandbox.run(*LOOP, *arguments).exits(1).out
    assert COMPLETE not in out
    assert "ALL MET" not in out
    return out.rpartition("HANDOFF REQUIRED:")[2]


def follow_remedy(sandbox, reason):
    """Add each line and run each command that a handoff prints, with words for its blanks."""
    for line, file in re.findall(r"`(AMENDED: [^`]*)` to (\S+\.md)", reason):
        sandbox.append(f"\n{line.replace('<why>', 'it was asked for')}\n", file)
    for command in re.findall(r"`([^`]*gate.check[^`]*)`", reason):
        done = sandbox.sh(re.sub('"<[^>]*>"', '"I have looked at it"', command))
        assert done.code in (0, 1), done.text


def next_decision(sandbox):
    return sandbox.run("next", "--json").json["decision"]


def lease_files(sandbox):
    return list(sandbox.root.glob(".unlazy/locks/*"))


def two_leaves(sandbox, first_owns="src/a", second_owns="src/b"):
    """Replace the ledger with one leaf for `src/a` and one for `src/b`."""
    (sandbox.root / "GATES.md").unlink()
    sandbox.write("src/b", "todo\n")
    sandbox.ledger(f"OWNS: {first_owns}\nINPUTS: src/a", CHECK, name="gates/leaf-1.md")
    second_check = gate("G1", "grep done src/b")
    sandbox.ledger(f"OWNS: {second_owns}\nINPUTS: src/b", second_check, name="gates/leaf-2.md")
