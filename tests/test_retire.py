"""A finished task's ledgers move to gates/closed/, and go on working where they lie."""

import json
import re
import sys

from tests.support import CHECKOUT, GOOD, gate

PLAN = "| ID | Required outcome | Observing gate |\n|---|---|---|\n| R1 | it works | leaf-1:G1 |\n"
TREE = ("GATES.md", "gates/leaf-1.md", "gates/leaf-2.md", "PLAN.md")


def drive(sandbox, action="retire", **options):
    driver = CHECKOUT / "tests" / "retire_driver.py"
    return sandbox.call([sys.executable, "-P", driver, json.dumps({"action": action, **options})])


def retire(sandbox, **options):
    return drive(sandbox, **options).exits(0).json


def last_finished(sandbox, **options):
    return drive(sandbox, "find", **options).exits(0).json


def passed_tree(repo):
    repo.ledger(GOOD, title="Gates: Safe writes")
    repo.ledger("OWNS: app.txt", GOOD, name="gates/leaf-1.md")
    repo.ledger("NEEDS: leaf-1", GOOD, name="gates/leaf-2.md")
    repo.write("PLAN.md", PLAN)
    repo.pass_all()
    return {name: repo.read(name) for name in TREE}


def test_a_tree_moves_unchanged_and_keeps_its_names_passes_and_reasons(repo):
    passed_tree(repo)
    repo.run("--claim", "--leaf", "leaf-1").exits(0)
    repo.edit("grep good", "grep -a good")
    repo.append("\nAMENDED: G1 the file may be binary\n")
    repo.pass_all()
    texts = {name: repo.read(name) for name in TREE}

    retired = retire(repo)
    folder = retired.pop("folder")
    assert re.fullmatch(r"gates/closed/\d{4}-\d\d-\d\d-safe-writes", folder)
    assert {name: repo.read(f"{folder}/{name}") for name in TREE} == texts
    assert not any(map(repo.exists, TREE))
    assert retired.pop("notes") == []
    assert retired == {
        "verdict": "met",
        "files": [f"{folder}/{name}" for name in TREE[:3]],
        "gates": ["GATES:G1", "leaf-1:G1", "leaf-2:G1"],
        "tree": {"GATES": None, "leaf-1": "GATES", "leaf-2": "GATES"},
        "reasons": ["the file may be binary"],
    }
    (repo.root / "src").mkdir()
    assert last_finished(repo.at("src")) == last_finished(repo.at(folder)) == retired
    assert not repo.bytes_under(".unlazy/locks")
    assert folder in repo.run("log").exits(0).out
    assert repo.run("show", "GATES:G1", f"{folder}/GATES.md").exits(0).out.count("good") > 1

    repo.write("app.txt", "good, and changed\n")
    assert last_finished(repo)["verdict"] == "unmet"
    repo.run("init").exits(0)
    assert last_finished(repo) is None
    assert folder.encode() not in b"".join(repo.bytes_under(".gate-check/contracts").values())


def test_a_retired_ledger_is_rerun_where_it_lies_beside_a_new_task(repo):
    nested = gate("G2", "gate-check --status gates/leaf-1.md", "ALL MET")
    bare = gate("G3", "gate-check --status --only leaf-1", "leaf-1")
    repo.ledger(GOOD, name="gates/leaf-1.md")
    repo.pass_all()
    repo.ledger(GOOD, nested, bare)
    repo.pass_all()
    folder = retire(repo)["folder"]

    repo.ledger(gate("G1", "grep better app.txt"), title="Gates: the next task")
    repo.ledger(gate("G1", "grep best app.txt"), name="gates/leaf-1.md")
    repo.run("--approve").exits(1)
    before = (repo.read(), repo.status())
    (repo.root / "src").mkdir()
    for place, path in ((".", f"{folder}/GATES.md"), ("src", f"../{folder}/GATES.md")):
        assert "ALL MET" in repo.at(place).run("--reverify", path).exits(0).out
    assert (repo.read(), repo.status()) == before
    assert len(repo.run("approvals", "--json", f"{folder}/GATES.md").json["approvals"]) == 4

    repo.write("app.txt", "bad\n")
    repo.run("--reverify", f"{folder}/gates/leaf-1.md").exits(1)
