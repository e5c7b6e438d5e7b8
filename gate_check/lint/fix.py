"""`lint --fix`: changes to how a ledger is written, and not to what it asks for."""

from collections.abc import Callable

from gate_check.base.text import mask_secrets
from gate_check.evidence import line_format
from gate_check.ledger import (
    edit,
    exposed,
    keys,
    numbering,
    source,
    syntax,
    term_values,
    unlazy_calls,
)
from gate_check.ledger.keys import Form
from gate_check.ledger.model import Field, Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.lint import conflicts


def fix(ledger: Ledger) -> list[str]:
    """Rewrite the ledger on disk, and say what was done."""
    steps: dict[str, Callable[[Ledger], list[Splice]]] = {
        "healed the merge conflicts": conflicts.heal,
        "numbered the gates": numbering.number_gates,
        "rewrote tolerated forms": _canonical_forms,
        "rewrote calls of unlazy's scripts": _modernise_calls,
        "protected values from formatters": _protect_values,
    }
    done = []
    for description, step in steps.items():
        data = ledger.source.data
        if data and edit.preview(ledger, step(ledger)).source.data != data:
            edit.update(ledger, step, even_if_broken=True)
            fixed = edit.reread(ledger)
            done.append(description)
            done += _replaced_notes(ledger, fixed)
            ledger = fixed
    return done


def _replaced_notes(before: Ledger, after: Ledger) -> list[str]:
    """Quote each hand-written evidence note that is now `pending`, so that it is not lost."""
    reset_ids = {gate.id for gate in after.gates if gate.evidence.startswith(edit.PENDING)}
    replaced = []
    for gate in before.gates:
        if gate.id in reset_ids and line_format.is_hand_written(gate.evidence):
            note = mask_secrets(gate.evidence)
            replaced.append(f'replaced the evidence note of {gate.id} with pending (was "{note}")')
    return replaced


def _canonical_forms(ledger: Ledger) -> list[Splice]:
    """Write gates, keys and statements the usual way, if the ledger then still means the same."""
    if ledger.errors:
        return []
    lines = ledger.source.lines
    for keep_nesting in (False, True):
        splices = [_canonical_field(ledger, field, "") for field in ledger.header]
        for gate in ledger.gates:
            splices += _canonical_gate(ledger, gate, keep_nesting=keep_nesting)
        splices += _canonical_statements(ledger)
        changes = [
            splice for splice in splices if splice.lines != lines[splice.start : splice.stop]
        ]
        if _meaning(edit.preview(ledger, changes)) == _meaning(ledger):
            return changes
    return []


def _meaning(ledger: Ledger) -> object:
    """All that a change of form has to keep, as a value to compare."""
    gates = []
    for gate in ledger.gates:
        values = {}
        for key, field in gate.fields.items():
            if keys.BY_NAME[key].form is not Form.LIST:
                values[key] = field.value
        terms = term_values.gate_terms(gate)
        gates.append((gate.id, gate.title, gate.ticked, values, gate.inputs, terms))
    header_terms = term_values.header_terms(ledger)
    header = (ledger.title, ledger.header_lists, ledger.header_texts, header_terms)
    statements = [
        (statement.key, statement.id, statement.reason) for statement in ledger.statements
    ]
    return gates, header, statements, len(ledger.errors)


def _canonical_gate(ledger: Ledger, gate: Gate, *, keep_nesting: bool) -> list[Splice]:
    line = syntax.plain(ledger.source.lines[gate.row])
    margin = ""
    if keep_nesting:
        margin = " " * syntax.indent(line)
    box = "[x]" if gate.ticked else "[ ]"
    after_box = line[gate.box_column :].partition("]")[2].strip()
    _, title = syntax.id_and_title(after_box) or ("", "")
    splices = [Splice.of_row(gate.row, f"{margin}- {box} {gate.id}: {title}".rstrip())]
    for field in gate.fields.values():
        splices.append(_canonical_field(ledger, field, f"{margin}  "))
    return splices


def _canonical_field(ledger: Ledger, field: Field, margin: str) -> Splice:
    """Put a list on one line. Any other value keeps its code span, its fence or its lower lines."""
    if keys.BY_NAME[field.key].form is Form.LIST:
        return Splice(field.row, field.stop, [f"{margin}{field.key}: {field.value}".rstrip()])
    written = ledger.source.lines[field.row][field.value_column :].strip(syntax.WHITE_SPACE)
    return Splice.of_row(field.row, f"{margin}{field.key}: {written}".rstrip())


def _canonical_statements(ledger: Ledger) -> list[Splice]:
    """Write one id a line, at the margin. A statement that wraps is left as it is."""
    lines_by_row: dict[int, list[str]] = {}
    for statement in ledger.statements:
        row = statement.line - 1
        is_one_line = ledger.source.lines[row].rstrip().endswith(statement.reason)
        if is_one_line and not source.has_stray_bytes(statement.reason):
            line = f"{statement.key}: {statement.id} {statement.reason}"
            lines_by_row.setdefault(row, []).append(line)
    return [Splice(row, row + 1, lines) for row, lines in lines_by_row.items()]


def _protect_values(ledger: Ledger) -> list[Splice]:
    """Wrap each value that a formatter would change, if the ledger then still means the same."""
    if ledger.errors:
        return []
    remedies = [value.remedy for value in exposed.find(ledger) if value.remedy]
    spans = [splice for splice in remedies if len(splice.lines) == 1]
    for splices in (remedies, spans):  # a fence is not read at every indent
        if _meaning(edit.preview(ledger, splices)) == _meaning(ledger):
            return splices
    return []


def _modernise_calls(ledger: Ledger) -> list[Splice]:
    """Replace calls of unlazy's scripts. The command changes, so the gate must pass again."""
    if ledger.errors:
        return []
    splices = []
    for gate in ledger.gates:
        if not gate.check or unlazy_calls.modernised(gate.check) == gate.check:
            continue
        splices += _modernised_check(ledger, gate.fields["CHECK"])
        if gate.ticked:
            splices += edit.set_evidence(ledger, gate, edit.PENDING, ticked=False)
    return splices


def _modernised_check(ledger: Ledger, field: Field) -> list[Splice]:
    """Rewrite the rows of a check together, since one call may span several."""
    rows = range(field.row, field.stop)
    leads = []
    commands = []
    for row in rows:
        line = ledger.source.lines[row]
        command = line
        if row == field.row:
            command = line[field.value_column :]
        command = command.lstrip(" \t`")
        leads.append(line.removesuffix(command))
        commands.append(command)
    rewritten = unlazy_calls.modernised("\n".join(commands)).split("\n")
    return [
        Splice.of_row(row, lead + command)
        for row, lead, command in zip(rows, leads, rewritten, strict=True)
    ]
