"""Lint on gates that cannot pass, on keys that do nothing, and on numbers."""

import pytest

from gate_check.lint.rules import lint
from tests.samples import parse_ledger
from tests.support import gate, posix_only


def findings(text, *rules):
    return [finding for finding in lint(parse_ledger(text)) if finding.rule in rules]


# Each is meant to pass while a.txt says `done`, and to fail once it says only `TODO`.
CANNOT_PASS = [
    ("grep -c TODO a.txt", "0"),
    ("grep -Eic 'todo|fixme' a.txt", "/^0$/m"),
    ("cat a.txt | grep --count TODO", "0"),
    ("cd . && grep -c TODO a.txt && echo clean", "0"),
    ("test -s a.txt && grep -q done a.txt", "done"),
    ('[ "$(cat a.txt)" = done ]', "true"),
    ("cat a.txt | grep -q done", "/done/"),
    ("grep done a.txt >/dev/null 2>&1", "done"),
    ("grep done a.txt", "every step passes"),
    ("grep done a.txt", "Each of the builds is green."),
    ("grep done a.txt", "all three commands succeed"),
]


@posix_only
@pytest.mark.parametrize(("check", "expect"), CANNOT_PASS)
def test_the_better_line_for_a_gate_that_cannot_pass_works(folder, check, expect):
    folder.write("a.txt", "done\n")
    text = gate("G1", check, expect)
    folder.write("GATES.md", text)
    folder.run("--approve").exits(1)

    (finding,) = findings(text, "never-passes", "prose-expect")
    lines = text.split("\n")
    lines[finding.line - 1] = f"  {finding.better}"
    folder.write("GATES.md", "\n".join(lines))
    assert findings(folder.read(), "never-passes", "prose-expect", "hidden-exit-status") == []
    folder.pass_all()
    folder.write("a.txt", "TODO\n" * 10)
    folder.run("--reverify").exits(1)


@pytest.mark.parametrize(
    "check", ["test -s f", "! test -s f", "rg -iq x", "rg -qtsql x", "grep -rEq x", "git grep -q x"]
)
def test_a_lone_silent_command_cannot_print_anything(check):
    assert findings(gate("G1", check, "exists"), "never-passes")


@pytest.mark.parametrize(
    ("check", "expect"),
    [
        ("grep -c TODO a.txt", "3"),
        ("grep -c TODO a.txt", r"/\d+/"),
        ("grep -c TODO a.txt || true", "0"),
        ("grep -c TODO a.txt | cat", "0"),
        ("! grep -c TODO a.txt", "0"),
        ("grep -c TODO a.txt; echo $?", "0"),
        ("grep 'cc -c x' log", "0"),
        ("grep -c case a.txt && ./count-errors", "0"),
        ("test -s f && echo exists", "exists"),
        ("test -s f", "/^$/"),
        ("./test -s f", "3 cases"),
        ("CI=1 script/test", "3 cases"),
        ("timeout 60 ./test", "3 cases"),
        ("env CI=1 bin/test", "3 cases"),
        ("bundle exec bin/test", "3 cases"),
        ("uv run test", "3 cases"),
        ("poetry run test", "3 cases"),
        ("rg -tsql CREATE", "users"),
        ("rg -ntsql CREATE", "users"),
        ("rg -tcss margin", "0"),
        ("curl -v localhost | grep -q ready", "HTTP/1.1"),
        ("grep -e -q notes", "quiet"),
        ("python -m unittest 2>&1 >/dev/null", "OK"),
        ("ruff check", "All checks passed!"),
        ("./verify", "every step passed"),
        ("./verify && echo every step passes", "every step passes"),
    ],
)
def test_a_gate_that_can_pass_is_left_alone(check, expect):
    assert findings(gate("G1", check, expect), "never-passes", "prose-expect") == []


@pytest.mark.parametrize(
    "line",
    ["RETRY: 3", "ENV:", "- **SHELL:** bash", "MAX_RETRIES: 2", "retries: 3", "Timeout: 5m"],
)
def test_a_setting_that_is_no_key_does_nothing(line):
    text = f"- [ ] G1: it works\n  {line}\n  CHECK: ./verify\n"
    (finding,) = findings(text, "unknown-key")
    assert finding.line == 2
    assert "does nothing" in finding.message


@pytest.mark.parametrize(
    "line",
    [
        "NOTE: 3",
        "WHY: it broke once",
        "TODO: ask Ann",
        "PR: 12",
        "WHEN: a user logs in",
        "BEFORE: 40s",
        "Setup: see the manual",
        "https://example.invalid/a",
        "\n  ```\n  RETRY: 3\n  ```",
        "\n## Notes\n\nRETRY: 3",
    ],
)
def test_prose_under_a_gate_is_left_alone(line):
    assert findings(f"{gate('G1', './verify')}  {line}\n", "unknown-key", "parse") == []


@posix_only
def test_the_better_line_for_env_sets_the_variables(folder):
    folder.ledger(gate("G1", "printenv MODE", "very fast", ENV="MODE='very fast' CI=1"))
    (finding,) = folder.run("lint", "--json").json["findings"]
    folder.edit("CHECK: printenv MODE", finding["better"])
    folder.pass_all()


@pytest.mark.parametrize(
    ("title", "is_a_claim"),
    [
        ("the notes for 2.1.0 read well", False),
        ("v2 of the guide is clear", False),
        ("the 2.0 release is announced", False),
        ("it looks right on Python 3.12 and iOS 17", False),
        ("UTF-8 names and OAuth2 are explained, as #12 asks", False),
        ("the entry for 2026-01-31 is clear", False),
        ("OAuth 2 flow", False),
        ("Vite 5 migration", False),
        ("the OAuth 2 flow works", False),
        ("Translate 12 pages", True),
        ("Handles 50 concurrent users", True),
        ("All 12 translated pages read well", True),
        ("v2.1 starts in 1.5 s", True),
        ("the score is above 4.5", True),
        ("p95 is under 200ms", True),
        ("all 12 pages are translated", True),
    ],
)
def test_only_a_quantity_is_an_unmeasured_number(title, is_a_claim):
    assert bool(findings(gate("G1", title=title), "unmeasured-number")) == is_a_claim


@pytest.mark.parametrize(
    ("check", "is_a_count"),
    [
        ("curl -s -o /dev/null -w '%{http_code}' localhost", False),
        ("curl -sI localhost", False),
        ("curl -s localhost | jq length", True),
        ("wc -l <rows", True),
    ],
)
def test_an_http_status_is_no_count(check, is_a_count):
    assert bool(findings(gate("G1", check, "200"), "count-as-substring")) == is_a_count
