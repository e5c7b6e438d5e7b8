"""Whether the gates are met for the content that is about to be committed. This only reads."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.structs import Struct, field
from gate_check.base.text import join_limited
from gate_check.coordination import sessions
from gate_check.evidence import state
from gate_check.evidence.state import GateStatus, State
from gate_check.hooks import commit_commands, commit_finished, commit_names, commit_rewrites
from gate_check.hooks.commit_finished import FinishedTask
from gate_check.hooks.commit_rewrites import Rewrites
from gate_check.hooks.pending import is_watched
from gate_check.inputs import entry, snapshot
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import archive, discovery, edit, last_finished, layout, parse
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.status import closing
from gate_check.status.measure import Needs, measure
from gate_check.status.model import Blocker, Effect
from gate_check.system import fs, git, precomposed, worktree


class CommitDecision(Struct):
    top: Path
    is_sparse: bool
    errors: list[Problem] = field(default_factory=list)
    # Each with the reason to give, which may say more than the blocker's own.
    refused: list[tuple[Blocker, str]] = field(default_factory=list)
    allowed: list[Blocker] = field(default_factory=list)  # unmet, under --allow-unmet
    handoffs: list[Blocker] = field(default_factory=list)
    # Inputs that the passes relied on, and that the commit lacks.
    left_out: set[str] = field(default_factory=set)
    unlazy_advice: list[str] = field(default_factory=list)
    carried_over: list[Blocker] = field(default_factory=list)  # these refuse it too
    # The refused gates that have passed, but not on these files, staged or unstaged.
    stale: list[GateStatus] = field(default_factory=list)
    finished: list[FinishedTask] = field(default_factory=list)
    rewrites: Rewrites | None = None
    # The ledgers of refused gates that a sparse checkout leaves out, by their names in git.
    not_checked_out: list[str] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        return bool(self.errors or self.refused or self.carried_over)

    @property
    def refused_ledgers(self) -> list[Ledger]:
        gates = [blocker.gate_status for blocker, _ in self.refused if blocker.gate_status]
        return list(dict.fromkeys(gate.ledger for gate in gates))

    @property
    def would_pass_with_allow_unmet(self) -> bool:
        if self.errors:
            return False
        if any(blocker.effect is Effect.ERROR for blocker in self.carried_over):
            return False
        gates = [blocker.gate_status for blocker, _ in self.refused if blocker.gate_status]
        return not any(gate.is_false_tick for gate in gates)


def decide(root: str | None, *, allow_unmet: bool) -> CommitDecision:
    """For the commit that git is making in the current folder. `root` is from the top."""
    top = worktree.find_top(Path.cwd())
    if not top:
        remedy = "this command is for git's pre-commit hook"
        raise GateCheckError(f"is not in a git worktree; {remedy}", Path.cwd())
    staged = snapshot.staged(top, _index_of_this_commit())
    projects = _projects(top, _roots(top, root, staged), staged)
    ledgers = [ledger for project in projects for ledger in project.ledgers]
    staged_files = InputIndex(ledgers, lambda _: staged)
    unstaged = _Unstaged(top, ledgers, staged)

    decision = CommitDecision(top, is_sparse=bool(staged.absent))
    for project in projects:
        decision.errors += _half_staged_moves(top, project.root, staged)
        # Leases, waves and local history are about this checkout, and no part of the commit.
        status = measure(
            project,
            staged_files,
            needs=Needs.NOTHING,
            disclose=lambda _project, _files: [],
            with_leases_and_waves=False,
        )
        for blocker in status.blockers:
            if status.is_carried_over(blocker):
                _weigh_carried_over(blocker, decision, allow_unmet=allow_unmet)
            else:
                _weigh(blocker, decision, unstaged, allow_unmet=allow_unmet)
        unlazy = closing.unlazy_advice(status)
        if unlazy:
            decision.unlazy_advice.append(unlazy.text(_arguments_for(unlazy, project.root)))
        stale = [gate.ledger for gate in decision.stale if gate.ledger.root == project.root]
        decision.finished += commit_finished.among(project, stale, staged)

    decision.rewrites = commit_rewrites.find(top, decision.stale, staged_files)
    names = [commit_names.name_of(ledger.path, top, staged) for ledger in decision.refused_ledgers]
    decision.not_checked_out = [name for name in names if name in staged.absent]
    return decision


def _arguments_for(unlazy: closing.UnlazyAdvice, root: Path) -> list[str]:
    """The words that choose its ledgers."""
    if unlazy.is_whole_project:
        return commit_commands.arguments_for_project(root)
    return commit_commands.labels([ledger.path for ledger in unlazy.ledgers])


def _weigh_carried_over(blocker: Blocker, decision: CommitDecision, *, allow_unmet: bool) -> None:
    """A tick from an old unlazy is unmet, but it is not a false one."""
    if blocker.effect is Effect.HANDOFF:
        decision.handoffs.append(blocker)
    elif blocker.effect is Effect.UNMET and allow_unmet:
        decision.allowed.append(blocker)
    else:
        decision.carried_over.append(blocker)


def _weigh(
    blocker: Blocker, decision: CommitDecision, unstaged: "_Unstaged", *, allow_unmet: bool
) -> None:
    gate = blocker.gate_status
    if blocker.effect is Effect.ERROR:
        decision.errors.append(blocker.problem)
    elif gate and gate.ledger.is_standing and (not gate.has_failed or gate.was_red_before):
        return  # nobody has to run the suite in order to commit, since CI will
    elif blocker.effect is Effect.HANDOFF:
        decision.handoffs.append(blocker)
    elif gate and gate.state is State.STALE and unstaged.is_met_in_full_checkout(gate):
        return
    elif gate and gate.state is State.STALE and unstaged.is_met_with_new_files(gate):
        decision.left_out |= unstaged.new_inputs(gate)
    elif allow_unmet and not (gate and gate.is_false_tick):
        decision.allowed.append(blocker)
    elif gate and _has_been_retired(gate.ledger):
        paths = [unstaged.path_to_stage(gate.ledger), archive.folder_in(gate.ledger.root)]
        decision.refused.append((blocker, _stage_the_move(paths, is_sparse=decision.is_sparse)))
    elif gate and unstaged.is_met_on_disk(gate):
        reason = f"met only with unstaged edits; stage {join_limited(unstaged.edits(gate))}"
        decision.refused.append((blocker, reason))
    else:
        decision.refused.append((blocker, blocker.reason))
        if gate and gate.state is State.STALE:
            decision.stale.append(gate)


def _has_been_retired(staged: Ledger) -> bool:
    """Whether a ledger that the commit still holds has left for a finished task's folder."""
    if os.path.lexists(staged.path):
        return False
    return any(staged.key in task.ledgers for task in last_finished.tasks(staged.root))


