import re

import pytest

from gate_check.lint.rules import lint
from tests.samples import LEDGER_FORMS, parse_ledger
from tests.support import CHECKOUT, GOOD, gate, posix_only


def rules(text):
    return [finding.rule for finding in lint(parse_ledger(text))]


FAULTY = {
    "only-echo": ("echo verified", "verified", "tautological-check"),
    "true-then-echo": ("true && echo verified", "verified", "tautological-check"),
    "common-word": ("./deploy-check", "Done", "weak-expect"),
    "path-as-expect": ("./routes", "/api/v2/", "path-read-as-regex"),
    "piped-to-tail": ("pytest | tail -1", "12 passed", "hidden-exit-status"),
    "piped-to-grep": ("npm test 2>&1 | grep -q '12 passing'", None, "hidden-exit-status"),
    "piped-to-tee": ("./verify | tee log", "verified 3", "hidden-exit-status"),
    "or-true": ("make check || true", None, "hidden-exit-status"),
    "echo-after-semicolon": ("./verify; echo verified", "verified", "hidden-exit-status"),
    "grep-or-echo": ("grep -r secret srcc/ || echo absent", "absent", "error-as-absence"),
    "negated-grep": ("! grep -r secret srcc/", None, "error-as-absence"),
    "counted-grep": ("grep -r TODO srcc | wc -l", "/^0$/m", "error-as-absence"),
    "grep-in-if": (
        "if grep -rq secret srcc; then echo found; else echo clean; fi",
        "clean",
        "error-as-absence",
    ),
    "grep-in-substitution": ('test -z "$(grep -r secret srcc)"', None, "error-as-absence"),
    "pipe-in-bash-c": ("bash -c 'pytest | tail -1'", "12 passed", "hidden-exit-status"),
    "echoed-status": ("pytest; echo $?", None, "hidden-exit-status"),
    "tilde": ("cd ~/shop && make", None, "home-path"),
    "one-digit-count": ("./verify", "5 passed", "count-as-substring"),
    "dot-star": ("./verify", "/.*/", "matches-anything"),
    "empty-alternative": ("./verify", "/verified|/", "matches-anything"),
    "bare-zero": ("wc -l <errors", "0", "count-as-substring"),
    "zero-errors": ("./verify", "0 errors", "count-as-substring"),
    "no-failures": ("node --test", "fail 0", "no-tests-run"),
    "any-count": ("pytest -q", r"/\d+ passed/", "no-tests-run"),
    "passed-alone": ("pytest -q", "passed", "no-tests-run"),
    "exit-code-as-expect": ("make", "exit 0", "prose-expect"),
    "sentence-as-expect": ("make", "the build should succeed", "prose-expect"),
    "dollar": ("./verify", "/verified$/", "dollar-without-m"),
    "home-folder": ("python /home/ann/shop/verify.py", None, "home-path"),
    "push": ("make && git push origin main", None, "side-effect"),
    "jest-u": ("npx jest -u src", None, "rewrites-snapshots"),
    "vitest-update": ("cd web && vitest run --update", None, "rewrites-snapshots"),
    "npm-test-u": ("npm test -- -u && make", None, "rewrites-snapshots"),
    "syrupy": ("pytest --snapshot-update -q", None, "rewrites-snapshots"),
    "insta": ("INSTA_UPDATE=always cargo test", None, "rewrites-snapshots"),
    "placeholder": ("<a command>", None, "placeholder"),
    "unlazy-script": ("node /x/scripts/gate-lint.mjs GATES.md", "LINT OK", "unlazy-script"),
}


@pytest.mark.parametrize(("check", "expect", "rule"), FAULTY.values(), ids=FAULTY)
def test_each_fault_is_found_and_its_better_line_mends_it(check, expect, rule):
    findings = lint(parse_ledger(gate("G1", check, expect)))
    (finding,) = [finding for finding in findings if finding.rule == rule]
    key, _, better = finding.better.partition(":")
    has_placeholder = "<" in better.replace("<errors", "")
    if has_placeholder or key not in ("CHECK", "EXPECT"):
        return
    if key == "CHECK":
        mended = gate("G1", better, expect)
    else:
        mended = gate("G1", check, better)
    assert not {rule, "parse"} & set(rules(mended))


