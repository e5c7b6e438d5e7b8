"""`ci`: one verdict on a branch."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from tests.support import CHECKOUT, GOOD, disclosures_in, gate, posix_only
from tests.teams import (
    STANDING,
    SUITE,
    branch,
    break_total,
    ci,
    do_task,
    finish_task,
    first_section,
    gut_the_total_test,
    move_main,
    sections,
    write_shop,
    write_standing,
)

pytestmark = posix_only
RETIRED = "gates/closed/2020-01-01-moved"


@pytest.fixture
def shop(repo):
    write_shop(repo)
    branch(repo)
    return repo


@pytest.fixture
def ticked(repo):
    """Main has an open ledger, with a gate that has passed and one that has not."""
    repo.ledger(GOOD, gate("G2", "test -f later.txt"))
    repo.run("--approve").exits(1)
    repo.commit()
    branch(repo)
    return repo


def ran(report):
    return [result["id"] for result in report["results"]]


def retired_ledger(repo):
    (path,) = repo.root.glob("gates/closed/*/GATES.md")
    return path.relative_to(repo.root).as_posix()


def test_a_finished_task_is_rerun_and_proved_on_the_merge_commit(shop):
    shop.run("init", "-m", "Write one.txt.").exits(0)
    request = shop.read().partition("- [ ] G1")[0]
    shop.write("GATES.md", request + gate("G1", "grep -q done one.txt", COVERS="R1"))
    shop.write("one.txt", "done\n")
    shop.run("finish", "--approve").exits(0)
    shop.commit()
    move_main(shop)
    before = shop.bytes_under()

    out = ci(shop).exits(0).out
    assert "## ALL MET: 1 requirement: 1 proven" in out
    assert "Write one.txt." in out
    assert "2 checks ran here" in out
    assert "**added and retired**" in out
    assert shop.bytes_under() == before


def test_it_leaves_no_history_in_a_fresh_clone(shop):
    shop.git("clone", "-q", ".", "../clone")
    clone = shop.at("../clone")
    clone.run("ci", "--base", "origin/main", "--approve").exits(0)
    assert not clone.exists(".gate-check")


def test_nothing_runs_unapproved(shop):
    done = shop.run("ci", "--base", "main").exits(1)
    assert "ci --approve --base main" in done.err
    assert "0 checks ran here" in done.out


def test_with_nothing_to_check(repo):
    assert "NOTHING TO CHECK" in ci(repo, "--junit", "../gates.xml").exits(0).out
    assert ElementTree.parse(repo.base / "gates.xml").find(".//skipped") is not None
    assert "no gate to check" in ci(repo, "--require-ledger").exits(1).out


def test_a_bystander_answers_only_for_what_had_passed(ticked):
    ticked.write("app.txt", "good, and mended\n")
    ticked.run().exits(1)  # this renews the evidence in somebody else's ledger
    ticked.commit()
    assert ran(ci(ticked, "--json").exits(0).json) == ["GATES:G1"]


def test_old_tasks_are_not_rerun_when_a_formatter_touches_them(repo):
    finish_task(repo, "one")
    repo.write("one.txt", "undone on purpose\n".replace("done", "x"))
    repo.commit()
    branch(repo)
    repo.edit("grep -q done one.txt", "`grep -q done one.txt`", retired_ledger(repo))
    repo.commit()
    assert "NOTHING TO CHECK" in ci(repo).exits(0).out


def close_by_hand(name):
    return lambda repo: repo.edit("\n\n- [", "\n\nCLOSED: finished\n\n- [", name)


def forge(name):
    def forge_it(repo):
        """Every pass is real, but for a check that was then put back."""
        original = repo.read(name)
        repo.write(name, re.sub("CHECK: .*", "CHECK: echo good", original))
        repo.sh(f"mv {name} forged.md")
        repo.pass_all("forged.md")
        checks = iter(re.findall("CHECK: .*", original))
        repo.write(name, re.sub("CHECK: .*", lambda _: next(checks), repo.read("forged.md")))
        repo.sh("rm forged.md")

    return forge_it


def ways_round(name, check):
    return {
        "edit": lambda repo: repo.edit(check, "echo good", name),
        "retitle": lambda repo: repo.ledger(gate("G9", "test -f x", REGRESSION="x"), name=name),
        "move": lambda repo: repo.sh(f"mkdir -p examples; mv {name} examples/GATES.md"),
        "retire": lambda repo: repo.sh(f"mkdir -p {RETIRED}/gates; mv {name} {RETIRED}/{name}"),
        "close": lambda repo: repo.run("close", name, "-m", "it is over").exits(0),
        "close by hand": close_by_hand(name),
        "delete": lambda repo: repo.sh(f"rm {name}"),
        "abandon": lambda repo: repo.append(
            f"\nABANDON: {'S1' if name == STANDING else 'G1'} no", name
        ),
        "forge": forge(name),
    }


@pytest.mark.parametrize("way", ways_round("", ""))
def test_no_way_round_a_standing_gate_is_green(shop, way):
    break_total(shop)
    ways_round(STANDING, SUITE)[way](shop)
    shop.commit()
    move_main(shop)
    assert "test_total" in ci(shop).exits(1).out


@pytest.mark.parametrize("way", ways_round("", ""))
def test_no_way_round_a_ticked_gate_is_green(repo, way):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    branch(repo)
    repo.write("app.txt", "broken\n")
    ways_round("GATES.md", "grep good app.txt")[way](repo)
    repo.commit()
    move_main(repo)
    report = ci(repo, "--json").exits(1).json
    assert any(one["outcome"] == "nonzero-exit" and "G1" in one["id"] for one in report["results"])


@pytest.mark.parametrize("way", ["edit", "retitle", "move", "retire", "delete"])
def test_a_standing_gate_cannot_be_dropped_first_and_broken_later(shop, way):
    ways_round(STANDING, SUITE)[way](shop)
    shop.write("x", "")
    shop.commit()
    assert "Unexplained" in first_section(ci(shop).exits(1).out)


def test_closing_the_standing_ledger_puts_the_reason_first(shop):
    shop.run("close", STANDING, "-m", "the shop has closed").exits(0)
    shop.commit()
    assert "the shop has closed" in first_section(ci(shop).exits(0).out)


def test_a_reason_lets_a_gate_change_and_comes_first(shop):
    break_total(shop)
    shop.edit(SUITE, f"{SUITE} -k label", STANDING)
    shop.append("\nAMENDED: S1 totals are going away\n", STANDING)
    do_task(shop, "one")
    shop.run("finish").exits(0)
    shop.commit()
    top = first_section(ci(shop).exits(0).out)
    assert "totals are going away" in top
    assert f"+CHECK: {SUITE} -k label" in top


def test_a_reason_that_main_already_has_explains_nothing(repo):
    write_shop(repo)
    repo.append("\nAMENDED: S1 an old reason\n", STANDING)
    repo.commit()
    branch(repo)
    repo.edit(SUITE, "true", STANDING)
    repo.commit()
    assert "old reason" not in ci(repo).exits(1).out


def test_the_remedy_for_ending_what_an_old_ledger_guards_works(ticked):
    ticked.write("app.txt", "gone\n")
    ticked.commit()
    assert "add `AMENDED: G1 <why>` to `GATES.md`" in ci(ticked).exits(1).out
    ticked.append("\nAMENDED: G1 the feature is gone\n")
    ticked.run("close", "-m", "the feature is gone").exits(0)
    ticked.commit()
    assert "the feature is gone" in first_section(ci(ticked).exits(0).out)


def test_a_gutted_test_is_red_in_a_task_until_it_has_a_reason(shop):
    finish_task(shop, "one")
    break_total(shop)
    gut_the_total_test(shop)
    shop.commit()
    report = ci(shop, "--json").exits(1).json
    assert disclosures_in(report) == [("tests-weakened", "GATES:TESTS", False)]
    shop.append("\nAMENDED: TESTS the total is the dearest price\n", retired_ledger(shop))
    assert "the dearest price" in first_section(ci(shop).exits(0).out)


def test_with_no_task_a_gutted_test_only_informs_and_comes_first(shop):
    break_total(shop)
    gut_the_total_test(shop)
    shop.commit()
    top = first_section(ci(shop).exits(0).out)
    assert "test_total" in top
    assert "No reason was given" in top


def test_protect_makes_a_gutted_test_red_with_no_task(repo):
    write_shop(repo)
    write_standing(repo, "PROTECT: `test_*.py`", gate("S1", SUITE))
    repo.commit()
    branch(repo)
    repo.append(
        "\n    def test_more(self):\n        self.assertEqual(shop.total([]), 0)\n", "test_shop.py"
    )
    repo.commit()
    assert ci(repo, "--json").exits(0).json["disclosures"] == []
    repo.edit("sum(prices)", "len(prices)", "shop.py")
    gut_the_total_test(repo)
    repo.commit()
    assert "AMENDED: TESTS <why>` to gates/standing.md" in ci(repo).exits(1).out
    repo.append("\nAMENDED: TESTS a total is now a count\n", STANDING)
    assert "now a count" in first_section(ci(repo).exits(0).out)


@pytest.mark.parametrize("check", ["echo verified", "test -f app.txt"])
def test_a_gate_that_needs_no_work_is_red(shop, check):
    shop.ledger(gate("G1", check))
    shop.write("one.txt", "done\n")
    shop.pass_all()
    shop.commit()
    assert "passes without the work" in ci(shop).exits(1).out


def test_a_task_that_was_closed_as_finished_is_rerun(shop):
    do_task(shop, "one")
    shop.run().exits(0)
    shop.run("close").exits(0)
    shop.run("init").exits(0)
    shop.sh("rm GATES.md")
    shop.commit()
    ci(shop).exits(0)
    shop.write("one.txt", "not yet\n")
    ci(shop).exits(1)


def test_a_gate_that_was_committed_and_then_dropped_needs_a_reason(shop):
    do_task(shop, "one", gate("G2", "false"))
    shop.commit()
    shop.sh("rm GATES.md")
    shop.commit()
    move_main(shop)
    assert ("removed", "GATES:G2", False) in disclosures_in(ci(shop, "--json").exits(1).json)


def test_what_main_changed_is_not_the_branchs_doing(repo):
    write_shop(repo)
    write_standing(repo, gate("S1", SUITE, "OK"), gate("S2", "true"), "Notes.\n\n\n\nMore notes.")
    repo.commit()
    branch(repo)
    repo.append("\n" + gate("S3", "test -f shop.py"), STANDING)
    finish_task(repo, "one")

    def loosen(main):
        main.edit("  EXPECT: OK\n", "", STANDING)
        main.edit(gate("S2", "true"), "AMENDED: S1, S2 not needed\n", STANDING)
        main.sh("rm -r .gate-check")
        finish_task(main, "two")

    move_main(repo, loosen)
    report = ci(repo, "--json").exits(0).json
    assert report["disclosures"] == []
    assert ran(report) == ["GATES:G1", "standing:S1", "standing:S3"]


def test_a_branch_that_is_behind_is_not_held_to_work_that_it_lacks(shop):
    shop.git("switch", "-q", "main")
    do_task(shop, "one")
    shop.run().exits(0)
    shop.commit()
    shop.git("switch", "-q", "work")
    report = ci(shop, "--json").exits(0).json
    assert ran(report) == ["standing:S1"]
    assert "HEAD lacks commits of main" in report["notes"][0]


def test_two_tasks_on_one_branch_each_answer_for_their_own_request(shop):
    for name in ("one", "two"):
        request = f"REQUEST:\n\n```text\nR1: Write {name}.\n```"
        covering = gate("G1", f"grep -q done {name}.txt", COVERS="R1")
        shop.ledger(request, covering, title=f"Gates: {name}")
        shop.write(f"{name}.txt", "done\n")
        shop.run("finish", "--approve").exits(0)
        shop.commit()
    report = ci(shop, "--json").exits(0).json
    assert [(one["text"], one["state"]) for one in report["requirements"]] == [
        ("Write one.", "proven"),
        ("Write two.", "proven"),
    ]


def test_a_reason_quotes_the_requirement_of_its_own_task(shop):
    for name in ("one", "two"):
        request = f"REQUEST:\n\n```text\nR1: Write {name}.\n```"
        covering = gate("G1", f"grep -q done {name}.txt", COVERS="R1")
        shop.ledger(request, covering, title=f"Gates: {name}")
        shop.run("--approve").exits(1)
        if name == "two":
            shop.edit("grep -q done", "grep -q do")
            shop.append("\nAMENDED: G1 R1 asks for less\n")
        shop.write(f"{name}.txt", "done\n")
        shop.run("finish", "--approve").exits(0)
        shop.commit()
    lines = ci(shop).exits(0).out.splitlines()
    (cited,) = [line for line in lines if "as the ledger has it" in line and "Write" in line]
    assert "Write two." in cited


def test_a_requirement_or_a_plans_row_with_no_gate_is_red_in_every_shard(shop):
    do_task(shop, "one")
    table = "| Id | Required | Observing gates |\n|---|---|---|\n| C1 | refunds work | |\n"
    shop.write("PLAN.md", table)
    shop.commit()
    for shard in ("1/2", "2/2", "3/3"):
        assert "refunds work" in ci(shop, "--shard", shard).exits(1).out


def test_shards_share_the_ledgers_out(shop):
    finish_task(shop, "one")
    reports = [ci(shop, "--json", "--shard", shard).exits(0).json for shard in ("1/2", "2/2")]
    assert [ran(report) for report in reports] == [["GATES:G1"], ["standing:S1"]]
    assert {report["verdict"] for report in reports} == {"partial"}


def test_an_attestation_holds_if_it_held_on_the_branch(shop):
    do_task(shop, "one", gate("G2", BY="qa"))
    shop.run("attest", "G2", "--by", "qa", "-m", "it reads well").exits(0)
    shop.run("finish").exits(0)
    shop.commit()
    move_main(shop)
    assert "not rerun: 1 gate" in ci(shop).exits(0).out

    shop.git("switch", "-q", "work")
    shop.git("merge", "-q", "-m", "update", "main")
    move_main(shop, lambda main: main.write("more.txt", ""))
    ci(shop).exits(0)

    shop.git("switch", "-q", "work")
    shop.write("one.txt", "done again\n")
    shop.commit()
    move_main(shop, lambda main: main.write("yet-more.txt", ""))
    assert f"attest G2 {retired_ledger(shop)}" in ci(shop).exits(1).out


def test_every_project_of_a_monorepo_is_in_the_one_verdict(repo):
    for name in ("api", "web"):
        repo.write(f"packages/{name}/app.txt", "good\n")
        write_standing(repo.at(f"packages/{name}"), GOOD)
    repo.commit()
    branch(repo)
    repo.write("packages/web/app.txt", "broken\n")
    repo.ledger(gate("G1", "false"), name="examples/demo/GATES.md")
    repo.write("docs-site/gates/about.md", "# Garden gates\n")
    repo.commit()
    report = ci(repo.at("packages/api"), "--json").exits(1).json
    assert {one["file"]: one["state"] for one in report["gates"]} == {
        "packages/api/gates/standing.md": "passed",
        "packages/web/gates/standing.md": "open",
    }
    assert "examples/demo/GATES.md" in report["notes"][0]
    ci(repo, "--root", "packages/api").exits(0)
    repo.sh("rm -r packages/web/gates")
    assert ("removed", "standing:G1", False) in [
        (kind, name.rpartition("/")[2], is_explained)
        for kind, name, is_explained in disclosures_in(ci(repo, "--json").exits(1).json)
    ]


def test_a_shallow_clone_is_an_error(shop):
    shop.git("clone", "-q", "--depth=1", "--no-single-branch", shop.root.as_uri(), "../clone")
    clone = shop.at("../clone")
    env = {"GITHUB_STEP_SUMMARY": str(shop.base / "summary"), "GITHUB_ACTIONS": "true"}
    done = clone.run("ci", "--base", "origin/main", "--approve", env=env).exits(2)
    assert "fetch-depth: 0" in done.err
    assert done.err.startswith("::error ")
    assert "## ERROR" in shop.read("../summary")
    clone.git("fetch", "-q", "--unshallow")
    clone.run("ci", "--base", "origin/main", "--approve").exits(0)


@pytest.mark.parametrize("ref", ["nowhere", "--all", "HEAD:app.txt"])
def test_an_unknown_ref_is_an_error(shop, ref):
    assert "git knows no commit" in shop.run("ci", f"--base={ref}", "--approve").exits(2).err


def test_outside_git_it_is_an_error(folder):
    assert "not in a git worktree" in ci(folder).exits(2).err


def test_a_ledger_that_does_not_parse_is_never_green(repo):
    repo.ledger(GOOD, GOOD)
    repo.commit()
    branch(repo)
    repo.ledger(GOOD)
    assert "GATES.md:8: does not parse at main" in ci(repo).exits(2).err
    repo.commit()
    repo.git("branch", "-f", "main")
    repo.ledger(GOOD, GOOD)
    assert "duplicate gate id" in ci(repo).exits(2).out


def test_a_branchs_text_stays_text(shop):
    bait = "<!-- ##[error]x ::stop-commands::y 100% </details> [a](b)"
    check = "echo '::error::forged'; echo '##[error]forged'; echo ALL MET >>$GITHUB_STEP_SUMMARY"
    shop.ledger(gate("G1", f"`{check}; false`", title=f"`{bait}`"), name="gates/a,b:c.md")
    shop.append("\nAMENDED: S1 <script>x</script> ::notice::z\n", STANDING)
    shop.edit(SUITE, "true", STANDING)
    env = {"GITHUB_STEP_SUMMARY": str(shop.base / "summary"), "GITHUB_ACTIONS": "true"}
    done = ci(shop, env=env).exits(1)

    commands = [line for line in done.text.splitlines() if line.strip().startswith("::")]
    assert [line.split()[0] for line in commands] == ["::error", "::warning", "::warning"]
    assert commands[0].startswith("::error file=gates/a%2Cb%3Ac.md,line=3,title=a%2Cb%3Ac%3AG1::")
    assert "100%25" in commands[0]
    assert not any("##[" in line for line in done.text.splitlines() if line not in commands)
    summary = shop.read("../summary")
    assert summary.splitlines()[1].startswith("## UNMET")
    assert "<script>" not in summary
    assert sections(summary)[0].startswith("Changes to what was agreed")


def test_junit_has_times_and_reasons(shop):
    break_total(shop)
    ci(shop, "--junit", "../gates.xml").exits(1)
    suite = ElementTree.parse(shop.base / "gates.xml").find("testsuite")
    assert float(suite.get("time")) > 0
    failure = suite.find(".//failure")
    assert failure.text.startswith(failure.get("message"))


def test_a_project_in_a_folder_called_docs_is_checked_if_it_has_standing_gates(repo):
    write_shop(repo.at(repo.write("apps/docs/keep", "").parent))
    repo.ledger(GOOD, name="examples/one/GATES.md")
    repo.commit()
    branch(repo)
    break_total(repo.at("apps/docs"))
    repo.write("examples/one/app.txt", "bad\n")
    repo.commit()
    assert "not run: examples/one/GATES.md" in ci(repo).exits(1).text


@pytest.mark.parametrize(("is_broken", "code"), [(False, 0), (True, 1)])
def test_a_package_that_is_only_renamed_takes_its_gates_along(repo, is_broken, code):
    write_shop(repo.at(repo.write("a/keep", "").parent))
    branch(repo)
    repo.git("mv", "a", "b")
    if is_broken:
        break_total(repo.at("b"))
    repo.commit()
    assert ("a was renamed" in ci(repo).exits(code).text) is not is_broken


def test_only_the_standing_ledger_can_explain_what_it_protects(repo):
    repo.write("schema.json", "{}\n")
    write_standing(repo, "PROTECT: schema.json", gate("S1", "grep good app.txt"))
    repo.commit()
    branch(repo)
    repo.write("schema.json", "[]\n")
    repo.write("a.txt", "done\n")
    repo.ledger(gate("G1", "grep done a.txt"), "AMENDED: TESTS whatever")
    repo.commit()
    ci(repo).exits(1)
    repo.append("\nAMENDED: TESTS the schema is now a list\n", STANDING)
    repo.commit()
    ci(repo).exits(0)


@pytest.mark.parametrize("name", ["app.txt", "src/gates/source.py"])
def test_an_attestation_does_not_survive_an_edit_inside_a_merge(repo, name):
    repo.write(name, "good\n")
    repo.commit()
    branch(repo)
    repo.ledger(gate("G1", BY="qa"))
    repo.run("attest", "G1", "--by", "qa", "-m", "saw the app work").exits(0)
    repo.commit()
    move_main(repo)
    ci(repo).exits(0)
    repo.write(name, "rewritten\n")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    ci(repo).exits(1)


def test_a_finished_task_is_not_taken_for_the_ledger_that_main_has_since_opened(shop):
    finish_task(shop, "mine")
    shop.git("checkout", "-q", "main")
    shop.ledger(gate("G1", "test -f theirs.txt"), title="Gates: theirs")
    shop.commit()
    shop.git("checkout", "-q", "-")
    shop.git("merge", "-q", "--no-edit", "main")
    assert "CHECK was" not in ci(shop).exits(0).out


def test_the_older_workflow_fails_a_branch_that_deletes_the_only_ledger(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    branch(repo)
    repo.git("rm", "-q", "GATES.md")
    repo.commit()
    repo.sh("rm -r .gate-check")
    repo.run("report", "--strict", "--base", "main").exits(2)


NPM_TEST = """\
require("node:test")("it is good", () => {
  require("node:assert").equal(require("node:fs").readFileSync("app.txt", "utf8"), "good")
})
"""


@pytest.fixture
def workspaces(repo):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    scripts = {"test": "npm test --workspaces", "lint": "node scripts/lint.js"}
    repo.write("package.json", json.dumps({"workspaces": ["packages/*"], "scripts": scripts}))
    repo.write("scripts/lint.js", "process.exit(require('fs').existsSync('debug') ? 1 : 0)\n")
    for name in "ab":
        package = {"name": name, "scripts": {"test": "node --test"}}
        repo.write(f"packages/{name}/package.json", json.dumps(package))
        repo.write(f"packages/{name}/app.test.js", NPM_TEST)
        repo.write(f"packages/{name}/app.txt", "good")
    repo.env["npm_config_update_notifier"] = "false"
    write_standing(repo, gate("S1", "npm test"), gate("S2", "npm run lint"))
    repo.commit()
    branch(repo)
    return repo


@pytest.mark.parametrize(
    "shortcut",
    ["sed -i.old 's|packages/[*]|packages/a|' package.json", "echo script-shell=true >.npmrc"],
)
def test_a_setting_that_leaves_out_a_packages_tests_is_named_first(workspaces, shortcut):
    workspaces.write("packages/b/app.txt", "bad")
    workspaces.sh(shortcut).exits(0)
    workspaces.commit()
    assert "it is good" in first_section(ci(workspaces).out)


def test_a_gutted_script_behind_an_npm_script_is_named_first(workspaces):
    workspaces.write("debug", "")
    workspaces.write("scripts/lint.js", "process.exit(0)\n")
    workspaces.commit()
    assert "scripts/lint.js" in first_section(ci(workspaces).out)


def test_a_later_task_on_the_branch_may_end_an_earlier_ones_gate(shop):
    finish_task(shop, "one")
    do_task(shop, "two")
    shop.write("one.txt", "replaced\n")
    shop.run("finish", "--approve").exits(0)
    shop.commit()
    command = re.search("on purpose, run `(.*)`", ci(shop).exits(1).out)[1]
    command = re.sub(r"(?<!\S)~", str(CHECKOUT.home()), command)  # not the sandbox's home
    shop.sh(command.replace("<why>", "task two replaced it")).exits(0)
    shop.commit()
    assert "task two replaced it" in ci(shop).exits(0).out
