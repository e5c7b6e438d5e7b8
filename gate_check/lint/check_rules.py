"""Lint rules for a CHECK that cannot fail, or that does more than look."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gate_check.base import js_regex
from gate_check.ledger import unlazy_calls
from gate_check.ledger.model import Gate
from gate_check.ledger.shell_syntax import Command, commands

TEST_RUNNER = re.compile(
    r"(?:python\S* -m )?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright)\b"
    r"|node (?:\S+ )*?--test|(?:npm|yarn|pnpm|bun|deno|go|cargo|make|dotnet|mvn|gradlew?|swift|mix) (?:run )?test"
)
_BUILDER = re.compile(
    r"(?:npm|yarn|pnpm|cargo|go|dotnet) (?:run )?(?:build|lint|vet|clippy)\b|(?:tsc|mypy|ruff|eslint)\b"
)
_GREP = re.compile(r"(?:e?grep|rg|ag|git grep) ")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "find", "ls", "git", "curl")
_PASS_THROUGH = ("tail", "head", "tee", "cat")
_RESHAPERS = (*_PASS_THROUGH, "sed", "sort", "uniq", "tr", "cut", "wc")
_SIDE_EFFECT = re.compile(
    r"git (?:-\S+ (?:\S+ )?)?(?:push|commit(?!-)|reset --hard|clean|stash(?! list| show)|rebase|merge(?!-))\b"
    r"|(?:npm|yarn|pnpm|cargo|poetry|uv) publish|twine upload|docker push"
    r"|gh (?:pr|release|issue) (?:create|merge|close)"
    r"|kubectl (?:apply|delete)|terraform (?:apply|destroy)|helm (?:install|upgrade)|(?:vercel|fly|netlify) deploy"
    r"|rm -\w*r\w* +(?:/(?!tmp/)|~)|curl (?!.*(?:localhost|127\.0\.0\.1)).*-X ?(?:POST|PUT|PATCH|DELETE)"
)
_HOME = re.compile(
    r"""(?<![\w./])(?:/(?:home|Users)/[^/\s"']+|/root(?=/)|~(?=/[^.]))/?|[A-Za-z]:[\\/]Users[\\/][^\\/\s"']+[\\/]?"""
)
# A script inside `sh -c '...'` or brackets.
_INNER = re.compile(r"""(?:ba)?sh -c '([^']*)'|(?:ba)?sh -c "([^"]*)"|\((.*)\)""", re.DOTALL)
# `if grep ...; then ...; else ...; fi` and `test -z "$(grep ...)"`.
_ABSENCE_IDIOM = re.compile(
    r"""if ((?:e?grep|rg) [^;]*); then [^;]*(?:; exit \d)?; else (echo [^;]*); fi"""
    r"""|(?:test|\[) -z "\$\(((?:e?grep|rg) [^)]*)\)"(?: \])?"""
)


class Advice(NamedTuple):
    rule: str
    message: str
    better: str


def has_fixed_output(check: str) -> bool:
    return all(one.before != "|" and _always_succeeds(one) for one in commands(check))


def _always_succeeds(command: Command) -> bool:
    return command.text.lower() in ("true", ":", "exit 0") or command.program.lower() in (
        "echo",
        "printf",
    )


def advice(gate: Gate) -> Iterator[Advice]:
    check = gate.check or ""
    parts = commands(check)
    if blind := _blindness(check, gate.expect):
        yield blind._replace(better=f"CHECK: {blind.better}")
    for key in ("CHECK", "CWD", "EXPECT"):
        if home := _HOME.search(value := gate.value(key) or ""):
            better = f"{key}: " + re.sub(rf"(?:{_HOME.pattern})(?:[^/\\\s]+[/\\]?)?", "./", value)
            yield Advice(
                "home-path",
                f"{key} names {home[0]}, which exists on one machine; start from the project",
                better,
            )
    effect = next(
        (
            found
            for one in parts
            if (found := _SIDE_EFFECT.match(one.bare)) and "--dry-run" not in one.text
        ),
        None,
    )
    if effect and not re.search("mktemp|cd /tmp/|git init", check):
        message = f"`{effect[0]}` changes the world each time that the gate is run again"
        yield Advice(
            "side-effect", message, "CHECK: <a command that only observes the result of that step>"
        )
    if (modern := unlazy_calls.modernised(check)) != check:
        yield Advice(
            "unlazy-script",
            "calls unlazy's Node script; lint --fix rewrites that",
            f"CHECK: {modern}",
        )


def _blindness(check: str, expect: str | None) -> Advice | None:
    """A way in which the command hides a failure. The advice's `better` is a bare command."""
    parts = commands(check)
    inner = _INNER.fullmatch(check)
    if (
        inner
        and inner.lastindex
        and len(parts) == 1
        and (found := _blindness(inner[inner.lastindex], expect))
    ):
        return found._replace(better=check.replace(inner[inner.lastindex], found.better))
    if (idiom := _ABSENCE_IDIOM.fullmatch(check)) and (not idiom[2] or _accepts(expect, idiom[2])):
        return _absence(
            f"{idiom[1] or idiom[3]}; test $? -eq 1" + (f" && {idiom[2]}" if idiom[2] else "")
        )
    return (
        _swallowed_failure(check, expect, parts)
        or _negated_search(check, parts)
        or _lossy_pipe(check, expect, parts)
    )


def _accepts(expect: str | None, echo: str) -> bool:
    return not expect or _would_match(expect, echo.partition(" ")[2].strip("\"'"))


def _swallowed_failure(check: str, expect: str | None, parts: list[Command]) -> Advice | None:
    """A last step that cannot fail: `cmd || true`, `cmd; echo done`, `grep x || echo absent`."""
    if len(parts) < 2 or parts[-1].before not in ("||", ";") or not _always_succeeds(parts[-1]):
        return None
    previous, last = parts[-2:]
    is_silent = last.program not in ("echo", "printf")
    if last.before == ";" and re.search(r"\b(?:exit|fi|done|esac|set -e)\b", check[: last.start]):
        return None
    if expect and ("$" in last.text or not (is_silent or _accepts(expect, last.text))):
        return None  # it prints the status, or something that fails the gate
    if (
        expect
        and is_silent
        and not (TEST_RUNNER.match(previous.bare) or _BUILDER.match(previous.bare))
    ):
        return None  # the expectation judges a command that may be meant to fail
    search = next((one for one in reversed(parts[:-1]) if _GREP.match(one.bare)), None)
    if search and last.before == "||" and not is_silent and expect:
        return _absence(
            f"{check[: search.start]}{{ {search.text}; test $? -eq 1; }} && {last.text}"
        )
    kept = check[: previous.stop] + (f" && {last.text}" if expect and not is_silent else "")
    return Advice(
        "hidden-exit-status", f"`{last.before} {last.text}` hides a failure before it", kept
    )


def _negated_search(check: str, parts: list[Command]) -> Advice | None:
    for index, one in enumerate(parts):
        is_alone = index + 1 == len(parts) or parts[index + 1].before != "|"
        if (
            one.text.startswith("!")
            and _GREP.match(one.bare)
            and is_alone
            and not _has_positive_control(parts, index)
        ):
            return _absence(
                f"{check[: one.start]}{{ {one.text.lstrip('! ')}; test $? -eq 1; }}{check[one.stop :]}"
            )
    return None


def _has_positive_control(parts: list[Command], index: int) -> bool:
    """Something that would fail on a misspelt path comes first."""
    return parts[index].before == "&&" and parts[index - 1].program != "cd"


def _absence(better: str) -> Advice:
    return Advice(
        "error-as-absence", "an error, such as a misspelt folder, reads as absence", better
    )


def _lossy_pipe(check: str, expect: str | None, parts: list[Command]) -> Advice | None:
    for index, first in enumerate(parts if not re.search("pipefail|PIPESTATUS", check) else []):
        stop = next(
            (at for at in range(index + 1, len(parts)) if parts[at].before != "|"), len(parts)
        )
        if first.before == "|" or stop == index + 1:
            continue
        last = parts[stop - 1]
        # Keeping the output lets the first command's status decide before the rest looks at what it printed.
        allowed = " || test $? -eq 1" if _GREP.match(first.bare) else ""
        kept = f'{check[: first.start]}out=$({first.text}{allowed}) && echo "$out" | sed "/^$/d"{check[first.stop :]}'
        if (
            last.program == "wc"
            and first.program in _SEARCHERS
            and expect
            and _would_match(expect, "0")
        ):
            return None if _has_positive_control(parts, index) else _absence(kept)
        has_verdict = TEST_RUNNER.match(first.bare) or _BUILDER.match(first.bare)
        only_reads = first.program in (*_SEARCHERS, *_RESHAPERS, "echo", "printf")
        is_blind = last.program in _RESHAPERS and (
            not expect or (last.program in _PASS_THROUGH and not only_reads)
        )
        if has_verdict or is_blind:
            message = (
                f"the pipe reports the exit status of `{last.program}`, not of `{first.program}`"
            )
            is_only_trimmed = all(one.program in _PASS_THROUGH for one in parts[index + 1 : stop])
            return Advice(
                "hidden-exit-status",
                message,
                check[: first.stop] + check[last.stop :] if is_only_trimmed else kept,
            )
    return None


def _would_match(expect: str, printed: str) -> bool:
    if regex := js_regex.parse(expect):
        with suppress(js_regex.TooSlowError):
            return js_regex.search(regex, f"{printed}\n".encode()) is not None
    return expect in printed
