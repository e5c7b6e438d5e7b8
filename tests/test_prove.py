import os
import re
import shutil
import signal
import sys

import pytest

from tests.support import CHECKOUT, finish, gate, is_alive, pid_in, posix_only

pytestmark = posix_only


def verdicts(sandbox, *arguments):
    report = sandbox.run("prove", "--approve", "--json", *arguments).json
    return [proof["verdict"] for proof in report["proofs"]]


def test_the_examples_gates_are_proven_and_a_vacuous_one_is_not(repo):
    shutil.copytree(
        CHECKOUT / "examples/payment-migration",
        repo.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".gate-check"),
    )
    repo.write("GATES.md", re.sub("EVIDENCE: .*", "EVIDENCE: pending", repo.read()))
    repo.append("\n" + gate("G4", "ls >/dev/null && echo ok", "ok"))
    repo.sh("mv migrations/00[23]* ..").exits(0)
    repo.commit()
    repo.run("--approve").exits(1)
    repo.sh("mv ../00* migrations").exits(0)
    repo.commit()
    out = repo.run("prove").exits(1).out
    assert out.count("  PROVEN GATES:") == 3
    assert "VACUOUS GATES:G4" in out
    repo.edit("  EXPECT: ok\n", "  EXPECT: ok\n  REGRESSION: the folder lists\n")
    repo.run("prove").exits(0)


def test_tests_stay_and_ignored_dependencies_come_along(repo):
    repo.write(".gitignore", "node_modules/\n")
    repo.write("gone.txt", "")
    repo.commit()
    repo.write("node_modules/dep", "")
    repo.write("tests/real.sh", "test -e node_modules/dep && grep new app.txt")
    repo.write("tests/hollow.sh", "true")
    repo.sh(
        "echo new >app.txt; rm gone.txt; mkdir feature; echo x >feature/x; echo y >unwatched.txt"
    )
    checks = [
        "sh tests/real.sh",
        "sh tests/hollow.sh",
        "test ! -e gone.txt",
        "test -d feature",
        "false",
        "mkdir out",
        "git log -1",
    ]
    repo.ledger(*(gate(f"G{n}", check) for n, check in enumerate(checks)))
    assert verdicts(repo) == [
        "PROVEN",
        "VACUOUS",
        "PROVEN",
        "PROVEN",
        "INCONCLUSIVE",
        "VACUOUS",
        "VACUOUS",
    ]
    assert repo.run("prove", "--each-file", "--json").json["unwatched"] == ["unwatched.txt"]
    proven, vacuous, *_ = repo.run("report", "--json").json["gates"]
    assert proven["seen_to_fail"] is True
    assert vacuous["seen_to_fail"] is False


def test_prove_needs_approval_and_some_work(repo):
    repo.ledger(gate("G1", f"touch {repo.base}/ran"))
    assert "APPROVAL REQUIRED" in repo.run("prove").exits(1).out
    assert "--base" in repo.run("prove", "--approve").exits(1).out
    assert not repo.exists("../ran")


@pytest.fixture(params=["main", "linked-worktree"])
def busy(repo, request):
    """A worktree with stashed, staged and unstaged edits, and an absolute link into itself."""
    here = repo
    if request.param == "linked-worktree":
        repo.git("worktree", "add", "-q", "../linked")
        here = repo.at("../linked")
    here.write("app.txt", "stashed\n")
    here.git("stash", "-q")
    here.write("app.txt", "staged\n")
    here.git("add", "app.txt")
    here.append("unstaged\n", "app.txt")
    os.symlink(here.root / "app.txt", here.root / "absolute-link")
    return here


DESTRUCTIVE_CHECK = (
    "echo x >absolute-link; git commit -qam x; git stash clear; "
    "git branch -f other; git gc -q; rm *.txt"
)


def users_bytes(sandbox):
    """Every file in the sandbox, but for the local history and the home folder."""
    files = {}
    for path, data in sandbox.at(sandbox.base).bytes_under().items():
        parts = path.relative_to(sandbox.base).parts
        if ".gate-check" not in parts and "home" not in parts:
            files[path] = data
    return files


def test_the_users_files_index_and_stash_are_untouched(busy):
    busy.ledger(gate("G1", DESTRUCTIVE_CHECK), gate("G2", f"rm {busy.root}/app.txt"))
    before = users_bytes(busy)
    assert "INCONCLUSIVE GATES:G2" in busy.run("prove", "--approve").out
    assert users_bytes(busy) == before
    assert not list((busy.base / "tmp").iterdir())


def test_an_interrupted_proof_leaves_nothing_behind(busy):
    check = f"{DESTRUCTIVE_CHECK}; echo $$ >{busy.home}/pid; sleep 600"
    busy.ledger(gate("G1", check), gate("G2", f"rm {busy.root}/app.txt"))
    before = users_bytes(busy)
    process = busy.start("prove", "--approve")
    pid = pid_in(busy.home / "pid")
    process.send_signal(signal.SIGTERM)
    code, _ = finish(process)
    assert code == 130
    assert not is_alive(pid)
    assert users_bytes(busy) == before
    assert not list((busy.base / "tmp").iterdir())


@pytest.mark.parametrize(
    ("place", "verdict", "said"),
    [
        (".venv", "PROVEN", "pointed at the copy"),
        ("../venv", "PROVEN", "fails without the work"),
    ],
)
def test_an_editable_install(repo, place, verdict, said):
    repo.write("src/shop.py", "PRICE = 1\n")
    repo.commit()
    repo.call([sys.executable, "-m", "venv", "--without-pip", place]).exits(0)
    (libraries,) = (repo.root / place).glob("lib/python*/site-packages")
    (libraries / "__editable__.shop.pth").write_text(f"{repo.root}/src\n")
    repo.env["PATH"] = f"{(repo.root / place).resolve()}/bin:{repo.env['PATH']}"
    repo.write("src/shop.py", "PRICE = 2\n")
    repo.ledger(gate("G1", "python -c 'import shop; assert shop.PRICE == 2'"))
    repo.pass_all()
    out = repo.run("prove").out
    assert f"{verdict} GATES:G1" in out
    assert said in out


def test_a_named_base_proves_work_that_is_already_committed(repo):
    repo.git("tag", "base")
    repo.write("app.txt", "new\n")
    repo.ledger(gate("G1", "grep new app.txt"))
    repo.commit()
    assert verdicts(repo, "--base", "base") == ["PROVEN"]
    assert "nonsense" in repo.run("prove", "--base", "nonsense").exits(2).err
