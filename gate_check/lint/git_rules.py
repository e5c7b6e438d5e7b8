"""Notes on a CHECK that relies on something which git does not see as its author expects."""

import os
import re
import shlex
from pathlib import Path

from gate_check.base.shell_syntax import Command, commands
from gate_check.evidence import check_folder
from gate_check.inputs import disk
from gate_check.ledger.model import Gate, Ledger
from gate_check.lint.advice import Advice
from gate_check.lint.hidden_failures import TEST_RUNNER
from gate_check.system import fs

_BASE = '"$GATE_CHECK_BASE"'
_GIT_DIFF = re.compile(
    r"git (?:--no-pager )?diff(?:-index)?(?P<options>(?: +-[\w-][\w=-]+| +-\w)*+)"
)
_GUARDS = {"--exit-code", "--quiet"}
_STAGED = {"--cached", "--staged", "--no-index"}
_LOOKS_LIKE_A_PATH = r"[\w./*-]*(?:\.[A-Za-z]\w*|/)"
_INTERPRETER = r"python[\d.]*|node|bash|sh|ruby|perl|tsx"
_SCRIPT = r"[\w./-]+\.(?:py|sh|[cm]?[jt]s|rb|pl)"
# What is built or installed there is ignored on purpose.
_NOT_WRITTEN_BY_HAND = {"node_modules", "dist", "build", "out", "target", "vendor", ".venv", "venv"}


def misses_commits(gate: Gate) -> Advice | None:
    """`git diff --exit-code HEAD -- file`, which passes again once a change is committed."""
    check = gate.check or ""
    if "git " not in check:
        return None
    for step in commands(check):
        # After a generator, a diff asks whether its output is up to date, and HEAD is right.
        if step.program not in ("cd", "git", "test") and not TEST_RUNNER.match(step.bare):
            return None
        against_base = _against_base(step)
        if against_base:
            better = check[: step.start] + against_base + check[step.stop :]
            message = "misses a change once it is committed; compare with GATE_CHECK_BASE"
            return Advice("misses-commits", message, f"CHECK: {better}")
    return None


def _against_base(step: Command) -> str | None:
    diff = _GIT_DIFF.match(step.text)
    if not diff:
        return None
    words = set(step.text.split())
    if not words & _GUARDS or words & _STAGED:
        return None
    rest = step.text[diff.end() :].split(maxsplit=1)
    if rest[:1] == ["HEAD"]:
        paths = rest[1:]
    elif rest[:1] == ["--"] or (rest and re.fullmatch(_LOOKS_LIKE_A_PATH, rest[0])):
        paths = rest
    else:
        return None
    if all(word.startswith("-") for word in " ".join(paths).split()):
        return None  # with no path, it asks whether everything is committed
    return " ".join([diff[0], _BASE, *paths])


def ignored_scripts(ledger: Ledger, gates: list[Gate]) -> dict[Gate, Advice]:
    """The gates whose script can be edited without making their pass stale."""
    scripts = {}
    for gate in gates:
        # Globs can name ignored files, and a scope's own folder is always an input.
        if not ledger.inputs_of(gate) and not ledger.scope:
            script = _script_of(ledger, gate)
            if script:
                scripts[gate] = script
    ignored = set(disk.ignored(list(set(scripts.values()))))
    if ignored and disk.ignored([ledger.root]):
        return {}  # git ignores the whole project, which a run says in its own words
    advice = {}
    for gate, script in scripts.items():
        if script in ignored:
            name = fs.label(script, ledger.root)
            message = f"git ignores {name}, so editing it does not make a pass stale"
            advice[gate] = Advice("ignored-script", message, f"INPUTS: **, {name}")
    return advice


def _script_of(ledger: Ledger, gate: Gate) -> Path | None:
    """The project's own script that the check starts with."""
    steps = commands(gate.check or "")
    if not steps:
        return None
    try:
        words = shlex.split(steps[0].text)
    except ValueError:
        return None
    if words and re.fullmatch(_INTERPRETER, os.path.basename(words[0])):
        words = words[1:]
    if not words or not re.fullmatch(_SCRIPT, words[0]):
        return None
    path = Path(os.path.realpath(check_folder.of_gate(ledger, gate) / words[0]))
    if not path.is_relative_to(ledger.root) or not os.path.isfile(path):
        return None
    if _NOT_WRITTEN_BY_HAND.intersection(path.relative_to(ledger.root).parts):
        return None
    return path
