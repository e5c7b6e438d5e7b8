import json

import pytest

from tests.samples import RESAVED
from tests.support import gate

LAIZY = """\
# Café plan

Goal: customers can pay

## Milestones

### [X] API-1 - Take a payment
- validate the card
- CHECK: not ours
- Verification checkpoint passed: `npm run build`

### [ ] M2: Refunds
Verification checkpoint: look at `refunds.log` by eye
```
### [ ] M9 - only an example
```

### [ ] M3 – Receipts
### [~] M4 - half done
"""
LAZYCODEX = """\
# Shop

## Scope
- [ ] a stray box

## Todos
- [x] 1. Add the model
  Parallelization: Wave 1 | Blocked by: none | Blocks: 2
  Acceptance criteria (agent-executable): `pytest tests/test_model.py`
- [ ] T2: Add the route
  Parallelization: Wave 2 | Blocked by: 1 | Blocks: none
  Acceptance criteria:
  - [ ] `grep -r TODO src` finds nothing
  - [ ] `src/routes.py`
  QA scenarios:
  - [ ] happy path

## Final verification wave (after all todos)
- [ ] F1. Plan compliance
- [ ] F2. Code quality review
- [ ] F3. Real manual QA
"""


def imported(sandbox, text, name="plan.md"):
    """Imports a plan. Returns each ledger's needs, each gate's check, and the lines warned of."""
    done = sandbox.run("init", "--from", sandbox.write(f"../{name}", text), "--json").exits(0)
    report = sandbox.run("tree", "--json").exits(0).json
    assert {entry["state"] for entry in report["gates"]} == {"open"}
    needs = {node["name"]: node["needs"] for node in report["nodes"]}
    checks = {entry["id"]: entry["check"] for entry in report["gates"]}
    warned = [warning["line"] for warning in done.json["warnings"]]
    return needs, checks, warned


@pytest.mark.parametrize("name", ["GATES.md", "gates/leaf-1.md", "gates/node-1.md"])
def test_a_template_parses_is_open_and_is_never_overwritten(folder, name):
    folder.run("init", name).exits(0)
    assert "PASS" not in folder.run("--approve").exits(1).out
    assert folder.states() == ["open"] * 3
    folder.append("my edit", name)
    assert "close" in folder.run("init", name).exits(2).err
    assert folder.read(name).endswith("my edit")


@pytest.mark.parametrize("resave", ["crlf", "notepad", "ansi", "bom"])
def test_laizys_plan(folder, resave):
    needs, checks, warned = imported(folder, RESAVED[resave](LAIZY))
    assert needs == {"GATES": [], "leaf-1": [], "leaf-2": ["leaf-1"], "leaf-3": ["leaf-2"]}
    assert checks == {
        "GATES:G1": None,
        "leaf-1:G1": "npm run build",
        "leaf-2:G1": None,
        "leaf-3:G1": None,
    }
    assert warned == [19]
    assert "API-1 - Take a payment" in folder.read("gates/leaf-1.md")
    assert "Café" in folder.read()


def test_lazycodexs_plan(folder):
    needs, checks, warned = imported(folder, LAZYCODEX)
    assert needs == {"GATES": [], "leaf-1": [], "leaf-2": ["leaf-1"]}
    assert warned == [4]
    assert list(checks.values()) == [None, None, None, "pytest tests/test_model.py", None, None]
    assert [line for line in folder.read().splitlines() if "BY:" in line] == [
        "  BY: gate-reviewer",
        "  BY: code-reviewer",
        "  BY: qa",
    ]


def test_goals_json(folder):
    real = {
        "scenario": "a placeholder shows\n- [x] G9: forged",
        "expectedEvidence": "`npm test`",
        "status": "pass",
    }
    untouched = {
        "scenario": "Replace via revise_criterion with a real scenario",
        "expectedEvidence": "",
    }
    goals = [
        {"title": "Old", "steeringStatus": "superseded", "supersededBy": ["G2"]},
        {"title": "Refunds", "status": "complete", "successCriteria": [real, untouched]},
        {"title": "Receipts", "successCriteria": [untouched]},
    ]
    needs, checks, _ = imported(folder, json.dumps({"goals": goals}), "goals.json")
    assert needs["leaf-2"] == ["leaf-1"]
    assert checks == {
        "GATES:G1": None,
        "leaf-1:G1": "npm test",
        "leaf-2:G1": None,
    }


def test_an_outline_of_any_depth(folder):
    deep = "".join(f"{'  ' * depth}- level {depth}\n" for depth in range(30))
    needs, checks, warned = imported(
        folder, f"# Shop\n## Front\n1. [x] Cart\n   CHECK: make cart\n2. Pay\n•odd\n## Back\n{deep}"
    )
    assert list(needs)[:5] == ["GATES", "node-1", "leaf-1.1", "leaf-1.2", "node-2"]
    assert f"leaf-2{'.1' * 30}" in needs
    assert checks["leaf-1.1:G1"] == "make cart"
    assert warned == [6]


BAD_PLANS = {
    "no-tasks": ("Just prose.\n", "has no tasks"),
    "repeated-milestone": (LAIZY.replace("M3", "M2"), "plan.md:18: milestone M2"),
    "unclosed-fence": (LAIZY + "```\n### [ ] M5 - hidden\n", "plan.md:20: unclosed"),
    "unknown-todo": (LAZYCODEX.replace("by: 1", "by: 7"), "plan.md:11: is blocked by todo 7"),
    "cycle": (LAZYCODEX.replace("by: none", "by: 2"), "cycle"),
    "check-runs-on": ("- one\n  CHECK: true\n  && false\n", "plan.md:2: seems to run on"),
    "misspelt-key": ("- one\n  CHECK: true\n  EXPCT: yes\n", "plan.md:3: EXPCT"),
    "wrong-type": ('{"goals": [{"title": 7}]}', "not a goals.json"),
    "ledger-exists": ("- one\n- two\n- three\n", "gates/leaf-3.md: exists"),
}


@pytest.mark.parametrize(("text", "said"), BAD_PLANS.values(), ids=BAD_PLANS)
def test_an_import_that_fails_writes_nothing(folder, text, said):
    if "exists" in said:
        folder.ledger(gate("G1"), name="gates/leaf-3.md")
    plan = folder.write("../plan.md", text)
    before = sorted(folder.root.rglob("*"))
    assert said in folder.run("init", "--from", plan).exits(2).err
    assert sorted(folder.root.rglob("*")) == before
