"""Classes ignore case as JavaScript's do."""

import json
import shutil

import pytest

from tests.support import gate, python

MATCHES = [
    (r"/^[^\W\d]+$/i", "tests", True),
    (r"/^[^\W\d]+$/iu", "OK", True),
    (r"/^[^\W\d]+$/i", "test5", False),
    (r"/[\W_]/i", "kiss", False),
    (r"/[\W_]/iv", "kiss", False),
    (r"/^[\W]+$/i", "-\u00e9 \u2713\U0001f600", True),
    (r"/^[\W-s]+$/i", "s-S", True),
    (r"/[\W-s]/i", "k", False),
    (r"/[\x80-\uffff]/i", "kiss", False),
    (r"/^[\x80-\uffff]+$/i", "\u00e9\u0180\u2713", True),
    (r"/^[\\W]+$/i", "w\\", True),
    (r"/^\[\W]$/i", "[-]", True),
]


def test_classes_that_ignore_case(folder):
    gates = []
    for number, (regex, text, _) in enumerate(MATCHES):
        folder.write(f"{number}.txt", text)
        show = f"import sys; sys.stdout.buffer.write(open('{number}.txt', 'rb').read())"
        gates.append(gate(f"G{number}", python(show), regex))
    folder.ledger(*gates)
    results = folder.run("--approve", "--json").json["results"]
    passed = [result["outcome"] == "passed" for result in results]
    assert passed == [matches for _, _, matches in MATCHES]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_node_agrees(folder):
    script = (
        "const cases = JSON.parse(require('fs').readFileSync(0));"
        "console.log(JSON.stringify(cases.map(([regex, text]) => eval(regex).test(text))))"
    )
    cases = [case for case in MATCHES if not case[0].endswith("v")]  # an old node lacks that flag
    answers = folder.call(["node", "-e", script], stdin=json.dumps(cases).encode()).json
    assert answers == [matches for _, _, matches in cases]


@pytest.mark.parametrize("regex", ["/(?i:OK)/", "/(?<word>no)|(?<word>ok)/", r"/(?i:o[^\W])/"])
def test_recent_syntax_is_accepted(folder, regex):
    folder.ledger(gate("G1", "echo ok", regex))
    folder.pass_all()
