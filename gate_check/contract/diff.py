"""How a ledger's terms differ from earlier ones."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from gate_check.base import digests, globs
from gate_check.base.text import join_limited, shorten, words_of
from gate_check.contract.terms import KeyValues, Terms
from gate_check.ledger import keys
from gate_check.ledger.keys import PROTECT
from gate_check.ledger.term_values import names_in, same_meaning


class ChangeKind(StrEnum):
    REMOVED = "removed"
    CHANGED = "changed"
    TESTS_CHANGED = "tests-changed"
    TESTS_WEAKENED = "tests-weakened"
    TESTS_LOST = "tests-lost"


class Change(NamedTuple):
    kind: ChangeKind
    subject: str  # a gate's or a requirement's id, or a header key
    detail: str
    fingerprint: str = ""  # tells this change from a later one to the same subject
    files: tuple[str, ...] = ()  # for a change to `PROTECT:` files alone
    was_asked: str = ""  # for a requirement that was removed or reworded, its text


def changes(then: Terms, now: Terms) -> Iterator[Change]:
    """Adding a requirement, a gate, a protected file or a PROTECT glob is no change."""
    for requirement_id, text in then.requirements.items():
        present_text = now.requirements.get(requirement_id)
        if present_text is None or words_of(present_text) != words_of(text):
            yield _requirement_change(requirement_id, text, present_text)
    for gate_id, agreed in then.gates.items():
        present = now.gates.get(gate_id)
        if present != agreed and not ask_the_same(agreed, present):
            yield _gate_change(gate_id, agreed, present)
    for key in keys.HEADER_TERMS:
        if key != PROTECT and not same_meaning(key, then.header.get(key), now.header.get(key)):
            detail = _difference(then.header, now.header, [key])
            yield Change(ChangeKind.CHANGED, key, detail, digests.of_values(now.header.get(key)))
    protection = _protection_change(then, now)
    if protection:
        yield protection


def ask_the_same(agreed: KeyValues, present: KeyValues | None) -> bool:
    """Whether a gate's terms differ at most in form."""
    if present is None:
        return False
    return all(same_meaning(key, agreed.get(key), present.get(key)) for key in agreed | present)


def _requirement_change(requirement_id: str, agreed: str, present: str | None) -> Change:
    if present is None:
        detail = f"the requirement is gone; it was {quoted_words(agreed)}"
        return Change(ChangeKind.REMOVED, requirement_id, detail, "removed", was_asked=agreed)
    detail = f"the requirement was {quoted_words(agreed)}, is now {quoted_words(present)}"
    fingerprint = digests.of_values(words_of(present))
    return Change(ChangeKind.CHANGED, requirement_id, detail, fingerprint, was_asked=agreed)


def quoted_words(text: str) -> str:
    return f'"{shorten(words_of(text), 200)}"'


def _gate_change(gate_id: str, agreed: KeyValues, present: KeyValues | None) -> Change:
    if present is None:
        detail = f"the gate is gone; {describe(agreed)}"
        return Change(ChangeKind.REMOVED, gate_id, detail, fingerprint="removed")
    if "CHECK" in agreed and "CHECK" not in present:
        detail = f"it is now manual; {describe(agreed)}"
    else:
        detail = _difference(agreed, present, agreed | present)
    return Change(ChangeKind.CHANGED, gate_id, detail, digests.of_values(present))


def _protection_change(then: Terms, now: Terms) -> Change | None:
    old_globs = _protect_globs(then)
    new_globs = _protect_globs(now)
    dropped = old_globs - new_globs
    edited = {
        name: now.protected.get(name)
        for name, entry in then.protected.items()
        if now.protected.get(name) != entry
    }
    files: tuple[str, ...] = ()
    if old_globs != new_globs and _is_protection_narrowed(then, now):
        detail = _difference(then.header, now.header, [PROTECT])
    elif edited:
        files = tuple(sorted(edited))
        detail = f"protected: {join_limited(files)}"
    else:
        return None
    fingerprint = digests.of_values(sorted(dropped), sorted(edited.items()))
    return Change(ChangeKind.CHANGED, PROTECT, detail, fingerprint, files)


def _is_protection_narrowed(then: Terms, now: Terms) -> bool:
    old_globs = names_in(PROTECT, then.header.get(PROTECT, ""))
    new_globs = names_in(PROTECT, now.header.get(PROTECT, ""))
    if not old_globs:
        return False
    return bool(globs.inclusions(old_globs - new_globs) or globs.exclusions(new_globs - old_globs))


def _protect_globs(terms: Terms) -> set[str]:
    return set(terms.header.get(PROTECT, "").split(", ")) - {""}


def changed_lines(then: Terms, now: Terms, subject: str) -> tuple[str, ...]:
    """The ledger's lines for a gate, a requirement or a header key, each after `-` or `+`."""
    if subject in then.requirements:
        return lines_between(then.requirements, now.requirements, [subject])
    if subject in then.gates:
        return lines_between(then.gates[subject], now.gates.get(subject, {}))
    return lines_between(then.header, now.header, [subject])


def lines_between(
    then: KeyValues, now: KeyValues, names: Iterable[str] | None = None
) -> tuple[str, ...]:
    lines = []
    for name in names or then | now:
        if same_meaning(name, then.get(name), now.get(name)):
            continue
        for sign, values in (("-", then), ("+", now)):
            if name in values:
                lines += [sign + line for line in f"{name}: {values[name]}".split("\n")]
    return tuple(lines)


def describe(gate: KeyValues) -> str:
    """What a gate asked for, for someone who can no longer see it."""
    if "CHECK" in gate:
        return f"its CHECK was {_quoted(gate['CHECK'])}"
    return f"its title was {_quoted(gate.get('title'))}"


def _difference(then: KeyValues, now: KeyValues, names: Iterable[str]) -> str:
    return "; ".join(
        f"{name} was {_quoted(then.get(name))}, is now {_quoted(now.get(name))}"
        for name in names
        if then.get(name) != now.get(name)
    )


def _quoted(value: str | None) -> str:
    if value is None:
        return "absent"
    return f"`{shorten(value, 200)}`"
