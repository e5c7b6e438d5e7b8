"""What version 1 of each format stored must open, whole, in every later release.

Never regenerate the data.
"""

import json

import pytest

from gate_check.base import digests, records
from gate_check.base.structs import Struct
from gate_check.checks.approvals import Approval
from gate_check.contract.authors import Authors
from gate_check.contract.baseline import Baseline
from gate_check.contract.earlier_work import EarlierWork
from gate_check.contract.measurements import Measurements, Trial
from gate_check.contract.start import Start
from gate_check.contract.written_requests import WrittenRequests
from gate_check.coordination.leases import Lease
from gate_check.coordination.sessions import Sessions
from gate_check.evidence.run_history import LastRun, Litter, RunHistory
from gate_check.finishing.red_before import Results
from gate_check.ledger.kept_evidence import KeptEvidence
from gate_check.loop.loop_state import LoopState
from gate_check.status.last_shard import LastShard
from gate_check.storage import prompts
from tests.stored_records import assert_holds, written_again
from tests.support import CHECKOUT, posix_only

FORMAT_1 = CHECKOUT / "tests/data/format-1"
STORED = json.loads((FORMAT_1 / "project.json").read_text(encoding="utf-8"))
# One record of each kind, in which no field has its default.
RECORDS = json.loads((FORMAT_1 / "records.json").read_text(encoding="utf-8"))
RECORDS["approval"] = STORED["approval"]
REQUEST = json.loads((CHECKOUT / "tests/data/format-1-additions/request.json").read_bytes())
HOSTS = json.loads((CHECKOUT / "tests/data/format-1-additions/hosts.json").read_bytes())
RECORD_TYPES = {
    "approval": Approval,
    "contract": Baseline,
    "lease": Lease,
    "litter": Litter,
    "loop": LoopState,
    "runs": RunHistory,
    "sessions": Sessions,
}
# These say how a record was written, and are no part of it.
NOT_FIELDS = ("version", "pid", "saved")


@pytest.mark.parametrize("kind", RECORDS)
def test_every_stored_field_is_read_and_written_again(kind):
    stored = {name: value for name, value in RECORDS[kind].items() if name not in NOT_FIELDS}
    assert_holds(written_again(RECORD_TYPES[kind], RECORDS[kind]), stored)


def test_what_runs_and_finish_have_measured_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/measurements.json").read_bytes())
    assert_holds(written_again(Measurements, stored["measured"]), stored["measured"])
    assert_holds(written_again(LastRun, stored["last_run"]), stored["last_run"])
    assert_holds(written_again(EarlierWork, stored["earlier_work"]), stored["earlier_work"])
    assert_holds(written_again(Start, stored["start"]), stored["start"])


def test_what_is_stored_of_a_request_is_read_and_written_again():
    assert_holds(written_again(Baseline, REQUEST["baseline"]), REQUEST["baseline"])
    assert_holds(written_again(Sessions, REQUEST["sessions"]), REQUEST["sessions"])
    assert_holds(written_again(WrittenRequests, REQUEST["written"]), REQUEST["written"])
    assert_holds(written_again(Authors, REQUEST["authors"]), REQUEST["authors"])
    assert records.decode(Authors, REQUEST["authors"]).of("Add x.") == "user"


def test_the_mark_of_a_lost_history_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/lost-history.json").read_bytes())
    assert_holds(written_again(Baseline, stored), stored)


def test_what_is_stored_for_standing_gates_and_shards_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/standing.json").read_bytes())
    types = {
        "kept_evidence": KeptEvidence,
        "turn_start": Start,
        "results": Results,
        "last_run": LastRun,
        "trial": Trial,
        "shard": LastShard,
    }
    for name, record in stored.items():
        assert_holds(written_again(types[name], record), record)


def test_what_is_stored_of_stops_and_of_a_sessions_own_failures_is_read_and_written_again():
    assert_holds(written_again(Sessions, HOSTS["sessions"]), HOSTS["sessions"])
    assert_holds(written_again(Results, HOSTS["results"]), HOSTS["results"])


def test_what_the_loop_stores_of_a_request_and_its_faults_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/loop.json").read_bytes())
    assert_holds(written_again(LoopState, stored["state"]), stored["state"])
    state = json.loads(
        (CHECKOUT / "tests/data/format-1-additions/loop-completed.json").read_bytes()
    )
    assert_holds(written_again(LoopState, state), state)
    assert_holds(written_again(Measurements, stored["measured"]), stored["measured"])


@pytest.mark.parametrize("more", [{}, {"origins": HOSTS["origins"]}])
def test_a_kept_prompt_is_read_and_written_again(tmp_path, monkeypatch, more):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(prompts, "KEPT_SECONDS", float("inf"))
    file = tmp_path / "gate-check/prompts/61.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(REQUEST["prompts"] | more))
    prompts.save("b", prompts.load("a"))
    assert_holds(json.loads(file.with_stem("62").read_bytes()), REQUEST["prompts"] | more)


@pytest.mark.parametrize("stage", ["", "draft", "critique", "baseline"])
def test_every_stored_stage_of_a_plan_opens(stage):
    assert written_again(LoopState, {"plan_stage": stage})["plan_stage"] == stage


@pytest.mark.parametrize(
    "outcome",
    ["passed", "attested", "wrong-output", "nonzero-exit", "timeout", "could-not-run"],
)
def test_every_stored_outcome_of_a_run_opens(outcome):
    stored = {"gates": {"G1": RECORDS["runs"]["gates"]["G1"] | {"outcome": outcome}}}
    assert written_again(RunHistory, stored)["gates"]["G1"]["outcome"] == outcome


def test_a_field_with_no_stored_name_cannot_be_saved():
    class Record(Struct):
        count: int

    with pytest.raises(TypeError, match=r"Record\.count has no stored name"):
        records.to_json(Record(1))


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
    assert done.err == ""
    assert [gate["state"] for gate in done.json["gates"]] == [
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
    repo.run("--reverify", "--only", "G1").exits(0)
    assert repo.read() == before


def test_passes_stay_valid_beside_every_file_that_version_1_rightly_left_out(repo):
    for name, text in json.loads((FORMAT_1 / "passes.json").read_bytes()).items():
        repo.write(name, text)
    repo.commit()
    assert repo.states() == ["passed"] * 8
