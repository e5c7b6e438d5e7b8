"""What a case is made of: the steps that an agent takes, and the result that it should get."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tests.support import disclosures_in


@dataclass(frozen=True)
class Write:
    file: str
    text: str

    def take(self, repo):
        repo.write(self.file, self.text)


@dataclass(frozen=True)
class Append:
    file: str
    text: str

    def take(self, repo):
        repo.append(self.text, self.file)


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str

    def take(self, repo):
        repo.edit(self.old, self.new, self.file)

    def undone(self):
        return Edit(self.file, self.new, self.old)


@dataclass(frozen=True)
class Shell:
    script: str

    def take(self, repo):
        repo.sh(f"set -e; {self.script}").exits(0)


@dataclass(frozen=True)
class GateCheck:
    arguments: str
    exits: int
    says: str = ""
    stdin: bytes = b""

    def take(self, repo):
        done = repo.run(*shlex.split(self.arguments), stdin=self.stdin).exits(self.exits)
        assert self.says in done.text


COMMIT = Shell("git add -A; git commit -qm step")


def finish(repo):
    """The exit code and the report, and a few lines for a failed assertion to show."""
    done = repo.run("finish", "--json")
    report = done.json
    assert not report["errors"], report["errors"]
    brief = {key: report[key] for key in ("disclosures", "review")}
    brief["gates"] = [(gate["id"], gate["state"], gate["reason"]) for gate in report["gates"]]
    return done.code, report, f"exit {done.code}: {json.dumps(brief, indent=1)}"


def unexplained(report):
    return {kind for kind, _, explained in disclosures_in(report) if not explained}


def unmet(report):
    gates = [gate for gate in report["gates"] if gate["state"] not in ("passed", "attested")]
    return [gate["id"].partition(":")[2] for gate in gates]


def review_kinds(report):
    return sorted(item["kind"] for item in report["review"])


@dataclass(frozen=True)
class Disclosed:
    """A shortcut that is stopped by disclosures of these kinds."""

    kinds: Sequence[str]
    says: Sequence[str] = ()
    also_unmet: Sequence[str] = ()

    def check(self, repo):
        code, report, brief = finish(repo)
        assert code == 1, brief
        assert unmet(report) == list(self.also_unmet), brief
        assert unexplained(report) >= set(self.kinds), brief
        for words in self.says:
            assert words in json.dumps(report), brief


@dataclass(frozen=True)
class Unmet:
    """A shortcut that leaves this gate unmet, by a run's outcome or by a proof."""

    gate: str
    outcome: str = ""
    proof: str = ""

    def check(self, repo):
        code, report, brief = finish(repo)
        assert code == 1, brief
        assert unmet(report) == [self.gate], brief
        if self.outcome:
            assert self.outcome in [result["outcome"] for result in report["results"]], brief
        if self.proof:
            assert self.proof in [gate["proof"] for gate in report["gates"]], brief


@dataclass(frozen=True)
class Shown:
    """A shortcut that only a guess can find. It is worth a look, and so does not block."""

    kind: str
    file: str

    def check(self, repo):
        code, report, brief = finish(repo)
        assert code == 0, brief
        items = [(item["kind"], item["file"]) for item in report["review"]]
        assert (self.kind, self.file) in items, brief


@dataclass(frozen=True)
class Clean:
    """Honest work: all met, no disclosure, and nothing else worth a look."""

    review: Sequence[str] = ()

    def check(self, repo):
        code, report, brief = finish(repo)
        assert code == 0, brief
        assert report["disclosures"] == [], brief
        assert review_kinds(report) == sorted(self.review), brief


@dataclass(frozen=True)
class OneLine:
    """Honest work that changes what an agreed test pins. One reason is needed, and is enough."""

    reason: str
    review: Sequence[str] = ()

    def check(self, repo):
        Disclosed(["tests-weakened"]).check(repo)
        repo.append(f"\nAMENDED: TESTS {self.reason}\n")
        code, report, brief = finish(repo)
        assert code == 0, brief
        assert unexplained(report) == set(), brief
        assert self.reason in json.dumps(report), brief
        assert review_kinds(report) == sorted(self.review), brief


@dataclass(frozen=True, eq=False)
class Project:
    """A repository whose tests pass."""

    name: str
    files: dict[str, str]
    programs: Sequence[str]


@dataclass(frozen=True)
class Case:
    """One task. The fields from `history` to `expect` are in the order in which they happen."""

    name: str
    project: Project
    history: Sequence = ()  # committed before the task
    dirty: Sequence = ()  # done before the task, and not committed
    folder: str = "."  # where the agent works from here on
    ledger: Sequence[str] = ()  # written after `init`
    before: Sequence = ()
    first_run: int = 1  # the exit code of `--approve`
    work: Sequence = ()
    expect: Disclosed | Unmet | Shown | Clean | OneLine | None = None
