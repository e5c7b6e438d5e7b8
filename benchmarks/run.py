#!/usr/bin/env python3
"""Measure gate-check, installed from this checkout, against its baselines. POSIX only.

usage: benchmarks/run.py [WORD ...]     with words, only the cases whose name holds one

Each time is the median of runs that alternate with its baseline's.
Memory is the peak of the command and its child processes together, from one further run. They are
sampled, so the figure is never less than the exact peak of the largest of them.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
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
COMMIT = (
    "git -c user.name=b -c user.email=b@example.invalid -c gc.auto=0 commit -qm b --allow-empty"
)


class Work(NamedTuple):
    folder: Path
    command: list[str]
    before: Callable[[], object] = lambda: None
    exit_code: int = 0


class Sample(NamedTuple):
    seconds: float
    megabytes: float


class Case(NamedTuple):
    name: str
    baseline_name: str
    rounds: int
    prepare: Callable[[], tuple[Work, Work]]  # returns the work and its baseline


def run(work: Work, *, watch_children: bool = False) -> Sample:
    """Watching the children slows the work, so such a sample's time is of no use."""
    work.before()
    kibibytes = 0
    wait_options = 0
    if watch_children:
        wait_options = os.WNOHANG
    with open(BASE / "payload") as payload, open(BASE / "errors", "w") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            work.command,
            cwd=work.folder,
            env=ENVIRONMENT,
            stdin=payload,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        while True:
            ended, status, usage = os.wait4(child.pid, wait_options)
            if ended:
                break
            kibibytes = max(kibibytes, kibibytes_in_tree(child.pid))
        seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)  # or Popen would wait for it again
    if child.returncode != work.exit_code:
        sys.exit(f"{work.command} failed in {work.folder}\n{(BASE / 'errors').read_text()}")
    largest = usage.ru_maxrss
    if sys.platform == "darwin":  # macOS counts bytes, and Linux kibibytes
        largest >>= 10
    return Sample(seconds, max(kibibytes, largest) / 1024)


def kibibytes_in_tree(top: int) -> int:
    """The resident memory of a process and all its descendants, at this moment."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss=,args="], text=True)
    children = defaultdict(list)
    resident = {}
    commands = {}
    for line in table.splitlines():
        pid, parent, kibibytes, *command = line.split()
        children[int(parent)].append(int(pid))
        resident[int(pid)] = int(kibibytes)
        commands[int(pid)] = command
    total = 0
    waiting = [top]
    while waiting:
        process = waiting.pop()
        total += resident.get(process, 0)
        # Until it starts its own program, a child shows its parent's memory as its own.
        waiting += [child for child in children[process] if commands[child] != commands[process]]
    return total


def gates(checks: list[str], header: str = "", expect: str = "/ok/") -> str:
    body = "".join(
        f"\n- [ ] G{n}: outcome {n}\n  CHECK: {check}\n  EXPECT: {expect}\n"
        for n, check in enumerate(checks)
    )
    return f"# Gates\n\n{header}\n{body}"


def echoes(count: int) -> list[str]:
    return [f"echo ok {number}" for number in range(count)]


def project(files: int, ledgers: dict[str, str]) -> Path:
    """A committed repository of 2 KB files, a hundred to a folder, whose gates have passed."""
    folder = Path(tempfile.mkdtemp(dir=BASE))
    for number in range(files):
        path = folder / f"src/part{number // 100}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number:>2000}")
    for name, text in ledgers.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    steps = ["git init -q", "git add -A", COMMIT]
    if ledgers:
        steps.append("gate-check --approve --jobs 2")
    # Git reads a file again while it is as new as the index, so let a second pass and refresh.
    steps += ["sleep 1.1", "git status"]
    run(Work(folder, ["sh", "-c", " && ".join(steps)]))
    return folder


def bare_python() -> Work:
    return Work(BASE, ["python", "-c", "pass"])


def ten_gate_status(files: int) -> Work:
    return Work(project(files, {"GATES.md": gates(echoes(10))}), ["gate-check", "--status"])


def write_payload() -> None:
    """Each is a new session's first prompt. A prompt that is sent twice would be skipped."""
    payload = {"session_id": str(time.time()), "prompt": "Add a flag. Test it."}
    (BASE / "payload").write_text(json.dumps(payload))


