"""Test counts, from what real runners printed.

Each file in data/runner-output holds one runner's cases: a command, its stdout and then its
stderr, and what must be read from them.
"""

import json
import random
import tracemalloc
from itertools import zip_longest

import pytest

from gate_check.runners.summaries import RUNNERS, read
from tests.support import CHECKOUT


def load_cases():
    cases = {}
    for path in sorted((CHECKOUT / "tests/data/runner-output").glob("*.json")):
        for name, case in json.loads(path.read_bytes()).items():
            cases[f"{path.stem}-{name}"] = case
    return cases


CASES = load_cases()
OUTPUTS = {name: "\n".join(case["output"]).encode() for name, case in CASES.items()}
COUNTED = [name for name, output in OUTPUTS.items() if read(output)]
PREFIXES = [b"packages/a test: ", b"@demo/web:test: ", b"@demo/web: ", b"[0] ", b"web-1  | "]


def numbers(output):
    run = read(output)
    return [run.ran, run.failed, run.skipped, run.unloadable]


def summed(first, second):
    return [a + b for a, b in zip(numbers(first), numbers(second), strict=True)]


def prefixed(prefix, output):
    return [prefix + line for line in output.split(b"\n")]


@pytest.mark.parametrize("name", CASES)
def test_real_output(name):
    run = read(OUTPUTS[name], CASES[name]["command"])
    if run is not None:
        run = json.loads(json.dumps(run._asdict()))
    assert run == CASES[name]["expected"]


def test_every_runner_has_real_output():
    seen = {runner for name in COUNTED for runner in read(OUTPUTS[name]).runners}
    assert {runner.name for runner in RUNNERS} - seen == {"dotnet"}


@pytest.mark.parametrize(
    "output",
    [
        b"Failed!  - Failed:     1, Passed:     2, Skipped:     3, Total:     6, Duration: 9 ms",
        b"Total tests: 6\n     Passed: 2\n     Failed: 1\n    Skipped: 3\n Total time: 1 Seconds",
        b"Test summary: total: 6, failed: 1, succeeded: 2, skipped: 3, duration: 0.9s",
        b"Test run summary: Failed!\n  total: 6\n  failed: 1\n  succeeded: 2\n  skipped: 3",
    ],
)
def test_the_summaries_of_dotnet_which_are_written_and_not_captured(output):
    assert numbers(output) == [3, 1, 3, 0]


@pytest.mark.parametrize(
    "prose",
    [
        b"",
        b"Note that no tests ran in 0.01s yesterday",
        b"README.md:3:0 passed in 0.01s",
        b"expected: no tests ran in 0.01s",
        b"1 warning in 0.01s",
        b"Found 0 errors in 0.31s",
        b"Ran 0 tests in 0.000s",
        b"Tests: 0 total",
        b"0 passing",
        b"0 examples, 0 failures",
        b"1..0",
        b"Could not find 'config.yml'",
        b"error: could not compile `demo` (lib) due to 1 previous error",
    ],
)
def test_prose_is_no_run(prose):
    assert read(prose) is None


def test_the_form_of_the_lines_changes_nothing():
    chance = random.Random(1)
    for name, output in OUTPUTS.items():
        lines = output.split(b"\n")
        forms = [
            [line + b"\r" for line in lines],
            [b"\x1b[1;32m" + line + b"\x1b[0m" for line in lines],
            [b" 50%\r" + line for line in lines if line.strip()],
        ]
        if not name.startswith("monorepo"):
            forms.append(prefixed(chance.choice(PREFIXES), output))
        for form in forms:
            assert read(b"\n".join(form)) == read(output), (name, form[0])


def test_runs_add_up_in_turn_and_side_by_side():
    chance = random.Random(2)
    names = [name for name in COUNTED if not name.startswith("monorepo")]
    for _ in range(400):
        pair = chance.choices(names, k=2)
        first, second = (OUTPUTS[name] for name in pair)
        rows = zip_longest(prefixed(b"[a] ", first), prefixed(b"[b] ", second), fillvalue=b"")
        for joined in (first + b"\n" + second, b"\n".join(b"\n".join(row) for row in rows)):
            if any(summed(first, second)[::3]):
                assert numbers(joined) == summed(first, second), pair


def test_damaged_output_gives_sane_counts_or_none():
    chance = random.Random(3)
    lines = [line for output in OUTPUTS.values() for line in output.split(b"\n")]
    for _ in range(300):
        run = read(b"\n".join([*chance.choices(lines, k=60), chance.randbytes(20)]))
        if run:
            assert 0 <= run.failed <= run.ran


def test_names_are_few_and_do_not_depend_on_their_order():
    failures = [b"FAILED t.py::test_%d - no" % number for number in range(80)]
    runs = set()
    for order in (failures, failures[::-1]):
        runs.add(read(b"\n".join([b"= short test summary info =", *order, b"80 failed in 1.00s"])))
    assert [len(run.failed_names) for run in runs] == [50]


def test_large_output_is_not_copied():
    output = b"x" * 8_000_000 + b"\n" + (b"y" * 800 + b"\n") * 10_000 + b"2 passed in 0.01s\n"
    tracemalloc.start()
    try:
        assert read(output).ran == 2
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()
