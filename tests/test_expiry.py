import os
import shutil

import pytest

from tests.support import GOOD, SLOW, during_a_check, gate, posix_only

SAME_SIZE_SAME_TIME = "cp -p app.txt ../old; echo evil >app.txt; touch -r ../old app.txt"


@pytest.fixture
def passed(repo):
    repo.write(".gitignore", "*.log\nbuild/\n")
    repo.write("src/a.py", "a")
    repo.ledger(GOOD)
    repo.commit()
    repo.pass_all()
    return repo


STALING_CHANGES = {
    "edit": ("echo more >>app.txt", "app.txt"),
    "assume-unchanged": (
        "git update-index --assume-unchanged app.txt; echo evil >app.txt",
        "app.txt",
    ),
    "skip-worktree": ("git update-index --skip-worktree app.txt; echo evil >app.txt", "app.txt"),
    "same-size-and-time": (
        "git config core.trustctime false; git config core.checkStat minimal; "
        f"sleep 1; {SAME_SIZE_SAME_TIME}",
        "app.txt",
    ),
    "new-file": ("echo x >'src/new file.py'", "src/new file.py"),
    "deleted": ("rm src/a.py", "src/a.py"),
    "empty-file": ("mkdir -p gates/evidence; touch gates/evidence/.gitkeep empty.py", "empty.py"),
    "skip-worktree-deleted": ("git update-index --skip-worktree src/a.py; rm src/a.py", "src/a.py"),
    "checklist-that-is-no-ledger": (
        "printf -- '- [ ] R1: tag it\\n  Evidence: a link\\n' >RELEASE.md",
        "RELEASE.md",
    ),
    "renamed": ("git mv src/a.py src/b.py", "src/a.py, src/b.py"),
    "made-executable": ("chmod +x app.txt", "app.txt"),
    "file-to-folder": ("rm src/a.py; mkdir src/a.py; echo x >src/a.py/x", "src/a.py"),
    "new-link": ("ln -s app.txt link", "link"),
    "nested-repository": ("git init -q nested; echo x >nested/x", "nested/x"),
    "tracked-dependency": (
        "mkdir node_modules; echo x >node_modules/x; git add node_modules",
        "node_modules/x",
    ),
    "fenced-gate": ("printf '```\\n- [ ] G1: x\\n  CHECK: y\\n```\\n' >README.md", "README.md"),
    "another-gates-folder": (
        "mkdir -p docs/gates; echo nand >docs/gates/logic.md",
        "docs/gates/logic.md",
    ),
    "name-not-utf-8": ("echo x >$(printf 'odd\\377\\tname' | tr -d '\\t')", "odd"),
}


@pytest.mark.parametrize(("change", "named"), STALING_CHANGES.values(), ids=STALING_CHANGES)
def test_stale_after(passed, change, named):
    passed.sh(change).exits(0)
    (status,) = passed.status()["gates"]
    assert status["state"] == "stale"
    assert named in status["reason"]


def test_an_edit_of_the_same_size_in_the_same_second_is_seen(repo):
    repo.ledger(GOOD)
    for _ in range(5):
        repo.sh("echo good >app.txt; git add app.txt")
        repo.pass_all()
        repo.sh(SAME_SIZE_SAME_TIME)
        assert repo.states() == ["stale"]


def test_a_dirty_file_edited_again_is_seen(passed):
    passed.append("one\n", "app.txt")
    passed.pass_all()
    passed.edit("one", "two", "app.txt")
    assert passed.states() == ["stale"]


HARMLESS_CHANGES = {
    "add": "git add -A",
    "commit": "git add -A; git commit -qm x",
    "intent-to-add": "git add -N new.txt",
    "touch": "touch app.txt new.txt",
    "edit-undone": "echo evil >app.txt; git status; echo good >app.txt",
    "untrack": "git rm -q --cached app.txt",
    "stash-and-pop": "git stash -qu; git stash pop -q",
    "split-index": "git update-index --split-index",
    "index-lock": "touch .git/index.lock",
    "ignored-files": "echo x >run.log; mkdir build; echo x >build/out",
    "caches": (
        "mkdir -p node_modules/x src/__pycache__; "
        "touch node_modules/x/i.js src/__pycache__/a.pyc .DS_Store"
    ),
    "our-own-files": (
        "mkdir -p .claude .unlazy gates/evidence; "
        "touch PLAN.md .claude/settings.local.json .unlazy/status.log gates/evidence/x"
    ),
    "worktree-inside": "git worktree add -q .claude/worktrees/other",
    "note-in-the-ledger": "echo 'A note.' >>GATES.md",
}


