#!/usr/bin/env python3
"""Measure gate-check, installed from this checkout, against its baselines. POSIX only.

usage: benchmarks/run.py [WORD ...]     with words, only the cases whose name holds one

Each figure is the median of runs that alternate with its baseline's. Memory is the largest process's peak.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
SCRATCH = tempfile.TemporaryDirectory(prefix="gate-check-benchmark-")
BASE = Path(SCRATCH.name).resolve()
ENVIRONMENT = {
    "PATH": f"{BASE}/venv/bin:{os.environ['PATH']}",
    "HOME": str(BASE),
    "LANG": "C.UTF-8",
}


class Work(NamedTuple):
    folder: Path
    command: list[str]
    before: Callable[[], object] = lambda: None


def run(work: Work) -> tuple[float, float]:
    """Seconds and megabytes."""
    work.before()
    with open(BASE / "payload") as payload:
        started = time.perf_counter()
        child = subprocess.Popen(
            work.command, cwd=work.folder, env=ENVIRONMENT, stdin=payload, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
    child.returncode = status
    if status:
        sys.exit(f"{work.command} failed in {work.folder}")
    return seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def gates(checks: list[str], header: str = "", expect: str = "/ok/") -> str:
    body = "".join(
        f"\n- [ ] G{n}: outcome {n}\n  CHECK: {check}\n  EXPECT: {expect}\n"
        for n, check in enumerate(checks)
    )
    return f"# Gates\n\n{header}\n{body}"


def echoes(count: int) -> list[str]:
    return [f"echo ok {number}" for number in range(count)]


def project(files: int, ledgers: dict[str, str]) -> Path:
    """A committed repository of 2 KB files, a hundred to a folder, whose gates have all passed."""
    folder = Path(tempfile.mkdtemp(dir=BASE))
    for number in range(files):
        path = folder / f"src/part{number // 100}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number:>2000}")
    for name, text in ledgers.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    commit = "git add -A && git -c user.name=b -c user.email=b@example.invalid -c gc.auto=0 commit -qm b --allow-empty"
    approve = "gate-check --approve --jobs 2" if ledgers else "true"
    run(
        Work(
            folder, ["sh", "-c", f"git init -q && {commit} && {approve} && sleep 1.1 && git status"]
        )
    )
    return folder


def bare_python() -> Work:
    return Work(BASE, ["python", "-c", "pass"])


def status(files: int, ledgers: dict[str, str]) -> Work:
    return Work(project(files, ledgers), ["gate-check", "--status"])


def stop_hook() -> tuple[Work, Work]:
    return Work(
        project(10, {}), ["python", "-P", "-m", "gate_check", "hook", "stop"]
    ), bare_python()


def against_git_status() -> tuple[Work, Work]:
    work = status(20_000, {"GATES.md": gates(echoes(10))})
    return work, Work(work.folder, ["git", "status"])


def against_a_shell_loop(expect: str) -> tuple[Work, Work]:
    folder = project(10, {"GATES.md": gates(echoes(200), expect=expect)})
    loop = 'n=0; while [ $n -lt 200 ]; do /bin/sh -c "echo ok $n"; n=$((n + 1)); done'
    return Work(folder, ["gate-check", "--reverify"]), Work(folder, ["sh", "-c", loop])


def against_one_leaf() -> tuple[Work, Work]:
    folder = project(
        1600,
        {
            f"gates/leaf-{n}.md": gates([f"sleep 1; echo ok {n}"], f"INPUTS: src/part{n}/**")
            for n in range(16)
        },
    )
    edited = folder / "src/part0/file0.py"
    return Work(folder, ["gate-check", "--reverify"]), Work(
        folder, ["gate-check"], lambda: edited.write_text(str(time.time()))
    )


def many_gates(count: int, *arguments: str) -> Work:
    return Work(project(10, {"GATES.md": gates(echoes(count))}), ["gate-check", *arguments])


def many_ledgers(count: int, *arguments: str) -> Work:
    header = "OWNS: src/part{0}/file{1}.py\nINPUTS: src/part{0}/file{1}.py"
    ledgers = {
        f"gates/{f'leaf-{n // 10}.{n % 10}' if n % 10 else f'node-{n // 10}'}.md": gates(
            [f"echo ok {n}"], header.format(n // 100, n)
        )
        for n in range(count)
    }
    return Work(project(count, ledgers), ["gate-check", *arguments])


def long_journal(count: int) -> Work:
    folder = project(10, {"GATES.md": gates(echoes(10))})
    event = {
        "version": 1,
        "at": "2026-01-01T00:00:00.000Z",
        "event": "passed",
        "gate": "GATES:G1",
        "text": "exit=0",
    }
    (folder / ".gate-check/journal.jsonl").write_text((json.dumps(event) + "\n") * count)
    return Work(folder, ["gate-check", "log", "-n", str(count)])


def loud_check(mebibytes: int) -> Work:
    check = f"""python -c "[print('\\U0001f600' + 'x' * 1019) for _ in range({mebibytes} * 1024)]; print('ok')\""""
    return Work(project(10, {"GATES.md": gates([check])}), ["gate-check", "--reverify"])


