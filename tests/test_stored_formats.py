"""What version 1 of each format stored must open, whole, in every later release. Never regenerate the data."""

import json

from gate_check.base import digests
from tests.support import CHECKOUT, posix_only

STORED = json.loads((CHECKOUT / "tests/data/format-1/project.json").read_text(encoding="utf-8"))


@posix_only
def test_a_project_stored_in_version_1(repo):
    for name, text in STORED["files"].items():
        repo.write(name, text)
    approval = json.loads(json.dumps(STORED["approval"]).replace("@ROOT@", str(repo.root)))
    name = digests.of_values(
        "gate-check.approval",
        1,
        *(approval[key] for key in ("ledger", "check", "expect", "cwd", "shell")),
    )
    repo.write(
        f"../home/.local/state/gate-check/approvals/{name}.approval", json.dumps(approval)
    ).parent.chmod(0o700)

    done = repo.run("tree", "--json").exits(0)
    assert done.err == "" and [one["state"] for one in done.json["gates"]] == [
        "passed",
        "attested",
        "open",
    ]
    assert [wave["state"] for wave in done.json["waves"]] == ["open"]
    assert [node["state"] for node in done.json["nodes"]] == ["WAITING", "IN-FLIGHT"]
    assert repo.disclosures() == [("removed", "GATES:G3", True)]
    assert repo.run("show", "G1", "--json").json["last_run"]["output"] == "good\n"
    assert "a note" in repo.run("log").out
    assert repo.run("hook", "stop", stdin=b'{"session_id": "owner"}').json["decision"] == "block"
    assert "decision" not in repo.run("hook", "stop", stdin=b'{"session_id": "stranger"}').json
    assert repo.run("next").exits(0).err == ""
    before = repo.read()
    assert repo.run("--reverify", "--only", "G1").exits(0) and repo.read() == before
