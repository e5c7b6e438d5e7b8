"""Random edits, git operations and runs. Whenever status says ALL MET, a rerun must pass."""

import random
import shutil

import pytest

from tests.support import gate, posix_only

pytestmark = posix_only

# Each is deterministic, and none is upset by what it writes itself.
READERS = {
    "no-bug-in-src": "! grep -rqs BUG src",
    "no-bug-in-the-runbook": "! grep -qs BUG runbook.md",
    "no-bug-in-the-notes": "! grep -qs BUG notes.txt",
    "a-script-under-unlazy": "! grep -qs BUG .unlazy/check.sh",
}
WRITERS = {
    "generates": "cat middle >src/generated 2>/dev/null; true",
    "generates-its-source": "cat seed >middle 2>/dev/null; true",
    "generates-with-a-stamp": "(echo $$; cat notes.txt) >src/stamped 2>/dev/null; true",
    "logs-and-reads": "echo $$ >lint.log; ! grep -rqs BUG src",
    "logs-and-generates": "echo $$ >gen.log; cat middle >src/logged 2>/dev/null; true",
    "moves-a-folder-in": (
        "mkdir -p .git/new; cat seed >.git/new/x 2>/dev/null; rm -rf src/in; mv .git/new src/in"
    ),
    "rewrites-a-tracked-file": "cat template >src/kept/tracked 2>/dev/null; true",
}
EDITED = ["src/kept/a", "src/sparse/b", "seed", "template", "notes.txt", ".unlazy/check.sh"]
GENERATED = ["middle", "src/generated", "src/stamped"]
GIT = [
    "add -A -- . :!src/stamped :!*.log",
    "commit -qam step",
    "stash -q -- src/kept seed template",
    "stash pop -q",
    "checkout -q -- seed template src/kept",
    "reset -q",
    "rm -q --cached seed",
]
RUNBOOK = "{}\n\n- [ ] R1: it is up\n  CHECK: true\n"


class Project:
    def __init__(self, repo, seed):
        self.repo = repo
        self.chance = random.Random(seed)
        checks = [*READERS.values(), *self.chance.sample(list(WRITERS.values()), 5)]
        self.chance.shuffle(checks)
        self.ids = [f"G{number}" for number in range(len(checks))]
        manual = gate("M1", EVIDENCE="seen").replace("[ ]", "[x]")
        repo.ledger(*map(gate, self.ids, checks), manual)
        self.mend()
        repo.write("src/kept/tracked", "fine\n")
        repo.git("add", "GATES.md", "src", "seed", "template", "runbook.md")
        repo.git("commit", "-qm", "start")

    def write(self, name, word):
        if name == "runbook.md":
            self.repo.write(name, RUNBOOK.format(word))
        else:
            self.repo.write(name, f"{word}\n")

    def mend(self):
        self.repo.call(["git", "sparse-checkout", "disable"])
        for name in [*EDITED, "runbook.md"]:
            self.write(name, "fine")

    def edit(self):
        self.write(self.chance.choice([*EDITED, "runbook.md"]), self.chance.choice(["BUG", "new"]))

    def delete(self):
        (self.repo.root / self.chance.choice(EDITED + GENERATED)).unlink(missing_ok=True)

    def git(self):
        self.repo.call(["git", *self.chance.choice(GIT).split()])

    def hide_a_bug(self):
        self.write("src/sparse/b", "BUG")
        self.repo.call(["git", "commit", "-qm", "bug", "src/sparse/b"])
        self.repo.call(["git", "sparse-checkout", "set", "--cone", "src/kept", ".unlazy", "gates"])

    def show_everything(self):
        self.repo.call(["git", "sparse-checkout", "disable"])

    def attach(self):
        self.repo.run("attest", "M1", "-m", "seen", "--attach", "notes.txt")

    def forget(self):
        shutil.rmtree(self.repo.root / ".gate-check", ignore_errors=True)

    def run_one(self):
        self.repo.run("--approve", "--only", self.chance.choice(self.ids))

    def run(self):
        self.repo.run("--approve", "--jobs", self.chance.choice("113"))

    def assert_a_rerun_passes(self):
        """In a copy, so that looking changes nothing."""
        copy = self.repo.base / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.repo.root, copy, symlinks=True)
        results = self.repo.at(copy).run("--approve", "--reverify", "--json").json["results"]
        assert {result["outcome"] for result in results} == {"passed"}


@pytest.mark.parametrize("seed", range(6))
def test_all_met_is_never_refuted_and_a_few_runs_settle(repo, seed):
    project = Project(repo, seed)
    changes = [project.edit] * 5 + [project.git] * 2 + [project.delete, project.attach]
    changes += [project.hide_a_bug, project.show_everything, project.forget, project.run_one]
    times_met = 0
    for _ in range(3):
        project.mend()
        codes = []
        while 0 not in codes:
            assert len(codes) < 4, "a few runs must settle"
            codes.append(repo.run("--approve").code)
        for _ in range(3):
            project.chance.choice(changes)()
            for step in (None, project.run):
                if step:
                    step()
                if repo.run("--status").code == 0:
                    times_met += 1
                    project.assert_a_rerun_passes()
    assert times_met