def tenth(make: Callable[..., Work], size: int, *arguments: str) -> Callable[[], tuple[Work, Work]]:
    return lambda: (make(size, *arguments), make(size // 10, *arguments))


CASES = [
    ("Stop hook, no ledger", "`python -c pass`", 31, stop_hook),
    (
        "`--status`, 10 gates, 1,000 files",
        "`python -c pass`",
        31,
        lambda: (status(1000, {"GATES.md": gates(echoes(10))}), bare_python()),
    ),
    ("`--status`, 20,000 files", "`git status`", 15, against_git_status),
    ("`--reverify`, 200 trivial gates", "a shell loop", 15, lambda: against_a_shell_loop("ok")),
    ("the same, each with a regex", "a shell loop", 15, lambda: against_a_shell_loop("/ok/")),
    ("`--reverify`, 16 leaves of 1 s", "a run after an edit to one", 3, against_one_leaf),
    ("`--status`, 5,000 gates", "a tenth", 5, tenth(many_gates, 5000, "--status")),
    ("`--reverify`, 5,000 gates", "a tenth", 3, tenth(many_gates, 5000, "--reverify")),
    ("`tree`, 2,650 ledgers", "a tenth", 5, tenth(many_ledgers, 2650, "tree")),
    ("`--reverify`, 2,650 ledgers", "a tenth", 3, tenth(many_ledgers, 2650, "--reverify")),
    (
        "`--status`, 100,000 files",
        "a tenth",
        5,
        tenth(lambda files: status(files, {"GATES.md": gates(echoes(10))}), 100_000),
    ),
    ("`log`, all of 100,000 events", "a tenth", 5, tenth(long_journal, 100_000)),
    ("a check that prints 30 MiB", "a tenth", 3, tenth(loud_check, 30)),
]


def main() -> None:
    (BASE / "payload").write_text('{"session_id": "benchmark"}')
    subprocess.run([sys.executable, "-m", "venv", BASE / "venv"], check=True)
    subprocess.run([BASE / "venv/bin/pip", "install", "-qq", CHECKOUT], check=True)
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
    )
    print("| Work | Time | Against | Its time | Ratio | Memory |\n|---|--:|---|--:|--:|--:|")
    for name, against, rounds, prepare in CASES:
        if len(sys.argv) == 1 or any(word in name for word in sys.argv[1:]):
            pair = prepare()
            samples = [[run(work) for work in pair] for _ in range(rounds)]
            ours, theirs = (
                1000 * statistics.median(sample[side][0] for sample in samples) for side in (0, 1)
            )
            memory = max(sample[0][1] for sample in samples)
            print(
                f"| {name} | {ours:,.0f} ms | {against} | {theirs:,.0f} ms | {ours / theirs:.1f}x | {memory:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    with SCRATCH:
        main()
