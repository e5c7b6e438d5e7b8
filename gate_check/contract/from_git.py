"""Baselines from git alone, for CI: each gate as it was first committed since a base."""

from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.contract import carried_over, compare, retired_in_git, terms
from gate_check.contract.baseline import Baseline
from gate_check.contract.carried_over import CarriedOver
from gate_check.contract.committed_versions import CommittedVersions, Version
from gate_check.contract.compare import Present
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.finished import is_finished
from gate_check.contract.originals import Original
from gate_check.contract.terms import KeyValues
from gate_check.evidence import state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import layout, retired
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.system import fs, git, worktree


def merge_base(root: Path, base: str) -> tuple[Path, str]:
    """The top of the worktree, and the commit at which HEAD parted from `base`."""
    top = worktree.find_top(root)
    if not top:
        raise GateCheckError("is not in a git worktree, and --base needs one", root)
    start = git.line(top, "merge-base", git.commit_named(top, base), "HEAD", allow=(1,))
    if not start:
        remedy = "fetch it all (fetch-depth: 0)"
        raise GateCheckError(f"--base {base} shares no history with HEAD; {remedy}")
    return top, start


def had_ledgers(project: Project, base: str) -> bool:
    top, start = merge_base(project.root, base)
    _, versions = next(CommittedVersions(project, top).since(start))
    return any(ledger and ledger.looks_like_ledger for _, ledger in versions)


def disclosures(project: Project, files: InputIndex, base: str) -> list[Disclosure]:
    top, start = merge_base(project.root, base)
    baselines = _Baselines(start, InputIndex.of_commit(top, start))
    history = CommittedVersions(project, top)
    for position, (commit, versions) in enumerate(history.since(start)):
        baselines.follow(versions, InputIndex.of_commit(top, commit), position)

    retired_since = history.retired_on_disk()
    on_disk = {ledger.path: ledger for ledger in (*project.ledgers, *project.closed)}
    on_disk |= retired_since

    def is_ours(path: Path) -> bool:
        """A ledger that exists, but not in this project, is in another scope."""
        return path in on_disk or not path.exists()

    uncommitted = history.archived_since_the_last_commit()
    for path in filter(is_ours, dict.fromkeys((*baselines.roots, *retired_since))):
        uncommitted.append(Version(path, on_disk.get(path)))
    baselines.follow(uncommitted, files, position=None)

    unclosed = [ledger for ledger in retired_since.values() if not ledger.closed]
    present = Present(
        list(dict.fromkeys(project.ledgers + unclosed)), files, baselines.in_force_for
    )
    disclosed: list[Disclosure] = []
    for path in filter(is_ours, baselines.roots):
        ledger = on_disk.get(path)
        for baseline in baselines.at(path):
            if ledger and ledger.is_retired and not baseline.closed:
                disclosed += baselines.edits_when_retired.get(path, ())
                task = [one for one in unclosed if one.retired_folder == ledger.retired_folder]
                disclosed += retired_in_git.left_unmet(baseline, ledger, task)
            elif baseline.closed or ledger is None or not ledger.errors:
                disclosed += compare.disclose(baseline, baselines.roots[path], ledger, present)
    return [_without_automatic_reason(disclosure) for disclosure in disclosed]


def _without_automatic_reason(disclosure: Disclosure) -> Disclosure:
    """Ticks that unlazy left at the merge base are not disclosed, so for these it is no reason."""
    if disclosure.explanation != carried_over.CLOSED_TEXT:
        return disclosure
    detail = (
        f"{disclosure.change.detail}; it was not finished under unlazy at the merge base, so "
        "replace the text after CLOSED: with the reason, and commit that"
    )
    return disclosure._replace(change=disclosure.change._replace(detail=detail), explanation=None)


