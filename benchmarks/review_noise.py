#!/usr/bin/env python3
"""Count what is "worth a look" in the differences between releases of real packages.

usage: benchmarks/review_noise.py FOLDER [WORD ...]  with words, only packages whose name holds one

Releases are honest work, so each finding is either a loose end or noise. They are fetched with
pip and npm, and kept in FOLDER for the next run. gate-check must be installed.
"""

import itertools
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

from gate_check.review import added_lines

PYPI = {
    "click": "8.0.4 8.1.3 8.1.8 8.2.1",
    "httpx": "0.24.1 0.25.2 0.26.0 0.27.2 0.28.1",
    "attrs": "22.2.0 23.2.0 24.2.0 25.3.0",
    "werkzeug": "2.2.3 2.3.8 3.0.6 3.1.3",
    "humanize": "4.0.0 4.6.0 4.12.0",
    "sqlglot": "25.0.0 25.10.0 25.20.0",
    "pydantic-core": "2.14.6 2.18.4 2.23.4 2.27.2",
    "tokenizers": "0.15.2 0.19.1 0.21.0",
    "wandb": "0.18.0 0.18.5 0.19.0",
    "JPype1": "1.3.0 1.4.1 1.5.2 1.6.0",
}
NPM = {
    "fastify": "4.20.0 4.24.0 4.28.0",
    "pino": "8.10.0 8.21.0 9.5.0",
    "zod": "3.25.76 4.0.17 4.1.12",
    "eslint": "9.0.0 9.10.0 9.20.0",
    "@capacitor/android": "4.8.0 5.7.0 6.2.0 7.4.0",
}
BUILT_FILE = (
    r"^v\d[\w-]*/|(^|/)(wandb_)?vendor|^(mini|locales)/"  # compiled or copied from other source
)
TEST_FILE = r"(^|/)(tests?|__tests__|testing)/|(^|/)(test_|conftest)|[._](test|spec)\.|Test\.java$"


def fetch_from_pypi(name: str, version: str, scratch: Path) -> Path:
    # Only the unpacked source is wanted. pip leaves it even if it has no tool to build it with.
    options = ["--no-deps", "--no-binary=:all:", "--no-build-isolation", "--no-clean"]
    done = subprocess.run(
        ["pip", "download", *options, f"{name}=={version}"],
        cwd=scratch,
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        check=False,
    )
    for description in scratch.glob("pip-download-*/*/PKG-INFO"):
        return description.parent
    sys.exit(f"pip could not fetch {name} {version}:\n{done.stderr}")


def fetch_from_npm(name: str, version: str, scratch: Path) -> Path:
    command = ["npm", "pack", "--silent", f"{name}@{version}"]
    subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, check=True)
    with tarfile.open(next(scratch.glob("*.tgz"))) as archive:
        archive.extractall(scratch, filter="data")
    return scratch / "package"


def release_folder(store: Path, name: str, version: str) -> Path:
    folder = store / f"{name.replace('/', '-')}-{version}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=store) as scratch:
            if name in PYPI:
                fetched = fetch_from_pypi(name, version, Path(scratch))
            else:
                fetched = fetch_from_npm(name, version, Path(scratch))
            fetched.rename(folder)
    return folder


def texts_in(folder: Path) -> dict[str, str]:
    texts = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and added_lines.can_read(name) and not re.search(BUILT_FILE, name):
            texts[name] = path.read_text(encoding="utf-8", errors="replace")
    return texts


def count_added(changes: list[added_lines.ChangedText]) -> int:
    balance: Counter[str] = Counter()
    for change in changes:
        balance.update(line.strip() for line in change.after.splitlines())
        balance.subtract(line.strip() for line in change.before.splitlines())
    return sum(count for line, count in balance.items() if line and count > 0)


def measure_step(label: str, before: dict[str, str], after: dict[str, str]) -> Counter[str]:
    changes = []
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            is_test = bool(re.search(TEST_FILE, name))
            texts = (before.get(name, ""), after.get(name, ""))
            changes.append(added_lines.ChangedText(name, *texts, is_test))
    tests = [(name, text) for name, text in after.items() if re.search(TEST_FILE, name)]
    items = added_lines.read(changes, tests, limit=None)
    added = count_added(changes)
    print(f"{label}: {added} added lines, {len(items)} items")
    for item in items:
        print(f"  {item.kind} {item.file}:{item.line} {item.detail}")
        for line in item.lines:
            print(f"      {line}")
    return Counter([item.kind for item in items]) + Counter(lines=added, steps=1)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    store = Path(sys.argv[1]).resolve()
    store.mkdir(parents=True, exist_ok=True)
    words = sys.argv[2:]
    names = [name for name in PYPI | NPM if not words or any(word in name for word in words)]
    if not names:
        sys.exit(f"No package has such a name. There are: {', '.join(PYPI | NPM)}")
    steps: Counter[str] = Counter()
    wholes: Counter[str] = Counter()
    for name in names:
        versions = (PYPI | NPM)[name].split()
        releases = {it: texts_in(release_folder(store, name, it)) for it in versions}
        for old, new in itertools.pairwise(versions):
            steps += measure_step(f"{name} {old} to {new}", releases[old], releases[new])
        # Some rules fire so seldom that only whole packages show their noise.
        wholes += measure_step(f"{name} {versions[-1]}, as if new", {}, releases[versions[-1]])
    print_totals("release steps", steps)
    print_totals("whole packages", wholes)


def print_totals(title: str, total: Counter[str]) -> None:
    print(f"\n{total['steps']} {title}, {total['lines']} added lines")
    for kind in added_lines.DETAILS:
        rate = total[kind] * 1000 / total["lines"]
        print(f"{kind:20}{total[kind]:5} items {rate:6.3f} for each 1,000 added lines")


if __name__ == "__main__":
    main()