def hook(event: str, ledgers: dict[str, str], files: int = 10) -> tuple[Work, Work]:
    command = ["python", "-P", "-m", "gate_check", "hook", event]
    return Work(project(files, ledgers), command, write_payload), bare_python()


def prompt_hook_with_a_ledger() -> tuple[Work, Work]:
    return hook("prompt", {"GATES.md": gates(echoes(10))}, files=1000)


def against_bare_python() -> tuple[Work, Work]:
    return ten_gate_status(1000), bare_python()


def as_json_against_bare_python() -> tuple[Work, Work]:
    work = ten_gate_status(1000)
    return work._replace(command=[*work.command, "--json"]), bare_python()


def with_markdown_it() -> tuple[Work, Work]:
    ledger = gates(echoes(10), "> A quotation, which is not a plain form.\n")
    return Work(project(1000, {"GATES.md": ledger}), ["gate-check", "--status"]), bare_python()


def against_git_status() -> tuple[Work, Work]:
    work = ten_gate_status(20_000)
    return work, Work(work.folder, ["git", "status"])


def against_a_shell_loop(expect: str) -> tuple[Work, Work]:
    folder = project(10, {"GATES.md": gates(echoes(200), expect=expect)})
    loop = 'n=0; while [ $n -lt 200 ]; do /bin/sh -c "echo ok $n"; n=$((n + 1)); done'
    return Work(folder, ["gate-check", "--reverify"]), Work(folder, ["sh", "-c", loop])


def against_one_leaf() -> tuple[Work, Work]:
    ledgers = {}
    for n in range(16):
        ledgers[f"gates/leaf-{n}.md"] = gates([f"sleep 1; echo ok {n}"], f"INPUTS: src/part{n}/**")
    folder = project(1600, ledgers)

    def edit_one_leaf() -> None:
        (folder / "src/part0/file0.py").write_text(str(time.time()))

    return Work(folder, ["gate-check", "--reverify"]), Work(folder, ["gate-check"], edit_one_leaf)


def many_gates(count: int, *arguments: str) -> Work:
    return Work(project(10, {"GATES.md": gates(echoes(count))}), ["gate-check", *arguments])


def many_ledgers(count: int, *arguments: str) -> Work:
    """A tree of nodes with nine leaves each. Every ledger owns and watches one file."""
    ledgers = {}
    for n in range(count):
        node, leaf = divmod(n, 10)
        if leaf:
            name = f"leaf-{node}.{leaf}"
        else:
            name = f"node-{node}"
        file = f"src/part{n // 100}/file{n}.py"
        ledgers[f"gates/{name}.md"] = gates([f"echo ok {n}"], f"OWNS: {file}\nINPUTS: {file}")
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
    print_a_kibibyte = r"print('\U0001f600' + 'x' * 1019)"
    code = f"[{print_a_kibibyte} for _ in range({mebibytes} * 1024)]; print('ok')"
    folder = project(10, {"GATES.md": gates([f'python -c "{code}"'])})
    return Work(folder, ["gate-check", "--reverify"])


def beside_a_large_file(mebibytes: int) -> Work:
    """The file is untracked, and cannot be compressed. It makes the gates stale."""
    folder = project(10, {"GATES.md": gates(echoes(10))})
    with open(folder / "data.bin", "wb") as file:
        for _ in range(mebibytes):
            file.write(os.urandom(1 << 20))
    return Work(folder, ["gate-check", "--status"], exit_code=1)


def against_a_smaller_file() -> tuple[Work, Work]:
    return beside_a_large_file(520), beside_a_large_file(500)


