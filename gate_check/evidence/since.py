"""Disclosures from git alone: how the committed ledgers have been weakened since a base. CI has no local history."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gate_check import git
from gate_check.errors import GateCheckError
from gate_check.evidence import line, snapshot, terms
from gate_check.evidence.inputs import Files
from gate_check.evidence.snapshot import Snapshot
from gate_check.evidence.terms import Change, Disclosure, Terms
from gate_check.files import label
from gate_check.ledger import parse, places
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project


@dataclass
class _Promise:
    """A ledger's terms, each as it was first committed."""

    latest: Ledger
    terms: Terms
    spent: Counter[tuple[str, str]]
    titles: dict[str, str] = field(default_factory=dict)
    from_the_base: frozenset[str] = frozenset()

    def departures(self, now: Terms) -> Iterator[tuple[Change, str | None]]:
        reasons = dict((_amendments(self.latest) - self.spent).keys())
        return ((change, reasons.get(change.id)) for change in terms.changes(self.terms, now))

    @property
    def is_kept(self) -> bool:
        all_ticked = all(gate.ticked and not line.is_pending(gate.evidence) for gate in self.latest.gates)
        return all_ticked and all(why for _, why in self.departures(terms.of_ledger(self.latest, self.terms.protected)))


def disclosures(project: Project, files: Files, base: str) -> list[Disclosure]:
    top = places.worktree_top(project.root)
    if not top:
        raise GateCheckError("is not in a git worktree, and --base needs one", project.root)
    start = git.line(top, "merge-base", git.commit_named(top, base), "HEAD", allow=(1,))
    if not start:
        raise GateCheckError(f"--base {base} shares no history with HEAD; fetch it all (fetch-depth: 0)")
    present = {ledger.path: ledger for ledger in (*project.ledgers, *project.closed)}
    found: list[Disclosure] = []
    promises = []
    listing = cache(lambda commit: snapshot.committed(top, commit))
    for path, versions in _committed_versions(project, top, start).items():
        if path not in present and path.exists():
            continue  # in another scope
        promise = None
        for commit, ledger in [*versions, (None, present.get(path))]:
            if (
                promise
                and (ledger is None or ledger.closed or ledger.title != promise.latest.title)
                and promise.is_kept
            ):
                promise = None
            if promise and ledger and ledger.closed:
                found += _ended(promise, "its ledger was closed unfinished", ledger.closed)
                promise = None
            elif ledger and not ledger.closed and not ledger.errors:
                promise = _extended(
                    promise, ledger, listing(commit) if commit and ledger.protect else None, bool(commit)
                )
                promise.from_the_base = frozenset(promise.terms.gates) if commit == start else promise.from_the_base
        promises += [(promise, present.get(path))] if promise else []
    for promise, ledger in promises:
        if ledger is None:
            found += _ended(promise, "its ledger was deleted", None)
        elif not ledger.errors:
            now = terms.of_ledger(ledger, files.select(ledger, ledger.protect).entries if ledger.protect else {})
            for change, reason in promise.departures(now):
                found.append(Disclosure(change.kind, f"{ledger.name}:{change.id}", change.detail, ledger.file, reason))
    return _without_moves(found, [promise for promise, _ in promises], project)


def _extended(promise: _Promise | None, ledger: Ledger, files: Snapshot | None, is_committed: bool) -> _Promise:
    promise = promise or _Promise(ledger, Terms(terms.of_header(ledger)), _amendments(ledger))
    promise.latest = ledger
    for gate in ledger.gates if is_committed else ():
        if not gate.placeholder:
            promise.terms.header = promise.terms.header if promise.terms.gates else terms.of_header(ledger)
            promise.terms.gates.setdefault(gate.id, terms.of_gate(gate))
            promise.titles.setdefault(gate.id, gate.title)
    if not promise.terms.gates:
        promise.terms.header = terms.of_header(ledger)
    elif files:
        protected = Files([ledger], lambda _: files).select(ledger, ledger.protect).entries
        promise.terms.protected = protected | promise.terms.protected
    return promise


def _ended(promise: _Promise, how: str, reason: str | None) -> Iterator[Disclosure]:
    ledger = promise.latest
    for gate_id, keys in promise.terms.gates.items():
        yield Disclosure(
            terms.REMOVED, f"{ledger.name}:{gate_id}", f"{how}; {terms.describe(keys)}", ledger.file, reason
        )


def _without_moves(found: list[Disclosure], promises: list[_Promise], project: Project) -> list[Disclosure]:
    """A gate that has only moved, to another id or ledger, was not removed."""
    before: Counter[str] = Counter()
    identities = {}
    for promise in promises:
        for gate_id, keys in promise.terms.gates.items():
            identity = terms.identity(promise.titles[gate_id], keys, promise.terms.header)
            identities[f"{promise.latest.name}:{gate_id}"] = identity
            before[identity] += gate_id in promise.from_the_base
    now = Counter(
        terms.identity(gate.title, terms.of_gate(gate), terms.of_header(ledger))
        for ledger in project.ledgers
        for gate in ledger.gates
    )
    moved = {name for name, identity in identities.items() if now[identity] >= max(before[identity], 1)}
    return [one for one in found if one.kind != terms.REMOVED or one.gate not in moved]


def _amendments(ledger: Ledger) -> Counter[tuple[str, str]]:
    return Counter((one.id, one.reason) for one in ledger.statements if one.key == "AMENDED")


def _committed_versions(project: Project, top: Path, start: str) -> dict[Path, list[tuple[str | None, Ledger | None]]]:
    """Each ledger at the base, and at each later commit that changed or deleted it."""
    named = [git.name_of(ledger.path, top) for ledger in project.ledgers if ledger.path.is_relative_to(top)]
    usual = (places.ROOT_LEDGER, places.LEDGER_FOLDER, places.SCOPES_FOLDER)
    watched = named if project.named else [git.name_of(project.root / name, top) for name in usual]
    later = git.line(
        top, "--literal-pathspecs", "rev-list", "--reverse", "--topo-order", f"{start}..HEAD", "--", *watched
    )
    versions: dict[Path, list[tuple[str | None, Ledger | None]]] = defaultdict(list)
    previous: dict[str, str] = {}
    for commit in (start, *later.split()):
        entries = snapshot.tree_entries(top, commit, watched)
        names = (
            [name for name in named if name in entries]
            if project.named
            else places.ledgers_among(entries, git.name_of(project.root, top))
        )
        current = {name: entries[name].split()[1] for name in names}
        blobs = git.blobs(top, [blob for name, blob in current.items() if previous.get(name) != blob])
        for name in sorted({name for name, _ in previous.items() ^ current.items()}):
            path = git.on_disk(top, name)
            data = blobs.get(current.get(name, ""))
            versions[path].append(
                (commit, None if data is None else parse.parse(data, path, label(path, project.root)))
            )
        previous = current
    return versions