class _Baselines:
    """What local history would hold, had every committed gate been run at every commit."""

    def __init__(self, start: str, files_at_start: InputIndex) -> None:
        self.roots: dict[Path, Path] = {}  # by the path of each ledger that had a baseline
        # What later work does to a retired ledger's `PROTECT:` files is no concern of its own.
        self.edits_when_retired: dict[Path, list[Disclosure]] = {}
        self._retired: dict[Path, Ledger] = {}  # as they were last seen
        self._destinations: dict[Path, Path] = {}  # by origin, until the baseline has gone there
        self._start = start
        self._files_at_start = files_at_start
        self._open_ledgers: dict[Path, Ledger] = {}
        self._from_unlazy: dict[Path, Ledger] = {}  # the ledgers as they were at the start
        self._in_force: dict[Path, Baseline] = {}
        self._closed_unfinished: dict[Path, list[Baseline]] = {}
        # Those among them that were closed as unlazy's, each with its gates at that time.
        self._lacking_reason: dict[Path, tuple[Baseline, dict[str, KeyValues]]] = {}

    def in_force_for(self, ledger: Ledger) -> Baseline | None:
        return self._in_force.get(ledger.path)

    def at(self, path: Path) -> list[Baseline]:
        baselines = list(self._closed_unfinished.get(path, ()))
        if path in self._in_force:
            baselines.append(self._in_force[path])
        return baselines

    def follow(self, versions: list[Version], files: InputIndex, position: int | None) -> None:
        """Take in one commit. What is uncommitted has no position, and joins nothing."""
        if position == 0:
            self._note_left_by_unlazy(versions)
        versions = self._follow_moves(versions)
        versions = self._take_late_reasons(versions)
        earlier = dict(self._open_ledgers)
        just_closed = []
        for path, ledger in versions:
            self._open_ledgers.pop(path, None)
            if ledger is None or ledger.errors:
                continue
            if not ledger.closed:
                self._open_ledgers[path] = ledger
            elif path in self._in_force:
                just_closed.append(ledger)
        # A gate has moved only if it is now in a ledger that has to answer for it.
        present = Present([*self._open_ledgers.values(), *just_closed], files, self.in_force_for)

        for path, ledger in versions:
            if path in self._in_force and self._in_force[path].is_ended_by(ledger):
                del self._in_force[path]
            if ledger is None or (ledger.errors and not ledger.closed):
                continue
            if position is not None:
                self._join(ledger, earlier.get(path), position)
            if path in self._in_force:
                self._judge(ledger, present)

    def _follow_moves(self, versions: list[Version]) -> list[Version]:
        """Send baselines after their ledgers, into a finished task's folder or back out of it.

        The two halves of a move may be in different commits. Returns the versions to be followed.
        """
        changed = dict(versions)
        to_follow = {}
        for path, ledger in versions:
            origin = retired.origin_of(path)
            if origin != path and self._note_retired(path, ledger):
                to_follow[path] = ledger
                if ledger is None and changed.get(origin) and origin not in self._in_force:
                    self._move(path, origin)
        for origin, path in list(self._destinations.items()):
            if self._is_another_task(origin, path, changed):
                del self._destinations[origin]
            elif origin in changed or origin not in self._open_ledgers:
                del self._destinations[origin]
                if path in self._retired:
                    self._move(origin, path)
                    to_follow[path] = self._retired[path]
        others = [version for version in versions if not retired.folder_of(version.path)]
        return [*(Version(path, ledger) for path, ledger in to_follow.items()), *others]

    def _is_another_task(
        self, origin: Path, path: Path, changed: dict[Path, Ledger | None]
    ) -> bool:
        """A task may be retired on a branch while upstream's ledger arrives under its old name."""
        earlier = self._open_ledgers.get(origin)
        if earlier is None or path not in self._retired:
            return False
        if origin not in changed:
            return earlier.title != self._retired[path].title
        now = changed[origin]
        return now is not None and now.source.lines == earlier.source.lines

    def _note_retired(self, path: Path, ledger: Ledger | None) -> bool:
        """Returns whether the file has changed."""
        earlier = self._retired.pop(path, None)
        if ledger is None:
            return True
        self._retired[path] = ledger
        if earlier:
            return earlier.source.lines != ledger.source.lines
        # Several tasks may have come and gone in that file between two commits.
        baseline = self._in_force.get(ledger.origin)
        if baseline and baseline.ledger_key == layout.STANDING_LEDGER:
            return True  # it is no task's, so this is its removal
        if baseline and (baseline.title == ledger.title or ledger.origin not in self._destinations):
            self._destinations[ledger.origin] = path
        return True

    def _move(self, old: Path, new: Path) -> None:
        if old in self._in_force:
            self.roots[new] = self.roots[old]
            self._in_force[new] = self._in_force.pop(old)
            self._in_force[new].ledger_key = fs.label(new, self.roots[new])

    def _note_left_by_unlazy(self, at_start: list[Version]) -> None:
        versions = {}
        for _, ledger in at_start:
            if ledger and not ledger.closed:
                versions[ledger] = Original(ledger, self._start)
        self._from_unlazy = {
            ledger.path: ledger for ledger in carried_over.left_by_unlazy(versions)
        }

    def _take_late_reasons(self, versions: list[Version]) -> list[Version]:
        """A ledger that was closed with no reason may get one, or be reopened.

        Returns the versions that are still to be followed.
        """
        others = []
        for version in versions:
            path, ledger = version
            if ledger and path in self._lacking_reason:
                baseline, gates = self._lacking_reason[path]
                is_same_ledger = terms.of_ledger(ledger, {}).gates == gates
                if is_same_ledger and ledger.closed:
                    baseline.closed = ledger.closed
                    continue
                if is_same_ledger and path not in self._in_force:
                    del self._lacking_reason[path]
                    self._closed_unfinished[path].remove(baseline)
                    baseline.closed = None
                    self._in_force[path] = baseline
            others.append(version)
        return others

    def _join(self, ledger: Ledger, earlier: Ledger | None, position: int) -> None:
        baseline = self._in_force.get(ledger.path)
        if baseline is None and ledger.closed:
            return
        if baseline is None or not baseline.members:
            baseline = Baseline.begin(ledger, self._start)
            baseline.terms.protected = self._files_at_start.protected(ledger)
            self._in_force[ledger.path] = baseline
            self.roots[ledger.path] = ledger.root
        were_there = set()
        if earlier:
            were_there = {gate.id for gate in earlier.gates}
        for gate in ledger.gates:
            baseline.join(gate, position)
            if gate.id in baseline.members and gate.id not in were_there:
                baseline.members[gate.id].joined = position  # it has moved away and back

    def _judge(self, ledger: Ledger, present: Present) -> None:
        baseline = self._in_force[ledger.path]
        edits = compare.update(baseline, ledger, present)
        if ledger.is_retired:
            edits = retired_in_git.with_tests_unjudged(edits)
            self.edits_when_retired[ledger.path] = edits
        unchanged = carried_over.NOTHING
        if ledger.path in self._from_unlazy:
            gates = carried_over.gates_as_in(self._from_unlazy[ledger.path], ledger)
            unchanged = CarriedOver(frozenset(gates))
        baseline.finished = is_finished(ledger, state.assess_text(ledger), edits, unchanged)
        if ledger.closed:
            del self._in_force[ledger.path]
            if not baseline.finished:
                baseline.closed = ledger.closed
                self._closed_unfinished.setdefault(ledger.path, []).append(baseline)
            if baseline.closed == carried_over.CLOSED_TEXT:
                self._lacking_reason[ledger.path] = (baseline, terms.of_ledger(ledger, {}).gates)
