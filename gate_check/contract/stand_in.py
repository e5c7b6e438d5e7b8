"""Where local history has no baseline, a committed ledger that has been run stands in for one."""

import time
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.contract import reflog
from gate_check.contract.agreed_request import PresentRequest
from gate_check.contract.baseline import Baseline
from gate_check.contract.finished import is_finished
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.contract.start import Start, branch_tips
from gate_check.evidence import line_format, state
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.system import git

_MOST_COMMITS = 50


class StandIns:
    """For one project, at one moment."""

    def __init__(self, top: Path, root: Path) -> None:
        self._top = top
        self._root = root
        self._commits = _head_and_before_our_commits(top)
        self._time = time.time()
        self._files: dict[str, InputIndex] = {}

    def keys(self) -> list[str]:
        """The ledgers that the last commit has."""
        if not self._commits:
            return []
        usual = (layout.ROOT_LEDGER, layout.LEDGER_FOLDER)
        places = [git.name_of(self._root / name, self._top) for name in usual]
        try:
            entries = snapshot.tree_entries(self._top, self._commits[0], places)
        except GateCheckError:
            return []
        names = layout.ledgers_among(entries, git.name_of(self._root, self._top))
        return [git.on_disk(self._top, name).relative_to(self._root).as_posix() for name in names]

    def baseline(self, file: LedgerInGit) -> Baseline | None:
        versions = self._versions(file)
        if not versions:
            return None
        commit, first = versions[-1]
        brought = _commit_that_brought_it(file, commit, first.title)
        base = file.commit_called(f"{brought}^") or brought
        baseline = Baseline.begin(first, base)
        if first.protect:
            baseline.terms.protected = dict(self._files_at(commit).protected(first))
        for _, version in reversed(versions):
            for gate in version.gates:
                baseline.join(gate, self._time)
            baseline.join_request(version)
            baseline.covered += PresentRequest([version]).with_gates(baseline)
        last = versions[0][1]
        is_whole = baseline.members.keys() <= {gate.id for gate in last.gates}
        baseline.finished = is_whole and is_finished(last, state.assess_text(last), ())

        head = self._commits[0]
        tips = branch_tips(self._top, f"--no-contains={brought}")
        baseline.start = Start(self._time, tips, base, base, is_base_known=True, work_so_far=head)
        later_base = _last_change_to_tests_by_others(file, brought, is_finished=baseline.finished)
        if later_base:
            baseline.base = later_base
            baseline.start = baseline.start._replace(head=later_base, is_base_known=False)
        return baseline

    def _versions(self, file: LedgerInGit) -> list[tuple[str, Ledger]]:
        """The present task's versions that hold evidence, newest first."""
        file.contents(self._commits)
        versions: list[tuple[str, Ledger]] = []
        for commit in self._commits:
            version = file.at(commit)
            if version is None or version.errors or version.closed:
                break
            if versions and version.title != versions[0][1].title:
                break
            if any(line_format.names_its_inputs(gate.evidence) for gate in version.gates):
                versions.append((commit, version))
            elif not versions:
                break
        return versions

    def _files_at(self, commit: str) -> InputIndex:
        if commit not in self._files:
            self._files[commit] = InputIndex.of_commit(self._top, commit)
        return self._files[commit]


def _head_and_before_our_commits(top: Path) -> list[str]:
    """HEAD, and back from it as far as commits were made here: to commit is not to agree."""
    listing = ("rev-list", f"-{_MOST_COMMITS}", "--first-parent", "--parents", "HEAD", "--")
    made = {entry.new for entry in reflog.everything(top) if entry.made_a_commit}
    commits = []
    for line in git.line(top, *listing, allow=(128,)).splitlines():
        commit, *parents = line.split()
        commits.append(commit)
        if commit not in made or len(parents) != 1:
            break
    return commits


def _commit_that_brought_it(file: LedgerInGit, commit: str, title: str) -> str:
    changes = file.commits_that_change_it(commit)
    file.contents(changes)
    first = commit
    for change in changes:
        if not file.has_title(change, title):
            break
        first = change
    return first


def _last_change_to_tests_by_others(
    file: LedgerInGit, first: str, *, is_finished: bool
) -> str | None:
    """On a busy branch, others have built on the task's commits, and it must not answer for them.

    A commit is the task's if its author has committed the ledger, unless all was met before it.
    """
    from gate_check.contract import changed_in_git

    try:
        commits = changed_in_git.commits(file.top, "--ancestry-path", f"{first}..HEAD")
        commits += changed_in_git.commits(file.top, f"{first}^!")
    except GateCheckError:
        return None  # a partial clone may lack the trees
    authors = {commit.author for commit in commits if file.name in commit.files}
    authors.add(commits.pop().author)
    is_after_the_task = is_finished
    for commit in commits:
        if file.name in commit.files:
            is_after_the_task = False
        if is_after_the_task or commit.author not in authors:
            if any(map(changed_in_git.is_a_test, commit.files)):
                return commit.id
    return None
