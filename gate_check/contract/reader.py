"""Holding the baselines of local history against the present. This only reads."""

import os
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from gate_check.base.review_item import ReviewItem
from gate_check.contract import (
    carried_over,
    compare,
    corrections,
    diff,
    stashed,
    terms,
    written_requests,
)
from gate_check.contract.amendments import AmendedLine, lines_in
from gate_check.contract.baseline import Baseline
from gate_check.contract.compare import Present
from gate_check.contract.derived_baselines import ProjectBaselines
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.measurements import Measurements
from gate_check.contract.terms import Terms
from gate_check.inputs.index import InputIndex
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.term_values import header_terms


class _Entry(NamedTuple):
    root: Path
    baseline: Baseline
    ledger: Ledger | None  # None if it was deleted


class ContractReader:
    """A project's stored baselines, against its ledgers and files as they are at one moment."""

    def __init__(self, project: Project, files: InputIndex, *, is_whole_task: bool = False) -> None:
        """Named ledgers answer for the deleted ones only if they are the whole task."""
        self._is_whole_task = is_whole_task or not project.named
        self._project = project
        self._files = files
        self._present = Present(project.ledgers, files, self.baseline_of)
        self._baselines = ProjectBaselines(project)
        self._find: Callable[[Path, str, Ledger | None], Baseline | None] = cache(self._load)
        self._written: Callable[[Path], dict[str, dict[str, str]]] = cache(written_requests.load)

    def baseline_of(self, ledger: Ledger) -> Baseline | None:
        """None also when the ledger has moved on to a new task."""
        baseline = self._find(ledger.root, ledger.key, ledger)
        if baseline is None or baseline.has_given_way_to(ledger):
            return None
        return baseline

    def _load(self, root: Path, key: str, ledger: Ledger | None) -> Baseline | None:
        """It asks git what upstream has changed only if there is a difference to account for."""
        baseline = self._baselines.find(root, key, ledger)
        if baseline is None or baseline.closed or baseline.is_ended_by(ledger):
            return baseline
        if self._baselines.has_head_moved(root, baseline) and self._differs(baseline, ledger):
            self._baselines.catch_up(root, baseline, ledger, self._files)
        return baseline

    def _differs(self, baseline: Baseline, ledger: Ledger | None) -> bool:
        if ledger is None or ledger.closed or ledger.title != baseline.title:
            return True
        now = terms.of_ledger(ledger, self._files.protected(ledger))
        return any(diff.changes(baseline.terms, now))

    def measured(self, ledger: Ledger) -> Measurements:
        baseline = self._find(ledger.root, ledger.key, ledger)
        if baseline is None:
            return Measurements()
        has_ended = baseline.closed or baseline.has_given_way_to(ledger)
        if has_ended and not baseline.is_taken_up_by(ledger):
            return Measurements()
        return baseline.measured

    def amended_lines(self) -> list[AmendedLine]:
        """The work's own. The standing ledger also holds those of earlier work."""
        lines = []
        for ledger in self._project.ledgers:
            own = lines_in(ledger)
            if own and ledger.is_standing and not ledger.errors:
                baseline = self.baseline_of(ledger)
                given = baseline.amendments.all_given(ledger) if baseline else []
                own = [line for line in own if line.text in given]
            lines += own
        return lines

    def agreed_requirements(self, ledger: Ledger) -> dict[str, str]:
        """The text of each, by its id, whether or not the ledger still holds it."""
        agreed = self._written(ledger.root).get(ledger.key, {})
        baseline = self.baseline_of(ledger)
        if baseline and not baseline.closed:
            return agreed | baseline.terms.requirements
        return agreed

    def _lost_before_the_first_run(self) -> list[Disclosure]:
        project = self._project
        disclosures = []
        for ledger in project.ledgers:
            written = self._written(ledger.root).get(ledger.key)
            if written and not ledger.errors:
                baseline = Baseline(ledger.key, ledger.title, None, Terms(header_terms(ledger)))
                baseline.terms.requirements = written
                disclosures += self._disclose(ledger.root, baseline, ledger)
        if not self._is_whole_task or project.retired_folder:
            return disclosures
        closed = {ledger.key: ledger for ledger in project.closed}
        for key, written in self._written(project.root).items():
            is_ours = layout.scope_of(project.root / key) in (None, *project.scopes)
            if is_ours and (key in closed or not os.path.lexists(project.root / key)):
                baseline = Baseline(key, "", None, Terms(requirements=written))
                disclosures += self._disclose(project.root, baseline, closed.get(key))
        return disclosures

    def disclosures(self) -> list[Disclosure]:
        disclosures = self._lost_before_the_first_run()
        for root, baseline, ledger in self._entries():
            own = self._disclose(root, baseline, ledger)
            in_a_stash = self._in_a_stash(own, baseline, ledger)
            disclosures += [disclosure for disclosure in own if disclosure not in in_a_stash]
        return disclosures

    def _in_a_stash(
        self, own: list[Disclosure], baseline: Baseline, ledger: Ledger | None
    ) -> list[Disclosure]:
        if ledger is None or not any(disclosure.needs_explaining for disclosure in own):
            return []
        file = self._baselines.file(ledger.root, ledger.key)
        if file is None:
            return []
        return stashed.among(own, baseline, file, ledger)

    def review_items(self) -> list[ReviewItem]:
        """The changes that need no reason, but that the reader should see."""
        from gate_check.contract import lost_history, moved_base, waiting

        project = self._project
        not_yet_recorded = lost_history.ledgers_in(project, project.root, self.baseline_of)
        items = [lost_history.review_item(ledger) for ledger in not_yet_recorded]
        for root, baseline, ledger in self._entries():
            if ledger is None:
                continue
            own = self._disclose(root, baseline, ledger)
            items += corrections.of_ledger(baseline, ledger, own)
            items += waiting.review_items(baseline, ledger)
            if baseline.follows_lost_history:
                items.append(lost_history.review_item(ledger))
            if not any(item.kind == moved_base.KIND for item in items):  # ledgers share a base
                items += moved_base.review_items(baseline, ledger)
            for disclosure in self._in_a_stash(own, baseline, ledger):
                detail = f"What was agreed for {disclosure.id} is in a git stash, and not here."
                items.append(ReviewItem("stashed", ledger.key, None, detail, [*disclosure.lines]))
        return items

    def _disclose(self, root: Path, baseline: Baseline, ledger: Ledger | None) -> list[Disclosure]:
        from_unlazy = carried_over.NOTHING
        if ledger and ledger.closed == carried_over.CLOSED_TEXT:
            from_unlazy = self._carried_over  # it may have been closed on another branch
        return compare.disclose(baseline, root, ledger, self._present, from_unlazy)

    @cached_property
    def _carried_over(self) -> carried_over.CarriedOver:
        return carried_over.in_checkout([*self._project.ledgers, *self._project.closed])

    def _entries(self) -> list[_Entry]:
        project = self._project
        ledgers = [*project.ledgers, *project.closed]
        entries = []
        for ledger in ledgers:
            if ledger.errors and not ledger.closed:
                continue
            baseline = self.baseline_of(ledger)
            if baseline:
                entries.append(_Entry(ledger.root, baseline, ledger))
        if self._is_whole_task:
            keys = [ledger.key for ledger in ledgers]
            for key in self._baselines.other_keys(project.root, keys):
                if os.path.lexists(project.root / key):
                    continue
                baseline = self._find(project.root, key, None)
                if baseline:
                    entries.append(_Entry(project.root, baseline, None))
        return entries
