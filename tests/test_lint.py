import pytest

from gate_check.lint.rules import lint
from tests.support import CHECKOUT, GOOD, gate, posix_only
from tests.test_ledger_forms import CASES, read

FAULTY = [
    ("echo verified", "verified", "tautological-check"),
    ("true && echo verified", "verified", "tautological-check"),
    ("./deploy-check", "Done", "weak-expect"),
    ("./routes", "/api/v2/", "path-read-as-regex"),
    ("pytest | tail -1", "12 passed", "hidden-exit-status"),
    ("npm test 2>&1 | grep -q '12 passing'", None, "hidden-exit-status"),
    ("./verify | tee log", "verified 3", "hidden-exit-status"),
    ("make check || true", None, "hidden-exit-status"),
    ("./verify; echo verified", "verified", "hidden-exit-status"),
    ("grep -r secret srcc/ || echo absent", "absent", "error-as-absence"),
    ("! grep -r secret srcc/", None, "error-as-absence"),
    ("grep -r TODO srcc | wc -l", "/^0$/m", "error-as-absence"),
    ("if grep -rq secret srcc; then echo found; else echo clean; fi", "clean", "error-as-absence"),
    ('test -z "$(grep -r secret srcc)"', None, "error-as-absence"),
    ("bash -c 'pytest | tail -1'", "12 passed", "hidden-exit-status"),
    ("pytest; echo $?", None, "hidden-exit-status"),
    ("cd ~/shop && make", None, "home-path"),
    ("./verify", "5 passed", "count-as-substring"),
    ("./verify", "/.*/", "matches-anything"),
    ("./verify", "/verified|/", "matches-anything"),
    ("wc -l <errors", "0", "count-as-substring"),
    ("./verify", "0 errors", "count-as-substring"),
    ("node --test", "fail 0", "no-tests-run"),
    ("pytest -q", r"/\d+ passed/", "no-tests-run"),
    ("pytest -q", "passed", "no-tests-run"),
    ("make", "exit 0", "prose-expect"),
    ("make", "the build should succeed", "prose-expect"),
    ("./verify", "/verified$/", "dollar-without-m"),
    ("python /home/ann/shop/verify.py", None, "home-path"),
    ("make && git push origin main", None, "side-effect"),
    ("<a command>", None, "placeholder"),
    ("node /x/scripts/gate-lint.mjs GATES.md", "LINT OK", "unlazy-script"),
]


def rules(text):
    return [finding.rule for finding in lint(read(text))]


@pytest.mark.parametrize(("check", "expect", "rule"), FAULTY)
def test_each_fault_is_found_and_its_better_line_mends_it(check, expect, rule):
    (finding,) = [one for one in lint(read(gate("G1", check, expect))) if one.rule == rule]
    key, _, better = finding.better.partition(":")
    if "<" not in better.replace("<errors", "") and key in ("CHECK", "EXPECT"):
        mended = gate("G1", better, expect) if key == "CHECK" else gate("G1", check, better)
        assert not {rule, "parse"} & set(rules(mended))


@pytest.mark.parametrize(
    ("check", "expect"),
    [
        ("python -m pytest -q", r"/[1-9]\d* passed/"),
        ("make test", "12 passed"),
        ("mypy --strict src", None),
        ("curl -fsS localhost:8000/health | grep -q ready", None),
        ("echo '1 + 1' | ./calc", "/^2$/m"),
        ("ls migrations | wc -l", "/^3$/m"),
        ("set -o pipefail; pytest | tail -1", "12 passed"),
        ("test -d src && ! grep -r TODO src", None),
        ("./verify && echo verified || echo broken", "verified"),
        ('./cli --bad; echo "exit=$?"', "exit=2"),
        ("grep -c TODO app.py || true", "/^0$/m"),
        ("grep -q 'a || true; git push' notes", None),
        ("git push --dry-run", None),
        ("./app --bad 2>&1 || true", "name should not be empty"),
        ("rm -f out.db || true; python migrate.py", r"/wrote [^/]+\.csv/"),
        ("cargo run -q -- sum 1 2 | diff - expected.txt", None),
        ("node src/gate-lint.mjs", None),
        ("./verify", r"/verified\s*$/"),
        ("./verify", r"/costs 5\$/"),
        ("curl -fsS https://example.invalid/home/page/", "Welcome"),
    ],
)
def test_a_sound_gate_gets_no_warning(check, expect):
    assert rules(gate("G1", check, expect) + gate("G2", title="it reads well", BY="qa")) == []


