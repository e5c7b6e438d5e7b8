"""The second half of parsing: give each field its meaning, or report an error.

A reader takes one field, and stores its value or raises ValueError. A key that has no reader here
is plain text, or a list of it.
"""

from collections.abc import Callable

from gate_check.base import globs
from gate_check.base.errors import Problem
from gate_check.ledger import joined_keys, keys, limits, lists, source, syntax, values
from gate_check.ledger.keys import Form
from gate_check.ledger.model import Field, Gate, Ledger, Requirement, Statement


def interpret(ledger: Ledger, statement_fields: list[Field]) -> None:
    """Fill in the ledger's typed values and its statements, and add to its errors.

    Raises if its lists and statements are over their limits.
    """
    budget = limits.ListBudget(ledger.file)
    for field in ledger.header:
        try:
            _count_items(field, budget)
            _read_header_field(ledger, field)
        except ValueError as error:
            _report(ledger, field, error)

    gates_by_id: dict[str, Gate] = {}
    for gate in ledger.gates:
        first_with_id = gates_by_id.setdefault(gate.id, gate)
        fault = _gate_fault(gate, first_with_id)
        if fault:
            ledger.errors.append(Problem(fault, ledger.file, gate.line))
        for field in gate.fields.values():
            try:
                _count_items(field, budget)
                _read_gate_field(gate, field)
            except ValueError as error:
                _report(ledger, field, error)

    _report_shared_ids(ledger, gates_by_id)
    subjects: dict[str, Gate | Requirement] = {one.id: one for one in ledger.requirements}
    subjects |= gates_by_id
    for field in statement_fields:
        try:
            _read_statement(ledger, field, subjects, budget)
        except ValueError as error:
            _report(ledger, field, error)
    joined_keys.report(ledger, statement_fields)


def _report_shared_ids(ledger: Ledger, gates_by_id: dict[str, Gate]) -> None:
    """A line such as `BLOCKED: R1` must mean one thing."""
    first_with_id: dict[str, Requirement] = {}
    for requirement in ledger.requirements:
        first = first_with_id.setdefault(requirement.id.upper(), requirement)
        if first is not requirement:
            message = (
                f"duplicate requirement id {requirement.id} (first used on line {first.line}); "
                "give it an id of its own"
            )
            ledger.errors.append(Problem(message, ledger.file, requirement.line))
        elif requirement.id in gates_by_id:
            message = (
                f"{requirement.id} is the id of a requirement; give the gate another, "
                f"and `{keys.COVERS}: {requirement.id}` if it shows that one"
            )
            ledger.errors.append(Problem(message, ledger.file, gates_by_id[requirement.id].line))


def _report(ledger: Ledger, field: Field, error: ValueError) -> None:
    if len(ledger.errors) < limits.PROBLEMS:
        ledger.errors.append(Problem(f"{field.key} {error}", ledger.file, field.line))


def _count_items(field: Field, budget: limits.ListBudget) -> None:
    if keys.BY_NAME[field.key].form is not Form.LIST:
        return
    for item in lists.items(field.value, has_braces=True):
        if "{" in item and len(item) <= values.LONGEST_GLOB:
            budget.spend(globs.expand_braces(item), field.line)
        else:
            budget.spend([item], field.line)


def _refuse_stray_bytes(field: Field) -> None:
    if source.has_stray_bytes(field.value):
        raise ValueError(
            "has a byte that is not UTF-8, so its meaning is unsure; save the file as UTF-8"
        )


def _refuse_blank(field: Field) -> None:
    if not field.value and not keys.BY_NAME[field.key].may_be_blank:
        raise ValueError("is blank; give it a value, or delete the line")


def _read_header_field(ledger: Ledger, field: Field) -> None:
    _refuse_stray_bytes(field)
    if field.key in _HEADER_READERS:
        _HEADER_READERS[field.key](ledger, field)
        return
    _refuse_blank(field)
    if keys.BY_NAME[field.key].form is Form.LIST:
        _extend_header_list(ledger, field.key, values.list_items(field.value))
    elif field.key in ledger.header_texts:
        raise ValueError("is given twice; keep one")
    else:
        ledger.header_texts[field.key] = field.value


def _extend_header_list(ledger: Ledger, key: str, items: list[str]) -> None:
    ledger.header_lists[key] = (*ledger.header_lists.get(key, ()), *items)


def _read_owns(ledger: Ledger, field: Field) -> None:
    _extend_header_list(ledger, field.key, values.owned_globs(field.value))


