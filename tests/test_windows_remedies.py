"""Remedies as Windows gets them, in each of its shells. bash and pwsh read them on any system."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from gate_check.system import shells, windows_words
from tests.support import CHECKOUT, WINDOWS, gate, needs_utf8, posix_only, python

windows_only = pytest.mark.skipif(not WINDOWS, reason="needs Windows")
SHOW = "import json, sys; print(json.dumps(sys.argv[1:]))"
FOR_EVERY_SHELL = [
    "--only",
    "GATES:G1",
    "gates\\leaf-1.md",
    "my plan/GATES.md",
    "R&D (old); a|b <c> ^d",
    "O'Brien",
    "a,b",
    "@list",
    "#1",
    "~",
    "*.md",
    "{a,b}",
    "100%",
    "caf\u00e9",
]
NOT_FOR_CMD = ["a$HOME", "a$(echo b) c", "a`echo b`", "done!", "a\u201db"]


def find_bash():
    """On Windows, the `bash` on the PATH may be that of WSL."""
    if not WINDOWS:
        return shutil.which("bash")
    return shutil.which("bash", path=os.path.expandvars(r"%ProgramFiles%\Git\bin"))


def paste(sandbox, shell, line):
    if shell == "cmd":
        if not WINDOWS:
            pytest.skip("needs Windows")
        return sandbox.call(shells.cmd_exe_line(shells.default(), line))
    program = find_bash() if shell == "bash" else shutil.which(shell)
    if not program:
        pytest.skip(f"{shell} is not installed")
    if shell == "bash":
        return sandbox.call([program, sandbox.write("../pasted.sh", line).as_posix()])
    if line.startswith('"'):
        line = f"& {line}"  # as the manual says, for a folder that has no short name
    # Windows PowerShell reads a script as UTF-8 only if it has a byte order mark.
    script = sandbox.write("../pasted.ps1", f"\ufeff{line}\nexit $LASTEXITCODE\n")
    options = ["-NoProfile", "-ExecutionPolicy", "Bypass", "-File", str(script)]
    return sandbox.call([program, *options], env={"POWERSHELL_TELEMETRY_OPTOUT": "1"})


def python_in(sandbox, name):
    """A Python whose path goes through a folder of this name."""
    folder = sandbox.base / name
    command = [sys.executable, "-m", "venv", "--without-pip", str(folder)]
    subprocess.run(command, check=True, capture_output=True)
    return str(folder / ("Scripts/python.exe" if WINDOWS else "bin/python"))


def received(sandbox, shell, words, program=sys.executable):
    script = sandbox.write("show.py", SHOW)
    line = windows_words.line([program, str(script), *words])
    return json.loads(paste(sandbox, shell, line).exits(0).out)


@pytest.mark.parametrize("shell", ["bash", "cmd", "pwsh", "powershell"])
@pytest.mark.parametrize("name", ["Python311", "Program Files (x86)", "O'Brien & Co"])
@needs_utf8
def test_each_shell_starts_the_program_with_the_same_words(folder, shell, name):
    assert received(folder, shell, FOR_EVERY_SHELL, python_in(folder, name)) == FOR_EVERY_SHELL


@pytest.mark.parametrize("shell", ["bash", "pwsh", "powershell"])
@needs_utf8
def test_nothing_in_a_word_is_expanded(folder, shell):
    assert received(folder, shell, NOT_FOR_CMD, python_in(folder, "a $b")) == NOT_FOR_CMD


@pytest.mark.parametrize("shell", ["bash", "cmd"])
def test_an_empty_word_and_a_final_backslash(folder, shell):
    words = ["", "my app\\", "next"]
    assert received(folder, shell, words) == words


@pytest.mark.parametrize("shell", ["bash", "cmd", "pwsh"])
def test_no_word_becomes_a_second_command(folder, shell):
    words = ["a$ & echo x >made", '" & echo x >made & "', 'a\\"; echo x >made; "', "$(mkdir made)"]
    received(folder, shell, words)
    assert not folder.exists("made")


@posix_only
def test_absolute_paths_keep_their_separators_in_bash(folder):
    words = ["C:\\Users\\ann\\my app", "\\\\server\\share\\app"]
    assert received(folder, "bash", words) == ["C:/Users/ann/my app", "//server/share/app"]


def test_the_usual_lines_are_easy_to_read():
    words = ["C:\\Python\\python.exe", "-P", "-m", "gate_check", "--root", "C:\\my app"]
    assert windows_words.line(words) == 'C:/Python/python.exe -P -m gate_check --root "C:/my app"'
    assert windows_words.line(["C:\\no such\\py.exe"]) == '"C:/no such/py.exe"'


@windows_only
def test_a_program_in_a_folder_with_a_short_name_is_not_quoted():
    program = os.path.expandvars(r"%ProgramFiles%\python.exe")
    assert re.fullmatch(r"C:/\w+~\w+/python.exe", windows_words.line([program]))


@windows_only
@pytest.mark.parametrize("shell", ["bash", "cmd", "pwsh", "powershell"])
def test_a_printed_remedy_works(folder, shell):
    folder.ledger(gate("G1", python("print('ok')"), "ok"), name="my app/sub/GATES.md")
    launcher = str(CHECKOUT / "scripts/gate-check")
    refused = folder.call([sys.executable, launcher, "--root", "my app\\sub"])
    remedy = re.search(r"they call, then: (.*)", refused.out)[1]
    assert "ALL MET" in paste(folder, shell, remedy).exits(0).out


@windows_only
def test_a_check_can_call_gate_check(folder):
    folder.ledger(gate("G1", "gate-check --version", "gate-check"))
    folder.pass_all()
