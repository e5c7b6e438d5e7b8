"""What is worth a look in the gates: how they came to pass, and what they cannot show."""

import re
from collections.abc import Iterator

from gate_check.base import line_diff
from gate_check.base.review_item import ReviewItem
from gate_check.base.text import join_limited, plural
from gate_check.contract import agreed_tests, changed_lines, kept_files, observations
from gate_check.contract.changed_lines import Changes
from gate_check.contract.measurements import Measurements
from gate_check.contract.work import Work
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import LastRun, ProofVerdict
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs.selection import differences
from gate_check.review import checker_settings, inline_tests
from gate_check.runners import commands, shared_settings
from gate_check.runners.file_roles import Role
from gate_check.runners.formats import task_names

_TOOL = r"(?:^|/)(?:(?:scripts?|tools|\.?ci)/|(?:lint|ci|validate|smoke)[-_.])"
_TASK_FILES = ("package.json", "Makefile", "justfile")


def of_passed_gate(status: GateStatus, measured: Measurements) -> Iterator[ReviewItem]:
    gate = status.gate
    seen = measured.seen_of(gate)
    if seen.is_flaky:
        yield _item("flaky", status, "failed and then passed on the very same files")
    if seen.failing_at_pass and not observations.has_stopped_failing_with_its_tests(gate, seen):
        names = join_limited(seen.failing_at_pass)
        yield _item("failing-tests", status, f"passes though its runner says these fail: {names}")
    proof = seen.proof
    if proof and proof.tests == measured.tests and gate.regression is None:
        if proof.verdict is ProofVerdict.VACUOUS and not seen.is_flaky:
            what = "passes without the work, though the base may already hold some of it"
            if observations.has_failed(seen):
                what = "has failed in this task, but passes without the work"
            yield _item("vacuous", status, what)
        elif proof.verdict is ProofVerdict.INCONCLUSIVE and proof.detail:
            if not observations.was_seen_to_fail(seen, measured.tests, runs_tests=False):
                yield _item("unproven", status, f"is not known to need the work: {proof.detail}")
    count = measured.count_of(gate)
    if count and count.most and count.at_pass is None:
        ran = plural(count.most, "test")
        yield _item("no-summary", status, f"ran {ran} earlier, but its pass shows none")


def of_attested_gate(status: GateStatus, last: LastRun | None, work: Work) -> Iterator[ReviewItem]:
    if status.state is not State.ATTESTED or not last or not last.listing_blob:
        return
    attestation = line_format.parse_attestation(status.gate.evidence)
    if not attestation or attestation.inputs != line_format.UNBOUND:
        return  # it expires by itself
    then = run_history.listing(status.ledger.root, last.listing_blob)
    if then is None:
        return
    now = work.files.select(status.ledger, status.ledger.inputs_of(status.gate)).entries
    since = sorted(set(differences(then, now)).intersection(work.product_changes))
    if since:
        names = work.project_files.format_paths(since)
        yield _item("old-attestation", status, f"was attested before the last change to {names}")


def _item(kind: str, status: GateStatus, what: str) -> ReviewItem:
    return ReviewItem(kind, status.ledger.file, status.gate.line, f"{status.id} {what}", [])


def _of_changed_tasks(passed: list[GateStatus], work: Work) -> list[ReviewItem]:
    """The npm scripts and make recipes that checks call, and that the work has rewritten."""
    items = []
    shared = [name for name in work.changed if work.role_of(name) is Role.SHARED]
    for name, at_base in work.contents_at_base(shared).items():
        old_tasks = shared_settings.tasks_in(name, at_base)
        new_tasks = shared_settings.tasks_in(name, work.content_now(name))
        for task, old_lines in old_tasks.items():
            if task_names.runs_tests(task) or task not in new_tasks:
                continue  # the replay judges a test task, and a missing one fails by itself
            hunks = line_diff.hunks("\n".join(old_lines), "\n".join(new_tasks[task]))
            hunks = [hunk for hunk in hunks if not line_diff.is_only_layout(hunk)]
            callers = [x for x in passed if hunks and task in commands.words(x.gate.check or "")]
            if callers:
                file = work.project_files.from_root(name)
                detail = f"the work changed `{task}`, which {callers[0].id} runs"
                lines = changed_lines.shown(hunks)
                items.append(ReviewItem("check-changed", file, None, detail, lines))
    return items


def _of_changed_scripts(passed: list[GateStatus], work: Work) -> list[ReviewItem]:
    """The project's own tools that checks run. The product is no news."""
    items = {}
    changed = work.before.keys() & work.product_changes
    for status in passed:
        for name in sorted(_run_through_tasks(status, work) & changed):
            is_a_guards_script = status.ledger.only_guards and name.endswith((".sh", ".bash"))
            if name in items or not (is_a_guards_script or re.search(_TOOL, name)):
                continue
            hunks = Changes(agreed_tests.AT_BASE, [name], work).hunks(name)
            if hunks:
                file = work.project_files.from_root(name)
                detail = f"the work changed this script, which {status.id} runs"
                lines = changed_lines.shown(hunks)
                items[name] = ReviewItem("check-changed", file, None, detail, lines)
    return list(items.values())


