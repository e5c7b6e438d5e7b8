"""Each gate's last run, kept locally. It explains states and never decides one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.evidence import line_format
from gate_check.inputs.index import parse_listing
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Gate, Ledger
from gate_check.storage import store


@dataclass(eq=False, repr=False)
class LastRun:
    """For a manual gate, its last attestation or review. Bulky values are blobs, named by their hash."""

    at: Annotated[str, Stored("at")]
    definition: Annotated[str, Stored("definition")]
    outcome: Annotated[str, Stored("outcome")]
    inputs: Annotated[str, Stored("inputs")] = ""
    listing_blob: Annotated[str, Stored("listing_blob")] = ""
    detail: Annotated[str, Stored("detail")] = ""
    excerpt: Annotated[list[str], Stored("excerpt")] = field(default_factory=list)
    check: Annotated[str | None, Stored("check")] = None
    expect: Annotated[str | None, Stored("expect")] = None
    cwd: Annotated[str, Stored("cwd")] = ""
    shell: Annotated[str, Stored("shell")] = ""
    exit: Annotated[int | None, Stored("exit")] = None
    seconds: Annotated[float, Stored("seconds")] = 0
    path_blob: Annotated[str, Stored("path_blob")] = ""
    output_blob: Annotated[str, Stored("output_blob")] = ""
    failed_at: Annotated[str | None, Stored("failed_at")] = (
        None  # when this definition was last seen to fail
    )


@dataclass(eq=False, repr=False)
class Litter:
    """The untracked files that a run wrote."""

    written: Annotated[dict[str, int], Stored("written")] = field(
        default_factory=dict
    )  # each with its date afterwards
    created: Annotated[list[str], Stored("created")] = field(
        default_factory=list
    )  # those that some run brought into being


@dataclass(eq=False, repr=False)
class RunHistory:
    gates: Annotated[dict[str, LastRun], Stored("gates")] = field(default_factory=dict)
    litter: Annotated[Litter, Stored("litter")] = field(default_factory=Litter)
    proofs: Annotated[dict[str, str], Stored("proofs")] = field(
        default_factory=dict
    )  # by proof key: what `prove` last said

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