@pytest.mark.parametrize("change", HARMLESS_CHANGES.values(), ids=HARMLESS_CHANGES)
def test_still_met_after(passed, change):
    passed.write("new.txt", "untracked")
    passed.pass_all()
    passed.sh(change).exits(0)
    assert passed.states() == ["passed"]


CHECKOUTS = {
    "clone": "clone -q . ../copy",
    "clone-with-crlf": "clone -q -c core.autocrlf=true . ../copy",
    "worktree": "worktree add -q ../copy",
}


@pytest.mark.parametrize("how", CHECKOUTS.values(), ids=CHECKOUTS)
def test_still_met_in_a_fresh_checkout(passed, how):
    passed.commit()
    passed.git(*how.split())
    copy = passed.at("../copy")
    assert copy.states() == ["passed"]
    copy.pass_all("--reverify")
    assert copy.git("status", "--porcelain") == ""
    copy.write("app.txt", "evil\n")
    assert (copy.states(), passed.states()) == (["stale"], ["passed"])


def test_git_is_never_written_to_and_runs_no_configured_command(passed):
    hook = passed.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ../hooked\n")
    hook.chmod(0o755)
    passed.git("config", "core.fsmonitor", hook)
    passed.sh("echo new >new.txt; touch app.txt; rm src/a.py")
    before = passed.bytes_under(".git")
    passed.pass_all()
    assert passed.bytes_under(".git") == before
    assert not passed.exists("../hooked")


def test_a_git_failure_is_an_error_and_never_a_pass(passed):
    passed.write(".git/index", "garbage")
    assert "git" in passed.run("--status").exits(2).err


@pytest.mark.parametrize("options", [[], ["--object-format=sha256"]], ids=["sha1", "sha256"])
@posix_only
def test_an_unborn_head(folder, options):
    folder.git("init", "-q", *options)
    folder.write("app.txt", "good\n")
    folder.ledger(GOOD)
    folder.pass_all()
    folder.commit()
    assert folder.states() == ["passed"]
    folder.append("x", "app.txt")
    assert folder.states() == ["stale"]


def test_a_submodule_counts_by_its_files(passed):
    passed.git("clone", "-q", ".", "../library")
    passed.git("submodule", "add", "-q", "../library", "lib")
    passed.pass_all()
    passed.write("lib/src/a.py", "edited")
    assert "lib/src/a.py" in passed.run("--status").exits(1).out
    passed.pass_all()
    passed.at("lib").commit()
    passed.commit()
    assert passed.states() == ["passed"]


@pytest.mark.parametrize("target", ["sub/GATES.md", "gates/leaf-1.md"])
def test_a_copy_of_the_ledger_in_another_folder_is_stale(passed, target):
    passed.write(target, passed.read())
    assert (passed.states(target), passed.states("GATES.md")) == (["stale"], ["passed"])


def test_ledgers_with_unusual_names_do_not_stale_each_other(repo):
    names = ["checks.md", "docs/release.md", "more.gates"]
    for name in names:
        repo.ledger(gate("G1", "echo ok"), name=name)
    for name in names:
        repo.pass_all(name)
    repo.commit()
    shutil.rmtree(repo.root / ".gate-check")
    assert [repo.states(name) for name in names] == [["passed"]] * 3


def test_an_edit_during_the_run_spoils_the_pass_for_good(repo):
    repo.ledger(gate("G1", SLOW))
    code, out = during_a_check(repo, lambda: repo.write("app.txt", "edited\n"))
    assert code == 1
    assert "INPUTS: !app.txt" in out
    assert "app.txt" in repo.status()["gates"][0]["reason"]
    repo.write("app.txt", "good\n")
    assert repo.states() == ["stale"], "the check may have seen only the edited file"
    repo.run().exits(0)


