"""The request's part of the contract: which requirements were lost, and which set aside."""

from collections.abc import Sequence
from functools import cached_property

from gate_check.base.text import join_limited, plural, words_of
from gate_check.contract.baseline import Baseline
from gate_check.contract.diff import Change, ChangeKind, quoted_words
from gate_check.ledger import covering, keys
from gate_check.ledger.covering import Coverage
from gate_check.ledger.model import Ledger


class PresentRequest:
    """The requirements that some ledgers hold at one moment."""

    def __init__(self, ledgers: Sequence[Ledger]) -> None:
        self._ledgers = ledgers

    @cached_property
    def _by_words(self) -> dict[str, list[Coverage]]:
        by_words: dict[str, list[Coverage]] = {}
        for coverage in covering.of(self._ledgers).requirements:
            by_words.setdefault(coverage.requirement.words, []).append(coverage)
        return by_words

    def places(self, baseline: Baseline) -> dict[str, Coverage]:
        """Where each agreed requirement is now. Its words may have another id or ledger."""
        places = {}
        others = []
        for requirement_id, text in baseline.terms.requirements.items():
            twins = self._by_words.get(words_of(text), [])
            own = (baseline.ledger_key, requirement_id)
            for twin in twins:
                if (twin.ledger.key, twin.requirement.id) == own:
                    places[requirement_id] = twin
            if requirement_id not in places:
                others.append((requirement_id, twins))
        # A sentence that was said twice is two requirements, and one twin cannot keep both.
        taken = set(places.values())
        for requirement_id, twins in others:
            free = next((twin for twin in twins if twin not in taken), None)
            if free:
                places[requirement_id] = free
                taken.add(free)
        return places

    def with_gates(self, baseline: Baseline) -> list[str]:
        return [name for name, place in self.places(baseline).items() if place.gates]

    def set_aside(self, baseline: Baseline) -> list[Change]:
        """Of the requirements that have had a gate."""
        changes = []
        for requirement_id, place in self.places(baseline).items():
            if place.is_set_aside and requirement_id in baseline.covered:
                detail = (
                    f"it had a gate, and is now set aside by {keys.CONTEXT}: "
                    f"{quoted_words(place.requirement.text)}"
                )
                changes.append(Change(ChangeKind.CHANGED, requirement_id, detail, "set aside"))
        return changes

    def lost_with_the_ledger(self, baseline: Baseline, how: str) -> Change | None:
        """One change for the whole request, since its ids mean nothing without their ledger."""
        places = self.places(baseline)
        lost = [
            text
            for requirement_id, text in baseline.terms.requirements.items()
            if requirement_id not in places or not places[requirement_id].ledger.is_open
        ]
        if not lost:
            return None
        texts = join_limited(map(quoted_words, lost), 3)
        detail = f"its ledger was {how}, with {plural(len(lost), 'requirement')}: {texts}"
        return Change(ChangeKind.REMOVED, keys.REQUEST, detail)
