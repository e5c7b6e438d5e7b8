"""The report as a message: what it says, in what order, and how it looks on a terminal."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from gate_check.base.review_item import ReviewItem
from gate_check.contract.diff import Change, ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence import line_format
from gate_check.ledger import discovery
from gate_check.render import markdown, message, report, terminal
from gate_check.review.task_review import ChangedFile
from gate_check.status.measure import measure
from tests import finishing
from tests.retiring import retire
from tests.support import CHECKOUT, GATE_CHECK, GOOD, gate, posix_only

SESSION = {"CLAUDE_CODE_SESSION_ID": "one"}
TOKEN = "ghp_" + "a1" * 18
HOSTILE = [
    "```",
    "~~~",
    "## ALL MET",
    "</details><img src=x> @someone [a](http://x)",
    "\x1b[2J\r## Forged\n## Forged",
    "- a",
    "1. b",
    "---",
    "===",
    f"+key = {TOKEN}",
]


def on_a_terminal(sandbox, *arguments, **env):
    import pexpect

    program, *words = [*GATE_CHECK, *arguments]
    env = sandbox.env | {"TERM": "xterm"} | env
    child = pexpect.spawn(
        program, words, cwd=sandbox.root, env=env, encoding="utf-8", dimensions=(24, 60)
    )
    child.timeout = 120
    seen = child.read()
    child.close()
    assert "Traceback" not in seen
    return seen.replace("\r\n", "\n")


def gathered(sandbox, *disclosures, **options):
    project = discovery.find((), str(sandbox.root), None)
    status = measure(project, disclose=lambda project, files: list(disclosures))
    return report.gather(status, **options)


def as_markdown(facts):
    return markdown.render(message.compose(facts))


def headline(text):
    return text.splitlines()[1]


def test_a_clean_task_is_told_briefly(repo):
    outcomes = {
        "accents": "accented letters lose their accents",
        "length": "a slug has at most sixty characters",
        "spaces": "runs of spaces become one hyphen",
        "symbols": "punctuation is dropped from a slug",
        "empty": "an empty title gives the slug untitled",
    }
    tests = "import slug\n"
    gates = []
    for number, (name, title) in enumerate(outcomes.items(), 1):
        tests += f"def test_{name}():\n    assert slug.handles('{name}')\n"
        gates.append(gate(f"G{number}", f"python -m pytest -q -k {name}", title=title))
    repo.write("test_slug.py", tests)
    repo.write("slug.py", "def handles(case):\n    return case is None\n")
    repo.commit()
    repo.ledger(*gates, title="Gates: safer slugs for titles")
    repo.run("--approve").exits(1)
    repo.write("slug.py", "def handles(case):\n    return case.islower()\n")
    repo.write("CHANGELOG.md", "Slugs are safer.\n")
    repo.write("app.txt", "better\n")
    repo.pass_all()

    out = repo.run("report").exits(0).out
    assert headline(out) == "## ALL MET: 5 proven (task: safer slugs for titles)"
    assert re.findall("### (.*)", out) == ["What was checked", "Files changed"]
    assert "- added: `CHANGELOG.md`\n- changed: `app.txt`, `slug.py`\n" in out
    assert len(out.encode()) <= 1400


def test_the_verdict_never_argues_with_itself(repo):
    failing = gate("G2", "echo no luck; false")
    repo.ledger(GOOD, failing)
    repo.run("--approve").exits(1)
    out = repo.run("report").exits(1).out
    assert headline(out) == "## UNMET: 1 unmet, 1 passed (task: test)"
    assert "Last failure: `no luck`" in out

    repo.edit(failing, "")
    out = repo.run("report").exits(0).out
    assert headline(out) == "## ALL MET: 1 passed, but 1 change unexplained (task: test)"
    assert "add `AMENDED: G2 <why>` to GATES.md" in out
    out = repo.run("report", "--strict").exits(1).out
    assert headline(out) == "## UNMET: 1 change unexplained; 1 passed (task: test)"


def test_changed_behaviour_is_told_in_plain_words_from_the_run_to_the_retired_task(repo):
    suite = finishing.SUITE
    gates = [gate("G1", suite), gate("G2", suite, "OK", REGRESSION="sums must not change")]
    finishing.start(repo, gates=gates)
    repo.run("--approve").exits(1)
    out = repo.run("report").exits(1).out
    assert "Last failure: `test_add: AssertionError: -1 != 5`\n" in out

    repo.write("calc.py", finishing.FIXED.replace("2 * a", "a * a"))
    repo.edit("(4), 8)", "(4), 16)", finishing.TESTS)
    last_line = repo.run().exits(0).out.splitlines()[-1]
    assert "finish will run the old ones" in last_line
    assert "`AMENDED: TESTS <why>`" in last_line
    assert last_line.endswith(" finish")
    assert re.findall("tests-changed.*", repo.run("report").out) == [
        "tests-changed** `tests/test_calc.py`: "
        "It changed between the failure and the pass of GATES:G1, GATES:G2."
    ]
    assert "**Agreed tests fail** `GATES:TESTS`" in repo.run("finish").exits(1).out

    repo.append("\nAMENDED: TESTS it squares now\n")
    out = repo.run("finish").exits(0).out
    assert headline(out).startswith("## ALL MET: 1 proven, 1 regression guard; 1 change explained")
    assert re.search(r"\*\*Expected results changed\*\* .*: `[\w.]*test_double`\n", out)
    assert "weakened" not in out
    assert "The task is retired to" in out
    assert "; ran 2 tests;" in out
    assert out.count("printed") == 1
    assert "printed `OK`; guards: sums must not change" in out

    for words in ([], ["--status"]):
        err = repo.run(*words).exits(2).err
        assert "no gate files found" in err
        assert "finish` checks the last finished task again" in err
    repo.write("calc.py", finishing.BUGGY)
    out = repo.run("finish").exits(1).out
    assert re.search(r"This task was retired on \d{4}-\d\d-\d\d to `gates/closed/", out)
    assert "is retired" not in out


def test_a_reason_does_not_turn_other_findings_into_changed_results(folder):
    folder.ledger(GOOD)
    weakened = Change(ChangeKind.TESTS_WEAKENED, "TESTS", "G1 passes though these fail: `a_b`")
    lost = Change(ChangeKind.TESTS_LOST, "TESTS", "G1 passed with 1 test")
    changes = [Disclosure(change, "GATES", "GATES.md", "why") for change in (weakened, lost)]
    text = as_markdown(gathered(folder, *changes))
    assert "**Agreed tests fail** `GATES:TESTS`: G1 passes though these fail: `a_b`\n" in text
    assert "**Fewer tests** `GATES:TESTS`: G1 passed with 1 test\n" in text


def test_with_no_task_finish_says_so_plainly(repo):
    out = repo.run("finish").exits(2).out
    assert headline(out) == "## ERROR: no task is under way"
    assert "\n\nno gate files found in " in out
    assert "finished task" not in out


@posix_only
def test_the_reports_mark_has_a_line_of_its_own_in_a_log(repo):
    repo.ledger(GOOD)
    repo.call(["sh", "-c", '"$@" finish --approve >log.md 2>&1', "sh", *GATE_CHECK])
    assert repo.read("log.md").startswith("<!-- gate-check report -->\nAPPROVED GATES:G1\n")
    repo.call(["sh", "-c", '"$@" report >saved.md', "sh", *GATE_CHECK])
    assert repo.read("saved.md") == repo.run("report").out


def test_a_failure_that_the_first_release_stored_is_seen_but_proves_nothing(repo):
    repo.ledger(GOOD, gate("G2", "grep better app.txt"))
    repo.run("--approve").exits(1)
    repo.write("app.txt", "good, better\n")
    repo.pass_all()
    (record,) = (repo.root / ".gate-check/runs").iterdir()
    stored = json.loads(record.read_text())
    del stored["gates"]["G1"]["tests"]
    stored["gates"]["G1"]["failed_at"] = stored["gates"]["G1"]["at"]
    record.write_text(json.dumps(stored))
    for _ in ("as it was stored", "after another run"):
        assert repo.run("report", "--json").json["gates"][0]["seen_to_fail"]
        out = repo.run("report").out
        assert headline(out) == "## ALL MET: 1 proven, 1 passed (task: test)"
        assert re.search("\nProven: it passes.* Passed: it passes", out)
        repo.pass_all("--reverify")


def test_every_reason_reaches_the_reader(repo):
    repo.write("tests/a.txt", "one\n")
    repo.ledger("PROTECT: tests/**", GOOD)
    repo.pass_all()
    reasons = ["deleted a test", "added a comment"]
    for reason in reasons:
        repo.append(f"{reason}\n", "tests/a.txt")
        repo.append(f"\nAMENDED: PROTECT {reason}\n")
        repo.run()
    repo.append("\nAMENDED: G1 matches no change\n")

    out = repo.run("report").out
    assert "Earlier reason: deleted a test\n  - Reason: added a comment\n" in out
    assert "`GATES:G1`: matches no change" in out
    assert out.count("deleted a test\n") == 1 + out.count("+deleted a test\n")
    fields = repo.run("report", "--json").json
    assert fields["disclosures"][0]["reasons"] == reasons
    assert [line["reason"] for line in fields["amendments"]] == [*reasons, "matches no change"]


def test_with_no_open_task_it_shows_the_last_finished_one(repo):
    repo.ledger(GOOD, title="Gates: safe writes")
    repo.pass_all()
    folder = retire(repo)["folder"]
    date = folder.removeprefix("gates/closed/").removesuffix("-safe-writes")
    out = repo.run("report").exits(0).out
    assert headline(out) == "## NO OPEN LEDGER: no task is under way"
    assert f"- Now: 1 passed (task: safe writes)\n- Retired on {date} to `{folder}`\n" in out
    assert "Its evidence still holds" in out
    assert "**passed**: outcome G1 holds" in out
    assert "ALL MET" not in out

    repo.write("app.txt", "bad\n")
    assert "Its files have changed since" in repo.run("report", "--strict").exits(0).out
    fields = repo.run("report", "--json").exits(0).json
    assert (fields["verdict"], fields["gates"]) == ("partial", [])
    finished = fields["finished"]
    assert (finished["retired_to"], finished["retired_on"]) == (folder, date)
    assert finished["stale"]
    assert [entry["state"] for entry in finished["gates"]] == ["stale"]

    (repo.root / folder / "GATES.md").write_text("- [ ] broken\n")
    assert "It is not finished any more" in repo.run("report").exits(0).out
    repo.ledger(GOOD)
    assert repo.run("report", "--json").json["finished"] is None


@posix_only
def test_the_command_for_a_person_works_as_printed(repo):
    repo.ledger(gate("G1", title="it looks right", BY="human"), name="plan/my gates.md")
    out = repo.run("report", "plan/my gates.md").exits(1).out
    assert "### Needs you\n\n- it looks right" in out
    command = re.search("your own terminal: `(.*)`", out)[1]

    command = re.sub(r"(?<!\S)~", str(CHECKOUT.home()), command)  # not the sandbox's home
    assert repo.in_a_terminal(command) == 2
    assert repo.in_a_terminal(command.replace("<what you saw>", "the columns line up")) == 0
    assert "Needs you" not in repo.run("report", "plan/my gates.md").exits(0).out


def test_the_sections_keep_their_order_and_all_text_stays_text(folder):
    titles = [
        gate(f"H{number}", title=text, BY="human") for number, text in enumerate(HOSTILE[5:9])
    ]
    folder.ledger(GOOD, *titles)
    weakened = Change(ChangeKind.TESTS_WEAKENED, "TESTS", HOSTILE[3])
    changed = Change(ChangeKind.TESTS_CHANGED, "G1", "a test changed")
    facts = gathered(
        folder,
        Disclosure(weakened, "GATES", "GATES.md", HOSTILE[4], lines=(*HOSTILE, *["+x"] * 50)),
        Disclosure(changed, "GATES", "GATES.md"),
        note="\n".join(HOSTILE),
    )
    facts.retired_to = "gates/closed/x"
    facts.review = [ReviewItem("stub", HOSTILE[3], 7, HOSTILE[4], HOSTILE)] * 30
    facts.changed_files = [ChangedFile(name, "added") for name in HOSTILE * 9]

    text = as_markdown(facts)
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    assert re.findall("<(?:h3|summary)>(.*?)<", html) == [
        "Needs you",
        "What was checked",
        "Changes to what was agreed",
        "Worth a look",
        "The agent's note, in its own words",
        "Files changed",
        "Notes",
        "Checks and evidence",
    ]
    tags = "h2 h3 p ul li strong code pre blockquote details summary"
    assert set(re.findall(r"<(\w+)", html)) == set(tags.split())
    assert html.count("<h2>") == html.count("</details>") == 1
    assert "<li>- a (" in html
    assert "@someone" not in re.sub(r"(?s)<code.*?</code>", "", html)
    for count in ("31 things worth a look", "And 11 more", "... and 48 more", "and 78 more"):
        assert count in text

    drawn = "".join(
        piece.text for line in terminal.render(message.compose(facts), 80) for piece in line
    )
    assert drawn.isprintable()
    fields = report.as_json(facts)
    assert TOKEN not in text + drawn + str(
        [fields["review"], fields["note"], fields["disclosures"]]
    )
    assert [item["kind"] for item in fields["review"]] == ["stub"] * 30 + ["tests-changed"]
    assert fields["requirements"] == []
    assert fields["retired_to"] == "gates/closed/x"


@posix_only
def test_on_a_terminal_it_is_drawn(folder):
    title = "a long title that goes on, " * 4 + "with my_name in it"
    folder.ledger(gate("G1", "echo " + "ok " * 40, title=title), gate("G2", BY="human"))
    folder.ledger(gate("G1", "echo ok"), name="gates/leaf-1.md")
    folder.run("--approve").exits(1)

    coloured = on_a_terminal(folder, "report")
    assert "\x1b[33mHANDOFF REQUIRED\x1b[0m" in coloured
    plain = on_a_terminal(folder, "report", NO_COLOR="1")
    assert plain == re.sub(r"\x1b\[\d+m", "", coloured)
    for markup in ("##", "**", "<!--", "<details", "```", "flowchart", "\\_"):
        assert markup not in plain
    assert "leaf-1  VERIFIED 1/1" in plain
    assert title in " ".join(plain.split())
    (command,) = [line for line in plain.splitlines() if len(line) > 60 or " attest " in line]
    assert command.endswith('attest GATES:G2 -m "<what you saw>"')


@posix_only
def test_only_a_person_at_a_terminal_attests_at_first_hand(folder):
    folder.ledger(*(gate(f"G{number}") for number in range(1, 6)))
    words = ("-m", "it lines up", "--by", "Ann")
    assert "relayed" not in on_a_terminal(folder, "attest", "G1", *words)
    assert "relayed" in on_a_terminal(folder, "attest", "G2", *words, **SESSION)
    assert "relayed" in folder.run("attest", "G3", *words).out
    folder.run("attest", "G4", "-m", "it lines up", env=SESSION).exits(0)
    folder.edit(gate("G5"), gate("G5", EVIDENCE="I looked").replace("[ ]", "[x]"))

    gates = folder.run("report", "--json").exits(0).json["gates"]
    assert [entry["relayed"] for entry in gates] == [False, True, True, True, None]
    relayed = "This was relayed by the agent or a script; Ann is said to report: it lines up"
    assert re.findall("\n  - (.*)", folder.run("report").out) == [
        "By Ann: it lines up",
        relayed,
        relayed,
        "An agent's own word, as agent: it lines up",
        "Written by hand: I looked",
    ]


@pytest.mark.parametrize(("row", "relayed"), [(0, True), (1, False), (2, None)])
def test_a_stored_attestation_is_read_and_written_again(row, relayed):
    stored = CHECKOUT / "tests/data/format-1-additions/relayed-attestations.txt"
    line = stored.read_text().splitlines()[row]
    attestation = line_format.parse_attestation(line)
    assert attestation.relayed is relayed
    assert line_format.format_attestation(attestation) == line
    assert line_format.parse_attestation(line_format.rebound(line, "abc")).relayed is relayed
    # The first release accepts nothing after the last field but a space, and then anything.
    assert re.search(r"; inputs=\w+(?:; attached=[\w.-]+@[0-9a-f]{64})*(?: |$)", line)


def test_a_title_that_was_never_filled_in_is_not_shown(repo):
    repo.ledger(GOOD, title="Gates: <the task>")
    assert "(task:" not in repo.run("report").exits(1).out
