"""The second half of parsing: give the fields that were found their meaning, or an error."""

from collections.abc import Iterator
from contextlib import contextmanager

from gate_check.base.errors import Problem
from gate_check.ledger import source, syntax, values
from gate_check.ledger.model import Field, Gate, Ledger, Statement


def interpret(ledger: Ledger, statements: list[Field]) -> None:
    for found in ledger.header:
        with _reported(ledger, found):
            _header_field(ledger, found)
    by_id: dict[str, Gate] = {}
    for gate in ledger.gates:
        if fault := _gate_fault(gate, by_id.setdefault(gate.id, gate)):
            ledger.errors.append(Problem(fault, ledger.file, gate.line))
        for found in gate.fields.values():
            with _reported(ledger, found):
                _gate_field(ledger, gate, found)
    for found in statements:
        with _reported(ledger, found):
            ids, reason = values.statement(found.key, found.value, by_id)
            ledger.statements += [
                Statement(found.key, gate_id, reason, found.line) for gate_id in ids
            ]
    for statement in ledger.statements:
        if statement.key != "AMENDED":
            gate = by_id[statement.id]
            if not gate.handoff or (gate.handoff.key, statement.key) == ("BLOCKED", "ABANDON"):
                gate.handoff = statement


@contextmanager
def _reported(ledger: Ledger, found: Field) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        ledger.errors.append(Problem(f"{found.key} {error}", ledger.file, found.line))


def _refuse_stray_bytes(found: Field) -> None:
    if source.has_stray_bytes(found.value):
        raise ValueError(
            "has a byte that is not UTF-8, so its meaning is unsure; save the file as UTF-8"
        )


def _header_field(ledger: Ledger, found: Field) -> None:
    _refuse_stray_bytes(found)
    if found.key == "OWNS":
        ledger.owns += tuple(values.owned_globs(found.value))
    elif found.key == "NEEDS":
        ledger.needs += tuple(values.needed_ledgers(found.value))
    elif found.key == "PROTECT":
        ledger.protect += tuple(values.file_globs(found.value))
    elif found.key == "INPUTS":
        ledger.inputs = values.input_globs(
            [*(ledger.inputs or ()), *values.file_globs(found.value)]
        )
    elif not values.is_reason(found.value):
        raise ValueError(
            "retires the ledger and needs a reason; say why, or delete the line to keep it open"
        )
    else:
        ledger.closed = found.value


def _gate_fault(gate: Gate, first: Gate) -> str | None:
    if first is not gate:
        return f"duplicate gate id {gate.id} (first declared on line {first.line}); give it an id of its own"
    if not gate.title:
        return f"gate outcome is blank; say after `{gate.id}:` what will be true"
    if (key := syntax.inline_key(gate.title)) and key not in gate.fields:
        return f"{key}: is inside the gate's title; put each key on an indented line of its own"
    return None


def _gate_field(ledger: Ledger, gate: Gate, found: Field) -> None:
    _refuse_stray_bytes(found)
    if found.key == "CHECK":
        if all(line.lstrip()[:1] in ("", "#") for line in found.value.split("\n")):
            raise ValueError(
                "is blank; give a command, or delete the line to make this a manual gate"
            )
        if not gate.expect and "\n" not in found.value and syntax.inline_key(found.value, "EXPECT"):
            raise ValueError("has EXPECT: on the same line; put each key on a line of its own")
    elif found.key == "EXPECT" and found.value:
        if "CHECK" not in gate.fields:
            raise ValueError(
                "has no CHECK to print it; add a CHECK, or delete the line to make this a manual gate"
            )
        values.validate_expectation(found.value)
    elif found.key == "INPUTS":
        gate.inputs = values.input_globs(values.file_globs(found.value))
    elif found.key == "TIMEOUT":
        gate.timeout = values.seconds(syntax.without_code_span(found.value))
    elif found.key == "BY" and gate.check:
        raise ValueError(
            "names who attests a manual gate, but this one has a CHECK; give the review a gate of its own"
        )
    elif found.key in ("BY", "REGRESSION") and not found.value:
        raise ValueError("is blank; give it a value, or delete the line")
