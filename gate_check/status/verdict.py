"""Everything that bears on "is it done?", measured at one moment."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited, plural
from gate_check.contract.from_history import Contracts
from gate_check.contract.terms import Disclosure
from gate_check.coordination import leases, waves
from gate_check.coordination.waves import Wave
from gate_check.evidence import state
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs.index import InputIndex
from gate_check.ledger import layout
from gate_check.ledger.project import Project
from gate_check.system import installation
from gate_check.tree import shape
from gate_check.tree.gate_filter import EVERYTHING, GateFilter

EXIT_CODES = {"met": 0, "partial": 0, "unmet": 1, "handoff": 1, "error": 2}


@dataclass(eq=False, repr=False)
class ProjectStatus:
    project: Project
    files: InputIndex
    contracts: Contracts
    tree: shape.Tree
    gates: list[GateStatus]
    disclosures: list[Disclosure]
    errors: list[Problem]
    waves: list[tuple[str, Wave]] = field(default_factory=list)  # with their scopes
    partial: bool = False
    strict: bool = False

    @property
    def counts(self) -> Counter[State]:
        return Counter(status.state for status in self.gates)

    @property
    def met(self) -> int:
        return sum(status.state.is_met for status in self.gates)

    @property
    def unexplained(self) -> list[Disclosure]:
        return [disclosure for disclosure in self.disclosures if disclosure.needs_explaining]

    @property
    def unmet(self) -> list[str]:
        gates = [status.id for status in self.gates if status.state.is_unmet]
        waves = [f"dispatch:{wave.id}" for _, wave in self.waves if wave.is_unfinished]
        return (
            gates
            + waves
            + [f"{one.gate} (unexplained change)" for one in self.unexplained if self.strict]
        )

    @property
    def handoffs(self) -> list[str]:
        gates = [status.id for status in self.gates if status.state.is_handoff]
        return gates + [
            f"dispatch:{wave.id}" for _, wave in self.waves if wave.state == "abandoned"
        ]

    @property
    def verdict(self) -> str:
        if self.errors:
            return "error"
        if self.unmet:
            return "unmet"
        return "handoff" if self.handoffs else "partial" if self.partial else "met"

    def note_finished_ledgers(self) -> None:
        """Let the contract know how the ledgers stand, after a command that may have completed one. This writes."""
        sizes = Counter(status.ledger for status in self.gates)
        in_part = [ledger for ledger, size in sizes.items() if size < len(ledger.gates)]
        whole = [
            status for status in self.gates if sizes[status.ledger] == len(status.ledger.gates)
        ]
        self.contracts.join(status for status in self.gates if status.state.is_handoff)
        self.contracts.conclude([*whole, *state.assess(in_part, self.files)])

    def notes(self) -> Iterator[str]:
        if self.project.closed and not self.errors:
            yield f"{plural(len(self.project.closed), 'closed ledger')} skipped"
        if not self.project.named and (strays := layout.strays(self.project.root)):
            yield f"not read, since ledgers belong directly in gates/: {join_limited(strays)}"
        for ledger in self.project.ledgers:
            if ledger.protect and (
                unmatched := self.files.select(ledger, ledger.protect).unmatched
            ):
                yield f"{ledger.file}: PROTECT: {join_limited(unmatched)} matches no file yet"
        unbound = (
            one
            for one in self.gates
            if one.gate.check and not self.files.project_files(one.ledger.root).in_git
        )
        if any(
            all(glob.startswith("!") for glob in one.ledger.inputs_of(one.gate)) for one in unbound
        ):
            yield "outside git, or in an ignored folder, a pass expires only with the files that INPUTS: names"


def measure(
    project: Project,
    files: InputIndex | None = None,
    choice: GateFilter = EVERYTHING,
    *,
    strict: bool = False,
    expect_ledgers: bool = True,
    allow_all_closed: bool = False,
) -> ProjectStatus:
    """Reads only. What is wrong with the ledgers, the tree or the waves is in the answer's `errors`."""
    files = files or InputIndex(project.ledgers)
    contracts, tree = Contracts(project, files), shape.build(project)
    gates = list(filter(choice.includes, state.assess(project.ledgers, files)))
    errors = (
        project.errors
        + tree.errors
        + ([] if project.named else leases.damage(leases.live(project.root)))
    )
    status = ProjectStatus(project, files, contracts, tree, gates, contracts.disclosures(), errors)
    status.partial, status.strict = choice.is_partial, strict
    for scope in project.scopes:
        try:
            found = waves.load(project.root, scope)
            status.waves += [] if choice.is_partial else [(scope, wave) for wave in found]
        except GateCheckError as error:
            errors += error.problems
    if (
        allow_all_closed and project.closed and not project.ledgers
    ):  # CI goes on after the last task was closed
        status.partial = True
    elif (
        expect_ledgers
        and not project.ledgers
        and not errors
        and not status.unmet
        and not status.handoffs
    ):
        errors.append(project.nothing_found())
    return status


def how_to_explain(status: ProjectStatus) -> str:
    """The remedy for the unexplained disclosures."""
    first = status.unexplained[0]
    if any(ledger.file == first.file for ledger in status.project.ledgers):
        return f"undo the change, or add `AMENDED: {first.gate.rpartition(':')[2]} <why>` to {first.file}"
    close = installation.command("close", str(status.project.root / first.file))
    return f'restore the ledger, or run `{close} -m "<why>"`'