def _read_needs(ledger: Ledger, field: Field) -> None:
    _extend_header_list(ledger, field.key, values.needed_ledgers(field.value))


def _read_protect(ledger: Ledger, field: Field) -> None:
    _extend_header_list(ledger, field.key, values.file_globs(field.value))


def _read_header_inputs(ledger: Ledger, field: Field) -> None:
    earlier = ledger.header_lists.get(field.key, ())
    added = values.file_globs(field.value)
    ledger.header_lists[field.key] = values.input_globs([*earlier, *added])


def _read_closed(ledger: Ledger, field: Field) -> None:
    if not values.is_reason(field.value):
        raise ValueError(
            "retires the ledger and needs a reason; say why, or delete the line to keep it open"
        )
    ledger.header_texts[field.key] = field.value


_HEADER_READERS: dict[str, Callable[[Ledger, Field], None]] = {
    "OWNS": _read_owns,
    "NEEDS": _read_needs,
    "PROTECT": _read_protect,
    "INPUTS": _read_header_inputs,
    "CLOSED": _read_closed,
}


def _gate_fault(gate: Gate, first_with_id: Gate) -> str | None:
    if first_with_id is not gate:
        return (
            f"duplicate gate id {gate.id} (first declared on line {first_with_id.line}); "
            "give it an id of its own"
        )
    if not gate.title:
        return f"gate outcome is blank; say after `{gate.id}:` what will be true"
    key = syntax.inline_key(gate.title)
    if key and key not in gate.fields:
        return (
            f"{key}: is inside the gate's title; put each key on an indented line of its own; "
            f"{joined_keys.IF_FORMATTED}"
        )
    return None


def _read_gate_field(gate: Gate, field: Field) -> None:
    _refuse_stray_bytes(field)
    if field.key in _GATE_READERS:
        _GATE_READERS[field.key](gate, field)
    else:
        _refuse_blank(field)


def _read_check(gate: Gate, field: Field) -> None:
    lines = [line.lstrip() for line in field.value.split("\n")]
    if all(not line or line.startswith("#") for line in lines):
        raise ValueError("is blank; give a command, or delete the line to make this a manual gate")
    if not gate.expect and len(lines) == 1 and syntax.inline_key(field.value, "EXPECT"):
        raise ValueError(
            "has EXPECT: on the same line; put each key on a line of its own; "
            f"{joined_keys.IF_FORMATTED}"
        )


def _read_expect(gate: Gate, field: Field) -> None:
    if not field.value:
        return
    if "CHECK" not in gate.fields:
        raise ValueError(
            "has no CHECK to print it; add a CHECK, or delete the line to make this a manual gate"
        )
    values.validate_expectation(field.value)


def _read_gate_inputs(gate: Gate, field: Field) -> None:
    gate.inputs = values.input_globs(values.file_globs(field.value))


def _read_timeout(gate: Gate, field: Field) -> None:
    gate.timeout = values.seconds(syntax.without_code_span(field.value))


def _read_by(gate: Gate, field: Field) -> None:
    if gate.check:
        raise ValueError(
            "names who attests a manual gate, but this one has a CHECK; "
            "give the review a gate of its own"
        )
    _refuse_blank(field)


_GATE_READERS: dict[str, Callable[[Gate, Field], None]] = {
    "CHECK": _read_check,
    "EXPECT": _read_expect,
    "INPUTS": _read_gate_inputs,
    "TIMEOUT": _read_timeout,
    "BY": _read_by,
}


def _read_statement(
    ledger: Ledger, field: Field, subjects: dict[str, Gate | Requirement], budget: limits.ListBudget
) -> None:
    gate_ids, reason = values.statement(field.key, field.value, subjects)
    for gate_id in gate_ids:
        budget.spend([reason], field.line)
        statement = Statement(field.key, gate_id, reason, field.line)
        ledger.statements.append(statement)
        if keys.BY_NAME[field.key].is_handoff:
            _hand_off(ledger, subjects[gate_id], statement)


def _hand_off(ledger: Ledger, subject: Gate | Requirement, statement: Statement) -> None:
    if isinstance(subject, Gate):
        subject.handoff = _handoff_in_force(subject.handoff, statement)
    else:
        earlier = ledger.requirement_handoffs.get(subject.id)
        ledger.requirement_handoffs[subject.id] = _handoff_in_force(earlier, statement)


def _handoff_in_force(earlier: Statement | None, later: Statement) -> Statement:
    """The first one stands, except that ABANDON replaces BLOCKED."""
    if earlier is None or (earlier.key == "BLOCKED" and later.key == "ABANDON"):
        return later
    return earlier