def test_unlazys_rules_markers_and_json(folder):
    folder.ledger(gate("G1", title="Improve 3 things"), gate("G2", "true"), "ABANDON: G2 no")
    out = folder.run("lint", "GATES.md").exits(0).out
    assert out.startswith("GATES.md\n  WARN  G1: is judged by hand")
    assert out.endswith("LINT OK (4 warning(s))\n")
    assert (
        folder.run("lint", "--strict")
        .exits(1)
        .out.endswith("LINT FINDINGS: 0 error(s), 4 warning(s)\n")
    )
    report = folder.run("lint", "--json").json
    assert [one["rule"] for one in report["findings"]] == [
        "manual-gate",
        "unmeasured-number",
        "activity-not-outcome",
        "mostly-manual",
    ]
    assert (report["ok"], report["errors"], report["warnings"], report["truncated"]) == (
        True,
        0,
        4,
        False,
    )
    folder.ledger(*(gate(f"G{n}", title="by eye") for n in range(70)))
    assert "[report truncated: 7 finding(s) omitted]" in folder.run("lint").out
    folder.ledger("- [~] G1: odd")
    assert "  ERROR line 3: " in folder.run("lint").exits(2).out


@pytest.mark.parametrize("example", ["payment-migration", "expense-report"])
def test_the_examples_are_sound(folder, example):
    assert (
        folder.run("lint", "--strict", "--root", CHECKOUT / "examples" / example).exits(0).out
        == "LINT OK\n"
    )


@pytest.mark.parametrize(
    "case", [case for case in CASES if "gates" in case], ids=lambda case: case["name"]
)
def test_fix_keeps_the_meaning_and_settles(folder, case):
    path = folder.write("GATES.md", case["text"].encode(case["encoding"]))

    def meaning():
        return [
            (one.id, one.title, one.check, one.expect, one.ticked, bool(one.handoff))
            for one in read(path.read_bytes()).gates
        ]

    before = meaning()
    folder.run("lint", "--fix").exits(0)
    fixed = read(path.read_bytes())
    assert meaning() == before
    assert "FIXED" not in folder.run("lint", "--fix").out
    assert all(
        fixed.source.lines[one.row].startswith(f"- [{'x' if one.ticked else ' '}] {one.id}: ")
        for one in fixed.gates
    )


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


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("also_edit_the_check", [False, True])
def test_fix_heals_a_real_conflict_in_evidence_only(repo, style, also_edit_the_check):
    repo.ledger(GOOD.replace("EXPECT: good", "EXPECT: goo"), gate("G2"))
    repo.commit()
    for branch in ("one", "two"):
        repo.git("switch", "-q", "-c", branch, "main")
        repo.write(branch, "")
        repo.edit(
            "EXPECT: goo",
            "EXPECT: good" if also_edit_the_check and branch == "two" else "EXPECT: goo",
        )
        repo.run("--approve")
        repo.run("attest", "G2", "-m", f"seen on {branch}")
        repo.commit()
    repo.sh(f"git -c merge.conflictStyle={style} merge one").exits(1)
    conflicted = repo.read()
    repo.run("lint", "--fix").exits(2 if also_edit_the_check else 0)
    assert (
        repo.read() == conflicted if also_edit_the_check else repo.states() == ["stale", "attested"]
    )


@posix_only
@pytest.mark.parametrize(
    ("check", "expect"),
    [
        ("grep -r secret FOLDER || echo absent", "absent"),
        ("ls && cd . && ! grep -r secret FOLDER", None),
        ("grep -r secret FOLDER | wc -l", r"/^\s*0$/m"),
        ("find FOLDER -name secret | wc -l", r"/^\s*0$/m"),
        ("grep -rq harmless FOLDER || true", None),
    ],
)
def test_a_better_line_passes_and_fails_when_it_should(folder, check, expect):
    folder.write("clean/a", "harmless")
    folder.write("dirty/secret", "secret")
    (finding,) = lint(read(gate("G1", check, expect)))
    better = finding.better.removeprefix("CHECK: ")
    folder.ledger(
        *(
            gate(name, better.replace("FOLDER", name), expect)
            for name in ("clean", "dirty", "misspelt")
        )
    )
    folder.run("--approve")
    assert folder.states() == ["passed", "open", "open"]
