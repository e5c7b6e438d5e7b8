"""Disclosures from git alone: how the committed ledgers have been weakened since a base. CI has no local history."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.contract import terms
from gate_check.contract.terms import Amendments, Change, Disclosure, Terms
from gate_check.evidence import line_format
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import layout, parse
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.system import git, worktree
from gate_check.system.fs import label, names_in

_ARCHIVED = re.compile(r"((?:.*/)?)gates/closed/([^/]+)\.\d+\.md")


class _Version(NamedTuple):
    commit: str | None  # None for the working tree
    ledger: Ledger | None  # None once it is deleted


@dataclass
class _Promise:
    """A ledger's terms, each as it was first committed."""

    latest: Ledger
    terms: Terms
    amendments: Amendments
    identities: dict[str, str] = field(default_factory=dict)  # by gate id
    from_the_base: frozenset[str] = frozenset()
    departures: list[tuple[Change, str | None]] = field(default_factory=list)

    @property
    def is_kept(self) -> bool:
        is_met = all(gate.ticked and line_format.is_for(gate) for gate in self.latest.gates)
        return is_met and all(reason for _, reason in self.departures)

    def ended(self, how: str, reason: str | None) -> Iterator[Disclosure]:
        for gate_id, keys in self.terms.gates.items():
            detail = f"its ledger was {how}; {terms.describe(keys)}"
            yield Disclosure(
                terms.REMOVED, f"{self.latest.name}:{gate_id}", detail, self.latest.file, reason
            )


def disclosures(project: Project, files: InputIndex, base: str) -> list[Disclosure]:
    top = worktree.find_top(project.root)
    if not top:
        raise GateCheckError("is not in a git worktree, and --base needs one", project.root)
    start = git.line(top, "merge-base", git.commit_named(top, base), "HEAD", allow=(1,))
    if not start:
        raise GateCheckError(
            f"--base {base} shares no history with HEAD; fetch it all (fetch-depth: 0)"
        )
    view = cache(
        lambda commit: (
            InputIndex([], lambda _: snapshot.committed(top, commit)) if commit else files
        )
    )

    def protected(ledger: Ledger, commit: str | None) -> Listing:
        return view(commit).protected(ledger)

    found: list[Disclosure] = []
    promises = []
    for versions in _versions(project, top, start).values():
        earlier, promise = _follow(versions, start, protected)
        found += earlier
        if promise and versions[-1].ledger:
            ledger = versions[-1].ledger
            found += [
                Disclosure(one.kind, f"{ledger.name}:{one.id}", one.detail, ledger.file, why)
                for one, why in promise.departures
            ]
        elif promise:
            found += promise.ended("deleted", None)
        promises += [promise] if promise else []
    moved = _moved(promises, project, protected)
    return [one for one in found if one.kind != terms.REMOVED or one.gate not in moved]


def _follow(
    versions: list[_Version], start: str, protected: Callable[[Ledger, str | None], Listing]
) -> tuple[list[Disclosure], _Promise | None]:
    """What was given up along the way, and the promise that still stands."""
    given_up: list[Disclosure] = []
    promise = None
    for commit, ledger in versions:
        if (
            promise
            and promise.is_kept
            and (not ledger or ledger.closed or ledger.title != promise.latest.title)
        ):
            promise = None
        if not ledger or (ledger.errors and not ledger.closed) or (ledger.closed and not promise):
            continue
        if not promise or not promise.terms.gates:
            promise = _Promise(ledger, Terms(terms.of_header(ledger)), Amendments.before(ledger))
            promise.terms.protected = protected(ledger, start) if commit else {}
        now = terms.of_ledger(ledger, protected(ledger, commit))
        for gate in (gate for gate in ledger.gates if commit and not gate.placeholder):
            promise.terms.gates.setdefault(gate.id, now.gates[gate.id])
            promise.identities.setdefault(
                gate.id, terms.identity(gate.title, now.gates[gate.id], now.header)
            )
        promise.from_the_base = (
            frozenset(promise.terms.gates) if commit == start else promise.from_the_base
        )
        promise.terms.protected = now.protected | promise.terms.protected
        promise.latest, promise.departures = (
            ledger,
            promise.amendments.explain(terms.changes(promise.terms, now), ledger),
        )
        promise.amendments.spend(promise.departures, ledger)
        if ledger.closed:
            given_up += () if promise.is_kept else promise.ended("closed unfinished", ledger.closed)
            promise = None
    return given_up, promise