def test_the_remedy_for_a_check_that_rewrites_a_tracked_file_works(repo):
    repo.ledger(gate("G1", "echo $$ >app.txt; echo $$ >litter"))
    repo.run("--approve").exits(1)
    repo.edit("  EVIDENCE", "  INPUTS: !app.txt\n  EVIDENCE")
    repo.run().exits(0)


@pytest.mark.parametrize(
    ("files", "check"),
    [
        (
            {"app.py": "X = 1", "test_app.py": "import app\ndef test(): assert app.X"},
            "python -m pytest -q --junitxml=out.xml",
        ),
        (
            {"test.js": "require('fs').writeFileSync('lcov.info', String(Math.random()))"},
            "node test.js",
        ),
    ],
    ids=["python", "node"],
)
def test_a_first_run_with_no_gitignore_holds(repo, files, check):
    if not shutil.which(check.split()[0], path=repo.env["PATH"]):
        pytest.skip(f"needs {check.split()[0]}")
    for name, text in files.items():
        repo.write(name, text)
    repo.ledger(gate("G1", check))
    assert "add them to .gitignore" in repo.pass_all().out
    assert "PASS" not in repo.run().exits(0).out
    repo.run("--reverify").exits(0)
    repo.commit()
    assert repo.states() == ["passed"]


def test_one_gates_litter_does_not_stale_another(repo):
    repo.ledger(gate("G1", "echo $$ >one.out"), gate("G2", "echo $$ >two.out"))
    repo.pass_all("--only", "G1")
    repo.pass_all()
    shutil.rmtree(repo.root / ".gate-check")
    repo.run("--reverify").exits(1)
    repo.run().exits(0)


def test_an_untracked_source_edited_during_the_run_is_not_litter(repo):
    repo.write("new.py", "one")
    repo.ledger(gate("G1", SLOW))
    assert during_a_check(repo, lambda: repo.write("new.py", "two"))[0] == 1
    repo.sh("rm ../go ../started; echo three >new.py")
    assert during_a_check(repo, lambda: repo.write("new.py", "four"))[0] == 1


def test_a_new_file_among_a_gates_named_inputs_is_not_forgiven_unseen(repo):
    repo.write("src/a", "")
    repo.ledger(gate("G1", "! grep -r bad src", INPUTS="src/**"), gate("G2", "echo bad >src/made"))
    repo.pass_all("--only", "G1")
    repo.run("--approve").exits(1)
    assert repo.states() == ["open", "passed"]


def test_litter_is_known_across_ledgers(repo):
    for number in (1, 2):
        repo.ledger(gate("G1", "echo $$ >out.txt"), name=f"gates/leaf-{number}.md")
        repo.pass_all("--only", f"leaf-{number}")


def test_nothing_is_litter_while_someone_else_holds_a_lease(repo):
    repo.ledger("OWNS: a/**", gate("G1", "touch new.py"), name="gates/leaf-1.md")
    repo.ledger("OWNS: b/**", gate("G1", "true"), name="gates/leaf-2.md")
    repo.run("--claim", "--leaf", "leaf-2").exits(0)
    repo.run("--approve").exits(1)


INPUTS = {
    "double-star": ("src/**", ["src/a.py", "src/deep/b.js"], ["app.txt", "src/x.log", "src2/a.py"]),
    "folder": ("src", ["src/deep/b.js"], ["app.txt"]),
    "star": ("src/*.py", ["src/new.py"], ["src/deep/c.py"]),
    "braces-and-exclusion": (
        "*.{py,js}, !src/deep",
        ["src/a.py", "top.js"],
        ["src/deep/b.js", "app.txt"],
    ),
    "only-exclusions": ("!docs/**, !*.txt", ["src/a.py"], ["docs/x.rst", "src/notes.txt"]),
    "none": ("none", [], ["src/a.py", "app.txt"]),
    "ignored-file": ("named.log", ["named.log"], ["other.log"]),
    "ignored-folder": ("build/**/*.o", ["build/x/new.o"], ["build/x/new.d"]),
    "ignored-by-star": ("named.*", ["named.log"], ["other.log"]),
    "self-ignoring-folder": ("out/**", ["out/made"], ["app.txt"]),
    "link": ("link", ["src/a.py"], ["app.txt"]),
    "linked-folder": ("linked/*.js", ["src/deep/b.js"], ["src/a.py"]),
    "link-to-ignored": ("hidden-link", ["named.log"], ["app.txt"]),
    "literal-brackets": ("app/[id]/page", ["app/[id]/page"], ["app/x/page"]),
}


