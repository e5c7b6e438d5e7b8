"""From bytes to a Ledger.

A way of writing that can mean only one thing is accepted, an ambiguous one is an error, and nothing
that looks like a gate or a check is dropped in silence. `reader` finds the gates and their fields,
and `interpret` gives the fields their meaning.
"""

from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.ledger import interpret, kept_evidence, layout, source
from gate_check.ledger.model import Ledger, stem
from gate_check.ledger.reader import GATE_FORM, Reader
from gate_check.system import fs


def load(path: Path, file: str | None = None) -> Ledger:
    """Read and parse a ledger. What is wrong with it, unreadable included, is in its `errors`."""
    try:
        ledger = parse(fs.read(path, source.LARGEST), path, file)
    except GateCheckError as error:
        return _unreadable(path, file or path.name, error)
    if ledger.is_standing:
        return kept_evidence.applied(ledger)
    return ledger


def parse(data: bytes, path: Path, file: str | None = None) -> Ledger:
    """Parse `data` as the ledger at `path`, which messages call `file`."""
    file = file or path.name
    try:
        ledger = Ledger(path, layout.root_of(path), file, stem(path), source.decode(data, file))
        reader = Reader(ledger)
        reader.read()
        if not reader.has_conflict:
            interpret.interpret(ledger, reader.statement_fields)
    except GateCheckError as error:
        return _unreadable(path, file, error)
    if not ledger.gates and not ledger.errors:
        ledger.errors.append(Problem(f"ledger contains zero live gates; {GATE_FORM}", file))
    if ledger.is_standing:
        ledger.looks_like_ledger = True  # emptying it must not make the hooks leave it be
        for gate in ledger.gates:
            gate.implied_regression = "the project, as a standing gate"
    ledger.errors.sort(key=lambda problem: problem.line or 0)
    return ledger


def _unreadable(path: Path, file: str, error: GateCheckError) -> Ledger:
    ledger = Ledger(path, layout.base_of(path), file, stem(path), source.decode(b"", file))
    ledger.looks_like_ledger = True
    ledger.errors = [problem._replace(file=file) for problem in error.problems]
    return ledger
