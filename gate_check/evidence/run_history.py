"""Each gate's last run, kept locally. It explains states and never decides one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gate_check.evidence import line_format
from gate_check.inputs.index import parse_listing
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Gate, Ledger
from gate_check.storage import store


@dataclass(eq=False, repr=False)
class LastRun:
    """For a manual gate, its last attestation or review. Bulky values are blobs, named by their hash."""

    at: str
    definition: str
    outcome: str
    inputs: str = ""
    listing_blob: str = ""
    detail: str = ""
    excerpt: list[str] = field(default_factory=list)
    check: str | None = None
    expect: str | None = None
    cwd: str = ""
    shell: str = ""
    exit: int | None = None
    seconds: float = 0
    path_blob: str = ""
    output_blob: str = ""
    failed_at: str | None = None  # when this definition was last seen to fail


@dataclass(eq=False, repr=False)
class Litter:
    """The untracked files that a run wrote."""

    written: dict[str, int] = field(default_factory=dict)  # each with its date afterwards
    created: list[str] = field(default_factory=list)  # those that some run brought into being


@dataclass(eq=False, repr=False)
class RunHistory:
    gates: dict[str, LastRun] = field(default_factory=dict)
    litter: Litter = field(default_factory=Litter)
    proofs: dict[str, str] = field(default_factory=dict)  # by proof key: what `prove` last said

    def of(self, gate: Gate) -> LastRun | None:
        """The gate's last run, if it was under its present definition."""
        last = self.gates.get(gate.id)
        return last if last and last.definition == line_format.definition(gate) else None

    def note(self, gate: Gate, run: LastRun) -> None:
        earlier = self.of(gate)
        run.failed_at = run.failed_at or (earlier.failed_at if earlier else None)
        self.gates[gate.id] = run


def load(ledger: Ledger) -> RunHistory:
    return store.load(ledger.root, _name(ledger), RunHistory) or RunHistory()


@contextmanager
def editing(ledger: Ledger) -> Iterator[RunHistory]:
    with store.locked(ledger.root):
        history = load(ledger)
        yield history
        ids = {gate.id for gate in ledger.gates}
        history.gates = {gate_id: run for gate_id, run in history.gates.items() if gate_id in ids}
        history.proofs = dict(list(history.proofs.items())[-2 * len(ids) :])
        store.save(ledger.root, _name(ledger), history)


def last_litter(root: Path) -> Litter:
    """That of the project's last run, whichever ledgers it ran."""
    return store.load(root, "litter.json", Litter) or Litter()


def save_litter(root: Path, ran: list[Ledger], litter: Litter) -> None:
    store.save(root, "litter.json", litter)
    for ledger in ran:
        with editing(ledger) as past:
            past.litter = litter


def listing(root: Path, blob: str) -> Listing | None:
    data = store.load_blob(root, blob)
    return None if data is None else parse_listing(data)


def _name(ledger: Ledger) -> str:
    return f"runs/{store.key(ledger.key)}.json"