SOUND = {
    "nonzero-count": ("python -m pytest -q", r"/[1-9]\d* passed/"),
    "two-digit-count": ("make test", "12 passed"),
    "exit-code-only": ("mypy --strict src", None),
    "pipe-that-grep-decides": ("curl -fsS localhost:8000/health | grep -q ready", None),
    "echo-as-input": ("echo '1 + 1' | ./calc", "/^2$/m"),
    "counted-files": ("ls migrations | wc -l", "/^3$/m"),
    "pipefail": ("set -o pipefail; pytest | tail -1", "12 passed"),
    "guarded-grep": ("test -d src && ! grep -r TODO src", None),
    "echo-for-each-outcome": ("./verify && echo verified || echo broken", "verified"),
    "expected-exit-code": ('./cli --bad; echo "exit=$?"', "exit=2"),
    "grep-count": ("grep -c TODO app.py || true", "/^0$/m"),
    "quoted-operators": ("grep -q 'a || true; git push' notes", None),
    "unbuffered": ("python -u -m pytest && diff -u a b", None),
    "mocha-interface": ("npm test -- -u tdd", None),
    "snapshots-compared-by-git": ("npx jest -u && git diff --exit-code", None),
    "dry-run": ("git push --dry-run", None),
    "expected-error-message": ("./app --bad 2>&1 || true", "name should not be empty"),
    "cleanup-may-fail": ("rm -f out.db || true; python migrate.py", r"/wrote [^/]+\.csv/"),
    "piped-to-diff": ("cargo run -q -- sum 1 2 | diff - expected.txt", None),
    "own-script-named-like-unlazys": ("node src/gate-lint.mjs", None),
    "dollar-after-whitespace": ("./verify", r"/verified\s*$/"),
    "escaped-dollar": ("./verify", r"/costs 5\$/"),
    "home-in-a-url": ("curl -fsS https://example.invalid/home/page/", "Welcome"),
}


@pytest.mark.parametrize(("check", "expect"), SOUND.values(), ids=SOUND)
def test_a_sound_gate_gets_no_warning(check, expect):
    found = rules(gate("G1", check, expect) + gate("G2", title="it reads well", BY="qa"))
    assert set(found) <= {"formatter-changes"}


def test_the_better_count_is_not_met_by_jests_count_of_files():
    (finding,) = lint(parse_ledger(gate("G1", "npx jest", "1 passed")))
    pattern = finding.better.removeprefix("EXPECT: ").strip("`/")
    files = "Test Suites: 1 skipped, 1 passed, 1 of 2 total\n"
    assert re.search(pattern, files + "Tests:       3 skipped, 1 passed, 4 total\n")
    assert not re.search(pattern, files + "Tests:       11 passed, 11 total\n")


FOUR_WARNINGS = [gate("G1", title="Improve 3 things"), gate("G2", "true"), "ABANDON: G2 no"]


def test_warnings_have_unlazys_markers_and_fail_only_under_strict(folder):
    folder.ledger(*FOUR_WARNINGS)
    out = folder.run("lint", "GATES.md").exits(0).out
    assert out.startswith("GATES.md\n  WARN  G1: is judged by hand")
    assert out.endswith("LINT OK (4 warning(s))\n")
    out = folder.run("lint", "--strict").exits(1).out
    assert out.endswith("LINT FINDINGS: 0 error(s), 4 warning(s)\n")


def test_the_json_has_unlazys_rules_and_fields(folder):
    folder.ledger(*FOUR_WARNINGS)
    report = folder.run("lint", "--json").json
    assert [finding["rule"] for finding in report["findings"]] == [
        "manual-gate",
        "unmeasured-number",
        "activity-not-outcome",
        "mostly-manual",
    ]
    assert report["ok"] is True
    assert report["errors"] == 0
    assert report["warnings"] == 4
    assert report["truncated"] is False


def test_a_long_report_is_truncated(folder):
    folder.ledger(*(gate(f"G{n}", title="by eye") for n in range(70)))
    assert "[report truncated: 7 finding(s) omitted]" in folder.run("lint").out


def test_a_ledger_that_does_not_parse_is_an_error(folder):
    folder.ledger("- [~] G1: odd")
    assert "  ERROR line 3: " in folder.run("lint").exits(2).out


@pytest.mark.parametrize("example", ["payment-migration", "expense-report", "split-bill"])
def test_the_examples_are_sound(folder, example):
    done = folder.run("lint", "--strict", "--root", CHECKOUT / "examples" / example).exits(0)
    assert done.out == "LINT OK\n"


