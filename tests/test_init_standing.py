"""`init --standing`: the project's own commands, read and never run."""

import json

import pytest

from tests.support import posix_only
from tests.teams import SHOP, STANDING, TESTS


def package(scripts, **fields):
    return json.dumps({"name": "app", "scripts": scripts, **fields})


NODE = package({"test": "touch ran", "lint": "eslint .", "typecheck": "tsc"})
PROJECTS = {
    "npm": ({"package.json": NODE}, ["npm test", "npm run lint", "npm run typecheck"]),
    "pnpm by its lock": (
        {"package.json": package({"test": "jest"}), "pnpm-lock.yaml": ""},
        ["pnpm test"],
    ),
    "yarn by its field": (
        {"package.json": package({"test": "jest"}, packageManager="yarn@4.1.0")},
        ["yarn test"],
    ),
    "bun": ({"package.json": package({"test": "vitest"}), "bun.lock": ""}, ["bun run test"]),
    "a watcher and a fixer": (
        {"package.json": package({"test": "jest --watch", "test:ci": "jest", "lint": "x --fix"})},
        ["npm run test:ci"],
    ),
    "workspaces": (
        {"package.json": package({}, workspaces=["packages/*"])},
        ["npm test --workspaces --if-present"],
    ),
    "uv": (
        {
            "pyproject.toml": "[tool.pytest]\n[tool.ruff]\n[tool.mypy]\nfiles = ['a']\n",
            "uv.lock": "",
        },
        ["uv run python -m pytest -q", "uv run ruff check --no-fix .", "uv run mypy"],
    ),
    "unittest": (
        {"pyproject.toml": "[tool.mypy]\n", "tests/test_shop.py": TESTS},
        ["python -m unittest discover -s tests", "mypy ."],
    ),
    "tests in the package": (
        {"setup.py": "", "shop/__init__.py": "", "shop/tests.py": TESTS},
        ["python -m unittest"],
    ),
    "cargo": (
        {"Cargo.toml": "[workspace]\n[workspace.lints.clippy]\nall = 'deny'\n"},
        ["cargo test --workspace", "cargo clippy --workspace -- -D warnings"],
    ),
    "go": ({"go.mod": "module app\n"}, ["go test ./...", "go vet ./..."]),
    "make replaces a guess": (
        {"go.mod": "module app\n", "Makefile": "X := $(shell touch ran)\ntest:\n\tgo test .\n"},
        ["make test", "go vet ./..."],
    ),
    "make wraps npm": (
        {"package.json": package({"test": "jest"}), "Makefile": "test:\n\tnpm test\n"},
        ["make test"],
    ),
    "two languages": (
        {"package.json": package({"test": "jest"}), "Cargo.toml": "[package]\n"},
        ["npm test", "cargo test"],
    ),
    "saved on Windows": (
        {"package.json": ("\ufeff" + package({"test": "jest"}) + "\r\n").encode("utf-16-le")},
        ["npm test"],
    ),
}


@pytest.mark.parametrize(("files", "checks"), PROJECTS.values(), ids=PROJECTS)
def test_it_finds_the_projects_commands(repo, files, checks):
    for name, content in files.items():
        repo.write(name, content)
    repo.run("init", "--standing").exits(0)
    assert [gate["check"] for gate in repo.status()["gates"]] == checks
    repo.run("lint", "--strict").exits(0)
    assert not repo.exists("ran")
    assert not repo.exists("GATES.md")


@posix_only
def test_what_it_writes_runs_in_a_virtualenv_that_is_not_activated(repo):
    repo.write("setup.py", "")
    repo.write("shop.py", SHOP)
    repo.write("test_shop.py", TESTS)
    repo.write(".venv/bin/python", '#!/bin/sh\ntouch ../used\nexec python3 "$@"\n').chmod(0o755)
    assert "--approve" in repo.run("init", "--standing").exits(0).out
    repo.pass_all()
    assert repo.exists("../used")


def test_a_script_that_is_left_out_is_named(repo):
    repo.write("package.json", package({"test": "jest", "lint": "eslint --fix ."}))
    assert "`lint` is left out" in repo.run("init", "--standing").exits(0).err


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("package.json", package({"test": 'echo "Error: no test specified"'}), "no test, lint"),
        ("package.json", "[1, 2]", "no test, lint"),
        ("package.json", '{"scripts": ', "package.json: does not parse"),
        ("pyproject.toml", "tool = 3", "no test, lint"),
        ("Cargo.toml", "[package", "Cargo.toml: does not parse"),
    ],
)
def test_with_nothing_to_go_on_it_writes_nothing(repo, name, content, said):
    repo.write(name, content)
    assert said in repo.run("init", "--standing").exits(2).err
    assert not repo.exists("gates")


def test_it_never_overwrites(repo):
    repo.write("go.mod", "module app\n")
    repo.write(STANDING, "mine")
    assert "left alone" in repo.run("init", "--standing").exits(2).err
    assert repo.read(STANDING) == "mine"
    assert "--standing" in repo.run("init", STANDING).exits(2).err
    assert "goes only with" in repo.run("init", "--standing", "-m", "Add x.").exits(2).err
