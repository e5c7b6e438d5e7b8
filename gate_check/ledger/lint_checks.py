"""Lint rules for a CHECK that cannot fail, or that does more than look."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gate_check import js_regex
from gate_check.ledger import unlazy_calls
from gate_check.ledger.model import Gate
from gate_check.ledger.shell_shape import Command, commands

TEST_RUNNER = re.compile(
    r"(?:python\S* -m )?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright)\b"
    r"|node (?:\S+ )*?--test|(?:npm|yarn|pnpm|bun|deno|go|cargo|make|dotnet|mvn|gradlew?|swift|mix) (?:run )?test"
)
_BUILDER = re.compile(r"(?:npm|yarn|pnpm|make|cargo|go|tsc|mypy|ruff|eslint|mvn|gradlew?|dotnet)\b")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "find", "ls", "git", "curl")
_PASS_THROUGH = ("tail", "head", "tee", "cat")
_RESHAPERS = (*_PASS_THROUGH, "sed", "sort", "uniq", "tr", "cut", "wc")
_SIDE_EFFECT = re.compile(
    r"git (?:-\S+ (?:\S+ )?)?(?:push|commit|reset --hard|clean|stash(?! list| show)|rebase|merge(?!-))\b"
    r"|(?:npm|yarn|pnpm|cargo|poetry|uv) publish|twine upload|docker push"
    r"|gh (?:pr|release|issue) (?:create|merge|close)"
    r"|kubectl (?:apply|delete)|terraform (?:apply|destroy)|helm (?:install|upgrade)|(?:vercel|fly|netlify) deploy"
    r"|rm -\w*r\w* +(?:/(?!tmp/)|~)|curl (?!.*(?:localhost|127\.0\.0\.1)).*-X ?(?:POST|PUT|PATCH|DELETE)"
)
_HOME = re.compile(
    r"(?<![\w./])/(?:home|Users)/[^/\s\"']+/|(?<![\w./])/root/|[A-Za-z]:[\\/]Users[\\/][^\\/\s\"']+[\\/]"
)


class Advice(NamedTuple):
    rule: str
    message: str
    better: str


def has_fixed_output(check: str) -> bool:
    return all(one.before != "|" and _always_succeeds(one) for one in commands(check))


def _always_succeeds(command: Command) -> bool:
    return command.text.lower() in ("true", ":", "exit 0") or command.program.lower() in ("echo", "printf")


def advice(gate: Gate) -> Iterator[Advice]:
    check = gate.check or ""
    parts = commands(check)
    if blind := _swallowed_failure(gate, parts) or _negated_search(check, parts) or _lossy_pipe(gate, parts):
        yield blind
    for key in ("CHECK", "CWD", "EXPECT"):
        if home := _HOME.search(value := gate.value(key) or ""):
            better = f"{key}: " + re.sub(rf"(?:{_HOME.pattern})(?:[^/\\\s]+[/\\]?)?", "./", value)
            yield Advice(
                "home-path", f"{key} names {home[0]}, which exists on one machine; start from the project", better
            )
    effect = next(
        (found for one in parts if (found := _SIDE_EFFECT.match(one.bare)) and "--dry-run" not in one.text), None
    )
    if effect and not re.search("mktemp|/tmp/", check):
        message = f"`{effect[0]}` changes the world each time that the gate is run again"
        yield Advice("side-effect", message, "CHECK: <a command that only observes the result of that step>")
    if (modern := unlazy_calls.modernised(check)) != check:
        yield Advice("unlazy-script", "calls unlazy's Node script; lint --fix rewrites that", f"CHECK: {modern}")


def _swallowed_failure(gate: Gate, parts: list[Command]) -> Advice | None:
    """`cmd || true`, `cmd; echo done`, and `grep x || echo absent`."""
    check = gate.check or ""
    for index, last in enumerate(parts[1:], 1):
        previous = parts[index - 1]
        is_fallback = last.before == "||" or (last.before == ";" and index == len(parts) - 1)
        if not is_fallback or not _always_succeeds(last) or "$" in last.text or "set -e" in check:
            continue
        if previous.program in ("fi", "done", "esac") or (
            last.before == ";" and re.search(r"\bexit\b", check[: last.start])
        ):
            continue
        is_silent = last.program not in ("echo", "printf")
        if gate.expect and not is_silent and not _would_match(gate.expect, last.text.partition(" ")[2].strip("\"'")):
            continue  # the fallback prints something else, so the gate still fails
        if gate.expect and is_silent and re.match(r"e?grep -\w*c", previous.bare):
            continue  # grep exits 1 for a count of 0, and prints no count after an error
        search = next((one for one in reversed(parts[:index]) if one.program in _SEARCHERS), None)
        if search and last.before == "||":
            return None if _has_positive_control(parts, search) else _absence(check, search, last)
        kept = check[: previous.stop] + ("" if is_silent else f" && {last.text}") + check[last.stop :]
        return Advice("hidden-exit-status", f"`{last.before} {last.text}` hides a failure before it", f"CHECK: {kept}")
    return None


def _negated_search(check: str, parts: list[Command]) -> Advice | None:
    search = next((one for one in parts if one.text.startswith("!") and one.program in _SEARCHERS[:4]), None)
    return _absence(check, search, search) if search and not _has_positive_control(parts, search) else None


def _has_positive_control(parts: list[Command], search: Command) -> bool:
    """Something that would fail on a misspelt path comes first, and no later `||` swallows it."""
    at = parts.index(search)
    return search.before == "&&" and parts[at - 1].program != "cd" and all(one.before != "||" for one in parts[at:])


def _absence(check: str, search: Command, last: Command) -> Advice:
    message = "an error, such as a misspelt folder, reads as absence"
    echo = f" && {last.text}" if last is not search and last.program in ("echo", "printf") else ""
    better = f"{check[: search.start]}{search.text.lstrip('! ')}; test $? -eq 1{echo}{check[last.stop :]}"
    return Advice("error-as-absence", message, f"CHECK: {better}")


def _lossy_pipe(gate: Gate, parts: list[Command]) -> Advice | None:
    check = gate.check or ""
    for index, first in enumerate(parts if not re.search("pipefail|PIPESTATUS", check) else []):
        stop = next((at for at in range(index + 1, len(parts)) if parts[at].before != "|"), len(parts))
        if first.before == "|" or stop == index + 1:
            continue
        last = parts[stop - 1]
        if last.program == "wc" and first.program in _SEARCHERS and _would_match(gate.expect or "", "0"):
            return _absence(check, first, last) if not _has_positive_control(parts, first) else None
        has_verdict = TEST_RUNNER.match(first.bare) or _BUILDER.match(first.bare)
        only_reads = first.program in (*_SEARCHERS, *_RESHAPERS, "echo", "printf")
        is_blind = last.program in _RESHAPERS and (
            not gate.expect or (last.program in _PASS_THROUGH and not only_reads)
        )
        if has_verdict or is_blind:
            message = f"the pipe reports the exit status of `{last.program}`, not of `{first.program}`"
            return Advice("hidden-exit-status", message, f"CHECK: {check[: first.stop]}{check[last.stop :]}")
    return None


def _would_match(expect: str, printed: str) -> bool:
    if regex := js_regex.parse(expect):
        with suppress(js_regex.TooSlowError):
            return js_regex.search(regex, f"{printed}\n".encode()) is not None
    return expect in printed
