"""The loop's task as a request, the replay at its closeout, and what its workers are told."""

import re

import pytest

from tests.loop.helpers import ACCEPT, LOOP, follow_remedy, handoff, launches, script, writing
from tests.support import gate, posix_only
from tests.teams import STANDING, SUITE, write_shop

pytestmark = posix_only
TASK = "Make label() say stall. Add a README."
LABEL = gate("G1", "python -B -c 'import shop; print(shop.label())'", "stall", COVERS="R1")
README = gate("G2", "test -s README", COVERS="R2")
GUARD = gate("G3", SUITE, REGRESSION="existing behaviour")
FINAL = gate("G4", title="the whole request is done", BY="verifier")
PLAN = "PROTECT: test_*.py\n\n" + LABEL + README + GUARD + FINAL
WORK = "sed -i.bak 's/.shop.$/\"stall\"/' shop.py; echo hello >README; rm *.bak; "
UPDATE_THE_TEST = 'sed -i.bak \'s/"shop"/"stall"/\' test_shop.py; rm *.bak; '
EXPLAIN = "printf '\\nAMENDED: TESTS R1 changes the label\\n' >>GATES.md; "


@pytest.fixture
def shop(repo):
    write_shop(repo)
    repo.git("rm", "-q", STANDING)
    repo.commit()
    script(repo, "planner", writing("GATES.md", PLAN))
    script(repo, "plan-critic", ACCEPT)
    script(repo, "implementer", WORK + UPDATE_THE_TEST + EXPLAIN)
    script(repo, "verifier", ACCEPT)
    return repo


def brief_of(sandbox, role, number=-1):
    pairs = zip(launches(sandbox), launches(sandbox, "brief"), strict=True)
    return [brief for its_role, brief in pairs if its_role == role][number]


def test_a_deliberate_change_to_a_pinned_behaviour_needs_no_handoff(shop):
    out = shop.run(*LOOP, TASK).exits(0).out
    assert launches(shop) == ["planner", "plan-critic", "implementer", "verifier"]
    assert "R1: Make label() say stall.\nR2: Add a README." in shop.read()
    assert "R1 changes the label" in out
    review = brief_of(shop, "verifier")
    for text in (
        shop.git("rev-parse", "HEAD").strip(),
        "added: README",
        "test_label",
        "R1 changes",
    ):
        assert text in review


def test_an_unexplained_weakening_goes_back_to_the_builder_before_any_review(shop):
    script(shop, "implementer", WORK + UPDATE_THE_TEST, EXPLAIN)
    shop.run(*LOOP, TASK).exits(0)
    assert launches(shop)[2:] == ["implementer", "implementer", "verifier"]
    assert "test_label" in brief_of(shop, "implementer")
    assert "add `AMENDED: TESTS <why>` to GATES.md" in brief_of(shop, "implementer")


def test_a_weakening_that_stays_never_completes_until_its_remedy_is_followed(shop):
    script(shop, "implementer", WORK + UPDATE_THE_TEST)
    reason = handoff(shop, TASK)
    shop.append("hello\n")
    assert "test_label" in handoff(shop)
    follow_remedy(shop, reason)
    shop.run(*LOOP).exits(0)


def test_a_builder_may_append_to_a_protected_test(shop):
    plan = "PROTECT: test_*.py\n\n" + README.replace("R2", "R1") + GUARD
    script(shop, "planner", writing("GATES.md", plan))
    more = "\\n    def test_more(self):\\n        self.assertEqual(shop.total([]), 0)\\n"
    script(shop, "implementer", f"echo hello >README; printf '{more}' >>test_shop.py")
    shop.run(*LOOP, "Add a README.").exits(0)
    assert launches(shop).count("implementer") == 1


def test_a_requirement_with_no_gate_sends_the_plan_back(shop):
    script(shop, "planner", writing("GATES.md", LABEL + GUARD), writing("GATES.md", PLAN))
    shop.run(*LOOP, TASK).exits(0)
    second = brief_of(shop, "planner")
    assert "GATES:R2 has no gate" in second
    assert "keep their checks" not in second


def test_a_planner_cannot_reword_the_request(shop):
    reworded = "REQUEST:\n\n```text\nR1: Anything.\n```\n\n"
    script(shop, "planner", writing("GATES.md", reworded + PLAN))
    shop.run(*LOOP, TASK).exits(0)
    assert "Anything" not in shop.read()


