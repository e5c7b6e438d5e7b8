"""Lint rules for a command that still succeeds when one of its steps fails.

In this module, an Advice's `better` is a bare command, with no `CHECK:` before it.
"""

import re

from gate_check.base import js_regex
from gate_check.base.shell_syntax import Command, commands
from gate_check.lint.advice import Advice

TEST_RUNNER = re.compile(
    r"(?:python\S* -m )?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|playwright)\b"
    r"|node (?:\S+ )*?--test"
    r"|(?:npm|yarn|pnpm|bun|deno|go|cargo|make|dotnet|mvn|gradlew?|swift|mix) (?:run )?test"
)
_BUILDER = re.compile(
    r"(?:npm|yarn|pnpm|cargo|go|dotnet) (?:run )?(?:build|lint|vet|clippy)\b"
    r"|(?:tsc|mypy|ruff|eslint)\b"
)
_GREP = re.compile(r"(?:e?grep|rg|ag|git grep) ")
_PRINTERS = ("echo", "printf")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "find", "ls", "git", "curl")
_PASS_THROUGH = ("tail", "head", "tee", "cat")
_FILTERS = (*_PASS_THROUGH, "sed", "sort", "uniq", "tr", "cut", "wc")
# A script inside `sh -c '...'` or brackets.
_INNER_SCRIPT = re.compile(r"""(?:ba)?sh -c '([^']*)'|(?:ba)?sh -c "([^"]*)"|\((.*)\)""", re.DOTALL)
_IF_GREP_ELSE_ECHO = re.compile(
    r"if (?P<search>(?:e?grep|rg) [^;]*); then [^;]*(?:; exit \d)?; else (?P<echo>echo [^;]*); fi"
)
_TEST_GREP_IS_EMPTY = re.compile(r'(?:test|\[) -z "\$\((?P<search>(?:e?grep|rg) [^)]*)\)"(?: \])?')


def find(check: str, expect: str | None) -> Advice | None:
    """The first way in which the command hides a failure."""
    steps = commands(check)
    return (
        _in_inner_script(check, expect, steps)
        or _absence_idiom(check, expect)
        or _swallowed_failure(check, expect, steps)
        or _negated_search(check, steps)
        or _lossy_pipe(check, expect, steps)
    )


def always_succeeds(command: Command) -> bool:
    return command.text.lower() in ("true", ":", "exit 0") or command.program.lower() in _PRINTERS


def _in_inner_script(check: str, expect: str | None, steps: list[Command]) -> Advice | None:
    match = _INNER_SCRIPT.fullmatch(check)
    if not match or not match.lastindex or len(steps) != 1:
        return None
    script = match[match.lastindex]
    advice = find(script, expect)
    if not advice:
        return None
    return advice._replace(better=check.replace(script, advice.better))


def _absence_idiom(check: str, expect: str | None) -> Advice | None:
    """`if grep ...; then ...; else echo ...; fi` and `test -z "$(grep ...)"`."""
    match = _IF_GREP_ELSE_ECHO.fullmatch(check)
    if match and _accepts_echo(expect, match["echo"]):
        return _error_as_absence(f"{match['search']}; test $? -eq 1 && {match['echo']}")
    match = _TEST_GREP_IS_EMPTY.fullmatch(check)
    if match:
        return _error_as_absence(f"{match['search']}; test $? -eq 1")
    return None


def _swallowed_failure(check: str, expect: str | None, steps: list[Command]) -> Advice | None:
    """A last step that cannot fail: `cmd || true`, `cmd; echo done`, `grep x || echo absent`."""
    if len(steps) < 2:
        return None
    previous, last = steps[-2:]
    if last.before not in ("||", ";") or not always_succeeds(last):
        return None
    if last.before == ";" and re.search(r"\b(?:exit|fi|done|esac|set -e)\b", check[: last.start]):
        return None

    better = check[: previous.stop]
    if expect:
        if "$" in last.text:
            return None  # it may print the exit status
        if last.program in _PRINTERS:
            if not _accepts_echo(expect, last.text):
                return None  # what it prints fails the gate
            searches = [step for step in steps[:-1] if _GREP.match(step.bare)]
            if searches and last.before == "||":
                search = searches[-1]
                return _error_as_absence(
                    f"{check[: search.start]}{{ {search.text}; test $? -eq 1; }} && {last.text}"
                )
            better += f" && {last.text}"
        elif not _is_test_or_build(previous):
            return None  # the expectation judges a command that may be meant to fail
    message = f"`{last.before} {last.text}` hides a failure before it"
    return Advice("hidden-exit-status", message, better)


