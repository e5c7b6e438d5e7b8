"""Which gates `ci` runs, and what the branch has done to the gates."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.structs import Struct, field
from gate_check.base.text import join_limited
from gate_check.ci import versions
from gate_check.ci.commits import Commits
from gate_check.ci.versions import Ledgers, Versions
from gate_check.contract import diff
from gate_check.contract.amendments import AmendedLine, lines_in
from gate_check.contract.diff import Change, ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.finished import was_closed_as_finished
from gate_check.evidence import line_format
from gate_check.ledger import discovery, layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.term_values import gate_terms
from gate_check.system import fs, git


class GateChange(NamedTuple):
    how: str  # added, changed, removed, closed or retired
    file: str
    gate: Gate


class Plan(Struct):
    commits: Commits
    project: Project  # the branch's own ledgers, then those that only guard
    roots: list[Path] = field(default_factory=list)
    changes: list[GateChange] = field(default_factory=list)
    # Gates that are not run, or not as REF has them, on the strength of a reason.
    excused: list[Disclosure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make(root: Path, commits: Commits) -> Plan:
    return _Planner(root, commits).plan


class _Planner:
    def __init__(self, root: Path, commits: Commits) -> None:
        project = Project(
            root, [], [], named=True, base=commits.fork, branch_tips=commits.branch_tips
        )
        self.plan = Plan(commits, project)
        self._ref = commits.name
        self._versions = Versions(root, commits.top)
        all_at_fork = self._versions.at(commits.fork)
        all_on_disk = self._versions.on_disk()
        self._at_fork = self._without_specimens(all_at_fork)
        self._at_ref = self._at_fork
        if commits.ref != commits.fork:
            self._at_ref = self._without_specimens(self._versions.at(commits.ref))
            self.plan.notes.append(
                f"HEAD lacks commits of {self._ref}, so the tasks that arrived there since are not "
                "run, and its standing gates may need them; merge it in, or check the merge commit"
            )
        self._on_disk = self._without_specimens(all_on_disk, known=self._at_fork)
        self._renamed_roots = self._leave_out_renamed(commits.top)
        self._now_at = versions.pairs(self._at_fork, self._on_disk)
        self._earlier = {now: self._at_fork[then] for then, now in self._now_at.items()}
        self._refuse_broken_at_ref()
        self._note_specimens(all_at_fork, all_on_disk)

        changed = [path for path in self._on_disk if self._is_changed(path)]
        self._own = {path: self._to_run(path) for path in self._with_their_tasks(changed)}
        self._note_changes(changed)
        self._note_given_up(changed)
        own = [ledger for ledger in self._own.values() if ledger.gates or ledger.errors]
        _mark_unknown_bases(own)
        guards = [self._guard(path) for path in self._at_ref]
        project.ledgers = _named([*own, *(guard for guard in guards if guard.gates)])
        project.closed = [
            ledger
            for path, ledger in self._on_disk.items()
            if ledger.closed and path == ledger.origin and path not in self._own
        ]
        found = (*self._at_fork.values(), *self._on_disk.values())
        self.plan.roots = sorted({root, *(ledger.root for ledger in found)})

    def _without_specimens(self, ledgers: Ledgers, known: Ledgers | None = None) -> Ledgers:
        """Plenty of projects have a GATES.md that is about something else."""
        return {
            path: ledger
            for path, ledger in ledgers.items()
            if (ledger.looks_like_ledger or path in (known or ()))
            and not self._versions.is_a_specimen(ledger, {**ledgers, **(known or {})})
        }

    def _leave_out_renamed(self, top: Path) -> set[Path]:
        """Their gates are run in the new folders, which this returns, as the branch's own."""
        old_roots = {ledger.root for ledger in self._at_fork.values()}
        roots = {ledger.root for ledger in self._on_disk.values()}
        renamed = self._versions.renamed(
            self.plan.commits.fork, old_roots - roots, roots - old_roots
        )
        for root in sorted(renamed):
            self._at_fork = {path: one for path, one in self._at_fork.items() if one.root != root}
            self._at_ref = {path: one for path, one in self._at_ref.items() if one.root != root}
            self.plan.notes.append(f"{fs.label(root, top)} was renamed, and its gates went along")
        return set(renamed.values())

    def _refuse_broken_at_ref(self) -> None:
        remedy = f"so what it guards is not known; mend it on {self._ref} first, without this check"
        for ledger in self._at_ref.values():
            if ledger.is_open and ledger.errors:
                error = ledger.errors[0]
                message = f"does not parse at {self._ref} ({error.message}), {remedy}"
                raise GateCheckError(message, ledger.file, error.line)

    def _note_specimens(self, at_fork: Ledgers, on_disk: Ledgers) -> None:
        files = [
            ledger.file
            for path, ledger in on_disk.items()
            if ledger.looks_like_ledger
            and path not in self._on_disk
            and (path not in at_fork or self._has_changed_files(ledger.root))
        ]
        if files:
            self.plan.notes.append(
                f"taken for examples or test data, and not run: {join_limited(files)}; "
                "to check such a project, name its folder with --root"
            )

    def _has_changed_files(self, folder: Path) -> bool:
        commits = self.plan.commits
        if not folder.is_relative_to(commits.top):
            return False
        name = f":(literal){git.name_of(folder, commits.top)}"
        return bool(git.run(commits.top, "diff-index", "--cached", commits.fork, "--", name))

    def _is_changed(self, path: Path) -> bool:
        ledger = self._on_disk[path]
        earlier = self._earlier.get(path)
        if earlier is None or earlier.is_open != ledger.is_open:
            return True
        return versions.differ(earlier, ledger)

    def _with_their_tasks(self, changed: list[Path]) -> list[Path]:
        """What was asked is judged with every ledger of its task."""
        whole_tasks = set()
        for path in changed:
            ledger = self._on_disk[path]
            is_top = ledger.requirements or ledger.origin.name == layout.ROOT_LEDGER
            if ledger.closed is None and (is_top or ledger.is_retired):
                whole_tasks.add(_task_of(ledger))
        paths = []
        for path, ledger in self._on_disk.items():
            is_in_a_task = ledger.closed is None and not ledger.is_standing
            if path in changed and not _is_given_up(ledger):
                paths.append(path)
            elif is_in_a_task and _task_of(ledger) in whole_tasks:
                paths.append(path)
        return paths

    def _to_run(self, path: Path) -> Ledger:
        """The branch's ledger, with no committed pass and none of the base's reasons."""
        ledger = self._on_disk[path]
        earlier = self._earlier.get(path)
        had_passed = set()
        if earlier:
            had_passed = {line_format.definition(gate) for gate in earlier.gates if gate.ticked}
        gates = []
        for gate in ledger.gates:
            if ledger.is_standing and not self._is_run_or_noted(gate, ledger, earlier):
                continue
            if line_format.definition(gate) in had_passed and gate.regression is None:
                gate = gate._replace(implied_regression=f"what had passed at {self._ref}")
            gates.append(_without_its_pass(gate))
        new_lines = {line.statement for line in self._new_lines(path)}
        statements = [one for one in ledger.statements if one.key != "AMENDED" or one in new_lines]
        to_run = _pinned(ledger, gates)._replace(statements=statements)
        is_older = earlier is not None and earlier.title == ledger.title
        to_run.began_earlier = is_older or ledger.root in self._renamed_roots
        if path != ledger.path:
            to_run.revision = path.name  # it is archived, and another has taken its place
        return to_run

    def _is_run_or_noted(self, gate: Gate, standing: Ledger, earlier: Ledger | None) -> bool:
        """A manual gate is skipped, and so is one that was already handed off. Each gets a note."""
        if not gate.check:
            self.plan.notes.append(f"{standing.qualified(gate)} has no CHECK, so it is not judged")
            return False
        handed_off = [one.id for one in earlier.gates if one.handoff] if earlier else []
        if gate.handoff and gate.id in handed_off:
            self.plan.notes.append(f"{standing.qualified(gate)} is handed off, so it is not run")
            return False
        return True

    def _new_lines(self, path: Path) -> list[AmendedLine]:
        """The `AMENDED:` lines that the branch wrote in this file."""
        earlier = self._earlier.get(path)
        old = Counter(_words(line) for line in lines_in(earlier)) if earlier else Counter()
        new = []
        for line in lines_in(self._on_disk[path]):
            if old[_words(line)]:
                old[_words(line)] -= 1
            else:
                new.append(line)
        return new

    def _guard(self, path: Path) -> Ledger:
        """A ledger as REF has it, with the gates that must still hold and are not run anyway."""
        ledger = self._at_ref[path]
        gates = []
        is_run_anyway = self._now_at.get(path) in self._own
        candidates = []
        if ledger.is_open:
            candidates = ledger.gates
        for gate in candidates:
            if ledger.is_standing:
                must_hold = bool(gate.check) and not gate.handoff
                if not is_run_anyway:
                    self._is_run_or_noted(gate, ledger, ledger)
            else:
                must_hold = self._has_passed(path, gate)
            if must_hold and not self._is_answered_for(path, gate):
                implied = gate.regression or f"what had passed at {self._ref}"
                gates.append(
                    _without_its_pass(gate)._replace(implied_regression=implied, covers=[])
                )
        guard = _pinned(ledger, gates)._replace(statements=[], requirements=[], context=[])
        guard.revision = self._ref
        return guard

    def _has_passed(self, path: Path, gate: Gate) -> bool:
        """If HEAD is behind, it lacks the work for what was ticked since."""
        if not gate.ticked or not gate.check or gate.handoff or path not in self._at_fork:
            return False
        return any(one.ticked and one.id == gate.id for one in self._at_fork[path].gates)

    def _is_answered_for(self, path: Path, gate: Gate) -> bool:
        """Whether the branch runs the same check itself, or says why it does not."""
        now_at = self._now_at.get(path)
        if now_at is None:
            return False
        ledger = self._on_disk[now_at]
        successor = None
        if now_at in self._own:
            successor = {one.id: one for one in ledger.gates}.get(gate.id)
        elif not _is_given_up(ledger):
            return False
        if successor and line_format.definition(successor) == line_format.definition(gate):
            return not successor.handoff
        reasons = [one.statement for one in self._new_lines(now_at) if one.statement.id == gate.id]
        if not reasons:
            return False
        agreed = gate_terms(gate)
        kind = ChangeKind.CHANGED if successor else ChangeKind.REMOVED
        detail = f"it is not run as {self._ref} has it; {diff.describe(agreed)}"
        lines = diff.lines_between(agreed, gate_terms(successor) if successor else {})
        change = Change(kind, gate.id, detail)
        excused = Disclosure(change, ledger.name, ledger.file, reasons[-1].reason, lines=lines)
        self.plan.excused.append(excused)
        return True

    def _note_given_up(self, changed: list[Path]) -> None:
        for path in changed:
            ledger = self._on_disk[path]
            if _is_given_up(ledger):
                change = Change(ChangeKind.REMOVED, "CLOSED", f"{ledger.file} was closed")
                self.plan.excused.append(
                    Disclosure(change, ledger.name, ledger.file, ledger.closed)
                )

    def _note_changes(self, changed: list[Path]) -> None:
        for path in changed:
            self.plan.changes += _gate_changes(self._earlier.get(path), self._on_disk[path])
        for path, ledger in self._at_fork.items():
            if ledger.is_open and path not in self._now_at:
                self.plan.changes += [GateChange("removed", ledger.file, x) for x in ledger.gates]


