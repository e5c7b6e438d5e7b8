"""Real processes in real folders, as a user would run them."""

import copy
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
GATE_CHECK = [sys.executable, "-P", "-m", "gate_check"]
WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="needs a POSIX system")
_INHERITED = (
    "PATH",
    "LANG",
    "LC_ALL",
    "PYTHONUTF8",
    "PYTHONCOERCECLOCALE",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
)


def gate(gate_id, check=None, expect=None, title=None, **keys):
    lines = [f"- [ ] {gate_id}: {title or f'outcome {gate_id} holds'}"]
    fields = {"CHECK": check, "EXPECT": expect, **keys, "EVIDENCE": keys.get("EVIDENCE", "pending")}
    return (
        "\n".join(
            lines + [f"  {key}: {value}" for key, value in fields.items() if value is not None]
        )
        + "\n"
    )


def python(code):
    """A check that means the same to sh and to cmd.exe. The code must use single quotes only."""
    return f'python -S -c "{code}"'


GOOD = gate("G1", "grep good app.txt", "good")


def assert_no_crash(text):
    """A hook turns its crash into a message and exit 0, which would pass for "it does not block"."""
    assert "internal error" not in text, text
    assert "the hook failed" not in text, text


class Done:
    def __init__(self, process):
        self.code = process.returncode
        self.out, self.err = (
            data.decode("utf-8", "replace").replace("\r\n", "\n")
            for data in (process.stdout, process.stderr)
        )
        self.text = self.out + self.err
        assert "Traceback" not in self.err, self.text
        assert_no_crash(self.text)

    @property
    def json(self):
        return json.loads(self.out)

    def exits(self, code):
        assert self.code == code, self.text
        return self


class Sandbox:
    def __init__(self, base):
        self.base = Path(base).resolve()
        self.root, self.home = self.base / "project", self.base / "home"
        for folder in (self.root, self.home, self.base / "tmp"):
            folder.mkdir()
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.env |= dict.fromkeys(("TMPDIR", "TEMP"), str(self.base / "tmp"))
        self.env |= dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "test")
        self.env |= dict.fromkeys(
            ("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.invalid"
        )
        self.env |= {"PYTHONPATH": str(CHECKOUT), "GIT_CONFIG_NOSYSTEM": "1"}
        self.env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + self.env["PATH"]

    def at(self, folder):
        """The same user, in another folder."""
        other = copy.copy(self)
        other.root = (self.root / folder).resolve()
        return other

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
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
        return self.write(
            name, "\n".join([f"# {title}\n", *(part.rstrip("\n") + "\n" for part in parts)])
        )

    def call(self, command, stdin=b"", env=None, **options):
        full = self.env | (env or {})
        return Done(
            subprocess.run(
                command,
                cwd=self.root,
                env=full,
                input=stdin,
                capture_output=True,
                timeout=300,
                **options,
            )
        )

    def run(self, *arguments, **options):
        return self.call([*GATE_CHECK, *map(str, arguments)], **options)

    def sh(self, script, **options):
        return self.call(["sh", "-c", script], **options)

    def start(self, *arguments, stdin=subprocess.DEVNULL, env=None):
        command, full = [*GATE_CHECK, *map(str, arguments)], self.env | (env or {})
        return subprocess.Popen(
            command,
            cwd=self.root,
            env=full,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def git(self, *arguments):
        return (
            self.call(["git", "-c", "protocol.file.allow=always", *map(str, arguments)])
            .exits(0)
            .out
        )

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", "step")

    def status(self, *arguments):
        return self.run("--status", "--json", *arguments).json

    def states(self, *arguments):
        report = self.status(*arguments)
        assert not report["errors"], report["errors"]
        return [one["state"] for one in report["gates"]]

    def disclosures(self, *arguments):
        return [
            (one["kind"], one["gate"], one["explained"])
            for one in self.status(*arguments)["disclosures"]
        ]

    def pass_all(self, *arguments):
        return self.run("--approve", *arguments).exits(0)

    def bytes_under(self, folder="."):
        return {
            path: path.read_bytes() for path in (self.root / folder).rglob("*") if path.is_file()
        }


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
            return (
                _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid), 0)
                != 0
            )
        except OSError:
            return False
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")
