"""The copy that trials run in: it uses its own code, and leaves the user's alone."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import COVERAGE_VARIABLE, gate, is_alive, pid_in, posix_only, wait_until

pytestmark = posix_only

# The part of setuptools' finder that a package's import goes through.
FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {'shop': 'SOURCE/shop'}
NAMESPACES = {}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + '/__init__.py')
def install():
    sys.meta_path.append(Finder)
"""
INSTALLS = {
    "path": {"shop.pth": "SOURCE\n"},
    "finder": {
        "__editable__.shop.pth": "import __editable___shop_finder as f; f.install()\n",
        "__editable___shop_finder.py": FINDER,
    },
}
IN_A_COPY = """
import os, pathlib, subprocess, sys
from gate_check.proof import worktree_copy
try:
    with worktree_copy.temporary(pathlib.Path.cwd()) as copy:
        for command in sys.argv[1:]:
            copy.reset()
            environment = copy.redirect_environment(dict(os.environ))
            subprocess.run(command, shell=True, cwd=copy.top, env=environment, check=True)
            print("reached", len(copy.installs_reached_by(command)), flush=True)
        print("unredirected", len(copy.unredirected_installs))
except worktree_copy.CopyError as error:
    sys.exit(str(error))
"""
IMPORT = "-c 'import shop; print(shop.PRICE)'"
CHANGE = "echo 'PRICE = 22' > src/shop/__init__.py"


def in_a_copy(repo, *commands, **options):
    return repo.call([sys.executable, "-c", IN_A_COPY, *commands], **options)


def scratch_folders(repo):
    return list((repo.base / "tmp").glob("gate-check-prove-*"))


def install_outside(repo, files):
    repo.write("src/shop/__init__.py", "PRICE = 1\n")
    repo.call([sys.executable, "-m", "venv", "--without-pip", "../venv"]).exits(0)
    (libraries,) = repo.base.glob("venv/lib/python*/site-packages")
    for name, text in files.items():
        (libraries / name).write_text(text.replace("SOURCE", str(repo.root / "src")))
    return repo.base / "venv/bin"


@pytest.mark.parametrize("kind", INSTALLS)
def test_a_virtualenv_outside_the_project_imports_the_copy(repo, kind):
    programs = install_outside(repo, INSTALLS[kind])
    by_path = in_a_copy(repo, f"{CHANGE}; {programs}/python {IMPORT}").exits(0)
    repo.env["PATH"] = f"{programs}:{repo.env['PATH']}"
    by_name = in_a_copy(repo, f"{CHANGE}; python {IMPORT}").exits(0)
    assert by_path.out == by_name.out == "22\nreached 0\nunredirected 0\n"
    assert repo.sh(f"python {IMPORT}").out == "1\n"


def test_an_install_that_still_leads_to_the_original_is_named(repo):
    repo.env["PATH"] = f"{install_outside(repo, INSTALLS['path'])}:{repo.env['PATH']}"
    repo.write("hidden.sh", f"PYTHONPATH=. python {IMPORT}")
    assert in_a_copy(repo, f"{CHANGE}; sh hidden.sh").out == "1\nreached 1\nunredirected 1\n"
    done = in_a_copy(repo, f"{CHANGE}; python {IMPORT}", f"{CHANGE}; python -I {IMPORT}")
    assert done.out.startswith("22\nreached 0\n1\nreached 1\n")


def test_the_users_own_sitecustomize_still_runs(repo):
    repo.write("../own/sitecustomize.py", "MARK = 'own'\n")
    repo.env["PYTHONPATH"] += f":{repo.base}/own"
    done = in_a_copy(repo, "python -c 'import sitecustomize; print(sitecustomize.MARK)'")
    assert done.exits(0).out.startswith("own\n")


