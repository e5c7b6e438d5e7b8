"""A departure from the contract, as it is shown."""

from typing import NamedTuple

from gate_check.contract.diff import Change, ChangeKind


class Disclosure(NamedTuple):
    change: Change
    ledger_name: str
    file: str
    explanation: str | None = None
    is_after_finish: bool = False  # the ledger's task was finished before this change
    earlier_reasons: tuple[str, ...] = ()  # given for the same subject, before `explanation`
    lines: tuple[str, ...] = ()  # the lines that changed, each after its `-` or `+`
    files: tuple[str, ...] = ()  # for a change to `PROTECT:` files alone: those, from the top
    awaits_replay: bool = False  # `finish` may clear it
    changed_tests: tuple[str, ...] = ()  # the files that changed between a failure and a pass
    only_informs: bool = False  # no task is there to answer for it

    @property
    def id(self) -> str:
        """As in `GATES:G1` or `GATES:PROTECT`."""
        return f"{self.ledger_name}:{self.change.subject}"

    @property
    def needs_explaining(self) -> bool:
        if self.only_informs:
            return False
        return self.explanation is None and self.change.kind is not ChangeKind.TESTS_CHANGED