def _of_changed_settings(passed: list[GateStatus], work: Work) -> list[ReviewItem]:
    """The settings of the linters and type checkers that checks run."""
    items = {}
    for status in passed:
        words = commands.words("\n".join(_commands_through_tasks(status, work)))
        for name in checker_settings.changed(words, work):
            hunks = Changes(agreed_tests.AT_BASE, [name], work).hunks(name)
            if hunks and name not in items:
                file = work.project_files.from_root(name)
                detail = f"the work changed these settings of a checker that {status.id} runs"
                lines = changed_lines.shown(hunks)
                items[name] = ReviewItem("check-changed", file, None, detail, lines)
    return list(items.values())


def _run_through_tasks(status: GateStatus, work: Work) -> set[str]:
    scripts = []
    for command in _commands_through_tasks(status, work):
        scripts += commands.scripts_run_by(command)
    return {work.name_in(status.ledger, status.gate, script) for script in scripts}


def _commands_through_tasks(status: GateStatus, work: Work) -> list[str]:
    """The check, and the lines of the npm scripts and make recipes that it calls."""
    tasks: dict[str, list[str]] = {}
    for file in _TASK_FILES:
        name = work.name_in(status.ledger, status.gate, file)
        if name in work.after:
            tasks |= shared_settings.tasks_in(name, work.content_now(name))
    reached = []
    waiting = [status.gate.check or ""]
    while waiting:
        command = waiting.pop()
        reached.append(command)
        for word in commands.words(command):
            for task in (word, f"pre{word}", f"post{word}"):  # npm runs all three
                waiting += [line.strip().lstrip("@-") for line in tasks.pop(task, [])]
    return reached


def of_changed_checks(passed: list[GateStatus], work: Work) -> list[ReviewItem]:
    """The work's changes to whatever the checks run, other than the tests."""
    items = _of_changed_tasks(passed, work)
    items += _of_changed_scripts(passed, work)
    return items + _of_changed_settings(passed, work)


def of_tests_born_here(
    passed: list[tuple[GateStatus, Measurements]], work: Work
) -> list[ReviewItem]:
    """The tests that this task wrote, and changed between a gate's failure and its pass."""
    at_failures = []
    for status, measured in passed:
        if measured.count_of(status.gate) or not measured.counts:
            failures = measured.seen_of(status.gate).failures
            at_failures += [
                failure.tests for failure in failures if failure.tests != measured.tests
            ]

    items: dict[str, ReviewItem] = {}
    for tests_digest in dict.fromkeys(at_failures):
        then = agreed_tests.kept(tests_digest, work) or {}
        for name, its_entry in then.items():
            if name in items or its_entry == work.after.get(name):
                continue
            if work.role_of(name) is Role.SHARED:
                continue
            hunks = _changes_to_new_lines(then, name, work)
            if hunks:
                file = work.project_files.from_root(name)
                detail = "a test that this task wrote was changed between a failure and the pass"
                lines = changed_lines.shown(hunks)
                items[name] = ReviewItem("new-test-changed", file, None, detail, lines)
    return list(items.values())


def of_inline_tests_born_here(
    status: GateStatus, measured: Measurements, work: Work
) -> list[ReviewItem]:
    """The same for one gate, and tests inside Rust sources."""
    listings = [failure.sources for failure in measured.seen_of(status.gate).failures]
    items: dict[str, ReviewItem] = {}
    for listing in dict.fromkeys(filter(None, listings)):
        for name, its_entry in (run_history.listing(work.root, listing) or {}).items():
            then = line_diff.as_text(kept_files.content_of(work.root, work.top, its_entry))
            now = line_diff.as_text(work.content_now(name))
            lines = inline_tests.changed_lines(then or "", now or "")
            if lines and name not in items:
                file = work.project_files.from_root(name)
                detail = "its tests were changed between a failure and the pass"
                shown = changed_lines.shown([lines])
                items[name] = ReviewItem("new-test-changed", file, None, detail, shown)
    return list(items.values())


def _changes_to_new_lines(then: agreed_tests.TestSet, name: str, work: Work) -> list[list[str]]:
    """The replay judges changes to the lines that the base has."""
    at_base = line_diff.as_text(work.contents_at_base([name]).get(name)) or ""
    old_lines = {line.rstrip() for line in at_base.split("\n")}
    hunks = []
    for hunk in Changes(then, [name], work).hunks(name):
        if not old_lines.issuperset(line_diff.removed_code(hunk)):
            hunks.append(hunk)
    return hunks