def _moved(
    promises: list[_Promise], project: Project, protected: Callable[[Ledger, str | None], Listing]
) -> set[str]:
    """The gates that have only gone to another id or ledger, with their tests as they were."""
    before = Counter(
        promise.identities[gate_id] for promise in promises for gate_id in promise.from_the_base
    )
    homes = defaultdict(list)
    for ledger in project.ledgers:
        for gate in ledger.gates:
            homes[terms.identity(gate.title, terms.of_gate(gate), terms.of_header(ledger))].append(
                ledger
            )
    return {
        f"{promise.latest.name}:{gate_id}"
        for promise in promises
        for gate_id, identity in promise.identities.items()
        if len(homes[identity]) >= max(before[identity], 1)
        and promise.terms.protected.items() <= protected(homes[identity][0], None).items()
    }


def _versions(project: Project, top: Path, start: str) -> dict[Path, list[_Version]]:
    """Each ledger at the base, at each later commit that changed it, and now."""
    named = [
        git.name_of(ledger.path, top)
        for ledger in project.ledgers
        if ledger.path.is_relative_to(top)
    ]
    usual = (layout.ROOT_LEDGER, layout.LEDGER_FOLDER, layout.SCOPES_FOLDER)
    watched = named if project.named else [git.name_of(project.root / name, top) for name in usual]
    later = git.line(
        top,
        "--literal-pathspecs",
        "rev-list",
        "--reverse",
        "--topo-order",
        f"{start}..HEAD",
        "--",
        *watched,
    )
    versions: dict[Path, list[_Version]] = defaultdict(list)
    previous: dict[str, str] = {}
    for commit in (start, *later.split()):
        entries = snapshot.tree_entries(top, commit, watched)
        names = (
            named
            if project.named
            else layout.ledgers_among(entries, git.name_of(project.root, top))
        )
        # A ledger that was closed and archived between two commits was last seen in the archive.
        current = {
            name: entries[name].split()[1]
            for name in (*filter(_ARCHIVED.fullmatch, entries), *names)
            if name in entries
        }
        blobs = git.blobs(
            top, [blob for name, blob in current.items() if previous.get(name) != blob]
        )
        for name in (
            name for name in current | previous if current.get(name) != previous.get(name)
        ):
            path, data = git.on_disk(top, _origin(name)), blobs.get(current.get(name, ""))
            if _origin(name) == name or (data and commit != start):
                ledger = (
                    None if data is None else parse.parse(data, path, label(path, project.root))
                )
                versions[path].append(_Version(commit, ledger))
        previous = current
    archive = project.root / layout.LEDGER_FOLDER / "closed"
    for name in (git.name_of(archive / name, top) for name in names_in(archive)):
        if name not in previous and _origin(name) != name:
            versions[git.on_disk(top, _origin(name))].append(
                _Version(None, parse.load(git.on_disk(top, name)))
            )
    present = {ledger.path: ledger for ledger in (*project.ledgers, *project.closed)}
    in_view = (
        path for path in versions if path in present or not path.exists()
    )  # the rest are in other scopes
    return {path: [*versions[path], _Version(None, present.get(path))] for path in in_view}


def _origin(name: str) -> str:
    """Where an archived ledger came from. Any other name is its own origin."""
    found = _ARCHIVED.fullmatch(name)
    return f"{found[1]}{'' if found[2] == 'GATES' else 'gates/'}{found[2]}.md" if found else name
