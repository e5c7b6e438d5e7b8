"""What is worth a look in the files that the work changed."""

from collections.abc import Iterator

from gate_check.base import line_diff
from gate_check.base.review_item import ReviewItem
from gate_check.contract import changed_lines
from gate_check.contract.work import Work
from gate_check.inputs import disk
from gate_check.review import added_lines, inline_tests
from gate_check.review.added_lines import ChangedText
from gate_check.runners import doctests
from gate_check.runners.file_roles import Role

_LARGEST_SOURCE = 1 << 20  # a larger one was not written by hand
_FILES_PER_READ = 200


def of_work(work: Work) -> list[ReviewItem]:
    changes = list(_changed_texts(work))
    items = added_lines.read(changes, _test_texts(work))
    for change in changes:
        if not change.is_test:
            items += _of_inline_tests(change, work)
    if work.changed and not work.product_changes:
        name = work.project_files.from_root(work.changed[0])
        items.append(ReviewItem("only-tests", name, None, "nothing but tests has changed", []))
    return items


def _changed_texts(work: Work) -> Iterator[ChangedText]:
    names = []
    for name in work.changed:
        if added_lines.can_read(name) and disk.size(work.top, name) <= _LARGEST_SOURCE:
            names.append(name)
    for start in range(0, len(names), _FILES_PER_READ):
        batch = names[start : start + _FILES_PER_READ]
        at_base = work.contents_at_base(batch)
        for name in batch:
            if name in work.before and name not in at_base:
                continue  # a partial clone lacks it, so what was added is not known
            before = line_diff.as_text(at_base.get(name))
            after = line_diff.as_text(work.content_now(name))
            if before is not None and after is not None:
                is_test = work.role_of(name) not in (None, Role.SHARED)
                yield ChangedText(work.project_files.from_root(name), before, after, is_test)


def _test_texts(work: Work) -> Iterator[tuple[str, str]]:
    for name in work.after:
        if work.role_of(name) in (Role.TEST, Role.CHECK_SCRIPT) and added_lines.can_read(name):
            text = line_diff.as_text(work.content_now(name))
            if text:
                yield work.project_files.from_root(name), text


def _of_inline_tests(change: ChangedText, work: Work) -> list[ReviewItem]:
    name, before, after, _ = change
    lines = []
    if name.endswith(".rs"):
        lines = inline_tests.changed_lines(before, after)
        lines += doctests.removed_lines(name, before, after)
    elif name.endswith(".py") and doctests.runs_docstrings(work.checks_and_pytest_settings):
        lines = doctests.removed_lines(name, before, after)
    if not lines:
        return []
    detail = "its tests were changed, and the replay cannot judge tests inside a source file"
    return [ReviewItem("not-replayed", change.name, None, detail, changed_lines.shown([lines]))]