def _half_staged_moves(top: Path, root: Path, staged: Snapshot) -> list[Problem]:
    """A commit that only deletes a retired ledger would tell CI that its gates were dropped."""
    problems = []
    for task in last_finished.tasks(root):
        for key in task.ledgers:
            old = commit_names.name_of(root / key, top, staged)
            new = git.name_of(root / task.retired_key(key), top)
            if old in staged.entries or new in staged.entries or not git.head(top):
                continue
            if snapshot.tree_entries(top, "HEAD", [old]) and new in snapshot.working(top).entries:
                remedy = _stage_the_move([archive.folder_in(root)], is_sparse=bool(staged.absent))
                problems.append(Problem(remedy, old))
    return problems


def _stage_the_move(paths: list[Path], *, is_sparse: bool) -> str:
    add = commit_commands.stage(paths, is_sparse=is_sparse)
    return f"its task is finished; stage the move with `{add}`"


def _index_of_this_commit() -> Path | None:
    """For `git commit -a` or `git commit FILE`, git names an index of its own."""
    named = os.environ.get("GIT_INDEX_FILE")
    if not named:
        return None
    return Path(named).absolute()


def _roots(top: Path, root: str | None, staged: Snapshot) -> list[Path]:
    """The top, the project that the hook was installed for, and the one that the user is in."""
    roots = {top}
    for start in (top / (root or ""), commit_commands.users_folder()):
        nearest = layout.find_root(precomposed.real_path(start))
        if nearest and nearest.is_relative_to(top):
            roots.add(nearest)
    # A sparse checkout may leave the whole of that project out, but the commit still holds it.
    if root and layout.ledgers_among(staged.absent, root):
        roots.add(top / root)
    return sorted(roots)


