"""Real processes in real folders, as a user would run them."""

import copy
import functools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests import warm_start
from tests.warm_start import COVERAGE_VARIABLE

CHECKOUT = Path(__file__).resolve().parent.parent
GATE_CHECK = [sys.executable, "-P", "-m", "gate_check"]
WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="needs a POSIX system")
needs_utf8 = pytest.mark.skipif(
    sys.getfilesystemencoding() != "utf-8", reason="needs a UTF-8 locale, to spell its names"
)
_INHERITED = (
    "PATH",
    "LANG",
    "LC_ALL",
    "PYTHONUTF8",
    "PYTHONCOERCECLOCALE",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    COVERAGE_VARIABLE,
)


def gate(gate_id, check=None, expect=None, title=None, **keys):
    """The Markdown of one open gate. A key whose value is None is left out."""
    title = title or f"outcome {gate_id} holds"
    fields = {"CHECK": check, "EXPECT": expect, **keys}
    fields.setdefault("EVIDENCE", "pending")
    text = f"- [ ] {gate_id}: {title}\n"
    for key, value in fields.items():
        if value is not None:
            text += f"  {key}: {value}\n"
    return text


def python(code):
    """A check that means the same to sh and to cmd.exe. The code must use single quotes only."""
    return f'python -S -c "{code}"'


GOOD = gate("G1", "grep good app.txt", "good")


def assert_no_crash(text):
    """A hook turns its crash into a message and exit 0, which would look like not blocking."""
    assert "internal error" not in text, text
    assert "the hook failed" not in text, text


def _decoded(output):
    return output.decode("utf-8", "replace").replace("\r\n", "\n")


class Done:
    """A process that has ended without crashing."""

    def __init__(self, process):
        self.code = process.returncode
        self.out = _decoded(process.stdout)
        self.err = _decoded(process.stderr)
        self.text = self.out + self.err
        assert "Traceback" not in self.err, self.text
        assert_no_crash(self.text)

    @property
    def json(self):
        return json.loads(self.out)

    def exits(self, code):
        assert self.code == code, self.text
        return self