@pytest.mark.parametrize(
    "case", [case for case in LEDGER_FORMS if "gates" in case], ids=lambda case: case["name"]
)
def test_fix_keeps_the_meaning_and_settles(folder, case):
    path = folder.write("GATES.md", case["text"].encode(case["encoding"]))

    def meaning():
        return [
            (
                parsed.id,
                parsed.title,
                parsed.check,
                parsed.expect,
                parsed.ticked,
                bool(parsed.handoff),
            )
            for parsed in parse_ledger(path.read_bytes()).gates
        ]

    before = meaning()
    folder.run("lint", "--fix").exits(0)
    fixed = parse_ledger(path.read_bytes())
    assert meaning() == before
    assert "FIXED" not in folder.run("lint", "--fix").out
    for parsed in fixed.gates:
        box = "[x]" if parsed.ticked else "[ ]"
        assert fixed.source.lines[parsed.row].startswith(f"- {box} {parsed.id}: ")


def test_fix_numbers_gates_and_keeps_a_pass(repo):
    repo.ledger(GOOD.replace("- [ ] G1:", "* [ ] **G1** -"))
    repo.pass_all()
    repo.append("\n- [ ] no id here\n  CHECK: ls\n")
    repo.run("lint", "--fix").exits(0)
    assert "- [ ] G2: no id here" in repo.read()
    assert repo.states() == ["passed", "open"]


def test_fix_rewrites_unlazys_calls_and_a_run_points_to_it(repo):
    repo.ledger(gate("G1", 'node "/a b/scripts/gate-lint.mjs" GATES.md', "LINT OK"))
    assert "lint --fix" in repo.run("--approve").exits(1).out
    repo.run("lint", "--fix").exits(0)
    assert "CHECK: gate-check lint GATES.md\n" in repo.read()
    repo.pass_all("--strict")


def merge_with_a_conflict(repo, style, second_expect):
    """Two branches each write evidence. The second one expects `second_expect`."""
    repo.ledger(GOOD.replace("EXPECT: good", "EXPECT: goo"), gate("G2"))
    repo.commit()
    for branch, expect in (("one", "goo"), ("two", second_expect)):
        repo.git("switch", "-q", "-c", branch, "main")
        repo.write(branch, "")
        repo.edit("EXPECT: goo", f"EXPECT: {expect}")
        repo.run("--approve")
        repo.run("attest", "G2", "-m", f"seen on {branch}")
        repo.commit()
    repo.sh(f"git -c merge.conflictStyle={style} merge one").exits(1)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_fix_heals_a_real_conflict_in_evidence(repo, style):
    merge_with_a_conflict(repo, style, second_expect="goo")
    repo.run("lint", "--fix").exits(0)
    assert repo.states() == ["stale", "attested"]


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_fix_leaves_a_conflict_that_is_not_only_in_evidence(repo, style):
    merge_with_a_conflict(repo, style, second_expect="good")
    conflicted = repo.read()
    repo.run("lint", "--fix").exits(2)
    assert repo.read() == conflicted


SEARCHES = {
    "grep-or-echo": ("grep -r secret FOLDER || echo absent", "absent"),
    "negated-grep": ("ls && cd . && ! grep -r secret FOLDER", None),
    "counted-grep": ("grep -r secret FOLDER | wc -l", r"/^\s*0$/m"),
    "counted-find": ("find FOLDER -name secret | wc -l", r"/^\s*0$/m"),
    "or-true": ("grep -rq harmless FOLDER || true", None),
}


@posix_only
@pytest.mark.parametrize(("check", "expect"), SEARCHES.values(), ids=SEARCHES)
def test_a_better_line_passes_and_fails_when_it_should(folder, check, expect):
    folder.write("clean/a", "harmless")
    folder.write("dirty/secret", "secret")
    findings = lint(parse_ledger(gate("G1", check, expect)))
    (finding,) = [finding for finding in findings if finding.level == "warn"]
    better = finding.better.removeprefix("CHECK: ")
    names = ("clean", "dirty", "misspelt")
    folder.ledger(*(gate(name, better.replace("FOLDER", name), expect) for name in names))
    folder.run("--approve")
    assert folder.states() == ["passed", "open", "open"]
