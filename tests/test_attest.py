import pytest

from tests.samples import PNG
from tests.support import GOOD, gate


def test_attested_gates_are_counted_apart(repo):
    repo.ledger(GOOD, gate("G2"))
    assert "attest GATES:G2" in repo.run("--approve").exits(1).out
    repo.run("attest", "G2", "-m", 'saw "it"\n- [ ] G3: <!-- not a gate').exits(0)
    assert "ALL MET (2 met, 1 of them attested)" in repo.run("--status").exits(0).out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [("G1 -m seen", "has a CHECK"), ("G2 -m pending", "observed"), ("G9 -m x", "G9")],
)
def test_refusals_leave_the_ledger_alone(repo, arguments, said):
    before = repo.ledger(GOOD, gate("G2")).read_bytes()
    assert said in repo.run("attest", *arguments.split()).exits(2).err
    assert repo.read().encode() == before


ATTACHMENTS = {
    "image": ("shot.png", PNG),
    "http": ("reply.http", b"HTTP/1.1 200 OK\r\n\r\nhi"),
    "utf-16-text": ("my session.txt", "$ ls\r\n".encode("utf-16")),
    "diff": ("rows.diff", b"@@ -1 +1 @@\n-a\n+b\n"),
}


@pytest.mark.parametrize(("name", "content"), ATTACHMENTS.values(), ids=ATTACHMENTS)
def test_an_attachment_is_copied_and_bound_by_hash(repo, name, content):
    repo.ledger(GOOD, gate("G2"))
    repo.run("--approve")
    path = repo.write(f"../{name}", content)
    (stored,) = repo.run("attest", "G2", "-m", "seen", "--attach", path, "--json").json[
        "attachments"
    ]
    repo.commit()
    repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../clone")
    assert repo.at("../clone").states() == ["passed", "attested"]
    repo.write(stored, content + b"!")
    assert repo.states() == ["passed", "stale"]


FALSE_ATTACHMENTS = {
    "not-an-image": ("a.png", b"x"),
    "image-cut-short": ("a.png", PNG[:20]),
    "blank-text": ("a.txt", b" \n"),
    "image-as-text": ("a.txt", PNG),
    "not-http": ("a.http", b"it worked"),
    "not-json": ("a.json", b"{"),
    "not-a-diff": ("a.diff", b"same"),
}


@pytest.mark.parametrize(("name", "content"), FALSE_ATTACHMENTS.values(), ids=FALSE_ATTACHMENTS)
def test_an_attachment_must_be_what_its_name_claims(folder, name, content):
    folder.ledger(gate("G1"))
    path = folder.write(name, content)
    assert name in folder.run("attest", "G1", "-m", "seen", "--attach", path).exits(2).err
    assert folder.states() == ["open"]
    assert not folder.exists("gates")


def test_what_an_attestation_expires_with(repo):
    repo.write("ui.css", "a")
    repo.ledger(
        gate("G1"), gate("G2", INPUTS="ui.css"), gate("G3", BY="qa"), gate("G4", BY="human")
    )
    assert repo.states() == ["open", "open", "open", "blocked"]
    for gate_id in ("G1", "G2", "G3", "G4"):
        repo.run("attest", gate_id, "-m", "seen", "--by", "the owner").exits(0)
    repo.write("app.txt", "edited")
    assert repo.states() == ["attested", "attested", "stale", "attested"]
    repo.write("ui.css", "b")
    repo.edit("outcome G1 holds", "something harder holds")
    assert repo.states() == ["open", "stale", "stale", "attested"]
    assert "ui.css" in repo.status()["gates"][1]["reason"]


def test_by_and_inputs_take_no_hand_written_evidence(repo):
    repo.ledger(
        gate("G1"), gate("G2", INPUTS="app.txt"), gate("G3", BY="qa"), gate("G4", BY="human")
    )
    repo.edit("[ ]", "[x]")
    repo.edit("pending", "looked fine")
    assert repo.states() == ["attested", "open", "open", "blocked"]


def test_an_agent_must_say_who_looked(folder):
    folder.ledger(gate("G1", BY="human"))
    agent = {"CLAUDE_CODE_SESSION_ID": "s1"}
    assert "--by" in folder.run("attest", "G1", "-m", "seen", env=agent).exits(2).err
    folder.run("attest", "G1", "-m", "seen", "--by", "the user", env=agent).exits(0)
    assert 'by="the user"' in folder.read()


def test_a_capture_saved_in_the_evidence_folder_stales_nothing(repo):
    repo.ledger(GOOD, gate("G2", BY="qa"), gate("G3", BY="qa"))
    repo.run("--approve")
    for gate_id in ("G2", "G3"):
        path = repo.write(f"gates/evidence/{gate_id}.txt", f"saw {gate_id}")
        repo.run("attest", gate_id, "-m", "seen", "--by", "qa", "--attach", path).exits(0)
    (repo.root / "gates/evidence/G2.txt").unlink()
    assert repo.states() == ["passed", "attested", "attested"]


def test_a_gate_for_one_role_is_not_attested_by_another(repo):
    repo.ledger(gate("G1", BY="qa"))
    done = repo.run("attest", "G1", "-m", "seen", "--by", "implementer").exits(2)
    assert "for qa to attest" in done.err


def test_a_checks_pass_does_not_attest_a_gate_that_became_manual(folder):
    folder.ledger(gate("G1", "echo ok"))
    folder.pass_all()
    folder.edit("  CHECK: echo ok\n", "")
    assert folder.states() == ["open"]


def test_a_deleted_attachment_stales_its_gate(folder):
    folder.ledger(gate("G1"))
    shot = folder.write("../shot.png", PNG)
    done = folder.run("attest", "G1", "-m", "seen", "--attach", shot, "--json")
    (stored,) = done.json["attachments"]
    (folder.root / stored).unlink()
    assert folder.states() == ["stale"]