def _usual_environment():
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return env | {
        "PYTHONPATH": str(CHECKOUT),
        "GIT_CONFIG_NOSYSTEM": "1",
        # Or each pytest that a check starts would load this suite's plugins, which is slow.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


@functools.cache
def _warm_server():
    return warm_start.Server(_usual_environment())


class Sandbox:
    """A project folder, and a user with a home and an environment of their own."""

    def __init__(self, base):
        self.base = Path(base).resolve()
        self.root = self.base / "project"
        self.home = self.base / "home"
        for folder in (self.root, self.home, self.base / "tmp"):
            folder.mkdir()
        self.env = _usual_environment()
        self.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.env |= dict.fromkeys(("TMPDIR", "TEMP"), str(self.base / "tmp"))
        self.env |= dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "test")
        self.env |= dict.fromkeys(
            ("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.invalid"
        )
        self.env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + self.env["PATH"]

    def at(self, folder):
        """The same user, in another folder."""
        other = copy.copy(self)
        other.root = (self.root / folder).resolve()
        return other

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = content.encode()
        path.write_bytes(content)
        return path

    def read(self, name="GATES.md"):
        return (self.root / name).read_bytes().decode()

    def exists(self, name):
        return os.path.lexists(self.root / name)

    def edit(self, old, new, name="GATES.md"):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def append(self, text, name="GATES.md"):
        self.write(name, self.read(name) + text)

    def ledger(self, *parts, name="GATES.md", title="Gates: test"):
        paragraphs = [part.rstrip("\n") + "\n" for part in parts]
        return self.write(name, "\n".join([f"# {title}\n", *paragraphs]))

    def call(self, command, stdin=b"", env=None, **options):
        process = subprocess.run(
            command,
            cwd=self.root,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=300,
            **options,
        )
        return Done(process)

    def run(self, *arguments, stdin=b"", env=None, **options):
        words = [str(argument) for argument in arguments]
        if warm_start.IS_ON and not options:
            process = _warm_server().run(words, self.root, self.env | (env or {}), stdin, 300)
            if process:
                return Done(process)
        return self.call([*GATE_CHECK, *words], stdin, env, **options)

    def sh(self, script, **options):
        return self.call(["sh", "-c", script], **options)

    def in_a_terminal(self, script, env=None):
        """The exit code of a script that a person types. POSIX only."""
        import pexpect

        full_env = self.env | (env or {})
        shell = pexpect.spawn("sh", ["-c", script], cwd=self.root, env=full_env, timeout=300)
        shell.read()
        shell.close()
        return shell.exitstatus

    def start(self, *arguments, stdin=subprocess.DEVNULL, env=None):
        return subprocess.Popen(
            [*GATE_CHECK, *map(str, arguments)],
            cwd=self.root,
            env=self.env | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def git(self, *arguments):
        settings = ["-c", "protocol.file.allow=always", "-c", "maintenance.auto=false"]
        command = ["git", *settings, *map(str, arguments)]
        return self.call(command).exits(0).out

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "step")

    def status(self, *arguments):
        return self.run("--status", "--json", *arguments).json

    def states(self, *arguments):
        report = self.status(*arguments)
        assert not report["errors"], report["errors"]
        return [entry["state"] for entry in report["gates"]]

    def disclosures(self, *arguments):
        return disclosures_in(self.status(*arguments))

    def pass_all(self, *arguments):
        return self.run("--approve", *arguments).exits(0)

    def bytes_under(self, folder="."):
        return {
            path: path.read_bytes() for path in (self.root / folder).rglob("*") if path.is_file()
        }


def disclosures_in(report):
    """The kind, gate and explained flag of each disclosure in a JSON report."""
    # A command that fails lists no disclosures, which would look like there being none.
    for error in report["errors"]:
        assert "no gate files found" in error["message"], error
    return [(entry["kind"], entry["gate"], entry["explained"]) for entry in report["disclosures"]]


def from_git_alone(sandbox, base="base"):
    """Commits, and returns the disclosures that a fresh clone reports."""
    sandbox.commit()
    sandbox.git("clone", "-q", ".", "../ci")
    report = sandbox.at("../ci").run("report", "--base", base, "--json").json
    shutil.rmtree(sandbox.base / "ci")
    return disclosures_in(report)


RUN_AND_LIST_MODULES = """
import sys
from gate_check.__main__ import main
code = main()
print("\\n", *sys.modules, file=sys.stderr)
sys.exit(code)
"""


def loaded_by(sandbox, command):
    """The modules that a command loads. It must succeed, as one that fails early loads few."""
    done = sandbox.call(
        [sys.executable, "-c", RUN_AND_LIST_MODULES, *command.split()],
        stdin=b'{"prompt": "Add x."}',
        env={COVERAGE_VARIABLE: ""},  # coverage has heavy imports of its own
    )
    return set(done.exits(0).err.splitlines()[-1].split())


def finish(process):
    out, _ = process.communicate(timeout=300)
    text = out.decode("utf-8", "replace")
    assert "Traceback" not in text, text
    assert_no_crash(text)
    return process.returncode, text


def wait_until(condition, what="the condition"):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"{what} never came true"
        time.sleep(0.02)


def pid_in(path):
    wait_until(lambda: path.exists() and path.read_text().strip(), f"a pid in {path}")
    return int(path.read_text())


def is_alive(pid):
    if WINDOWS:
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            return _winapi.WaitForSingleObject(handle, 0) != 0
        except OSError:
            return False
    process = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    state = process.stdout.strip()
    return bool(state) and not state.startswith("Z")


# A check that makes ../started, and then runs until ../go exists.
SLOW = python(
    "import os, time; open('../started', 'w'); "
    "[time.sleep(0.02) for _ in iter(lambda: os.path.exists('../go'), True)]"
)


def during_a_check(sandbox, action, *arguments):
    """Calls `action` while a SLOW check runs. Returns the run's exit code and output."""
    process = sandbox.start("--approve", *arguments)
    wait_until(lambda: sandbox.exists("../started"))
    action()
    sandbox.write("../go", "")
    return finish(process)
