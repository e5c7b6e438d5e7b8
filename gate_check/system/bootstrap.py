"""Makes a checkout's dependencies importable for the launcher, with only the standard library."""

import os
import re
import sys
import zlib
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES

from gate_check.system import environment, programs

# Kept with the bytecode, which is also derived from the checkout and safe to delete.
_PARSED_REQUIREMENTS = "gate_check/__pycache__/requirements.cache"


def provide(checkout: str) -> None:
    """Puts the dependencies on `sys.path`, installing them if need be, or raises ImportError."""
    requirements = _requirements(checkout)
    tag = zlib.crc32(repr((requirements, sys.platform, EXTENSION_SUFFIXES)).encode())
    folder = str(environment.user_cache_folder() / f"libraries-{tag:08x}")
    if not os.path.isdir(folder):
        if _are_installed(requirements):
            return
        fault = _install(requirements, folder)
        if fault:
            names = ", ".join(requirements)
            raise ImportError(f"cannot install {names} in {folder}: {fault}; {_remedy(checkout)}")
    sys.path.insert(1, folder)


def usual_python() -> str | None:
    """The Python that starts the launcher when this process's virtualenv is not active."""
    name = "python" if sys.platform == "win32" else "python3"
    is_in_virtualenv = sys.prefix != sys.base_prefix
    own_folder = os.path.realpath(os.path.dirname(sys.executable))
    for folder in os.get_exec_path():
        is_own = is_in_virtualenv and os.path.realpath(folder) == own_folder
        if os.path.isabs(folder) and not is_own:
            python = programs.find(os.path.join(folder, name))
            if python:
                return python
    return None


def _remedy(checkout: str) -> str:
    """It names this Python, since each version of Python has libraries of its own."""
    from gate_check.system import installation

    launcher = os.path.join(checkout, "scripts", "gate-check")
    command = installation.shell_line([sys.executable, launcher, "--version"])
    return (
        "run it once with network access, outside any sandbox (an agent asks for that "
        "permission, or asks the user). If the folder is read-only there too, first set "
        f"GATE_CHECK_CACHE_DIR in your profile. Run: {command}"
    )


def _requirements(checkout: str) -> list[str]:
    """The dependencies in pyproject.toml.

    tomllib is too slow to import on every hook call, so the answer is cached. The cache holds the
    requirements, a NUL, and the bytes that they came from. One that is cut short is a miss.
    """
    pyproject_path = os.path.join(checkout, "pyproject.toml")
    cache_path = os.path.join(checkout, _PARSED_REQUIREMENTS)
    with open(pyproject_path, "rb") as file:
        pyproject = file.read()
    try:
        with open(cache_path, "rb") as file:
            lines, _, parsed_from = file.read().partition(b"\0")
        if parsed_from == pyproject:
            return lines.decode().splitlines()
    except (OSError, UnicodeDecodeError):
        pass

    import tomllib

    try:
        requirements: list[str] = tomllib.loads(pyproject.decode())["project"]["dependencies"]
    except (ValueError, KeyError) as error:
        raise ImportError(f"cannot read the dependencies in {pyproject_path}: {error}") from error
    with suppress(OSError), open(cache_path, "wb") as cache:
        cache.write("\n".join(requirements).encode() + b"\0" + pyproject)
    return requirements


def _are_installed(requirements: list[str]) -> bool:
    """Whether this Python meets each requirement, written `name>=1.2` or `name>=1.2,<2`."""
    versions = _installed_versions()
    for requirement in requirements:
        name, lowest, *limit = re.split(">=|,<", requirement)
        if name not in versions:
            return False
        if versions[name] < _parse_version(lowest):
            return False
        if limit and versions[name] >= _parse_version(limit[0]):
            return False
    return True


def _installed_versions() -> dict[str, list[int]]:
    """Reads the names of the metadata folders, as importlib.metadata is too slow to import."""
    versions: dict[str, list[int]] = {}
    for folder in sys.path:
        if "-packages" not in folder or not os.path.isdir(folder):
            continue
        for name in os.listdir(folder):
            match = re.fullmatch(r"(\w+)-([\d.]+)\.dist-info", name)
            if match:
                # The first on the path is the one that gets imported.
                versions.setdefault(match[1].replace("_", "-"), _parse_version(match[2]))
    return versions


def _parse_version(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _install(requirements: list[str], folder: str) -> str | None:
    """Installs the requirements in `folder`. Returns what went wrong, if anything did.

    It fills a scratch folder and renames that, so that no process sees half an installation.
    """
    import subprocess
    import tempfile

    # That setting guards the system's packages, which an install into a folder does not touch.
    variables = {**os.environ, "PIP_REQUIRE_VIRTUALENV": "false"}
    variables.pop("PIP_REQUIRE_VENV", None)  # its other name
    try:
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(folder)) as scratch:
            print(f"gate-check: installing its libraries in {folder} (once)", file=sys.stderr)
            target = os.path.join(scratch, "libraries")
            for command in _install_commands(requirements, target, scratch):
                process = subprocess.run(
                    command,
                    cwd=scratch,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                )
                if process.returncode:
                    output = (process.stderr or process.stdout).decode("utf-8", "replace")
                    return " ".join(output.split())[-400:]
            os.rename(target, folder)
    except OSError as error:
        if os.path.isdir(folder):  # another process installed them first
            return None
        return error.strerror or str(error)
    return None


def _install_commands(requirements: list[str], target: str, scratch: str) -> list[list[str]]:
    """The commands that install with uv, or else pip, or else the pip of a scratch venv."""
    from importlib.util import find_spec

    install = ["install", "--quiet", "--target", target, *requirements]
    uv = programs.find("uv")
    if uv:
        return [[uv, "pip", *install, "--python", sys.executable, "--compile-bytecode"]]
    if find_spec("pip"):
        return [[sys.executable, "-m", "pip", *install, "--no-user"]]
    venv = os.path.join(scratch, "venv")
    if sys.platform == "win32":
        python = os.path.join(venv, "Scripts", "python")
    else:
        python = os.path.join(venv, "bin", "python")
    return [[sys.executable, "-m", "venv", venv], [python, "-m", "pip", *install]]
