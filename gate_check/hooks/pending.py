"""What one agent session still owes a project."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.contract.terms import Disclosure
from gate_check.coordination import sessions
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger import discovery, layout
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus


@dataclass
class Pending:
    root: Path
    status: ProjectStatus | None = None
    owners: dict[str, list[str]] = field(default_factory=dict)  # of each ledger that was looked at
    gates: list[GateStatus] = field(default_factory=list)
    waves: list[str] = field(default_factory=list)
    changes: list[Disclosure] = field(default_factory=list)
    broken: list[Problem] = field(default_factory=list)
    handoffs: list[str] = field(default_factory=list)
    fault: str = ""  # why nothing could be measured
    notice: str = ""

    @property
    def count(self) -> int:
        return (
            len(self.gates)
            + len(self.waves)
            + len(self.changes)
            + len(self.broken)
            + bool(self.fault)
        )


def survey(root: Path, session: str, scope: str | None, *, only_if_owner: bool) -> Pending:
    """Reads only. With `only_if_owner`, a ledger that this very session has not taken up is not its concern."""
    duties = Pending(root)
    record = sessions.load(root)
    known = record.owners
    scopes = _scopes(duties, session, scope, known)
    project = discovery.discover(root, scopes)
    # Plenty of projects have a GATES.md that is about something else.
    ledgers = [
        ledger for ledger in project.ledgers if ledger.looks_like_ledger or ledger.key in known
    ]
    arguments = (
        ("--scope", scopes[0]) if scopes else tuple(str(ledger.path) for ledger in ledgers[:20])
    )
    arguments = arguments if len(layout.scopes(root)) > 1 else ()
    status = duties.status = verdict.measure(
        replace(project, ledgers=ledgers, arguments=arguments), expect_ledgers=False
    )
    bound = {one: [owner] for one in scopes if (owner := sessions.bound_to(root, one))}
    duties.owners = {
        one.key: (record.owners_of(one) or [])
        if one.key in known
        else bound.get(one.scope or "", [])
        for one in ledgers
    }
    owners = known | duties.owners
    for one in scopes:
        in_scope = [
            owner for ledger in ledgers if ledger.scope == one for owner in owners[ledger.key]
        ]
        owners[f"{layout.SCOPES_FOLDER}/{one}/{layout.WAVES_FILE}"] = in_scope or bound.get(one, [])

    def is_mine(key: str | None, *, if_unowned: bool = True) -> bool:
        named = owners.get(key or "", [])
        return session in named or (
            not only_if_owner and (sessions.EVERYONE in named or (not named and if_unowned))
        )

    # Whoever merely changed a file in a project with an old, finished ledger is not held to it.
    owed = {
        one.ledger for one in status.gates if one.state is State.OPEN and is_mine(one.ledger.key)
    }
    owed |= {ledger for ledger in ledgers if is_mine(ledger.key, if_unowned=False)}
    duties.gates = [one for one in status.gates if one.state.is_unmet and one.ledger in owed]
    duties.handoffs = [
        one.id for one in status.gates if one.state.is_handoff and is_mine(one.ledger.file)
    ]
    finished = {
        one.file
        for one in ledgers
        if status.unexplained and (c := status.contracts.of(one)) and c.finished
    }
    for change in status.unexplained:
        is_later_work = change.file in finished and change.gate.endswith(":PROTECT")
        duties.changes += [change] if is_mine(change.file, if_unowned=not is_later_work) else []
    duties.broken = [problem for problem in status.errors if is_mine(problem.file)]
    for one, wave in status.waves:
        if wave.state != "complete" and is_mine(
            f"{layout.SCOPES_FOLDER}/{one}/{layout.WAVES_FILE}"
        ):
            (duties.waves if wave.is_unfinished else duties.handoffs).append(f"dispatch:{wave.id}")
    return duties


def _scopes(
    duties: Pending, session: str, scope: str | None, owners: dict[str, list[str]]
) -> list[str]:
    """The scope that was asked for or is the only one, else those that this session has taken up."""
    try:
        return list(filter(None, [discovery.choose_scope(duties.root, scope)]))
    except GateCheckError as error:
        owned = {
            key.split("/")[1]
            for key, named in owners.items()
            if session in named and key.count("/") > 1
        }
        present = [] if scope else layout.scopes(duties.root)
        mine = [
            one for one in present if one in owned or sessions.bound_to(duties.root, one) == session
        ]
        duties.notice = "" if mine else f"not blocking on any scope: {error}."
        return mine