def test_a_workspaces_links_and_launchers_lead_into_the_copy(repo):
    repo.write("packages/lib/price", "1\n")
    launcher = f'#!/bin/sh\nexport NODE_PATH="{repo.root}/node_modules"\ncat $NODE_PATH/lib/price\n'
    repo.write("node_modules/.bin/price", launcher).chmod(0o755)
    (repo.root / "node_modules/lib").symlink_to("../packages/lib")
    done = in_a_copy(repo, "echo 2 > packages/lib/price; node_modules/.bin/price")
    assert done.exits(0).out.startswith("2\n")


def test_a_reset_undoes_whatever_a_trial_did(repo):
    for name in ("a/kept", "b/kept", "c"):
        repo.write(name, "same\n")
    listing = "find . -name .git -prune -o -type f -print | sort | xargs grep ."
    damage = "echo more >> a/kept; touch a/new; rm -r b c; ln -s a b; mkdir c; chmod 500 a"
    before, _, after, _ = in_a_copy(repo, listing, damage, listing).out.split("reached 0\n")
    assert "./b/kept:same" in before
    assert after == before


def write_many_ignored_files(repo):
    """Enough to be shared out among processes, and their folders among threads."""
    repo.write(".gitignore", "ignored/\n")
    for number in range(4200):
        repo.write(f"ignored/{number // 50}/{number}", f"{number}\n")


def test_a_large_copy_is_whole_and_is_reset_and_removed(repo):
    write_many_ignored_files(repo)
    before = repo.bytes_under()
    compare = f"diff -r ignored '{repo.root}/ignored'"
    damage = "for file in ignored/*/*0; do echo more >> $file; done"
    make_read_only = "chmod 500 ignored ignored/1*"
    link_to_the_original = f"rm -r ignored/7; ln -s '{repo.root}/ignored/7' ignored/7"
    in_a_copy(repo, compare, damage, compare, f"{link_to_the_original}; {make_read_only}").exits(0)
    assert not scratch_folders(repo)
    assert repo.bytes_under() == before


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
@pytest.mark.parametrize("shared_by", ["variable", "settings", "link"])
def test_the_copy_does_not_build_in_the_users_cargo_folder(repo, shared_by):
    repo.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    repo.write("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\n')
    repo.write("src/lib.rs", "")
    shared = repo.base / "shared"
    shared.mkdir()
    if shared_by == "variable":
        repo.env["CARGO_TARGET_DIR"] = str(shared)
    elif shared_by == "settings":
        repo.write("../home/.cargo/config.toml", f'[build]\ntarget-dir = "{shared}"\n')
    else:
        (repo.root / "target").symlink_to(shared)
    in_a_copy(repo, "cargo check -q --offline").exits(0)
    assert not list(shared.iterdir())
    repo.sh("cargo check -q --offline").exits(0)
    assert list(shared.iterdir())


@pytest.mark.parametrize("limit", [0, 50_000])
def test_a_copy_that_cannot_be_written_is_one_clear_error(repo, limit):
    import resource

    repo.write("large", "x" * 60_000)
    before = repo.bytes_under()
    repo.env[COVERAGE_VARIABLE] = ""  # coverage could not write its own file either
    done = in_a_copy(
        repo, "true", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "cannot copy the project (" in done.exits(1).err
    assert "set TMPDIR" in done.err
    assert not scratch_folders(repo)
    assert repo.bytes_under() == before


def test_the_next_copy_removes_a_killed_ones_folder_and_spares_a_live_ones(repo):
    repo.write("app.txt", "new\n")
    repo.ledger(gate("G1", "echo $$ > ~/pid; until test -e ~/go; do sleep 0.05; done"))
    process = repo.start("prove", "--approve")
    try:
        check = pid_in(repo.home / "pid")
        in_a_copy(repo, "true").exits(0)
        assert len(scratch_folders(repo)) == 1
    finally:
        process.kill()
        (repo.home / "go").touch()
        process.communicate()
    wait_until(lambda: not is_alive(check))
    assert len(scratch_folders(repo)) == 1
    in_a_copy(repo, "true").exits(0)
    assert not scratch_folders(repo)
