"""The launcher, started by a Python that is too old. OLD_PYTHON names one, or the PATH has one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CHECKOUT, WINDOWS, gate, python

LAUNCHER = str(CHECKOUT / "scripts/gate-check")


@pytest.fixture(scope="module")
def old_python():
    names = [os.environ.get("OLD_PYTHON", ""), "python3.10", "python3.9", "python3.8"]
    for program in filter(None, map(shutil.which, names)):
        # A version manager's shim works only with the PATH and the home that it was made for.
        asked = subprocess.run(
            [program, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True
        )
        if asked.returncode == 0:
            return asked.stdout.strip()
    pytest.skip("needs a Python older than 3.11")


@pytest.fixture
def new_folder(folder):
    """A folder in which the launcher can find the Python that runs these tests."""
    if WINDOWS:
        return Path(sys.executable).parent
    script = folder.write("../new/python3.11", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    script.chmod(0o755)
    return script.parent


def launch(folder, old_python, path, *arguments, **env):
    if WINDOWS:
        path = [Path(old_python).parent, *path]  # its `python.exe` must be passed over
    env["PATH"] = os.pathsep.join(map(str, path))
    return folder.call([old_python, LAUNCHER, *arguments], env=env)


def test_a_newer_python_gets_the_arguments_and_gives_the_exit_code(folder, old_python, new_folder):
    folder.ledger(gate("G1", python("pass")), name="my plan/GATES.md")
    done = launch(folder, old_python, [new_folder], "--status", "my plan/GATES.md")
    assert "UNMET" in done.exits(1).out


def test_with_no_newer_python_it_says_so_and_a_hook_does_not_block(folder, old_python):
    assert "3.11 or newer is needed" in launch(folder, old_python, [folder.home]).exits(2).err
    launch(folder, old_python, [folder.home], "hook", "stop").exits(1)


def test_a_python_that_does_not_start_is_passed_over(folder, old_python, new_folder):
    if WINDOWS:
        folder.write("../broken/python3.12.exe", "")
    else:
        folder.write("../broken/python3.12", "#!/bin/sh\nexit 127\n").chmod(0o755)
    launch(folder, old_python, [folder.base / "broken", new_folder], "--version").exits(0)


def test_nothing_is_taken_from_the_project(folder, old_python, new_folder):
    relative = os.path.join("..", "new")
    launch(folder, old_python, [relative], "--version").exits(2)
    folder.write("subprocess.py", "open('imported', 'w')")
    launch(folder, old_python, [new_folder], "--version", PYTHONPATH=".").exits(0)
    assert not folder.exists("imported")


@pytest.mark.skipif(not WINDOWS or not shutil.which("py"), reason="needs the py launcher")
def test_py_finds_a_python_that_is_not_on_the_path(folder, old_python):
    done = launch(folder, old_python, [Path(shutil.which("py")).parent], "--status")
    assert "3.11 or newer is needed" not in done.err
