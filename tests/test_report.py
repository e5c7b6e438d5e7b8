import re
import shlex
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.samples import PNG
from tests.support import GATE_CHECK, GOOD, gate, posix_only

NASTY = "<img src=x> [a](http://x) ![b](c) `` | **bold** # ]]> &amp; @someone \\"


def test_the_report_gives_the_measured_state(repo):
    repo.ledger(
        gate("G1", "grep new app.txt"),
        gate("G2", "ls"),
        gate("G3"),
        gate("G4"),
        "BLOCKED: G4 no device",
    )
    repo.run("--approve")
    repo.write("app.txt", "new feature\n")
    repo.run()
    shot = repo.write("../shot.png", PNG)
    repo.run("attest", "G3", "-m", "it lines up", "--by", "Ann", "--attach", shot)
    out = repo.run("report").exits(1).out
    counts = "1 blocked, 1 proven, 1 passed, 1 attested (relayed)"
    assert f"## HANDOFF REQUIRED: {counts} (task: test)\n" in out
    for text in (
        "`new feature`",
        "no device",
        "Ann is said to report: it lines up",
        "](gates/evidence/shot-",
    ):
        assert text in out
    assert re.findall(r"- \*\*(\w+)\*\*: outcome (G[12])", out) == [
        ("proven", "G1"),
        ("passed", "G2"),
    ]
    assert repo.run("report", "--json").json["counts"]["passed"] == 2


@pytest.fixture
def nasty(repo):
    """A project that has been run, with markup wherever other people's text can be."""
    repo.write("said", f"{NASTY}\x1b[2J\x00\x0b\n## Forged\n".encode() + b"\xff\xef\xbf\xbe")
    nasty_gates = [
        gate("G1", "cat said", "<img", title=NASTY),
        gate("G2", "cat said; exit 1 # ``` `"),
        gate("G3"),
        gate("G4"),
    ]
    repo.ledger(*nasty_gates, f"ABANDON: G3 {NASTY}", title=NASTY)
    repo.ledger(GOOD, name='gates/a"]; click n0 `x`.md')
    repo.run("attest", "G4", "-m", NASTY, "--by", NASTY).exits(0)
    repo.run("--approve", "--junit", "../out/junit.xml").exits(1)
    return repo


def test_other_peoples_text_stays_text_in_markdown(nasty):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = renderer.render(nasty.run("report").out)
    assert set(re.findall(r"<(\w+)", html)) == {
        "h2",
        "h3",
        "details",
        "summary",
        "p",
        "ul",
        "li",
        "strong",
        "code",
        "pre",
    }
    assert html.count("<h2>") == 1
    assert "<strong>bold" not in html
    assert "&quot;]; click" not in html.partition("<pre>")[2].partition("</pre>")[0]


def test_other_peoples_text_stays_text_in_junit(nasty):
    suites = ElementTree.parse(nasty.base / "out/junit.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("5", "2")
    assert suites.find("testsuite/testcase").get("name") == f"GATES:G1: {NASTY}"
    assert "## Forged" in suites.find(".//failure").text


@posix_only
def test_our_own_reports_are_not_inputs(repo):
    repo.ledger(GOOD)
    repo.pass_all("--junit", "junit.xml")
    call = shlex.join(GATE_CHECK)
    repo.sh(f"{call} report >summary.md").exits(0)
    repo.sh(f"{call} report --json >out.json").exits(0)
    repo.sh(f"{call} --reverify --json >run.json").exits(0)
    assert "ALL MET" in repo.read("summary.md")
    assert repo.states() == ["passed"]


def test_shards_cover_every_ledger_once(folder):
    for number in range(5):
        folder.ledger(
            gate("G1", f"echo {number}"), gate("G2", "echo more"), name=f"gates/leaf-{number}.md"
        )
    for shard, size in (("1/3", 4), ("2/3", 4), ("3/3", 2), ("9/9", 0)):
        report = folder.run("--approve", "--json", "--shard", shard).exits(0).json
        assert report["verdict"] == "partial"
        assert len(report["gates"]) == size
    assert folder.states() == ["passed"] * 10


def test_junit_fails_an_unexplained_change_under_strict(repo):
    failing = gate("G2", "false")
    repo.ledger(GOOD, failing)
    repo.run("--approve").exits(1)
    repo.edit(failing, "")
    repo.run("--strict", "--junit", "../junit.xml").exits(1)
    assert ElementTree.parse(repo.base / "junit.xml").getroot().get("failures") == "1"


def test_junit_fails_an_unfinished_wave(folder):
    folder.ledger(gate("G1", "echo ok"), name=".unlazy/api/GATES.md")
    folder.run("dispatch", "open", "--scope", "api", "--wave", "w1", "--leaf", "a").exits(0)
    folder.run("--approve", "--junit", "../junit.xml").exits(1)
    assert ElementTree.parse(folder.base / "junit.xml").getroot().get("failures") == "1"
