import pytest

from tests.support import gate, posix_only, python

HERE = gate("G1", python("open('marker')"))


def ids(sandbox, *arguments):
    return [entry["id"] for entry in sandbox.status(*arguments)["gates"]]


def test_the_root_is_found_upward_within_the_worktree(repo):
    repo.ledger(HERE)
    repo.ledger(HERE, name="gates/leaf-1.md")
    repo.write("src/deep/file", "")
    for start in ("src/deep", "gates"):
        assert ids(repo.at(start)) == ["GATES:G1", "leaf-1:G1"]
    repo.at("src").git("init", "-q")
    repo.at("src/deep").run("--status").exits(2)


def test_outside_git_only_the_current_folder_counts(folder):
    folder.ledger(HERE)
    folder.write("src/file", "")
    folder.at("src").run("--status").exits(2)
    assert ids(folder.at("src"), "--root", "..") == ["GATES:G1"]


@pytest.mark.parametrize(
    "name", ["GATES.md", "gates/leaf-1.md", ".unlazy/api/GATES.md", ".unlazy/api/gates/leaf-1.md"]
)
def test_the_directory_is_the_same_however_the_ledger_was_found(folder, name):
    folder.write("marker", "")
    folder.ledger(HERE, name=name)
    folder.pass_all()
    folder.at("..").run("--reverify", f"project/{name}").exits(0)


def test_a_cwd_from_unlazys_other_rule_gets_the_corrected_line(folder):
    folder.write("app/marker", "")
    folder.ledger(gate("G1", "echo ok", CWD="../app"), name="gates/leaf-1.md")
    err = folder.run("--approve").exits(2).err
    assert "gates/leaf-1.md:5: CWD" in err
    assert "`CWD: app`" in err
    folder.edit("../app", "missing", "gates/leaf-1.md")
    assert "not a directory" in folder.run("--approve").exits(2).err


def test_a_scope_hides_nothing(folder):
    folder.ledger(HERE)
    (folder.root / ".unlazy/empty").mkdir(parents=True)
    assert ids(folder) == ["GATES:G1"]
    folder.ledger(HERE, name=".unlazy/api/GATES.md")
    assert ids(folder) == ["GATES:G1", "api/GATES:G1"]
    folder.ledger(HERE, name=".unlazy/web/gates/leaf-1.md")
    assert "2 pipelines present (api, web)" in folder.run("--status").exits(2).err
    assert ids(folder, "--scope", "web") == ["GATES:G1", "leaf-1:G1"]
    assert "[scope api]" in folder.run("--status", env={"UNLAZY_SCOPE": "api"}).out


def test_a_closed_ledger_is_skipped_and_counted(folder):
    folder.ledger(gate("G1", "echo ok"))
    folder.ledger("CLOSED: shipped", "- [ ] does not even parse", name="gates/old.md")
    assert "1 closed ledger skipped" in folder.pass_all().out


@posix_only
def test_a_linked_gates_folder_is_refused(folder):
    folder.ledger(HERE, name="../elsewhere/leaf-1.md")
    (folder.root / "gates").symlink_to("../elsewhere")
    for arguments in ([], ["gates/leaf-1.md"]):
        assert "real directory" in folder.run("--approve", *arguments).exits(2).err
