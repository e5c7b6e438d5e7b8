"""For the launcher: make a checkout's dependencies importable, using nothing but the standard library."""

import os
import re
import sys
import zlib
from importlib.machinery import EXTENSION_SUFFIXES

from gate_check.system import environment


def provide(checkout: str) -> str | None:
    """Returns what went wrong, if anything did."""
    with open(os.path.join(checkout, "pyproject.toml"), encoding="utf-8") as file:
        requirements = re.findall(
            r'"([^"]+)"', next(line for line in file if line.startswith("dependencies = "))
        )
    tag = zlib.crc32(repr((requirements, sys.platform, EXTENSION_SUFFIXES)).encode())
    folder = str(environment.user_cache_folder() / f"libraries-{tag:08x}")
    if not os.path.isdir(folder):
        if _are_installed(requirements):
            return None
        if fault := _install(requirements, folder):
            remedy = (
                "run it once with network access and a writable home, or set GATE_CHECK_CACHE_DIR"
            )
            return f"cannot install {', '.join(requirements)} in {folder}: {fault}; {remedy}"
    sys.path.insert(1, folder)
    return None


def _are_installed(requirements: list[str]) -> bool:
    """By the names of the metadata folders: importlib.metadata takes longer to import than a hook may take."""
    names = [
        name
        for folder in sys.path
        if "-packages" in folder and os.path.isdir(folder)
        for name in os.listdir(folder)
    ]
    found = (re.fullmatch(r"(\w+)-([\d.]+)\.dist-info", name) for name in reversed(names))
    versions = {match[1].replace("_", "-"): _numbers(match[2]) for match in found if match}
    for requirement in requirements:
        name, least, *below = re.split(">=|,<", requirement)
        if (
            name not in versions
            or versions[name] < _numbers(least)
            or (below and versions[name] >= _numbers(below[0]))
        ):
            return False
    return True


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _install(requirements: list[str], folder: str) -> str | None:
    """Into a scratch folder that is then renamed, so that a crash or a rival leaves no half of it."""
    import shutil
    import subprocess
    import tempfile
    from importlib.util import find_spec

    print(f"gate-check: installing its libraries in {folder} (once)", file=sys.stderr)
    try:
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(folder)) as scratch:
            target, helper = os.path.join(scratch, "libraries"), os.path.join(scratch, "venv")
            install = ["install", "--quiet", "--target", target, *requirements]
            if uv := shutil.which("uv"):
                steps = [[uv, "pip", *install, "--python", sys.executable, "--compile-bytecode"]]
            elif find_spec("pip"):
                steps = [[sys.executable, "-m", "pip", *install, "--no-user"]]
            else:
                python = os.path.join(
                    helper, "Scripts" if sys.platform == "win32" else "bin", "python"
                )
                steps = [[sys.executable, "-m", "venv", helper], [python, "-m", "pip", *install]]
            for step in steps:
                done = subprocess.run(
                    step, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True
                )
                if done.returncode:
                    return " ".join(
                        (done.stderr or done.stdout).decode("utf-8", "replace").split()
                    )[-400:]
            os.rename(target, folder)
    except OSError as error:
        return None if os.path.isdir(folder) else error.strerror or str(error)
    return None