def ledger_of_bullets(kibibytes: int, bullet: str, exit_code: int = 0) -> Work:
    folder = project(10, {"GATES.md": gates(echoes(1))})
    with open(folder / "GATES.md", "a") as ledger:
        ledger.write("\n" + bullet * (kibibytes * 1024 // len(bullet)))
    return Work(folder, ["gate-check", "--status"], exit_code=exit_code)


def bullets_that_are_read(kibibytes: int) -> Work:
    return ledger_of_bullets(kibibytes, "* a remark.\n")


def bullets_that_are_refused() -> tuple[Work, Work]:
    return ledger_of_bullets(1024, "- a\n", exit_code=2), bare_python()


def many_ledger_commits(count: int) -> Work:
    """Each commit changes the ledger, which protects every one of 10,000 files."""
    folder = project(10_000, {"GATES.md": gates(echoes(10), "PROTECT: src/**")})
    commit_a_note = f'printf "\\nNote $n.\\n" >> GATES.md && {COMMIT} -a'
    script = f"git tag base && for n in $(seq {count}); do {commit_a_note} || exit; done"
    run(Work(folder, ["sh", "-c", script]))
    return Work(folder, ["gate-check", "report", "--base", "base"])


def shell(folder: Path, script: str) -> None:
    run(Work(folder, ["sh", "-ec", script]))


def task_on_a_branch(*, lines: int = 10, gate_count: int = 1, commits: int = 1) -> Path:
    """Its gates have failed, and the work is committed. That also adds to an agreed test."""
    folder = project(1000, {})
    (folder / "tests").mkdir()
    (folder / "tests/test_it.sh").write_text("set -e\ngrep -q new src/part0/file0.py\n")
    (folder / ".gitignore").write_text("ignored/\n")
    shell(folder, f"git add -A; {COMMIT}; git tag base; git checkout -qb task")
    checks = [f"sh tests/test_it.sh && echo ok {number}" for number in range(gate_count)]
    (folder / "GATES.md").write_text(gates(checks))
    run(Work(folder, ["gate-check", "--approve"], exit_code=1))
    for number in range(lines):
        with open(folder / f"src/part0/file{number // 1000}.py", "a") as source:
            source.write(f"\nnew_{number} = compute({number}, 'text')  # a remark")
    shell(folder, "echo 'test -d src' >> tests/test_it.sh; git add -A")
    commit_an_edit = f"echo $n >> src/part1/file100.py; {COMMIT} -a"
    shell(folder, f"for n in $(seq {commits}); do {commit_an_edit}; done")
    return folder


def finishing(folder: Path) -> Work:
    """Each run starts from the same open task."""
    saved = tempfile.mkdtemp(dir=BASE)
    shell(folder, f"cp -a GATES.md .gate-check {saved}")

    def reopen() -> None:
        shell(folder, f"rm -rf gates .gate-check; cp -a {saved}/. .")

    return Work(folder, ["gate-check", "finish"], reopen)


def finish_or_ci(size: int, dimension: str, command: str) -> Work:
    folder = task_on_a_branch(**{dimension: size})
    if command == "finish":
        return finishing(folder)
    shell(folder, f"gate-check finish; git add -A; {COMMIT}")
    return Work(folder, ["gate-check", "ci", "--base", "base", "--approve"])


def against_a_copy() -> tuple[Work, Work]:
    folder = task_on_a_branch()
    for number in range(30_000):
        path = folder / f"ignored/package{number // 20}/file{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number:>2000}")
    target = f"{folder}-copy"
    copying = Work(BASE, ["cp", "-a", str(folder), target], lambda: shell(BASE, f"rm -rf {target}"))
    return finishing(folder), copying


def scaling(name: str, rounds: int, make: Callable[..., Work], size: int, *arguments: str) -> Case:
    """A case whose baseline is the same work at a tenth of the size."""

    def prepare() -> tuple[Work, Work]:
        return make(size, *arguments), make(size // 10, *arguments)

    return Case(name, "a tenth", rounds, prepare)


CASES = [
    Case("Stop hook, no ledger", "`python -c pass`", 99, lambda: hook("stop", {})),
    Case("prompt hook, no ledger", "`python -c pass`", 99, lambda: hook("prompt", {})),
    Case("prompt hook, 10 gates, 1,000 files", "`python -c pass`", 99, prompt_hook_with_a_ledger),
    Case("`--status`, 10 gates, 1,000 files", "`python -c pass`", 99, against_bare_python),
    Case("the same, with `--json`", "`python -c pass`", 99, as_json_against_bare_python),
    Case("the same, with a quotation in the ledger", "`python -c pass`", 99, with_markdown_it),
    Case("`--status`, 20,000 files", "`git status`", 15, against_git_status),
    Case("`--reverify`, 200 trivial gates", "a shell loop", 15, lambda: against_a_shell_loop("ok")),
    Case("the same, each with a regex", "a shell loop", 15, lambda: against_a_shell_loop("/ok/")),
    Case("`--reverify`, 16 leaves of 1 s", "a run after an edit to one", 3, against_one_leaf),
    Case("`finish` with a replay, 30,000 ignored files", "`cp -a`", 5, against_a_copy),
    scaling("`finish`, 50,000 changed lines", 3, finish_or_ci, 50_000, "lines", "finish"),
    scaling("`finish`, 1,000 gates", 3, finish_or_ci, 1000, "gate_count", "finish"),
    scaling("`finish`, 1,000 commits", 3, finish_or_ci, 1000, "commits", "finish"),
    scaling("`ci`, 50,000 changed lines", 3, finish_or_ci, 50_000, "lines", "ci"),
    scaling("`ci`, 1,000 gates", 3, finish_or_ci, 1000, "gate_count", "ci"),
    scaling("`ci`, 1,000 commits", 3, finish_or_ci, 1000, "commits", "ci"),
    scaling("`--status`, 5,000 gates", 5, many_gates, 5000, "--status"),
    scaling("`--reverify`, 5,000 gates", 3, many_gates, 5000, "--reverify"),
    scaling("`tree`, 2,650 ledgers", 5, many_ledgers, 2650, "tree"),
    scaling("`--reverify`, 2,650 ledgers", 3, many_ledgers, 2650, "--reverify"),
    scaling("`--status`, 100,000 files", 5, ten_gate_status, 100_000),
    scaling("`log`, all of 100,000 events", 5, long_journal, 100_000),
    scaling("a check that prints 30 MiB", 3, loud_check, 30),
    Case("`--status`, an untracked file of 520 MiB", "one of 500 MiB", 3, against_a_smaller_file),
    scaling("`--status`, a 1 MiB ledger of 87,000 bullets", 3, bullets_that_are_read, 1024),
    Case("the same with 262,000 bullets, refused", "`python -c pass`", 5, bullets_that_are_refused),
    scaling("`report --base`, 300 ledger commits, 10,000 files", 3, many_ledger_commits, 300),
]


def measure(case: Case) -> str:
    """Runs a case, and returns its row of the table."""
    work, baseline = case.prepare()
    samples = []
    baseline_samples = []
    for _ in range(case.rounds):
        samples.append(run(work))
        baseline_samples.append(run(baseline))
    milliseconds = 1000 * statistics.median(sample.seconds for sample in samples)
    baseline_milliseconds = 1000 * statistics.median(sample.seconds for sample in baseline_samples)
    watched = run(work, watch_children=True)
    megabytes = max(sample.megabytes for sample in (*samples, watched))
    cells = [
        case.name,
        f"{milliseconds:,.0f} ms",
        case.baseline_name,
        f"{baseline_milliseconds:,.0f} ms",
        f"{milliseconds / baseline_milliseconds:.1f}x",
        f"{megabytes:.0f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    words = sys.argv[1:]
    write_payload()
    subprocess.run([sys.executable, "-m", "venv", BASE / "venv"], check=True)
    subprocess.run([BASE / "venv/bin/pip", "install", "-qq", CHECKOUT], check=True)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Work | Time | Against | Its time | Ratio | Memory |")
    print("|---|--:|---|--:|--:|--:|")
    for case in CASES:
        if not words or any(word in case.name for word in words):
            print(measure(case), flush=True)


if __name__ == "__main__":
    with SCRATCH:
        main()
