"""Whether the gates are met for the content that is about to be committed."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gate_check.base.errors import Problem
from gate_check.base.text import join_limited
from gate_check.coordination import sessions
from gate_check.evidence import state
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex, differences
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import discovery, edit, layout, parse
from gate_check.ledger.model import Ledger
from gate_check.system import fs, git


@dataclass
class Findings:
    errors: list[Problem] = field(default_factory=list)
    unmet: list[GateStatus] = field(default_factory=list)
    handoffs: list[GateStatus] = field(default_factory=list)
    left_out: set[str] = field(
        default_factory=set
    )  # inputs that the passes relied on, and the commit lacks


def examine(top: Path, roots: list[Path], index: Path | None) -> Findings:
    findings = Findings()
    staged, working = snapshot.staged(top, index), cache(snapshot.working)
    ledgers = _as_committed(top, roots, staged)
    on_disk = list(map(edit.reread, ledgers))
    findings.errors = [problem for ledger in ledgers for problem in ledger.errors]
    committed = InputIndex(ledgers, lambda _: staged)

    def with_new_files(_: Path) -> Snapshot:
        """A file that this commit deletes is not a new one, even if it is still on disk."""
        old = snapshot.committed(top, "HEAD").entries if git.head(top) else {}
        new = {name: entry for name, entry in working(top).entries.items() if name not in old}
        return Snapshot(new | staged.entries, new.keys() - staged.entries.keys())

    generous, present = InputIndex(ledgers, with_new_files), InputIndex(on_disk, working)
    more_generously = cache(lambda: {one.gate: one for one in state.assess(ledgers, generous)})
    met_on_disk = cache(
        lambda: {
            (s.ledger.path, s.gate.id): s for s in state.assess(on_disk, present) if s.state.is_met
        }
    )
    for status in state.assess(ledgers, committed):
        ledger, patterns = status.ledger, status.ledger.inputs_of(status.gate)
        if status.state.is_handoff:
            findings.handoffs.append(status)
        elif status.state is State.STALE and more_generously()[status.gate].state.is_met:
            findings.left_out |= (
                generous.select(ledger, patterns).entries.keys() - staged.entries.keys()
            )
        elif status.state.is_unmet:
            if twin := met_on_disk().get((ledger.path, status.gate.id)):
                unstaged = differences(
                    generous.select(ledger, patterns).entries,
                    present.select(ledger, patterns).entries,
                )
                unstaged += [ledger.file] if twin.ledger.source.data != ledger.source.data else []
                status = status._replace(
                    reason=f"met only with unstaged edits; stage {join_limited(unstaged)}"
                )
            findings.unmet.append(status)
    return findings


def _as_committed(top: Path, roots: list[Path], staged: Snapshot) -> list[Ledger]:
    """The staged ledger where there is one, else the one on disk."""
    paths: set[Path] = set()
    for root in roots:
        folders = [root, *(root / layout.SCOPES_FOLDER / scope for scope in layout.scopes(root))]
        paths.update(path for folder in folders for path in layout.ledgers_in(folder))
        paths.update(
            git.on_disk(top, name)
            for name in layout.ledgers_among(staged.entries, git.name_of(root, top))
        )
    entries = {path: staged.entries.get(git.name_of(path, top), "") for path in sorted(paths)}
    ids = {path: entry.split()[1] for path, entry in entries.items() if entry.startswith("100")}
    blobs = git.blobs(top, list(ids.values()))
    ledgers = [
        parse.parse(blobs[ids[path]], path, fs.label(path, top))
        if ids.get(path) in blobs
        else parse.load(path, fs.label(path, top))
        for path in entries
    ]
    known = {root: sessions.load(root).owners for root in roots}
    real = [one for one in ledgers if one.looks_like_ledger or one.key in known.get(one.root, ())]
    return discovery.named_apart([ledger for ledger in real if ledger.closed is None])