def _gate_changes(before: Ledger | None, after: Ledger) -> list[GateChange]:
    old = {gate.id: gate for gate in before.gates} if before else {}
    changes = []
    for gate in after.gates:
        earlier = old.pop(gate.id, None)
        hows = []
        if earlier is None:
            hows.append("added")
        elif not diff.ask_the_same(gate_terms(earlier), gate_terms(gate)):
            hows.append("changed")
        if not after.is_open and (before is None or before.is_open):
            hows.append("closed" if after.closed else "retired")
        changes += [GateChange(how, after.file, gate) for how in hows]
    return changes + [GateChange("removed", after.file, gate) for gate in old.values()]


def _words(line: AmendedLine) -> str:
    """What no formatter changes."""
    return "".join(filter(str.isalnum, line.text))


def _task_of(ledger: Ledger) -> tuple[Path, Path | None, str | None]:
    return ledger.root, ledger.retired_folder, ledger.scope


def _is_given_up(ledger: Ledger) -> bool:
    """One that was closed as finished still claims that its gates are met."""
    if ledger.closed is None:
        return False
    return ledger.is_standing or not was_closed_as_finished(ledger)


def _without_its_pass(gate: Gate) -> Gate:
    if not gate.check:
        return gate
    return gate._replace(ticked=False, kept_evidence="")


def _pinned(ledger: Ledger, gates: list[Gate]) -> Ledger:
    texts = {key: text for key, text in ledger.header_texts.items() if key != "CLOSED"}
    return ledger._replace(gates=gates, header_texts=texts, is_pinned=True)


def _mark_unknown_bases(own: list[Ledger]) -> None:
    """Of several tasks on one branch, a later one may mend what an earlier one broke."""
    new = [ledger for ledger in own if not ledger.only_guards and not ledger.began_earlier]
    tasks_in_root = Counter(root for root, _, _ in set(map(_task_of, new)))
    for ledger in new:
        ledger.began_earlier = tasks_in_root[ledger.root] > 1


def _named(ledgers: list[Ledger]) -> list[Ledger]:
    """The task's come first. A second version of one file is named after the first."""
    ledgers = sorted(ledgers, key=lambda ledger: ledger.only_guards)
    first_of: dict[str, Ledger] = {}
    for ledger in ledgers:
        first_of.setdefault(ledger.file, ledger)
    discovery.named_apart(list(first_of.values()))
    for ledger in ledgers:
        if first_of[ledger.file] is not ledger:
            ledger.name = f"{first_of[ledger.file].name}@base"
    return ledgers
