"""Random edits, git operations and runs, against a model that only compares files."""

import os
import random
import shutil

import pytest

from tests.support import gate

NAMES = ["src/a", "src/b", "docs/c", "app.txt"]
GIT = [
    "add -A",
    "commit -qam step",
    "stash -q -- src docs app.txt",
    "stash pop -q",
    "checkout -q -- app.txt src",
    "reset -q",
    "rm -q --cached app.txt",
    "update-index --assume-unchanged app.txt",
    "add -N .",
]
ACTIONS = ["write"] * 3 + ["git"] * 3 + ["delete", "chmod", "forget", "run", "run"]
WATCHED = {"GATES:G1": "", "GATES:G2": "src/", "GATES:G3": "docs/"}


def inputs(repo, prefix):
    files = {}
    for name in [*NAMES, "src/keep", "docs/keep", "docs/litter"]:
        if name.startswith(prefix) and repo.exists(name):
            files[name] = (repo.read(name), os.access(repo.root / name, os.X_OK))
    return files


@pytest.mark.parametrize("seed", range(6))
def test_a_pass_is_only_ever_for_the_files_that_earned_it(repo, seed):
    chance = random.Random(seed)
    repo.write("src/keep", "")
    repo.write("docs/keep", "")
    repo.write("../litter", "")
    repo.ledger(
        gate("G1", "! grep -rq bad src"),
        gate("G2", "! grep -rq bad src/", INPUTS="src/**"),
        gate(
            "G3",
            "git ls-files --error-unmatch docs/litter || echo $$ >docs/litter",
            INPUTS="docs/**",
        ),
    )
    repo.commit()
    earned = {}

    def run():
        report = repo.run("--approve", "--json").json
        for entry in report["gates"]:
            if entry["state"] == "passed":
                earned[entry["id"]] = inputs(repo, WATCHED[entry["id"]])
        return [entry["state"] for entry in report["gates"]]

    for _ in range(30):
        action = chance.choice(ACTIONS)
        name = chance.choice(NAMES)
        if action == "write":
            repo.write(name, chance.choice(["one", "two", "two", "bad"]))
        elif action == "git":
            repo.call(["git", *chance.choice(GIT).split()])
        elif action == "delete":
            (repo.root / name).unlink(missing_ok=True)
        elif action == "chmod" and repo.exists(name):
            (repo.root / name).chmod(chance.choice([0o644, 0o755]))
        elif action == "forget":
            shutil.rmtree(repo.root / ".gate-check", ignore_errors=True)
        elif action == "run":
            run()
            if any("bad" in text for text, _ in inputs(repo, "src/").values()):
                expected = ["open", "open", "passed"]
            else:
                expected = ["passed", "passed", "passed"]
            assert run() == expected, "two runs settle"
        for entry in repo.status()["gates"]:
            now = inputs(repo, WATCHED[entry["id"]])
            if entry["state"] in ("passed", "stale"):
                assert (entry["state"] == "passed") == (earned[entry["id"]] == now)
