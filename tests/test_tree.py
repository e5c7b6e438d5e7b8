import re
import shutil

import pytest

from tests.support import CHECKOUT, gate

OK = gate("G1", "echo ok")


def states(sandbox, *arguments):
    report = sandbox.run("tree", "--json", *arguments).exits(0).json
    return {node["name"]: node["state"] for node in report["nodes"]}


def write_ledgers(sandbox, *names, **headers):
    for name in names:
        if name == "GATES":
            file = "GATES.md"
        else:
            file = f"gates/{name}.md"
        sandbox.ledger(headers.get(name, ""), OK, name=file)


def test_the_example_goes_from_all_open_to_all_verified(repo):
    example = CHECKOUT / "examples/expense-report"
    shutil.copytree(
        example,
        repo.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".gate-check", "expenses"),
    )
    for path in repo.root.rglob("*.md"):
        path.write_text(
            re.sub("EVIDENCE: .*", "EVIDENCE: pending", path.read_text()).replace("[x]", "[ ]")
        )
    work = {
        "leaf-1.1": "money.py",
        "leaf-1.2": "reading.py",
        "leaf-2": "table.py",
        "GATES": "__main__.py",
    }
    assert states(repo) == {
        "GATES": "WAITING",
        "node-1": "WAITING",
        "leaf-1.1": "READY",
        "leaf-1.2": "WAITING",
        "leaf-2": "READY",
    }
    order = []
    while ready := repo.run("tree", "--json").json["ready"]:
        name = ready[0]
        order.append(name)
        if name in work:
            repo.run("--approve", "--only", name).exits(1)
            repo.write(f"expenses/{work[name]}", (example / "expenses" / work[name]).read_bytes())
        repo.pass_all("--only", name)
    assert order == ["leaf-1.1", "leaf-1.2", "node-1", "leaf-2", "GATES"]
    assert set(states(repo).values()) == {"VERIFIED"}
    assert "UNOBSERVED" not in repo.run("tree").out
    repo.append("# an edit\n", "expenses/table.py")
    assert [name for name, state in states(repo).items() if state == "STALE"] == ["GATES", "leaf-2"]


def test_parents_come_from_file_names(folder):
    write_ledgers(
        folder,
        "GATES",
        "node-1",
        "leaf-1.2.1-types",
        "leaf-1.10",
        "leaf-3.1",
        "security",
        "leaf-3.1b",
    )
    nodes = folder.run("tree", "--json").json["nodes"]
    assert [(node["name"], node["parent"]) for node in nodes] == [
        ("GATES", None),
        ("node-1", "GATES"),
        ("leaf-1.2.1-types", "node-1"),
        ("leaf-1.10", "node-1"),
        ("leaf-3.1", "GATES"),
        ("leaf-3.1b", "leaf-3.1"),
        ("security", "GATES"),
    ]
    assert [entry["id"] for entry in folder.status("--only", "node-1")["gates"]] == [
        "leaf-1.10:G1",
        "leaf-1.2.1-types:G1",
        "node-1:G1",
    ]
    assert "n1 --> n2" in folder.run("tree", "--mermaid").out
    assert "```mermaid" in folder.run("report").out


UNMET_LEAVES = {
    "open": (gate("G2"), "WAITING"),
    "false-tick": (gate("G2", "exit 1", EVIDENCE="passed").replace("[ ]", "[x]"), "WAITING"),
    "abandoned": ("ABANDON: G1 no", "ABANDONED"),
    "blocked": ("BLOCKED: G1 later", "BLOCKED"),
}


@pytest.mark.parametrize(("extra", "state"), UNMET_LEAVES.values(), ids=UNMET_LEAVES)
def test_a_branch_is_never_verified_above_an_unmet_leaf(folder, extra, state):
    write_ledgers(folder, "GATES", "node-1", "leaf-1.1")
    folder.pass_all()
    folder.append(f"\n{extra}\n", "gates/leaf-1.1.md")
    assert [states(folder)[name] for name in ("GATES", "node-1")] == [state, state]
    folder.run("--only", "node-1").exits(1)