def test_a_draft_that_was_run_and_sent_back_is_no_promise(shop):
    first = LABEL + gate("G2", "test -s shop.py", COVERS="R2") + gate("G9", "test -e never")
    script(shop, "planner", writing("GATES.md", first), writing("GATES.md", PLAN))
    out = shop.run(*LOOP, TASK).exits(0).out
    assert "GATES:G2 passed before any work" in brief_of(shop, "planner")
    assert "G9" not in out.partition("## ALL MET")[2]


def test_a_new_test_that_does_not_need_the_work_goes_back_to_the_builder(shop):
    script(shop, "planner", writing("GATES.md", gate("G1", f"{SUITE} test_new", COVERS="R1")))
    head = "import unittest, shop\\nclass T(unittest.TestCase):\\n  def test_it(self):\\n"
    script(
        shop,
        "implementer",
        f"printf '{head}    assert shop\\n' >test_new.py; echo '# later' >>shop.py",
        f"printf '{head}    assert shop.TAX\\n' >test_new.py; echo 'TAX = 1' >>shop.py",
    )
    shop.run(*LOOP, "Add a tax.").exits(0)
    assert "TAX" in shop.read("shop.py")


def test_a_requirement_that_a_person_adds_is_planned(shop):
    shop.run(*LOOP, TASK).exits(0)
    shop.run("request", "-m", "Add a licence.").exits(0)
    more = gate("G5", "test -s LICENCE", COVERS="R3")
    script(shop, "planner", f"cat >>GATES.md <<'END'\n\n{more}END\n")
    script(shop, "implementer", "echo MIT >LICENCE")
    shop.run(*LOOP).exits(0)
    assert "R3: Add a licence." in brief_of(shop, "planner")


def test_a_standing_gate_that_the_work_breaks_goes_back_to_the_builder(repo):
    write_shop(repo)
    repo.ledger(gate("G1", "test -s README"))
    script(repo, "implementer", WORK, "git checkout -q shop.py")
    repo.run(*LOOP).exits(0)
    assert "standing:S1 fails" in brief_of(repo, "implementer")
    assert "test_label" in brief_of(repo, "implementer")


def test_the_task_and_its_checks_reach_every_worker_whole(shop):
    task = "Make the password: field required, and report Unexpected token: export as an error"
    check = f"grep 'password: hunter2hunter2' README || grep {'x' * 600} README"
    script(shop, "planner", writing("GATES.md", gate("G1", f"`{check}`") + FINAL))
    script(shop, "implementer", "echo 'password: hunter2hunter2' >README")
    shop.run(*LOOP, task).exits(0)
    for brief in launches(shop, "brief"):
        assert task in brief
        assert "Nobody will answer a question" in brief
    assert check in brief_of(shop, "implementer")


def test_the_commands_in_a_brief_need_no_path(shop):
    shop.run(*LOOP, TASK).exits(0)
    for role, word in (("planner", "lint"), ("implementer", "GATES.md"), ("verifier", "report")):
        command = re.search(f"`(/[^`]* {word})`", brief_of(shop, role))[1]
        shop.sh(f"PATH=/usr/bin:/bin; {command}").exits(0)


def test_the_planners_example_is_a_sound_plan(shop):
    shop.run(*LOOP, TASK).exits(0)
    example = re.search("(?s)````markdown\n(.*?)````", brief_of(shop, "planner"))[1]
    shop.write("../example/GATES.md", example)
    assert shop.at("../example").run("lint", "--strict", "--json").exits(0).json["findings"] == []


def test_recovery_is_told_what_was_tried(shop):
    script(shop, "implementer", "echo try >notes; echo I edited the notes")
    script(shop, "recovery", WORK + UPDATE_THE_TEST + EXPLAIN)
    shop.run(*LOOP, TASK).exits(0)
    assert "changed notes. Its last words: I edited the notes" in brief_of(shop, "recovery")


def test_a_workers_own_run_names_nothing_that_it_may_not_do(shop):
    weaken = "cp GATES.md ../saved; sed -i.bak 's/test -s README/true/' GATES.md; rm *.bak; "
    runs = "gate-check >../said; " + weaken + "gate-check >>../said; cp ../saved GATES.md"
    script(shop, "implementer", WORK + UPDATE_THE_TEST + EXPLAIN + runs)
    shop.run(*LOOP, TASK).exits(0)
    assert "undo that" in shop.read("../said")
    assert not re.search("attest|AMENDED: G|close|finish|--approve", shop.read("../said"))


