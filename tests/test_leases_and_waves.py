import json

import pytest

from tests.support import finish, gate

OK = gate("G1", "echo ok")
WAVES = ".unlazy/api/dispatch.json"


def leaf(sandbox, number, owns):
    sandbox.ledger(f"OWNS: {owns}", OK, name=f".unlazy/api/gates/leaf-{number}.md")


def test_leases_are_unlazys_file_for_file(folder):
    leaf(folder, 1, "./src/*.js, docs")
    leaf(folder, 2, "lib, src/*.css")
    out = folder.run("--claim", "--leaf", "leaf-1").exits(0).out
    assert out == "CLAIMED 2 path(s) for api/leaf-1: src/*.js, docs\n"
    lease = json.loads(folder.read(".unlazy/locks/702986336d2f9f01b5febb95.lease"))
    assert list(lease) == ["scope", "leaf", "globs", "pid"]
    assert lease["globs"] == ["src/*.js", "docs"]
    refusal = (
        "CONFLICT src/*.css overlaps src/*.js held by api/leaf-1\nCLAIM REFUSED (1 conflict(s))\n"
    )
    assert folder.run("--claim", "--leaf", "leaf-2").exits(3).out == refusal
    assert "already holds a live lease" in folder.run("--claim", "--leaf", "leaf-1").exits(3).out
    assert "unknown --leaf x" in folder.run("--claim", "--leaf", "x").exits(2).err
    (folder.root / ".unlazy/api").rename(folder.base / "gone")
    assert folder.run("--release", "--scope", "api").exits(0).out == "released 1 lease(s) for api\n"


def test_of_32_overlapping_claims_one_wins(folder):
    for number in range(32):
        leaf(folder, number, f"src/**, own/{number}")
    processes = [folder.start("--claim", "--leaf", f"leaf-{number}") for number in range(32)]
    assert sorted(finish(process)[0] for process in processes) == [0] + [3] * 31


@pytest.mark.parametrize("text", ["", "[]", '{"scope": "a", "leaf": "b", "globs": ["x"]}'])
def test_a_damaged_lease_is_named_and_blocks_every_claim(folder, text):
    leaf(folder, 1, "src")
    folder.write(".unlazy/locks/odd.lease", text)
    assert "held by (invalid)/odd.lease" in folder.run("--claim").exits(3).out
    for command in ("tree", "--approve"):
        assert ".unlazy/locks/odd.lease" in folder.run(command).exits(2).err


def test_a_release_frees_only_the_leaf_that_it_names(folder):
    leaf(folder, "1-parser", "a")
    folder.ledger("OWNS: b", OK, name="gates/leaf-1.md")
    (folder.root / ".unlazy").rename(folder.base / "aside")
    folder.run("--claim").exits(0)
    (folder.base / "aside/api").rename(folder.root / ".unlazy/api")
    folder.run("--claim", "--leaf", "leaf-1").exits(0)
    assert folder.run("--release", "--leaf", "leaf-1").out.startswith("released 1")
    assert folder.run("--release", "--leaf", "leaf-1").out.startswith("released 0")


def test_scopes_are_listed(folder):
    assert folder.run("--list-scopes").out == "(no pipelines under .unlazy/)\n"
    leaf(folder, 1, "src")
    assert folder.run("--list-scopes").out == "api\n"


def test_a_note_is_logged_as_one_line(folder):
    leaf(folder, 1, "src")
    assert "appended to" in folder.run("--log", "one\r\ntwo").exits(0).out
    assert folder.read(".unlazy/api/status.log") == "one two\n"


def test_a_session_is_bound_to_the_scope(folder):
    leaf(folder, 1, "src")
    assert folder.run("--bind", " s1 ").out == "bound session s1 to scope api\n"
    assert folder.read(".unlazy/api/session") == "s1\n"


def dispatch(sandbox, words):
    return sandbox.run("dispatch", *words.split(), "--scope", "api", "--wave", "w1")


def test_a_wave_holds_back_the_verdict_until_it_is_complete(folder):
    leaf(folder, 1, "src")
    folder.pass_all()
    steps = [
        ("open --leaf a --leaf b", 0, "OPEN w1 (0/2 started, 0/2 returned)"),
        ("open --leaf a", 2, "wave w1 already exists"),
        ("start --leaf a --handle h1", 0, "STARTED w1 a (1/2 started)"),
        ("start --leaf a --handle h2", 2, "leaf a already started"),
        ("start --leaf b --handle h1", 2, "handle is already assigned to a"),
        ("start --leaf c --handle h2", 2, "unknown leaf c in wave w1"),
        ("seal", 2, "cannot seal w1: missing starts for b"),
        ("return --leaf a", 2, "return requires a sealed wave"),
        ("start --leaf b --handle h2", 0, "STARTED w1 b (2/2 started)"),
        ("seal --leaf a", 2, "does not take --leaf"),
        ("seal", 0, "SEALED w1 (2/2 started)"),
        ("return --leaf b", 0, "RETURNED w1 b (1/2 returned)"),
        ("status", 1, "SEALED w1 (2/2 started, 1/2 returned)"),
    ]
    for words, code, said in steps:
        assert said in dispatch(folder, words).exits(code).text
    assert "UNMET dispatch:w1 sealed (1/2 returned)" in folder.run().exits(1).out
    folder.edit('"schema": 1', '"schema": 1, "theirs": true', WAVES)
    assert dispatch(folder, "return --leaf a").out == "COMPLETE w1 (2/2 returned)\n"
    assert dispatch(folder, "status").exits(0).out == "COMPLETE w1 (2/2 returned)\n"
    state = json.loads(folder.read(WAVES))
    assert state["theirs"]
    assert list(state["waves"]["w1"]) == [
        "leaves",
        "state",
        "openedAt",
        "started",
        "returned",
        "sealedAt",
        "completedAt",
    ]
    assert " dispatch w1 started a as h1\n" in folder.read(".unlazy/api/status.log")
    folder.run().exits(0)


def test_an_abandoned_wave_is_a_handoff(folder):
    leaf(folder, 1, "src")
    dispatch(folder, "open --leaf a")
    out = dispatch(folder, "abandon --reason lost").exits(0).out
    assert out == "ABANDONED w1 (0/1 started, 0/1 returned): lost\n"
    out = folder.run("--approve").exits(1).out
    assert "HANDOFF REQUIRED: 1 abandoned (met: 1) [scope api]\n  dispatch:w1" in out


WAVE_DAMAGE = {
    "falsely-complete": ('"open"', '"complete"'),
    "falsely-sealed": ('"open"', '"sealed"'),
    "state-is-a-list": ('"open"', "[]"),
    "return-without-start": ('"returned": {}', '"returned": {"a": {}}'),
    "time-without-zone": ("Z", ""),
    "not-json": ("}", ""),
}


@pytest.mark.parametrize(("old", "new"), WAVE_DAMAGE.values(), ids=WAVE_DAMAGE)
def test_a_damaged_wave_file_is_named_and_never_done(folder, old, new):
    leaf(folder, 1, "src")
    folder.pass_all()
    dispatch(folder, "open --leaf a")
    folder.edit(old, new, WAVES)
    for done in (folder.run(), dispatch(folder, "seal")):
        assert WAVES in done.exits(2).err
        assert "invalid dispatch state" in done.err
