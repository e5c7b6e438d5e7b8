"""A status, in the words and markers that people and scripts read."""

from collections import Counter
from collections.abc import Sequence

from gate_check.agents import caller
from gate_check.base.text import join_limited, plural, shorten
from gate_check.cli import output
from gate_check.cli.output import Styled, say
from gate_check.cli.said import Said
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence.state import State
from gate_check.status import advice
from gate_check.status.model import Blocker, Effect, ProjectStatus, Verdict
from gate_check.system import environment

_MOST_LEDGER_LINES = 12
_MOST_NAMES = 12
_UNMET = Styled("UNMET", "red")


def print_status(status: ProjectStatus) -> None:
    if status.errors:
        print_handoffs_and_notes(status)
        output.problems(status.errors)
        return
    for blocker in status.blockers_that_are(Effect.UNMET):
        if blocker.gate_status:
            gate = blocker.gate_status.gate
            say("  ", _UNMET, f" {blocker.id} ({blocker.reason}): {shorten(gate.title, 300)}")
            output.key_lines(CHECK=gate.check, EXPECT=gate.expect, CWD=gate.cwd or None)
    print_handoffs_and_notes(status)
    print_verdict(status)


def print_handoffs_and_notes(status: ProjectStatus, said: Said | None = None) -> None:
    """All but the unmet gates: handoffs, other blockers, disclosures and notes."""
    said = said or Said()
    for blocker in status.blockers_that_are(Effect.HANDOFF):
        marker = Styled(blocker.state.upper(), "yellow")
        say("  ", marker, f" {blocker.id}: {shorten(blocker.reason, 300)}")
    for blocker in status.blockers_that_are(Effect.UNMET):
        if not blocker.gate_status and not blocker.disclosure:
            say("  ", _UNMET, f" {blocker.id} {blocker.reason}")

    if caller.worker_role() and not environment.is_inside_a_check():
        _print_for_a_worker(status)
        return

    # A verdict of "met" never goes without the things that qualify it.
    is_met = status.verdict in (Verdict.MET, Verdict.PARTIAL)
    for disclosure in status.disclosures:
        text = _disclosure_text(disclosure)
        if said.is_news(text) or is_met or disclosure.needs_explaining:
            say("  ", Styled("DISCLOSED", "yellow"), f" {text}")
    _print_remedies(status, said)
    for note in advice.notes(status):
        if said.is_news(note) or is_met:
            say(Styled(f"note: {note}", "dim"))


def _print_remedies(status: ProjectStatus, said: Said) -> None:
    """One for each kind of change. The others of that kind differ only in their ids."""
    first_of_kind: dict[str, Disclosure] = {}
    for disclosure in needing_a_reason(status):
        first_of_kind.setdefault(disclosure.change.kind, disclosure)
    remedies = []
    for kind, disclosure in first_of_kind.items():
        remedy = advice.how_to_explain(status.project, disclosure)
        is_news = said.is_news(f"how to explain {kind}", remedy, disclosure.change.detail)
        if is_news and remedy not in remedies:
            remedies.append(remedy)
    for remedy in remedies:
        say(f"    {remedy}")


def _print_for_a_worker(status: ProjectStatus) -> None:
    """The usual remedies name commands and edits that the loop does not allow it."""
    for disclosure in status.unexplained:
        change = disclosure.change
        if disclosure.awaits_replay:
            remedy = "the loop will run the tests as they were"
        elif advice.is_about_files(disclosure):
            remedy = advice.how_to_explain(status.project, disclosure)
        else:
            remedy = "undo that"
        text = f" {change.kind} {disclosure.id}: {change.detail} ({remedy})"
        say("  ", Styled("DISCLOSED", "yellow"), text)


def needing_a_reason(status: ProjectStatus) -> list[Disclosure]:
    """The unexplained changes, less those that `finish` may clear."""
    return [disclosure for disclosure in status.unexplained if not disclosure.awaits_replay]


def _disclosure_text(disclosure: Disclosure) -> str:
    text = f"{disclosure.change.kind} {disclosure.id}: {disclosure.change.detail}"
    if disclosure.explanation:
        return f"{text} (explained: {disclosure.explanation})"
    if disclosure.awaits_replay:
        return f"{text} (`finish` will judge it)"
    if disclosure.needs_explaining:
        return f"{text} (unexplained)"
    return text


def print_verdict(status: ProjectStatus, run_counts: Sequence[str] = ()) -> None:
    """unlazy's closing lines. `run_counts` go last in each bracket."""
    _print_ledger_sizes(status)
    unmet = status.blockers_that_are(Effect.UNMET)
    handoffs = status.blockers_that_are(Effect.HANDOFF)
    handoff_counts = sorted(Counter(blocker.state for blocker in handoffs).items())

    def bracket(met: str, *others: str) -> str:
        counts = [met]
        attested = status.counts[State.ATTESTED]
        if attested:
            counts.append(f"{attested} of them attested")
        text = f"({', '.join([*counts, *others, *run_counts])})"
        if status.project.scope:
            text += f" [scope {status.project.scope}]"
        return text

    if status.verdict is Verdict.MET:
        say(Styled("ALL MET", "green"), f" {bracket(f'{status.met} met')}")
    elif status.verdict is Verdict.PARTIAL:
        say(Styled("PARTIAL:", "green"), f" the selection is met {bracket(f'{status.met} met')}")
    met = f"met: {status.met}"
    if handoffs:
        kinds = ", ".join(f"{number} {state}" for state, number in handoff_counts)
        counts = bracket(met, f"unmet: {len(unmet)}") if unmet else bracket(met)
        say(Styled("HANDOFF REQUIRED:", "yellow"), f" {kinds} {counts}")
        _print_names(handoffs)
    if unmet:
        counts = bracket(met, *(f"{state}: {number}" for state, number in handoff_counts))
        say(Styled("UNMET:", "red"), f" {len(unmet)} {counts}")
        _print_names(unmet)


def _print_ledger_sizes(status: ProjectStatus) -> None:
    sizes = Counter(gate.ledger for gate in status.gates)
    if len(sizes) > _MOST_LEDGER_LINES:
        say(f"{len(sizes)} ledgers: {len(status.gates)} gates")
        return
    for ledger, size in sizes.items():
        is_name_shared = "/" in ledger.name
        say(f"{ledger.file if is_name_shared else ledger.path.name}: {plural(size, 'gate')}")


def _print_names(blockers: list[Blocker]) -> None:
    names = []
    for blocker in blockers:
        if blocker.disclosure and blocker.disclosure.awaits_replay:
            names.append(f"{blocker.id} (awaits `finish`)")
        elif blocker.disclosure:
            names.append(f"{blocker.id} (unexplained change)")
        else:
            names.append(blocker.id)
    say(f"  {join_limited(names, _MOST_NAMES)}")