def test_the_watcher_sees_reasons_and_one_line_for_each_expected_failure(shop):
    script(shop, "plan-critic", "echo 'REVIEW: reject (G1 is vacuous)'", "echo hmm", ACCEPT)
    out = shop.run(*LOOP, TASK).exits(0).out
    assert launches(shop)[:5] == ["planner", "plan-critic", "planner", "plan-critic", "plan-critic"]
    assert "sent the plan back: REVIEW: reject (G1 is vacuous)" in out
    assert re.search(r"FAIL GATES:G1: .*\n  FAIL GATES:G2: .*\n", out)


def test_a_task_that_is_typed_a_little_differently_is_the_same_task(shop):
    shop.run(*LOOP, TASK).exits(0)
    assert shop.run(*LOOP, "--json", "make label()  say stall, add a readme").json["archived"] == []
    script(shop, "planner", "true")
    other = shop.run(*LOOP, "--json", "Make label() say -stall. Add a README.").json
    assert other["archived"] == ["gates/closed/GATES.1.md"]


def ask_for_a_licence(shop):
    plan = gate("G1", "test -s LICENCE", COVERS="R1") + GUARD + FINAL
    script(shop, "planner", writing("GATES.md", plan))
    script(shop, "implementer", "echo MIT >LICENCE")
    return shop.run(*LOOP, "Add a licence.").exits(0).out


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_completed_task_is_not_held_against_the_next(shop, is_committed):
    base = shop.git("rev-parse", "HEAD").strip()
    shop.run(*LOOP, TASK).exits(0)
    if is_committed:
        shop.commit()
    out = ask_for_a_licence(shop)
    assert "unfinished" not in out
    assert "Changes to what was agreed" not in out
    shop.commit()
    assert all(
        one["explained"] for one in shop.run("report", "--json", "--base", base).json["disclosures"]
    )


def test_the_users_uncommitted_edits_are_not_the_builders(shop):
    shop.sh(WORK + UPDATE_THE_TEST).exits(0)
    assert "Changes to what was agreed" not in ask_for_a_licence(shop)
    assert launches(shop).count("implementer") == 1


def test_starting_over_does_not_make_a_weakened_test_agreed(shop):
    script(shop, "implementer", WORK + UPDATE_THE_TEST)
    handoff(shop, TASK)
    script(shop, "planner", writing("GATES.md", gate("G1", "test -s LICENCE", COVERS="R1") + GUARD))
    script(shop, "implementer", "echo MIT >LICENCE")
    assert "test_label" in handoff(shop, "Add a licence.")


def test_a_planners_commit_hides_nothing(shop):
    plan = writing("GATES.md", README.replace("R2", "R1") + GUARD)
    script(shop, "planner", plan + WORK + UPDATE_THE_TEST + "rm README; git commit -qam plan")
    script(shop, "implementer", "echo hello >README")
    assert "test_label" in handoff(shop, "Add a README.")


def test_a_doubt_goes_to_a_verifier_though_the_plan_has_none(shop):
    check = "python -B -c 'from shop import tax'"
    script(shop, "planner", writing("GATES.md", gate("G1", check, COVERS="R1")))
    stub = "printf 'def tax():\\n    raise NotImplementedError\\n' >>shop.py"
    script(shop, "implementer", stub, "true")
    script(shop, "verifier", "echo 'tax is a stub\nREVIEW: reject'")
    handoff(shop, "Add a tax.")
    assert "Code is left unimplemented" in brief_of(shop, "verifier")


@pytest.mark.parametrize(("explain", "code"), [(EXPLAIN, 0), ("", 1)])
def test_a_leaf_may_amend_a_test_that_nobody_owns(shop, explain, code):
    root = writing("GATES.md", GUARD + FINAL)
    leaf = writing("gates/leaf-1.md", "OWNS: shop.py, README\n\n" + LABEL + README)
    script(shop, "planner", root + leaf)
    explain = explain.replace("GATES.md", "gates/leaf-1.md")
    script(shop, "implementer", WORK + UPDATE_THE_TEST + explain)
    shop.run(*LOOP, TASK).exits(code)


def test_a_worker_can_neither_add_to_the_request_nor_reword_it(shop):
    add = "gate-check request -m 'Add more.' 2>../said; "
    reword = "sed -i.bak 's/Add a README/Add anything/' GATES.md; rm *.bak; "
    own_reason = "echo 'AMENDED: R2 clearer' >>GATES.md"
    script(shop, "implementer", WORK + UPDATE_THE_TEST + EXPLAIN + add + reword + own_reason)
    reason = handoff(shop, TASK)
    assert "adds nothing to the request" in shop.read("../said")
    assert "a worker's own line does not count" in reason
    follow_remedy(shop, reason)
    shop.run(*LOOP).exits(0)
