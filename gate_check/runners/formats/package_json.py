"""`package.json`: the runners' keys, the test scripts, and the scripts that those call."""

import json
import re
from fnmatch import fnmatchcase
from typing import Any

from gate_check.runners.formats import task_names

# `workspaces` says whose tests are run.
_RUNNER_KEYS = ("jest", "mocha", "ava", "tap", "jasmine", "vitest", "workspaces")
_CALLS_SCRIPTS = r"\b(?:npm|pnpm|yarn|bun|run-[sp]|concurrently)\b|--run\b"
_NPM_PLACEHOLDER = "Error: no test specified"


def splice(product_text: str | None, runner_text: str | None) -> str | None:
    product = _parse(product_text)
    runner = _parse(runner_text)
    new_scripts = _scripts(product)
    old_scripts = _scripts(runner)

    # A script that is new runs nothing that was agreed, unless an old one calls it.
    known = old_scripts
    if runner_text is None:
        known = new_scripts
    called = _called_by_tests(known, {*old_scripts, *new_scripts})
    steering = [name for name in called if not task_names.builds_or_lints(name)]

    keys = [key for key in _RUNNER_KEYS if key != "workspaces" or key in runner]
    has_same_keys = all(product.get(key) == runner.get(key) for key in keys)
    has_same_scripts = all(
        new_scripts.get(name, "").split() == old_scripts.get(name, "").split() for name in steering
    )
    if has_same_keys and has_same_scripts:
        return None

    for key in keys:
        product.pop(key, None)
        if key in runner:
            product[key] = runner[key]
    for name in steering:
        new_scripts.pop(name, None)
    for name in called:
        if name in old_scripts:
            new_scripts.setdefault(name, old_scripts[name])
    if new_scripts or "scripts" in product:
        product["scripts"] = new_scripts
    return json.dumps(product, indent=2) + "\n"


def tasks(text: str | None) -> dict[str, list[str]]:
    return {name: [command] for name, command in _scripts(_parse(text)).items()}


def _parse(text: str | None) -> dict[str, Any]:
    if text is None:
        return {}
    document = json.loads(text)
    if not isinstance(document, dict) or not isinstance(document.get("scripts", {}), dict):
        raise ValueError("it, or its scripts, is not a JSON object")
    return document


def _scripts(document: dict[str, Any]) -> dict[str, str]:
    scripts = document.get("scripts", {})
    return {name: command for name, command in scripts.items() if isinstance(command, str)}


def _called_by_tests(scripts: dict[str, str], names: set[str]) -> list[str]:
    """The test scripts, and each of `names` that running one would run."""
    waiting = []
    for name, command in scripts.items():
        if re.match(r"tests?(?:$|[-:_])", name) and _NPM_PLACEHOLDER not in command:
            waiting.append(name)
    called = set()
    while waiting:
        name = waiting.pop()
        if name in called:
            continue
        called.add(name)
        if not task_names.builds_or_lints(name):
            waiting.extend(names & {f"pre{name}", f"post{name}"})
            waiting.extend(_called_by(scripts.get(name, ""), names))
    return sorted(called)


def _called_by(command: str, names: set[str]) -> list[str]:
    called = []
    for step in re.split(r"[;&|]", command):
        caller = re.search(_CALLS_SCRIPTS, step)
        if not caller:
            continue
        for word in re.findall(r"[^\s\"'\\]+", step[caller.end() :]):
            pattern = word.removeprefix("npm:").removeprefix(":")
            if pattern in names:
                called.append(pattern)
            elif "*" in pattern:
                called.extend(name for name in names if fnmatchcase(name, pattern))
    return called
