"""Lint rules for a CHECK that cannot fail, or that does more than look."""

import re

from gate_check.base.shell_syntax import commands
from gate_check.ledger import keys, unlazy_calls
from gate_check.ledger.model import Gate
from gate_check.lint import hidden_failures
from gate_check.lint.advice import Advice

_SIDE_EFFECT = re.compile(
    r"git (?:-\S+ (?:\S+ )?)?"
    r"(?:push|commit(?!-)|reset --hard|clean|stash(?! list| show)|rebase|merge(?!-))\b"
    r"|(?:npm|yarn|pnpm|cargo|poetry|uv) publish|twine upload|docker push"
    r"|gh (?:pr|release|issue) (?:create|merge|close)"
    r"|kubectl (?:apply|delete)|terraform (?:apply|destroy)|helm (?:install|upgrade)"
    r"|(?:vercel|fly|netlify) deploy"
    r"|rm -\w*r\w* +(?:/(?!tmp/)|~)"
    r"|curl (?!.*(?:localhost|127\.0\.0\.1)).*-X ?(?:POST|PUT|PATCH|DELETE)"
)
_USES_SCRATCH_FOLDER = "mktemp|cd /tmp/|git init"
_POSIX_HOME = r"""(?<![\w./])(?:/(?:home|Users)/[^/\s"']+|/root(?=/)|~(?=/[^.]))/?"""
_WINDOWS_HOME = r"""[A-Za-z]:[\\/]Users[\\/][^\\/\s"']+[\\/]?"""
_HOME = re.compile(f"{_POSIX_HOME}|{_WINDOWS_HOME}")
_HOME_AND_PROJECT = rf"(?:{_HOME.pattern})(?:[^/\\\s]+[/\\]?)?"


def has_fixed_output(check: str) -> bool:
    """Whether the check is only commands such as `echo` and `true`."""
    for command in commands(check):
        if command.before == "|" or not hidden_failures.always_succeeds(command):
            return False
    return True


def advise(gate: Gate) -> list[Advice]:
    check = gate.check or ""
    advice = []
    hidden_failure = hidden_failures.find(check, gate.expect)
    if hidden_failure:
        advice.append(hidden_failure._replace(better=f"CHECK: {hidden_failure.better}"))

    for key in sorted(keys.EXACT):
        value = gate.value(key) or ""
        home = _HOME.search(value)
        if home:
            message = f"{key} names {home[0]}, which exists on one machine; start from the project"
            relative = re.sub(_HOME_AND_PROJECT, "./", value)
            advice.append(Advice("home-path", message, f"{key}: {relative}"))

    side_effect = _side_effect(check)
    if side_effect:
        message = f"`{side_effect}` changes the world each time that the gate is run again"
        better = "CHECK: <a command that only observes the result of that step>"
        advice.append(Advice("side-effect", message, better))

    modernised = unlazy_calls.modernised(check)
    if modernised != check:
        message = "calls unlazy's Node script; lint --fix rewrites that"
        advice.append(Advice("unlazy-script", message, f"CHECK: {modernised}"))
    return advice


def _side_effect(check: str) -> str | None:
    """The start of the first command that publishes, deploys or destroys something."""
    if re.search(_USES_SCRATCH_FOLDER, check):
        return None
    for command in commands(check):
        match = _SIDE_EFFECT.match(command.bare)
        if match and "--dry-run" not in command.text:
            return match[0]
    return None
