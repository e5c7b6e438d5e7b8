"""`pyproject.toml`, `Cargo.toml` and `bunfig.toml`, in which certain keys are the runner's."""

import json
import re
import tomllib
from typing import Any

_Table = dict[str, Any]
_PYPROJECT_KEYS = ("tool.pytest",)
# As with an npm script, one of these that is new runs nothing that was agreed.
_PYPROJECT_COMMANDS = (
    "tool.tox.env_run_base.commands",
    "tool.hatch.envs.default.scripts.test",
    "tool.hatch.envs.test.scripts",
    "tool.pdm.scripts.test",
    "tool.poe.tasks.test",
    "tool.taskipy.tasks.test",
    "tool.pixi.tasks.test",
)
_CARGO_KEYS = ("test", "package.autotests", "lib.test", "lib.doctest", "lib.harness")


def splice_pyproject(product: str | None, runner: str | None) -> str | None:
    old = tomllib.loads(runner or "")
    commands = [key for key in _PYPROJECT_COMMANDS if _value_at(old, key) is not None]
    return _splice(product, runner, (*_PYPROJECT_KEYS, *commands))


def splice_cargo(product: str | None, runner: str | None) -> str | None:
    return _splice(product, runner, _CARGO_KEYS)


def splice_bunfig(product: str | None, runner: str | None) -> str | None:
    return _splice(product, runner, ("test",))


def _splice(product_text: str | None, runner_text: str | None, keys: tuple[str, ...]) -> str | None:
    product = tomllib.loads(product_text or "")
    runner = tomllib.loads(runner_text or "")
    changed = [key for key in keys if _value_at(product, key) != _value_at(runner, key)]
    if not changed:
        return None
    for key in changed:
        _set(product, key, _value_at(runner, key))
    return "\n".join(_table_lines(product, [])) + "\n"


def _value_at(table: _Table, dotted_key: str) -> Any:
    value: Any = table
    for key in dotted_key.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _set(table: _Table, dotted_key: str, value: Any) -> None:
    *parents, last = dotted_key.split(".")
    for key in parents:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise ValueError(f"{key} is not a table")
    if value is None:
        del table[last]
    else:
        table[last] = value


def _table_lines(table: _Table, path: list[str]) -> list[str]:
    lines = []
    for key, value in table.items():
        if not isinstance(value, dict):
            lines.append(f"{_key(key)} = {_inline(value)}")
    if path and (lines or not table):
        lines.insert(0, f"[{'.'.join(path)}]")
    for key, value in table.items():
        if isinstance(value, dict):
            lines.extend(_table_lines(value, [*path, _key(key)]))
    return lines


def _key(key: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", key):
        return key
    return _inline(key)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_key(key)} = {_inline(item)}" for key, item in value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)  # Python spells numbers, dates and times as TOML does