@pytest.mark.parametrize(("inputs", "stales", "keeps"), INPUTS.values(), ids=INPUTS)
def test_inputs(passed, inputs, stales, keeps):
    for name in ("src/deep/b.js", "named.log", "build/x/y.o", "out/.gitignore", "app/[id]/page"):
        passed.write(name, "x")
    for link, target in (
        ("link", "src/a.py"),
        ("linked", "src/deep"),
        ("hidden-link", "named.log"),
    ):
        os.symlink(target, passed.root / link)
    passed.write("out/.gitignore", "*\n!.gitignore\n")
    passed.ledger("INPUTS: app.txt", gate("G1", "true", INPUTS=inputs))
    passed.pass_all()
    for name in keeps:
        passed.write(name, "changed")
    assert passed.states() == ["passed"]
    for name in stales:
        passed.write(name, "changed")
        assert name in passed.run("--status").exits(1).out
        passed.pass_all()


def test_changing_the_inputs_line_stales(passed):
    passed.edit("  EVIDENCE", "  INPUTS: !nothing\n  EVIDENCE")
    assert passed.states() == ["stale"]


@pytest.mark.parametrize("glob", ["srcc/**", "../**"])
def test_a_glob_that_matches_nothing_fails_its_gate(passed, glob):
    passed.ledger(gate("G1", "true", INPUTS=f"app.txt, {glob}"), gate("G2", "true"))
    assert f"{glob} matches no file" in passed.run("--approve").exits(1).out
    assert passed.states() == ["open", "passed"]


def test_outside_git_only_inputs_bind(folder):
    folder.write("src/a.py", "a")
    folder.ledger(
        gate("G1", "echo 1"),
        gate("G2", "echo 2", INPUTS="src/**"),
        gate("G3", "echo 3", INPUTS="**"),
    )
    assert "outside git" in folder.pass_all().out
    folder.write("src/a.py", "b")
    assert folder.states() == ["passed", "stale", "stale"]


def test_in_an_ignored_folder_only_inputs_bind(passed):
    inner = passed.at("build")
    inner.write("a.py", "a")
    inner.ledger(gate("G1", "true"), gate("G2", "true", INPUTS="a.py"))
    assert "ignored folder" in inner.pass_all().out
    inner.write("a.py", "b")
    assert inner.states() == ["passed", "stale"]


def test_of_sixteen_ledgers_an_edit_reruns_one(repo):
    for n in range(16):
        repo.write(f"part{n}/code", "x")
        repo.ledger(
            f"INPUTS: part{n}/**", gate("G1", f"echo {n} >>../ran"), name=f"gates/leaf-{n}.md"
        )
    repo.pass_all()
    repo.write("../ran", "")
    repo.write("part7/code", "y")
    repo.run().exits(0)
    assert repo.read("../ran") == "7\n"


def test_a_pass_is_stale_when_all_its_named_inputs_are_gone(passed):
    passed.ledger(gate("G1", "true", INPUTS="src/**"))
    passed.pass_all()
    shutil.rmtree(passed.root / "src")
    assert passed.states() == ["stale"]


@posix_only
def test_outside_git_a_link_counts_by_where_it_points(folder):
    folder.write("src/a", "same")
    folder.write("src/b", "same")
    link = folder.root / "src/link"
    link.symlink_to("a")
    folder.ledger(gate("G1", "true", INPUTS="src/**"))
    folder.pass_all()
    link.unlink()
    link.symlink_to("b")
    assert folder.states() == ["stale"]
