"""Setting up the real hook managers as their users do, and following what gate-check prints."""

import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.support import CHECKOUT, GATE_CHECK

needs_managers = pytest.mark.skipif(
    not os.environ.get("HOSTS_PREFIX"),
    reason="run tests/hosts/install.sh DIR and set HOSTS_PREFIX=DIR",
)
FRAMEWORK_CONFIG = ".pre-commit-config.yaml"
# It needs no package index, unlike the hook in our manifest.
LOCAL_HOOK = """\
repos:
- repo: local
  hooks:
  - name: gate-check
    entry: gate-check hook pre-commit
    language: system
    pass_filenames: false
    always_run: true
    id: gate-check
"""
LEFTHOOK_CONFIG = "pre-commit:\n  commands:\n    lint:\n      run: 'true'\n"


def put_programs_on_path(repo):
    script = (
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(CHECKOUT))} exec {shlex.join(GATE_CHECK)} "$@"\n'
    )
    repo.write("../bin/gate-check", script).chmod(0o755)
    for name in ("husky", "lefthook", "node", "prettier"):
        (repo.base / "bin" / name).symlink_to(Path(os.environ["HOSTS_PREFIX"], "bin", name))
    repo.env["PATH"] = f"{repo.base / 'bin'}{os.pathsep}{repo.env['PATH']}"


def set_up_husky(repo):
    repo.write("package.json", '{"name": "app", "devDependencies": {"husky": "9.1.7"}}\n')
    repo.sh("husky init").exits(0)
    repo.write(".husky/pre-commit", "true\n")


def set_up_lefthook(repo):
    repo.write("lefthook.yml", LEFTHOOK_CONFIG)
    repo.sh("lefthook install").exits(0)


def set_up_framework(repo):
    repo.write(FRAMEWORK_CONFIG, "repos: []\n")
    repo.sh("pre-commit install").exits(0)


def set_up_framework_entry(repo):
    repo.write(FRAMEWORK_CONFIG, LOCAL_HOOK)
    repo.sh("pre-commit install").exits(0)


SET_UP = {
    "husky": set_up_husky,
    "lefthook": set_up_lefthook,
    "framework": set_up_framework,
    "framework-entry": set_up_framework_entry,
}


def install_as_printed(repo, *options):
    done = repo.run("install", "pre-commit", *options)
    if done.code == 0:
        return
    file = Path(re.search("Refusing to touch (.*?): ", done.err)[1])
    first = re.search("run `(.*?)`; then", done.err)
    if first:
        repo.sh(first[1]).exits(0)
    if not done.out:
        repo.append(done.err.partition("add: ")[2], file)
        return
    if file.suffix == ".toml":
        repo.append(done.out, file)
    elif file.suffix == ".json":
        repo.write(file, "{" + done.out + "}")
    else:
        merged = merge(yaml.safe_load(repo.read(file)) or {}, yaml.safe_load(done.out))
        repo.write(file, yaml.safe_dump(merged, width=1000))
    repo.sh(done.err.partition("then run: ")[2]).exits(0)


def merge(old, new):
    for key, value in new.items():
        if key in old:
            merge(old[key], value)
        else:
            old[key] = value
    return old


def commit_all(repo, **options):
    return repo.sh("git add -A && git commit --allow-empty -m try", **options)
