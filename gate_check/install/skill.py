"""Installing the skill, and the roles as a host's own agents."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError
from gate_check.install.agent_hooks import host_home
from gate_check.system import fs, installation

NAME = "gate-check"
LAUNCHER = "scripts/gate-check"
_MANIFEST = ".installed-files"
_ROLE_MARK = "Written by `gate-check install skill --roles`."


def folder(host: str) -> Path:
    return host_home(host) / "skills" / NAME


def is_checkout(target: Path) -> bool:
    """A clone, or the copy that `npx skills add` makes. It is a whole skill already, and not ours to change."""
    return (target / "gate_check").is_dir() and (target / "SKILL.md").is_file()


def contents() -> dict[str, bytes]:
    names = ["SKILL.md", "agents/openai.yaml"]
    names += [
        f"{kind}/{name}"
        for kind in ("references", "templates")
        for name in fs.names_in(installation.asset(kind))
    ]
    launcher = (
        installation.asset("hooks/skill-launcher")
        .read_bytes()
        .replace(b"@GATE_CHECK@", ascii(installation.argv()).encode())
    )
    return {name: installation.asset(name).read_bytes() for name in names} | {LAUNCHER: launcher}


def install(host: str) -> bool:
    """False if there was nothing to do."""
    target, wanted = folder(host), contents()
    if is_checkout(target):
        return False
    foreign = [name for name in fs.names_in(target) if not name.endswith(fs.TEMPORARY_SUFFIX)]
    if foreign and _MANIFEST not in foreign:
        raise GateCheckError(
            "holds something that gate-check did not put there; move it away, then try again",
            target,
        )
    old = _installed(target)
    # Listed before they are written, so that an interrupted install can be finished or undone.
    changed = _write(target / _MANIFEST, "\n".join(sorted({*old, *wanted})).encode())
    for name, data in wanted.items():
        changed |= _write(target / name, data, 0o755 if name == LAUNCHER else 0o644)
    _remove(target, [name for name in old if name not in wanted])
    return _write(target / _MANIFEST, "\n".join(sorted(wanted)).encode()) or changed


def uninstall(host: str) -> bool:
    target = folder(host)
    if is_checkout(target):
        raise GateCheckError(
            "is a checkout that gate-check did not put there; delete it yourself", target
        )
    names = _installed(target)
    _remove(target, [*names, _MANIFEST] if names else [])
    return bool(names)


def _installed(target: Path) -> list[str]:
    if not os.path.lexists(target / _MANIFEST):
        return []
    names = fs.read(target / _MANIFEST, 1 << 20).decode("utf-8", "replace").split("\n")
    return [name for name in names if name and ".." not in name and not os.path.isabs(name)]


def _write(file: Path, data: bytes, mode: int = 0o644) -> bool:
    if file.is_file() and file.read_bytes() == data:
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    return fs.replace(file, data, mode=mode)


def _remove(target: Path, names: list[str]) -> None:
    for name in names:
        (target / name).unlink(missing_ok=True)
        with suppress(OSError):
            (target / name).parent.rmdir()


def refuse_foreign_roles(host: str) -> None:
    for file, _ in _role_definitions(host):
        if os.path.lexists(file) and not _is_our_role(file):
            raise GateCheckError(
                "is an agent that gate-check did not write; move it away, then try again", file
            )


def install_roles(host: str) -> bool:
    return sum(_write(file, text.encode()) for file, text in _role_definitions(host)) > 0


def uninstall_roles(host: str) -> bool:
    ours = [file for file, _ in _role_definitions(host) if _is_our_role(file)]
    _remove(host_home(host) / "agents", [file.name for file in ours])
    return bool(ours)


def _is_our_role(file: Path) -> bool:
    return file.is_file() and _ROLE_MARK.encode() in file.read_bytes()


def _role_definitions(host: str) -> Iterator[tuple[Path, str]]:
    for role in roles.ALL:
        name, (description, body) = f"{NAME}-{role}", roles.prompt(role)
        if host == "codex":
            keys = {"name": name, "description": description, "developer_instructions": body}
            keys |= {"sandbox_mode": "read-only"} if role in roles.READERS else {}
            text = f"# {_ROLE_MARK}\n" + "".join(
                f"{key} = {json.dumps(value)}\n" for key, value in keys.items()
            )
            yield host_home(host) / "agents" / f"{name}.toml", text
        else:
            tools = (
                "tools: Read, Grep, Glob, Bash, WebFetch, WebSearch\n"
                if role in roles.READERS
                else ""
            )
            head = f"# {_ROLE_MARK}\nname: {name}\ndescription: {json.dumps(description)}\n{tools}"
            yield host_home(host) / "agents" / f"{name}.md", f"---\n{head}---\n\n{body}\n"