def _projects(top: Path, roots: list[Path], staged: Snapshot) -> list[Project]:
    """Each with the ledgers of all its scopes."""
    root_of = {path: root for root in roots for path in commit_names.ledgers(root, top, staged)}
    records = {root: sessions.load(root) for root in roots}
    still_open = defaultdict(list)
    closed = defaultdict(list)
    for ledger in _as_committed(top, sorted(root_of), staged):
        root = root_of[ledger.path]
        if ledger.closed is not None:
            closed[root].append(ledger)
        elif is_watched(ledger, records[root]):
            still_open[root].append(ledger)
    discovery.named_apart([ledger for root in roots for ledger in still_open[root]])
    return [Project(root, still_open[root], closed[root]) for root in roots]


def _as_committed(top: Path, paths: list[Path], staged: Snapshot) -> list[Ledger]:
    """The staged ledger where there is one, else the one on disk."""
    blob_of = {}
    for path in paths:
        staged_entry = staged.entries.get(commit_names.name_of(path, top, staged))
        if staged_entry and entry.is_regular_file(staged_entry):
            blob_of[path] = entry.blob_of(staged_entry)
    contents = git.blobs(top, list(blob_of.values()))
    ledgers = []
    for path in paths:
        file = fs.label(path, top)
        if blob_of.get(path) in contents:
            ledgers.append(parse.parse(contents[blob_of[path]], path, file))
        else:
            ledgers.append(parse.load(path, file))
    return ledgers


class _Unstaged:
    """What the commit leaves out. It is looked at only to explain a gate that is not met."""

    def __init__(self, top: Path, ledgers: list[Ledger], staged: Snapshot) -> None:
        self._top = top
        self._ledgers = ledgers
        self._staged = staged

    def is_met_in_full_checkout(self, status: GateStatus) -> bool:
        """The commit holds what a sparse checkout leaves out, so a pass that saw it all is good."""
        return bool(self._staged.absent) and status.gate in self._met_in_full_checkout

    def is_met_with_new_files(self, status: GateStatus) -> bool:
        return status.gate in self._met_with_new_files

    def new_inputs(self, status: GateStatus) -> set[str]:
        inputs = self._with_new_files.select(status.ledger, status.ledger.inputs_of(status.gate))
        return inputs.entries.keys() - self._staged.entries.keys()

    def is_met_on_disk(self, status: GateStatus) -> bool:
        return (status.ledger.path, status.gate.id) in self._met_on_disk

    def edits(self, status: GateStatus) -> list[str]:
        """The files to stage, for a gate that is met on disk."""
        ledger = status.ledger
        patterns = ledger.inputs_of(status.gate)
        names = differences(
            self._with_new_files.select(ledger, patterns).entries,
            self._files_on_disk.select(ledger, patterns).entries,
        )
        if self._ledgers_on_disk[ledger.path].source.data != ledger.source.data:
            names.append(fs.label(self.path_to_stage(ledger), self._top))
        return list(dict.fromkeys(names))

    def path_to_stage(self, ledger: Ledger) -> Path:
        return commit_names.path_to_stage(ledger.path, self._top, self._staged)

    @cached_property
    def _working(self) -> Snapshot:
        return snapshot.working(self._top)

    @cached_property
    def _met_in_full_checkout(self) -> set[Gate]:
        everything = Snapshot(self._staged.entries, set())
        statuses = state.assess(self._ledgers, InputIndex(self._ledgers, lambda _: everything))
        return {status.gate for status in statuses if status.state.is_met}

    @cached_property
    def _with_new_files(self) -> InputIndex:
        """A file that this commit deletes is not a new one, even if it is still on disk."""
        old = {}
        if git.head(self._top):
            old = snapshot.committed(self._top, "HEAD").entries
        new = {name: entry for name, entry in self._working.entries.items() if name not in old}
        staged = self._staged.entries
        both = Snapshot(new | staged, new.keys() - staged.keys(), self._staged.absent)
        return InputIndex(self._ledgers, lambda _: both)

    @cached_property
    def _met_with_new_files(self) -> set[Gate]:
        statuses = state.assess(self._ledgers, self._with_new_files)
        return {status.gate for status in statuses if status.state.is_met}

    @cached_property
    def _ledgers_on_disk(self) -> dict[Path, Ledger]:
        return {ledger.path: edit.reread(ledger) for ledger in self._ledgers}

    @cached_property
    def _files_on_disk(self) -> InputIndex:
        return InputIndex(list(self._ledgers_on_disk.values()), lambda _: self._working)

    @cached_property
    def _met_on_disk(self) -> set[tuple[Path, str]]:
        statuses = state.assess(list(self._ledgers_on_disk.values()), self._files_on_disk)
        return {(status.ledger.path, status.gate.id) for status in statuses if status.state.is_met}