def test_needs_reach_a_branchs_leaves_and_are_released_by_stale_or_closed(repo):
    write_ledgers(
        repo,
        "leaf-1-base",
        "node-2",
        "leaf-2.1",
        **{"node-2": "NEEDS: 1, leaf-2.1, old", "leaf-1-base": "OWNS: a"},
    )
    repo.ledger("CLOSED: done", OK, name="gates/old.md")
    repo.run("--claim", "--leaf", "leaf-1-base").exits(0)
    assert states(repo) == {"leaf-1-base": "IN-FLIGHT", "node-2": "WAITING", "leaf-2.1": "WAITING"}
    repo.run("--release").exits(0)
    repo.pass_all("--only", "leaf-1")
    repo.write("app.txt", "edited")
    assert states(repo) == {"leaf-1-base": "STALE", "node-2": "WAITING", "leaf-2.1": "READY"}


BAD_TREES = {
    "each-needs-the-other": (
        {"leaf-1": "NEEDS: leaf-2", "leaf-2": "NEEDS: leaf-1"},
        ":3: NEEDS forms a cycle",
    ),
    "needs-itself": ({"leaf-1": "NEEDS: leaf-1"}, "leaf-1.md:3: NEEDS forms a cycle"),
    "needs-its-parent": (
        {"node-1": "", "leaf-1.1": "NEEDS: node-1"},
        "leaf-1.1.md:3: NEEDS forms a cycle",
    ),
    "cycle-through-a-branch": (
        {"node-1": "NEEDS: leaf-2", "leaf-1.1": "", "leaf-2": "NEEDS: leaf-1.1"},
        "cycle",
    ),
    "unknown-need": ({"leaf-1": "NEEDS: leaf-9"}, "leaf-1.md:3: NEEDS leaf-9"),
    "need-in-another-folder": (
        {"leaf-1": "", "leaf-2": "NEEDS: elsewhere/leaf-1"},
        "NEEDS elsewhere/leaf-1",
    ),
    "same-number": ({"leaf-1": "", "leaf-1-b": ""}, "same number as gates/leaf-1.md"),
}


@pytest.mark.parametrize(("headers", "said"), BAD_TREES.values(), ids=BAD_TREES)
def test_a_bad_tree_is_named_and_never_done(folder, headers, said):
    write_ledgers(folder, *headers, **headers)
    for command in ("tree", "--approve", "next"):
        assert said in folder.run(command).exits(2).err


def test_overlap_is_a_warning_unless_needs_keep_the_leaves_apart(folder):
    headers = {
        "leaf-1": "OWNS: src/**",
        "leaf-2": "OWNS: docs/**\nNEEDS: 1",
        "leaf-3": "OWNS: src/a.py",
    }
    write_ledgers(folder, *headers, **headers)
    assert "leaf-3 (src/a.py) and leaf-1 (src/**)" in folder.run("tree").exits(0).err
    folder.edit("OWNS", "NEEDS: 2\nOWNS", "gates/leaf-3.md")
    assert folder.run("tree").err == ""


def test_a_required_outcome_with_no_gate_is_listed(folder):
    write_ledgers(folder, "leaf-1")
    folder.run("init", "PLAN.md").exits(0)
    rows = [
        "R2 | b | x | leaf-9 (G1) | ACTIVE",
        "R3 | c | x | - | ACTIVE",
        "R4 | d | x | - | REMOVED_BY_USER",
        "R5 | e | x | G1 | DEFERRED",
    ]
    folder.edit("| ACTIVE |\n", "| ACTIVE |\n" + "".join(f"| {row} |\n" for row in rows), "PLAN.md")
    assert [entry["id"] for entry in folder.run("tree", "--json").json["unobserved"]] == [
        "R2",
        "R3",
        "R5",
    ]
    assert "`R3`: c" in folder.run("report").out


@pytest.mark.parametrize(
    "names",
    [
        [f"leaf-{n}" for n in range(264)],
        [f"node-{a}" for a in range(24)]
        + [f"leaf-{a}.{b}" for a in range(24) for b in range(1, 11)],
    ],
    ids=["flat", "deep"],
)
def test_265_ledgers_stay_readable(folder, names):
    write_ledgers(folder, "GATES", *names)
    lines = folder.run("tree").exits(0).out.splitlines()
    assert 20 < len(lines) < 70
    assert "0/265" in lines[0]
    assert len(states(folder)) == 265
    assert len(folder.run("tree", "--all").out.splitlines()) > 265
