"""Installing the skill, and the roles as a host's own agents."""

import os
from contextlib import suppress
from pathlib import Path

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError
from gate_check.hosts.protocol import Host, Roles
from gate_check.system import environment, fs, installation

NAME = "gate-check"
LAUNCHER = "scripts/gate-check"
_SHARED_SKILLS = ".agents/skills"  # where `npx skills add` puts them
_MANIFEST = ".installed-files"
_ROLE_MARK = "Written by `gate-check install skill --roles`."


def folder(host: Host) -> Path:
    """Where the host finds the skill. A second copy beside a shared one would be listed twice."""
    own = host.home() / host.SKILLS_FOLDER / NAME
    shared = environment.home() / _SHARED_SKILLS / NAME
    if host.READS_SHARED_SKILLS and not os.path.lexists(own) and (shared / "SKILL.md").is_file():
        return shared
    return own


def is_checkout(target: Path) -> bool:
    """Whether this is a clone, or the copy that `npx skills add` makes. We never change those."""
    return (target / "gate_check").is_dir() and (target / "SKILL.md").is_file()


def contents() -> dict[str, bytes]:
    """The skill's files, by their names in its folder."""
    names = ["SKILL.md", "agents/openai.yaml"]
    for subfolder in ("references", "templates"):
        for name in fs.names_in(installation.asset(subfolder)):
            names.append(f"{subfolder}/{name}")
    files = {name: installation.asset(name).read_bytes() for name in names}
    launcher = installation.asset("hooks/skill-launcher").read_bytes()
    files[LAUNCHER] = launcher.replace(b"@GATE_CHECK@", ascii(installation.argv()).encode())
    return files


def install(host: Host) -> bool:
    """Install or update the skill. Returns whether anything changed."""
    target = folder(host)
    if is_checkout(target):
        return False
    present = [name for name in fs.names_in(target) if not name.endswith(fs.TEMPORARY_SUFFIX)]
    if present and _MANIFEST not in present:
        raise GateCheckError(
            "holds something that gate-check did not put there; move it away, then try again",
            target,
        )
    files = contents()
    old_names = _read_manifest(target)
    # Listed before they are written, so that an interrupted install can be finished or undone.
    changed = _write_manifest(target, {*old_names, *files})
    for name, data in files.items():
        mode = 0o755 if name == LAUNCHER else 0o644
        changed |= _write(target / name, data, mode)
    _remove([target / name for name in old_names if name not in files])
    changed |= _write_manifest(target, set(files))
    return changed


def uninstall(host: Host) -> bool:
    """Remove the files that `install` wrote. Returns whether there were any."""
    target = folder(host)
    if is_checkout(target):
        raise GateCheckError(
            "is a checkout that gate-check did not put there; delete it yourself", target
        )
    names = _read_manifest(target)
    if not names:
        return False
    _remove([target / name for name in (*names, _MANIFEST)])
    return True


def _read_manifest(target: Path) -> list[str]:
    """The names of the installed files, without any that would lead out of the folder."""
    if not os.path.lexists(target / _MANIFEST):
        return []
    names = fs.read(target / _MANIFEST, 1 << 20).decode("utf-8", "replace").split("\n")
    return [name for name in names if name and ".." not in name and not os.path.isabs(name)]


def _write_manifest(target: Path, names: set[str]) -> bool:
    return _write(target / _MANIFEST, "\n".join(sorted(names)).encode())


def _write(file: Path, data: bytes, mode: int = 0o644) -> bool:
    """Write a file unless it already holds `data`. Returns whether it was written."""
    if file.is_file() and file.read_bytes() == data:
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    return fs.replace(file, data, mode=mode)


def _remove(files: list[Path]) -> None:
    """Delete files, and each folder that this leaves empty."""
    for file in files:
        file.unlink(missing_ok=True)
        with suppress(OSError):
            file.parent.rmdir()


class RoleFiles:
    """The agent files of a host that has them."""

    def __init__(self, host: Host, form: Roles) -> None:
        self.folder = host.home() / form.folder
        self._texts: dict[Path, str] = {}
        for role in roles.ALL:
            name = f"{NAME}-{role}"
            prompt = roles.prompt(role)
            self._texts[self.folder / f"{name}{form.suffix}"] = form.definition(
                name=name,
                description=prompt.description,
                prompt=prompt.body,
                read_only=role in roles.READERS,
                comment=_ROLE_MARK,
            )

    def refuse_foreign(self) -> None:
        for file in self._texts:
            if os.path.lexists(file) and not _is_our_role(file):
                raise GateCheckError(
                    "is an agent that gate-check did not write; move it away, then try again", file
                )

    def install(self) -> bool:
        """Write each role's file. Returns whether any changed."""
        changed = False
        for file, text in self._texts.items():
            changed |= _write(file, text.encode())
        return changed

    def uninstall(self) -> bool:
        """Remove the files that `install` wrote. Returns whether there were any."""
        ours = [file for file in self._texts if _is_our_role(file)]
        _remove(ours)
        return bool(ours)


def _is_our_role(file: Path) -> bool:
    return file.is_file() and _ROLE_MARK.encode() in file.read_bytes()
