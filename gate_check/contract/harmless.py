"""The edits that cannot weaken a ledger, and so need no reason."""

from collections.abc import Iterable

from gate_check.base import globs
from gate_check.contract.baseline import Baseline, Member
from gate_check.contract.terms import KeyValues, Terms
from gate_check.inputs.index import InputIndex
from gate_check.ledger.keys import INPUTS
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.ledger.term_values import names_in, same_meaning

# The keys that say what a check runs, and what it must print.
CHECK_KEYS = ("CHECK", "EXPECT", "CWD")


class Edits:
    """How one ledger, whose terms are `now`, stands to its baseline."""

    def __init__(self, baseline: Baseline, ledger: Ledger, now: Terms) -> None:
        self._baseline = baseline
        self._ledger = ledger
        self._now = now

    def is_harmless(self, subject: str) -> bool:
        """Of a change to a gate that is still there, or to a header key."""
        if subject in self._baseline.terms.gates:
            return subject in self._now.gates and not self._weakened_keys(subject)
        if subject != INPUTS:
            return False
        return self._widens(self._baseline.terms.header.get(INPUTS), self._now.header.get(INPUTS))

    def is_correction(self, gate_id: str) -> bool:
        """Whether a check was replaced by another, and all else about the gate is harmless."""
        agreed = self._baseline.terms.gates.get(gate_id, {})
        if "CHECK" not in agreed or "CHECK" not in self._now.gates.get(gate_id, {}):
            return False
        weakened = self._weakened_keys(gate_id)
        return bool(weakened) and weakened.issubset(CHECK_KEYS)

    def _weakened_keys(self, gate_id: str) -> set[str]:
        agreed = self._baseline.terms.gates[gate_id]
        present = self._now.gates[gate_id]
        return {
            key
            for key in agreed | present
            if not same_meaning(key, agreed.get(key), present.get(key))
            and not self._cannot_weaken(gate_id, key, agreed, present)
        }

    def _cannot_weaken(self, gate_id: str, key: str, agreed: KeyValues, present: KeyValues) -> bool:
        if key == "TIMEOUT":
            return True
        if key == INPUTS:
            old = agreed.get(key) or self._baseline.terms.header.get(key)
            return self._widens(old, present.get(key) or self._now.header.get(key))
        if key == "REGRESSION":
            return key in agreed or _loses_no_proof(self._baseline.members.get(gate_id))
        if "CHECK" not in agreed and "CHECK" in present:
            return "BY" not in agreed  # a check would take the place of its reviewer
        if key in ("EXPECT", "BY"):
            return key not in agreed
        if key == "CHECK" and key in present:
            from gate_check.contract.stricter_check import is_stricter

            return is_stricter(agreed[key], present[key], has_expect="EXPECT" in agreed)
        return False

    def _widens(self, old_term: str | None, new_term: str | None) -> bool:
        old = _globs_in(old_term)
        new = _globs_in(new_term)
        if old == NO_INPUTS:
            return True
        if new == NO_INPUTS or not set(globs.exclusions(new)) <= set(globs.exclusions(old)):
            return False
        wider = globs.inclusions(new) or ["**"]
        if not all(_is_within(glob, wider) for glob in globs.inclusions(old) or ["**"]):
            return False
        if globs.inclusions(old) and set(globs.inclusions(old)) <= set(wider):
            return True
        # A glob may name files that git ignores, which a broader one leaves out. They are listed
        # only for the globs that a ledger declares.
        declaring = self._ledger._replace(header_lists={INPUTS: (*old, *new)})
        files = InputIndex([declaring])
        old_files = files.select(declaring, old).entries
        return old_files.keys() <= files.select(declaring, new).entries.keys()


def _loses_no_proof(member: Member | None) -> bool:
    """`REGRESSION:` spares a gate its proof, which matters if it has only passed, with the work.

    How a gate has run is unknown to git and to old records, and what is unknown is no finding.
    The loop keeps no members, since a worker may not excuse a gate.
    """
    if member is None:
        return False
    return not member.has_run or member.has_failed or member.passed_without_work


def _globs_in(term: str | None) -> tuple[str, ...]:
    if not term:
        return ()
    return tuple(sorted(names_in(INPUTS, term)))


def _is_within(glob: str, others: Iterable[str]) -> bool:
    """Whether whatever the glob could ever name, one of the others would too."""
    glob = globs.normalised(glob)
    start = globs.plain_start(glob)
    for other in map(globs.normalised, others):
        if other == glob:
            return True
        folder = globs.plain_start(other)
        if other == "/".join((*folder, "**")) and start[: len(folder)] == folder:
            return True
        if glob == "/".join(start) and globs.select([glob], [other]):
            return True
    return False
