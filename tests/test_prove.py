import os
import re
import shutil
import signal
import sys

import pytest

from tests.support import CHECKOUT, finish, gate, is_alive, pid_in, posix_only

pytestmark = posix_only


def verdicts(sandbox, *arguments):
    return [
        one["verdict"]
        for one in sandbox.run("prove", "--approve", "--json", *arguments).json["proofs"]
    ]


def users_bytes(sandbox):
    return {
        path: data
        for path, data in sandbox.bytes_under("..").items()
        if not {".gate-check", "home"} & set(path.relative_to(sandbox.root).parts)
    }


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
    assert [one["seen_to_fail"] for one in repo.run("report", "--json").json["gates"]][:2] == [
        True,
        False,
    ]


def test_prove_needs_approval_and_some_work(repo):
    repo.ledger(gate("G1", f"touch {repo.base}/ran"))
    assert "APPROVAL REQUIRED" in repo.run("prove").exits(1).out
    assert "--base" in repo.run("prove", "--approve").exits(1).out
    assert not repo.exists("../ran")


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("interrupted", [False, True])
def test_the_users_files_index_and_stash_are_untouched(repo, linked, interrupted):
    if linked:
        repo.git("worktree", "add", "-q", "../linked")
    here = repo.at("../linked") if linked else repo
    here.sh(
        "echo stashed >app.txt; git stash -q; echo staged >app.txt; git add app.txt; echo unstaged >>app.txt"
    ).exits(0)
    os.symlink(here.root / "app.txt", here.root / "absolute-link")
    vandal = "echo x >absolute-link; git commit -qam x; git stash clear; git branch -f other; git gc -q; rm *.txt"
    pause = f"; echo $$ >{repo.home}/pid; sleep 600" if interrupted else ""
    here.ledger(gate("G1", vandal + pause), gate("G2", f"rm {here.root}/app.txt"))
    before = users_bytes(repo)
    process = here.start("prove", "--approve")
    if interrupted:
        pid = pid_in(repo.home / "pid")
        process.send_signal(signal.SIGTERM)
    code, out = finish(process)
    assert (code == 130 and not is_alive(pid)) if interrupted else "INCONCLUSIVE GATES:G2" in out
    assert users_bytes(repo) == before
    assert not list((repo.base / "tmp").iterdir())


@pytest.mark.parametrize(
    ("place", "verdict", "said"),
    [
        (".venv", "PROVEN", "pointed at the copy"),
        ("../venv", "INCONCLUSIVE", "look at the original"),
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
