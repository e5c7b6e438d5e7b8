import hashlib
import json
import re

import pytest

from gate_check.evidence import line_format
from tests.samples import parse_ledger
from tests.support import CHECKOUT, gate, posix_only, python

VECTORS = json.loads((CHECKOUT / "tests/data/unlazy-vectors.json").read_text(encoding="utf-8"))
UNLAZY_PASS = VECTORS["derived_not_observed"]["evidence"]


@pytest.mark.parametrize("vector", VECTORS["observed_definition"])
def test_definition_digests_are_unlazys(vector):
    (parsed,) = parse_ledger(gate("G1", vector["check"], vector["expect"], CWD=vector["cwd"])).gates
    assert line_format.definition(parsed) == vector["sha256"]


@pytest.mark.parametrize(
    ("printed", "vector"),
    list(zip([rb"tsc_ok\n", rb"\xff"], VECTORS["observed_output"], strict=True)),
)
def test_output_digests_are_unlazys(folder, printed, vector):
    folder.ledger(gate("G1", python(f"import sys; sys.stdout.buffer.write(b'{printed.decode()}')")))
    folder.pass_all()
    assert (
        f"output-sha256={vector['sha256']}; output-bytes={vector['bytes']}; shell=" in folder.read()
    )


@posix_only
def test_the_line_is_unlazys_with_fields_appended(folder):
    folder.ledger(gate("G1", "echo ok", "ok"), gate("G2", "printf out; printf err >&2"))
    folder.run("--approve", env={"PATH": "/usr/bin:/bin"}).exits(0)
    assert re.search(
        re.escape(UNLAZY_PASS.replace("/repo", ".")) + r'; inputs=\w+; printed="ok"\n',
        folder.read(),
    )
    assert hashlib.sha256(b"out\nerr").hexdigest() in folder.read()


def unlazy_ledger(sandbox):
    sandbox.ledger(gate("G1", "echo ok", "ok", EVIDENCE=UNLAZY_PASS).replace("[ ]", "[x]"))


def test_unlazys_evidence_holds_outside_git(folder):
    unlazy_ledger(folder)
    assert folder.states() == ["passed"]


def test_unlazys_evidence_needs_one_rerun_in_git(repo):
    unlazy_ledger(repo)
    assert "not recorded" in repo.run("--status").exits(1).out
    repo.pass_all()


@pytest.mark.parametrize(
    "secret",
    [
        "s3cr3t-from-env",
        "password=hunter22",
        "https://bob:hunter22@db/x",
        "Bearer hunter22",
        "ghp_" + "a1" * 18,
    ],
)
def test_evidence_holds_no_secret_and_no_home(folder, secret):
    folder.write("../home/said.txt", f"ok {folder.home} /home/alice/x C:\\Users\\alice\\y {secret}")
    folder.ledger(gate("G1", python("print(open('said.txt').read())"), "ok", CWD="../home"))
    folder.run("--approve", env={"DEPLOY_TOKEN": "s3cr3t-from-env"}).exits(0)
    evidence = folder.read().partition("EVIDENCE:")[2]
    assert "***" in evidence
    assert "cwd=~;" in evidence
    for text in (str(folder.home), "alice", "hunter22", "s3cr3t", "a1a1"):
        assert text not in evidence
