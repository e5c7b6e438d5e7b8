"""Advice on values that a Markdown formatter would change."""

from gate_check.ledger import exposed, keys, markup
from gate_check.ledger.exposed import Exposed
from gate_check.ledger.keys import Form
from gate_check.ledger.model import Ledger, is_placeholder
from gate_check.lint.advice import Advice

RULE = "formatter-changes"


def advise(ledger: Ledger) -> list[tuple[Exposed, Advice]]:
    return [(value, _advice(value)) for value in exposed.find(ledger)]


def _advice(value: Exposed) -> Advice:
    key = value.field.key
    message = f"a Markdown formatter would change {key}"
    if not value.remedy:
        if key in keys.EXACT:
            return Advice(RULE, f"{message}; remove the spaces that end its lines", "")
        remedy = "put each item in a code span, and pair up the backticks on the lines around it"
        return Advice(RULE, f"{message}; {remedy}", "")
    if len(value.remedy.lines) > 1:
        return Advice(RULE, f"{message}; lint --fix puts it in a fence", "")
    better = value.remedy.lines[0][value.field.key_column :]
    return Advice(RULE, f"{message}; lint --fix puts it in a code span", better)


def protected(better: str) -> str:
    """A suggested line, with its value in a code span if it holds markup."""
    name, _, value = better.partition(": ")
    key = keys.BY_NAME.get(name)
    if not key or key.form not in (Form.EXACT, Form.LIST):
        return better
    if is_placeholder(value) or not markup.has_markup(value):
        return better
    return f"{name}: {markup.in_code_spans(key, value) or value}"
