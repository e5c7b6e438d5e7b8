"""`OWNS:` is written in the same dialect as `INPUTS:`."""

import json

import pytest

from tests.support import CHECKOUT, gate

OPEN = gate("G1", "exit 1")


def leaf(sandbox, number, owns):
    sandbox.ledger(f"OWNS: {owns}", OPEN, name=f".unlazy/api/gates/leaf-{number}.md")


def test_braces_are_expanded_in_a_lease(folder):
    leaf(folder, 1, "web/*.{js,ts}")
    leaf(folder, 2, "api/*.{js,ts}")
    leaf(folder, 3, "{docs,api}/index.ts")
    assert folder.run("tree", "--json").json["nodes"][0]["owns"] == ["web/*.{js,ts}"]
    assert "web/*.js, web/*.ts" in folder.run("--claim", "--leaf", "leaf-1").exits(0).out
    folder.run("--claim", "--leaf", "leaf-2").exits(0)
    refusal = folder.run("--claim", "--leaf", "leaf-3").exits(3).out
    assert "CONFLICT api/index.ts overlaps api/*.js held by api/leaf-2" in refusal


def test_braces_make_no_false_overlap_in_the_tree(folder):
    leaf(folder, 1, "web/*.{js,ts}")
    leaf(folder, 2, "{api,docs}/*.{js,ts}")
    assert folder.run("tree", "--json").exits(0).json["overlaps"] == []


def test_a_lease_takes_no_account_of_exclusions(folder):
    leaf(folder, 1, "src/**, !src/b")
    leaf(folder, 2, "src/b")
    leaf(folder, 3, "!src/**")
    assert folder.run("--claim", "--leaf", "leaf-1").exits(0).out.endswith(": src/**\n")
    folder.run("--claim", "--leaf", "leaf-2").exits(3)
    assert "CONFLICT ** overlaps" in folder.run("--claim", "--leaf", "leaf-3").exits(3).out


def test_no_alternative_may_leave_the_project(folder):
    leaf(folder, 1, "{src,../other}/a")
    assert "traversal: ../other/a" in folder.run("--status").exits(2).err


def test_a_lease_that_was_stored_split_inside_its_braces_still_holds(folder):
    stored = json.loads((CHECKOUT / "tests/data/format-1/records.json").read_bytes())["lease"]
    folder.write(".unlazy/locks/702986336d2f9f01b5febb95.lease", json.dumps(stored))
    leaf(folder, 1, "web/*.{js,ts}")
    leaf(folder, 2, "web/a.js")
    assert folder.status()["errors"] == []
    assert "held by api/leaf-1" in folder.run("--claim", "--leaf", "leaf-2").exits(3).out
    assert folder.run("--release", "--leaf", "leaf-1").out.startswith("released 1 ")


AS_VERSION_1_STORED_THEM = {
    "web/*.{js,ts}": "ts}, web/*.{js",
    "`src/*.{js,ts}`, `docs/**`": "`src/*.{js, docs/**, ts}`",
    "src/**, !./src/gen": "!./src/gen, src/**",
}


@pytest.mark.parametrize(("owns", "stored"), AS_VERSION_1_STORED_THEM.items())
def test_a_contract_keeps_owns_as_version_1_stored_it(repo, owns, stored):
    repo.ledger(f"OWNS: {owns}", OPEN)
    repo.run("--approve").exits(1)
    (file,) = repo.root.glob(".gate-check/contracts/*/*.json")
    assert json.loads(file.read_bytes())["terms"]["header"] == {"OWNS": stored}


@pytest.mark.parametrize("owns", ["src/{a, b}/**", "src/{x,{a,b}}/**"], ids=["spaced", "nested"])
def test_braces_as_people_write_them(folder, owns):
    leaf(folder, 1, owns)
    leaf(folder, 2, "src/b/**")
    folder.run("--claim", "--leaf", "leaf-1").exits(0)
    assert "overlaps src/b/** held" in folder.run("--claim", "--leaf", "leaf-2").exits(3).out
