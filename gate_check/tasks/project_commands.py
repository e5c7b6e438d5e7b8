"""A project's own test, lint and type commands, read from its files. Nothing is run."""

import json
import os
import re
import sys
import tomllib
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.base import json_input
from gate_check.base.errors import GateCheckError, Problem
from gate_check.ledger import source
from gate_check.runners.formats import recipes
from gate_check.system import fs, programs

FILES = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "Makefile")


class Kind(Enum):
    """The value is the title of its gate."""

    TEST = "the tests pass"
    LINT = "the linter finds nothing"
    TYPES = "the types check"


# What projects call a script or a target of each kind. The first that is there is taken.
_NAMES = {
    Kind.TEST: ("test", "tests", "test:ci", "test:run", "test:unit"),
    Kind.LINT: ("lint", "lint:check", "lint:ci", "lint-check"),
    Kind.TYPES: ("typecheck", "type-check", "check-types", "check:types", "types", "tsc", "mypy"),
}
_NO_CHECK = (
    r"--watch(?:All)?(?![\w=-])|--(?:fix|write)(?![\w-])"
    r"|\b(?:black|isort|ruff format|cargo fmt)(?![\w-])(?![^;&|\n]*--(?:check|diff))"
)
_NPM_PLACEHOLDER = "no test specified"
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_LOCKS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_LARGEST_FILE = 4 << 20


class Command(NamedTuple):
    kind: Kind
    line: str
    file: str  # that it was read from


class Found(NamedTuple):
    commands: list[Command]
    warnings: list[Problem]


def read(root: Path) -> Found:
    """A Makefile's target is the project's own word, so it replaces what would be a guess."""
    found = Found([], [])
    file, targets = _make_targets(root)
    made = _named(targets, file, found.warnings)
    for kind, name in made.items():
        found.commands.append(Command(kind, f"make {name}", file))
    for command in _node(root, found.warnings):
        recipe = " ".join(targets.get(made.get(command.kind, ""), ()))
        if not re.search(r"\b(?:npm|npx|pnpm|yarn|bun)\b", recipe):
            found.commands.append(command)
    guesses = [*_python(root), *_rust(root), *_go(root)]
    found.commands.extend(command for command in guesses if command.kind not in made)
    found.commands.sort(key=lambda command: list(Kind).index(command.kind))
    return found


def _text(root: Path, name: str) -> str | None:
    if not os.path.lexists(root / name):
        return None
    data = fs.read_through_links(root / name, _LARGEST_FILE)
    return source.readable("\n".join(source.decode(data, name).lines))


def _has_any(root: Path, *names: str) -> bool:
    return any(os.path.exists(root / name) for name in names)


def _table(value: Any, *keys: str) -> dict[str, Any] | None:
    value = json_input.dig(value, *keys)
    if not isinstance(value, dict):
        return None
    return value


def _parsed(text: str, name: str) -> Any:
    try:
        if name.endswith(".json"):
            return json.loads(text)
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise GateCheckError(f"does not parse ({error}); mend it, and try again", name) from error


def _named(scripts: dict[str, list[str]], file: str, warnings: list[Problem]) -> dict[Kind, str]:
    """The script of each kind that can serve as a check."""
    chosen = {}
    for kind, names in _NAMES.items():
        present = [name for name in names if name in scripts]
        usable = [name for name in present if not re.search(_NO_CHECK, "\n".join(scripts[name]))]
        if usable:
            chosen[kind] = usable[0]
        elif present:
            message = f"`{present[0]}` is left out, since it never ends or it rewrites files"
            warnings.append(Problem(f"{message}; add a gate that only checks", file))
    return chosen


def _make_targets(root: Path) -> tuple[str, dict[str, list[str]]]:
    for name in ("GNUmakefile", "Makefile", "makefile"):
        text = _text(root, name)
        if text is not None:
            try:
                return name, recipes.tasks(text, is_just=False)
            except ValueError:
                break
    return "Makefile", {}


