"""Each gate's last run, kept in local history. It can take a pass away, and never gives one."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.evidence import line_format
from gate_check.inputs.selection import parse_listing
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Gate, Ledger
from gate_check.storage import store

_LAST_LITTER = "litter.json"


class Outcome(StrEnum):
    PASSED = "passed"
    ATTESTED = "attested"
    WRONG_OUTPUT = "wrong-output"
    NONZERO_EXIT = "nonzero-exit"
    NO_TESTS = "no-tests"
    TIMEOUT = "timeout"
    COULD_NOT_RUN = "could-not-run"

    @property
    def is_success(self) -> bool:
        return self in (Outcome.PASSED, Outcome.ATTESTED)

    @property
    def is_real_failure(self) -> bool:
        """The check ran to its end, with any tests that it has, and said no."""
        return self in (Outcome.NONZERO_EXIT, Outcome.WRONG_OUTPUT)

    @property
    def shows_it_can_fail(self) -> bool:
        """A check that could not run has shown nothing about the work."""
        return not self.is_success and self is not Outcome.COULD_NOT_RUN


class ProofVerdict(StrEnum):
    PROVEN = "PROVEN"
    VACUOUS = "VACUOUS"
    INCONCLUSIVE = "INCONCLUSIVE"


class LastRun(Struct):
    """For a manual gate, its last attestation. Bulky values are blobs, named by their hash."""

    at: Annotated[str, Stored("at")]
    definition: Annotated[str, Stored("definition")]
    outcome: Annotated[Outcome, Stored("outcome")]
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
    # When this definition was last seen to fail.
    failed_at: Annotated[str | None, Stored("failed_at")] = None
    tests_run: Annotated[int | None, Stored("tests_run")] = None  # if its runner was recognised
    # A digest of the task's base and the tests, and whether `finish` found that with those it
    # passes without the work.
    tests: Annotated[str, Stored("tests")] = ""
    is_vacuous: Annotated[bool, Stored("vacuous")] = False
    # Of a standing gate's failure: it failed no less before the work.
    was_red_before: Annotated[bool, Stored("red_before")] = False


class Litter(Struct):
    """The untracked files that a run wrote."""

    # Each with its modification time afterwards.
    written: Annotated[dict[str, int], Stored("written")] = field(default_factory=dict)
    # Those of them that some run created.
    created: Annotated[list[str], Stored("created")] = field(default_factory=list)


class RunHistory(Struct):
    """One ledger's."""

    gates: Annotated[dict[str, LastRun], Stored("gates")] = field(default_factory=dict)
    litter: Annotated[Litter, Stored("litter")] = field(default_factory=Litter)
    # What `prove` last said, by proof key.
    proofs: Annotated[dict[str, ProofVerdict], Stored("proofs")] = field(default_factory=dict)

    def last_run(self, gate: Gate) -> LastRun | None:
        """The gate's last run, if it was under its present definition."""
        last = self.gates.get(gate.id)
        if last is None or last.definition != line_format.definition(gate):
            return None
        return last

    def note(self, gate: Gate, run: LastRun) -> None:
        earlier = self.last_run(gate)
        if earlier and not run.failed_at:
            run.failed_at = earlier.failed_at
        if earlier and run.outcome.is_success and run.tests == earlier.tests:
            run.is_vacuous = earlier.is_vacuous
        self.gates[gate.id] = run


def load(ledger: Ledger) -> RunHistory:
    return store.load(ledger.root, _name(ledger), RunHistory) or RunHistory()


@contextmanager
def editing(ledger: Ledger) -> Iterator[RunHistory]:
    """Saving drops the runs of gates that are gone, and all but the latest proofs."""
    with store.locked(ledger.root):
        history = load(ledger)
        yield history
        ids = {gate.id for gate in ledger.gates}
        history.gates = {gate_id: run for gate_id, run in history.gates.items() if gate_id in ids}
        history.proofs = dict(list(history.proofs.items())[-2 * len(ids) :])
        store.save(ledger.root, _name(ledger), history)


def move(root: Path, old_key: str, new_key: str) -> None:
    """Send a ledger's history after it. Doing it again changes nothing."""
    with store.locked(root):
        history = store.load(root, _name_for(old_key), RunHistory)
        if history and store.save(root, _name_for(new_key), history):
            store.remove(root, _name_for(old_key))


def last_litter(root: Path) -> Litter:
    """That of the project's last run, whichever ledgers it ran."""
    return store.load(root, _LAST_LITTER, Litter) or Litter()


def save_litter(root: Path, ran: list[Ledger], litter: Litter) -> None:
    store.save(root, _LAST_LITTER, litter)
    for ledger in ran:
        with editing(ledger) as history:
            history.litter = litter


def listing(root: Path, blob: str) -> Listing | None:
    """The files that `Selection.saved_in` kept, unless they have been pruned."""
    data = store.load_blob(root, blob)
    if data is None:
        return None
    return parse_listing(data)


def _name(ledger: Ledger) -> str:
    return _name_for(ledger.key)


def _name_for(ledger_key: str) -> str:
    return f"runs/{store.key(ledger_key)}.json"
