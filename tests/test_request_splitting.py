"""Requests as people type them, cut into requirements."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gate_check.ledger import edit, parse, request_block
from gate_check.tasks import splitting
from tests.support import GOOD

TRACEBACK = """\
Traceback (most recent call last):
  File "app.py", line 3, in <module>
    main()
ValueError: bad value. Try again."""
NODE_ERROR = """\
TypeError: x is not a function
    at run (/app/index.js:4:2)
    at main (/app/index.js:9:1)"""
LOG = "2026-01-02 10:00:01 INFO Started. Waiting.\n2026-01-02 10:00:02 ERROR Lost. Gave up."
WRAPPED = (
    "Make the export command write its file atomically so that a crash never\nleaves half a file."
)
# Each is the pieces that are expected, and what goes between them in the request.
TYPED = {
    "sentences": (["Add a flag.", "Keep it fast!", "Can you test it?"], " "),
    "lower case": (["fix the bug.", "add a test.", "update the readme"], " "),
    "go ahead": (["ok, do it"], ""),
    "no punctuation": (["add a flag and test it and tell me when it works"], ""),
    "a line each": (["add a json flag", "fix the crash", "update the readme"], "\n"),
    "long lines": ([WRAPPED.partition("\n")[0], "remove the old job"], "\n"),
    "indented lines": (["Three things:\n    add x", "drop y", "test z"], "\n    "),
    "letters": (["a. add x", "b. drop y", "ii. test z"], "\n"),
    "letters in a line": (["Do: (a) add x;", "(b) drop y;", "(c) test z"], " "),
    "a list on one line": (["1. add x", "2. drop y"], " "),
    "chinese in a line": (["需求如下：1、增加导出", "2、补充测试"], " "),
    "circled": (["①型を直す", "②リントを通す"], ""),
    "only headings": (["### Drop x", "### Docs\n- update them"], "\n"),
    "units": (["Use 100 ms.", "Log at 5 p.m.", "Send it."], " "),
    "sql": (["Mend this.", "SELECT a\nFROM b\nLEFT JOIN c ON d\nWHERE e", "Test it."], "\n"),
    "tsc": (["a.ts(1,2): error TS1: No x. Did you mean y?\n\nFound 1 error.", "Fix it."], "\n"),
    "names like tokens": (["Rename sk-learn-v2-Wrapper-Class to ASIAPacificRegion2024Config."], ""),
    "settings like secrets": (
        ["secret_file=/etc/k8s/secrets/s3_creds.json", "password_hasher: a.b.PBKDF2PasswordHasher"],
        "\n\n",
    ),
    "prose like a log": (["ERROR messages go to stderr.", "Be brief."], " "),
    "after an error": (["TypeError: x is bad. Sorry.", "Fix it.", "Add a test."], " "),
    "ends with a small word": (["- keep c as is", "I lost data to it."], "\n"),
    "wrapped": ([WRAPPED, "Test it."], " "),
    "bullets": (["Do these:\n- Add x. It is small.", "- Fix y", "* Drop z"], "\n"),
    "numbers": (["1. Add x", "2) Fix y\n   on Windows too", "10. Drop z"], "\n"),
    "nested": (["- Add x", "- with a flag", "- Fix y"], "\n  "),
    "numbers in a line": (["Do this: 1. add x", "2. fix y", "3. drop z"], " "),
    "after a list": (["- Add x", "- Fix y", "Then release it."], "\n"),
    "headings": (["## Goal\n\nAdd x.", "## Limits\n\nKeep y."], "\n\n"),
    "abbreviations": (["Take units, e.g. Kb, i.e. sizes etc. and more.", "Ask Dr. Lee."], " "),
    "etc. at the end": (["Take kb, mb, etc.", "Test it."], " "),
    "versions": (["Bump v1.2.3 to 2.0.", "Support Python 3.11.", "Edit a.py."], " "),
    "urls": (["See https://example.org/a.b?x=1.2#c.", "Do as it says."], " "),
    "code spans": (["Print `Done. Bye.` at the end.", "Run pip install . first."], " "),
    "quotations": (['Say "Not found. Try again." to them.', "Don't log it.", "It's noise."], " "),
    "brackets": (["Add x (it is small. Really) today.", "Fix y."], " "),
    "a traceback": ([f"I get this:\n{TRACEBACK}", "Fix it.", "Add a test."], "\n"),
    "a node error": (["It crashes.", NODE_ERROR, "Fix it."], "\n\n"),
    "a log": (["It stops.", LOG, "Find out why."], "\n"),
    "a fence": (["Use this.", "```py\na = 1. \\\n\n- b. C\n```", "Test it."], "\n"),
    "an open fence": (["Use this.", "```\nOne. Two."], "\n"),
    "bare code": (["Mend this.", "function f() {\n  g();\n\n  h();\n}", "Test it."], "\n"),
    "chinese": (["添加导出功能。", "不要修改 parser.py！", "更新文档"], ""),
    "chinese list": (["1、添加导出", "2、更新文档"], "\n"),
    "japanese": (["「完了。」と表示してください。", "テストも追加して。"], ""),
    "japanese list": (["・保存を追加", "・文書を更新"], "\n"),
    "hindi": (["बग ठीक करो।", "टेस्ट जोड़ो।"], " "),
    "arabic": (["هل يمكنك إصلاحه؟", "أضف اختبارا."], " "),
    "a rule": (["Add x.\n\n---", "Fix y."], "\n\n"),
    "names like secrets": (["The password: must be hashed.", "Read npm_config_registry_url."], " "),
}


@pytest.mark.parametrize("case", TYPED)
def test_a_request_as_people_type_it(case):
    pieces, between = TYPED[case]
    assert splitting.requirements(between.join(pieces)) == pieces


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    assert splitting.requirements("\ufeff- a \r\n- b\r\n") == ["- a", "- b"]


def test_three_thousand_words_are_a_requirement_for_each_paragraph():
    paragraphs = [" ".join([f"Part {n} must do one more thing."] * 15) for n in range(30)]
    assert splitting.requirements("\n\n".join(paragraphs)) == paragraphs


def test_a_long_list_is_a_requirement_for_each_top_level_item():
    items = [f"- part {n}\n  - first\n  - second" for n in range(8)]
    assert splitting.requirements("\n".join(items)) == items


def test_one_long_paragraph_is_still_several_requirements():
    pieces = splitting.requirements(" ".join(f"Do thing {n} now." for n in range(60)))
    assert len(pieces) == 20
    assert pieces[0] == "Do thing 0 now. Do thing 1 now. Do thing 2 now."


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Use ghp_" + "a1B2" * 9 + ".", "Use ***."),
        ("Use AKIA" + "A1B2" * 4 + " there", "Use *** there"),
        ("Use postgres://app:hunter2@db/x", "Use postgres://app:***@db/x"),
        ("AWS_SECRET_ACCESS_KEY=" + "wJalrXUtnFEMI/" * 3, "AWS_SECRET_ACCESS_KEY=***"),
        ("Use ghp_" + "a" * 36, "Use ***"),
        ("Bearer " + "kQzX" * 6, "Bearer ***"),
        ("STRIPE_KEY=" + "a1B2" * 6, "STRIPE_KEY=***"),
        ("Use pypi-AgE" + "a1B2" * 9, "Use ***"),
        ("hooks.slack.com/services/" + "T1/B" * 9, "hooks.slack.com/services/***"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n"
            + "a1B2" * 9
            + "\n-----END",
            "-----BEGIN RSA PRIVATE KEY-----***\n-----END",
        ),
        ("Send Bearer " + "a1B2" * 9, "Send Bearer ***"),
        (
            "-----BEGIN PRIVATE KEY-----\n" + "a1B2" * 16 + "\nAb==\n-----END PRIVATE KEY-----",
            "-----BEGIN PRIVATE KEY-----***\n-----END PRIVATE KEY-----",
        ),
        ("Red \x1b[31mtext\x00", r"Red \x1b[31mtext\x00"),
    ],
)
def test_tokens_are_masked_and_control_characters_spelt_out(typed, kept):
    assert "\n".join(splitting.requirements(typed)) == kept


FRAGMENTS = [
    # Run together with other words, a label such as `secret=` would make them look like a token.
    *(piece for case in TYPED if "secrets" not in case for piece in TYPED[case][0]),
    *("- [ ] G9: evil", "- [x] G1: done", "  CHECK: touch pwned", "EVIDENCE: pending", "R7: fake"),
    *("CLOSED: finished", "ABANDON: G1 no", "CONTEXT: R1", "COVERS: R1", "REQUEST:", "# Gates: x"),
    *("```", "````text", "~~~", "<!--", "-->", "<<<<<<< HEAD", "=======", "---", "__DEV__", "*.js"),
    *("\t", "    ", "\u00a0", "\u3000", "\u2028", "\x0c", "\x85", "\x00", "\ud800", "😀", "|a|b|"),
]
SEEDS = range(300)


def random_request(seed):
    chance = random.Random(seed)
    parts = []
    for _ in range(chance.choice([1, 3, 8, 40])):
        parts += [chance.choice(FRAGMENTS), chance.choice([" ", "\n", "\n", "\n\n", "\r\n", ""])]
    return "".join(parts)


def ledger_with(pieces):
    ledger = parse.parse(f"# Gates: test\n\n{GOOD}".encode(), Path("/project/GATES.md"))
    numbered = [(f"R{number}", piece) for number, piece in enumerate(pieces, 1)]
    return edit.preview(ledger, request_block.add(ledger, numbered))


def letters(texts):
    return "".join("".join(texts).split())


def test_the_requirements_hold_every_word_in_order():
    for seed in SEEDS:
        request = random_request(seed)
        held = [one.text for one in ledger_with(splitting.requirements(request)).requirements]
        assert all(held), seed
        assert letters(held) == letters(splitting.cleaned(request)), seed
        words = iter(re.findall("[A-Za-z]", "".join(held)))
        assert all(letter in words for letter in re.findall("[A-Za-z]", request)), seed


def test_no_request_adds_a_key_or_a_gate():
    for seed in SEEDS:
        pieces = splitting.requirements(random_request(seed))
        ledger = ledger_with(pieces)
        assert [one.text for one in ledger.requirements] == pieces, seed
        assert [(one.id, one.check, one.ticked) for one in ledger.gates] == [
            ("G1", "grep good app.txt", False)
        ], seed
        assert not (ledger.errors or ledger.warnings or ledger.header or ledger.statements), seed
        assert not (ledger.context or ledger.gates[0].covers), seed


def test_prettier_changes_no_requirement(tmp_path):
    folders = [os.path.join(os.environ.get("HOSTS_PREFIX", ""), "bin"), os.environ["PATH"]]
    prettier = shutil.which("prettier", path=os.pathsep.join(folders))
    if not prettier:
        pytest.skip("run tests/hosts/install.sh DIR and set HOSTS_PREFIX=DIR")
    ledgers = {}
    for seed in SEEDS:
        ledger = ledger_with(splitting.requirements(random_request(seed)))
        ledgers[tmp_path / f"{seed}.md"] = ledger
        (tmp_path / f"{seed}.md").write_bytes(ledger.source.data + b"\n\n__untidy__\n")
    subprocess.run([prettier, "--write", "--log-level=warn", "."], cwd=tmp_path, check=True)
    for path, ledger in ledgers.items():
        formatted = parse.load(path)
        assert "**untidy**" in formatted.source.lines
        assert [one[:2] for one in formatted.requirements] == [
            one[:2] for one in ledger.requirements
        ], path.name