def _node(root: Path, warnings: list[Problem]) -> list[Command]:
    file = "package.json"
    text = _text(root, file)
    if text is None:
        return []
    package = _table(_parsed(text, file)) or {}
    scripts = {}
    for name, script in (_table(package, "scripts") or {}).items():
        if isinstance(script, str) and _NPM_PLACEHOLDER not in script:
            scripts[name] = [script]
    manager = _node_manager(root, package)
    lines = {}
    for kind, name in _named(scripts, file, warnings).items():
        lines[kind] = f"{manager} run {name}"
        if name == "test" and manager != "bun":  # `bun test` is bun's own runner
            lines[kind] = f"{manager} test"
    if "test" not in scripts and Kind.TEST not in lines:
        if manager == "pnpm" and _has_any(root, "pnpm-workspace.yaml"):
            lines[Kind.TEST] = "pnpm --recursive test"
        elif manager == "npm" and package.get("workspaces"):
            lines[Kind.TEST] = "npm test --workspaces --if-present"
    return [Command(kind, line, file) for kind, line in lines.items()]


def _node_manager(root: Path, package: dict[str, Any]) -> str:
    declared = str(package.get("packageManager")).partition("@")[0]
    if declared in ("npm", *_NODE_LOCKS.values()):
        return declared
    for lock, manager in _NODE_LOCKS.items():
        if _has_any(root, lock):
            return manager
    return "npm"


def _python(root: Path) -> list[Command]:
    file = "pyproject.toml"
    text = _text(root, file)
    if text is None and not _has_any(root, "setup.py", "setup.cfg"):
        return []
    tools = _table(_parsed(text or "", file), "tool") or {}
    prefix = _python_prefix(root)
    python = "python"
    if not prefix and not programs.find(python):
        python = "python3"

    lines = []
    tests = _python_tests(root, text or "")
    if tests:
        lines.append((Kind.TEST, f"{python} -m {tests}"))
    if "ruff" in tools or _has_any(root, "ruff.toml", ".ruff.toml"):
        lines.append((Kind.LINT, "ruff check --no-fix ."))
    mypy = _table(tools, "mypy")
    if mypy and not mypy.keys().isdisjoint(("files", "packages", "modules")):
        lines.append((Kind.TYPES, "mypy"))
    elif mypy is not None or _has_any(root, "mypy.ini"):
        lines.append((Kind.TYPES, "mypy ."))
    elif "pyright" in tools:
        lines.append((Kind.TYPES, "pyright"))
    return [Command(kind, prefix + line, file) for kind, line in lines]


def _python_prefix(root: Path) -> str:
    for lock, prefix in _PYTHON_LOCKS.items():
        if _has_any(root, lock):
            return prefix
    for name in (".venv", "venv"):
        if sys.platform != "win32" and _has_any(root, f"{name}/bin/python"):
            # An agent's shell has not activated it, and CI may have none.
            return f'PATH="$PWD/{name}/bin:$PATH" '
    return ""


def _python_tests(root: Path, pyproject: str) -> str | None:
    settings = [pyproject, *(_text(root, name) or "" for name in ("setup.cfg", "tox.ini"))]
    is_named = any("pytest" in text for text in settings)
    if is_named or _has_any(root, "pytest.ini", "conftest.py", "tests/conftest.py"):
        return "pytest -q"
    for folder in ("", "tests", "test"):
        names = [name for name in fs.names_in(root / folder) if re.fullmatch(r"test.*\.py", name)]
        if not names:
            continue
        if not any("unittest" in (_text(root / folder, name) or "") for name in names):
            return "pytest -q"
        if not folder or _has_any(root, f"{folder}/__init__.py"):
            return "unittest"
        return f"unittest discover -s {folder}"
    for package in fs.names_in(root):
        if not package.isidentifier() or not _has_any(root, f"{package}/__init__.py"):
            continue
        if "unittest" in (_text(root / package, "tests.py") or ""):
            return "unittest"
    return None


def _rust(root: Path) -> list[Command]:
    file = "Cargo.toml"
    text = _text(root, file)
    if text is None:
        return []
    manifest = _parsed(text, file)
    workspace = " --workspace" if "workspace" in manifest else ""
    commands = [Command(Kind.TEST, f"cargo test{workspace}", file)]
    lints = _table(manifest, "lints", "clippy") or _table(manifest, "workspace", "lints", "clippy")
    if lints or _has_any(root, "clippy.toml", ".clippy.toml"):
        commands.append(Command(Kind.LINT, f"cargo clippy{workspace} -- -D warnings", file))
    return commands


def _go(root: Path) -> list[Command]:
    file = "go.mod"
    if not _has_any(root, file):
        return []
    return [Command(Kind.TEST, "go test ./...", file), Command(Kind.LINT, "go vet ./...", file)]