def _negated_search(check: str, steps: list[Command]) -> Advice | None:
    """`! grep ...`, which also succeeds when grep cannot read its files."""
    for index, step in enumerate(steps):
        if not step.text.startswith("!") or not _GREP.match(step.bare):
            continue
        if len(_pipeline_from(steps, index)) > 1 or _has_positive_control(steps, index):
            continue
        search = step.text.lstrip("! ")
        return _error_as_absence(
            f"{check[: step.start]}{{ {search}; test $? -eq 1; }}{check[step.stop :]}"
        )
    return None


def _lossy_pipe(check: str, expect: str | None, steps: list[Command]) -> Advice | None:
    """A pipe, which drops the exit status of its first command."""
    if "pipefail" in check or "PIPESTATUS" in check:
        return None
    for index, first in enumerate(steps):
        if first.before == "|":
            continue
        pipeline = _pipeline_from(steps, index)
        if len(pipeline) == 1:
            continue
        last = pipeline[-1]
        counts_matches = first.program in _SEARCHERS and last.program == "wc"
        if counts_matches and expect and would_match(expect, "0"):
            if _has_positive_control(steps, index):
                return None
            return _error_as_absence(_with_output_captured(check, first))
        if not _needs_exit_status(first, last, expect):
            continue
        if all(step.program in _PASS_THROUGH for step in pipeline[1:]):
            better = check[: first.stop] + check[last.stop :]
        else:
            better = _with_output_captured(check, first)
        message = f"the pipe reports the exit status of `{last.program}`, not of `{first.program}`"
        return Advice("hidden-exit-status", message, better)
    return None


def _pipeline_from(steps: list[Command], index: int) -> list[Command]:
    """A step, and the steps that its output is piped through."""
    stop = index + 1
    while stop < len(steps) and steps[stop].before == "|":
        stop += 1
    return steps[index:stop]


def _needs_exit_status(first: Command, last: Command, expect: str | None) -> bool:
    """Whether a failure at the start of a pipe could go unseen."""
    if _is_test_or_build(first):
        return True
    if not expect:
        return last.program in _FILTERS
    only_reads = first.program in (*_SEARCHERS, *_FILTERS, *_PRINTERS)
    return last.program in _PASS_THROUGH and not only_reads


def _with_output_captured(check: str, first: Command) -> str:
    """Rewrite a pipe so that the rest of it runs only if its first command succeeds."""
    command = first.text
    if _GREP.match(first.bare):
        command += " || test $? -eq 1"
    captured = f'out=$({command}) && echo "$out" | sed "/^$/d"'
    return check[: first.start] + captured + check[first.stop :]


def _is_test_or_build(command: Command) -> bool:
    return bool(TEST_RUNNER.match(command.bare) or _BUILDER.match(command.bare))


def _has_positive_control(steps: list[Command], index: int) -> bool:
    """Whether something that would fail on a misspelt path comes before this step."""
    return steps[index].before == "&&" and steps[index - 1].program != "cd"


def _error_as_absence(better: str) -> Advice:
    message = "an error, such as a misspelt folder, reads as absence"
    return Advice("error-as-absence", message, better)


def _accepts_echo(expect: str | None, echo: str) -> bool:
    """Whether the gate would pass on what an `echo` command prints."""
    if not expect:
        return True
    printed = echo.partition(" ")[2].strip("\"'")
    return would_match(expect, printed)


def would_match(expect: str, printed: str, ending: str = "\n") -> bool:
    regex = js_regex.parse(expect)
    if not regex:
        return expect in printed
    try:
        return js_regex.search(regex, f"{printed}{ending}".encode()) is not None
    except js_regex.TooSlowError:
        return expect in printed
