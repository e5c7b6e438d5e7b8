"""The commit hook under the real husky, lefthook and pre-commit framework."""

import os
import re
import shutil

import pytest

from tests.hook_managers import (
    FRAMEWORK_CONFIG,
    LEFTHOOK_CONFIG,
    LOCAL_HOOK,
    SET_UP,
    commit_all,
    install_as_printed,
    needs_managers,
    put_programs_on_path,
)
from tests.support import CHECKOUT, GOOD, posix_only

pytestmark = [posix_only, needs_managers]
REINSTALL = {
    "husky": "husky",
    "lefthook": "lefthook install",
    "framework": "pre-commit install",
    "framework-entry": "pre-commit install",
}


@pytest.fixture
def project(repo):
    put_programs_on_path(repo)
    repo.ledger(GOOD)
    return repo


def managed(project, manager):
    SET_UP[manager](project)
    install_as_printed(project)
    project.commit()
    return project


def assert_refused(project):
    text = commit_all(project).exits(1).text
    assert "UNMET GATES:G1" in text
    assert "commit refused" in text
    return text


def diagnosis(project, **options):
    findings = project.run("doctor", "--json", **options).json["findings"]
    (finding,) = [one for one in findings if one["subject"] == "commit hook"]
    return finding["level"], finding["message"]


def problem(project, **options):
    level, message = diagnosis(project, **options)
    assert level == "problem", message
    return message


def assert_doctor_mends_it(project):
    """A commit gets through, doctor says so, and its remedy puts an end to that."""
    commit_all(project).exits(0)
    project.sh(problem(project).rpartition("run: ")[2]).exits(0)
    assert diagnosis(project)[0] == "ok"
    assert_refused(project)


@pytest.mark.parametrize("manager", SET_UP)
def test_following_the_installer_guards_commits_also_after_a_reinstall(project, manager):
    managed(project, manager)
    assert "Already installed" in project.run("install", "pre-commit").exits(0).out
    assert diagnosis(project)[0] == "ok"
    for step in ("true", REINSTALL[manager]):
        project.sh(step).exits(0)
        project.append("more\n", "app.txt")
        assert_refused(project)
        project.pass_all()
        commit_all(project).exits(0)


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
def test_in_a_clone_where_the_manager_is_not_installed_yet(project, manager):
    SET_UP[manager](project)
    project.commit()
    project.git("clone", "-q", ".", "../clone")
    clone = project.at("../clone")
    install_as_printed(clone)
    assert_refused(clone)
    clone.sh(REINSTALL[manager]).exits(0)
    assert_refused(clone)


@pytest.mark.parametrize(
    "commit",
    [
        "git commit --allow-empty -m x",
        "git commit --amend --allow-empty -m x",
        "git rm -q app.txt; git commit -m x",
        "echo more >>app.txt; git commit -am x",
        "mkdir sub; cd sub; echo more >>../app.txt; git commit -m x ../app.txt",
    ],
)
def test_lefthook_runs_our_entry_on_every_commit(project, commit):
    managed(project, "lefthook")
    assert "UNMET GATES:G1" in project.sh(commit).exits(1).text


@pytest.mark.parametrize(
    ("name", "content"),
    [("lefthook.toml", ""), ("lefthook.json", "{}"), (".config/lefthook.yaml", "")],
)
def test_the_entry_is_printed_in_the_form_of_lefthooks_file(project, name, content):
    project.write(name, content)
    install_as_printed(project)
    project.commit()
    assert_refused(project)
    assert diagnosis(project)[0] == "ok"


def shim_in_front_of_lefthook(project):
    """As an installer that does not know lefthook leaves it."""
    SET_UP["lefthook"](project)
    project.sh("mv lefthook.yml .git/hooks/pre-commit ..").exits(0)
    project.run("install", "pre-commit").exits(0)
    project.sh("mv ../lefthook.yml .; mv ../pre-commit .git/hooks/pre-commit.before-gate-check")


def hook_files(project):
    names = os.listdir(project.root / ".git/hooks")
    return sorted(name for name in names if not name.endswith(".sample"))


@pytest.mark.parametrize("was_renamed", [False, True])
def test_a_shim_that_lefthook_displaces_is_a_problem_with_a_remedy(project, was_renamed):
    shim_in_front_of_lefthook(project)
    if was_renamed:
        project.sh("lefthook install").exits(0)
        commit_all(project).exits(0)
    assert re.search("lefthook .* aside.*install pre-commit$", problem(project))
    install_as_printed(project)
    assert_refused(project)
    assert diagnosis(project)[0] == "ok"


def test_uninstall_removes_a_shim_that_lefthook_has_renamed(project):
    shim_in_front_of_lefthook(project)
    project.sh("lefthook install").exits(0)
    assert "pre-commit.old" in project.run("uninstall", "pre-commit").exits(0).out
    assert hook_files(project) == ["pre-commit"]


def test_uninstall_leaves_the_users_hook_for_lefthook_to_put_back(project):
    theirs = "#!/bin/sh\necho theirs\n"
    project.write(".git/hooks/pre-commit", theirs).chmod(0o755)
    project.run("install", "pre-commit").exits(0)
    SET_UP["lefthook"](project)
    project.run("uninstall", "pre-commit").exits(0)
    project.sh("lefthook uninstall").exits(0)
    assert hook_files(project) == ["pre-commit"]
    assert project.read(".git/hooks/pre-commit") == theirs


@pytest.mark.parametrize(
    ("manager", "file"),
    [
        ("husky", ".husky/pre-commit"),
        ("lefthook", "lefthook.yml"),
        ("framework-entry", FRAMEWORK_CONFIG),
    ],
)
def test_an_entry_is_the_users_to_change(project, manager, file):
    managed(project, manager)
    assert (
        f"{file}: is yours to edit; delete" in project.run("uninstall", "pre-commit").exits(1).err
    )
    refusal = project.run("install", "pre-commit", "--allow-unmet").exits(1).err
    assert f"{file}: is yours to edit; add" in refusal


def test_doctor_in_a_new_worktree_that_lacks_huskys_stubs(project):
    managed(project, "husky")
    project.git("worktree", "add", "-q", "../linked")
    project.write("../linked/sub/file", "")
    assert_doctor_mends_it(project.at("../linked/sub"))


@pytest.mark.parametrize("manager", ["husky", "lefthook", "framework-entry"])
def test_doctor_in_a_clone_where_the_manager_is_not_installed(project, manager):
    managed(project, manager)
    project.git("clone", "-q", ".", "../clone")
    assert_doctor_mends_it(project.at("../clone"))


@pytest.mark.parametrize(
    ("manager", "file"),
    [
        ("husky", ".husky/_/pre-commit"),
        ("lefthook", ".git/hooks/pre-commit"),
        ("framework", ".git/hooks/pre-commit"),
        ("framework", ".git/hooks/pre-commit.legacy"),
        ("framework-entry", ".git/hooks/pre-commit"),
    ],
)
def test_doctor_sees_a_hook_file_that_is_not_executable(project, manager, file):
    managed(project, manager)
    (project.root / file).chmod(0o644)
    assert_doctor_mends_it(project)


@pytest.mark.parametrize(
    ("manager", "variable", "value"),
    [
        ("husky", "HUSKY", "0"),
        ("lefthook", "LEFTHOOK", "0"),
        ("lefthook", "LEFTHOOK", "false"),
        ("lefthook", "LEFTHOOK_EXCLUDE", "lint,gate-check"),
        ("framework-entry", "SKIP", "ruff, gate-check"),
    ],
)
def test_doctor_sees_a_variable_that_switches_it_off(project, manager, variable, value):
    managed(project, manager)
    env = {variable: value}
    commit_all(project, env=env).exits(0)
    remedy = problem(project, env=env).rpartition("run: ")[2]
    assert "UNMET" in project.sh(f"{remedy}; git commit --allow-empty -m x", env=env).exits(1).text


def test_a_variable_of_another_manager_is_no_problem(project):
    managed(project, "framework")
    project.env |= {"HUSKY": "0", "LEFTHOOK": "0", "SKIP": "gate-check"}
    assert diagnosis(project)[0] == "ok"
    assert_refused(project)


def test_doctor_sees_husky_switched_off_in_its_startup_file(project):
    managed(project, "husky")
    startup = project.write("../home/.config/husky/init.sh", "export HUSKY=0\n")
    commit_all(project).exits(0)
    assert problem(project).endswith(f"delete that line from {startup.resolve()}")


@pytest.mark.parametrize(
    "config",
    [
        LOCAL_HOOK + "    stages: [pre-push]\n",
        LOCAL_HOOK + "    stages:\n    - manual  # not pre-commit\n",
        "default_stages: [pre-push]\n" + LOCAL_HOOK,
    ],
    ids=["inline", "list", "default"],
)
def test_doctor_sees_a_framework_hook_in_another_stage(project, config):
    managed(project, "framework-entry")
    project.write(FRAMEWORK_CONFIG, config)
    commit_all(project).exits(0)
    line = re.search("give it `(.*?)`", problem(project))[1]
    project.write(FRAMEWORK_CONFIG, config.partition("    stages")[0] + f"    {line}\n")
    assert diagnosis(project)[0] == "ok"
    assert_refused(project)


def test_doctor_sees_the_framework_installed_for_another_stage(project):
    project.write(FRAMEWORK_CONFIG, "default_install_hook_types: [pre-push]\n" + LOCAL_HOOK)
    project.sh("pre-commit install").exits(0)
    assert_doctor_mends_it(project)


@pytest.mark.parametrize(
    ("local", "key"),
    [
        ("pre-commit:\n  skip: true\n", "skip"),
        ("pre-commit:\n  exclude_tags: [gate-check]\n", "exclude_tags"),
        ("pre-commit:\n  commands:\n    gate-check:\n      glob: '*.js'\n", "glob"),
    ],
)
def test_doctor_sees_a_condition_that_makes_lefthook_skip_it(project, local, key):
    managed(project, "lefthook")
    project.write("lefthook-local.yml", local)
    commit_all(project).exits(0)
    assert re.search(f"delete `{key}` from .*lefthook-local.yml", problem(project))
    (project.root / "lefthook-local.yml").unlink()
    assert diagnosis(project)[0] == "ok"
    assert_refused(project)


def test_doctor_sees_a_lefthook_entry_that_needs_staged_files(project):
    SET_UP["lefthook"](project)
    project.append("  jobs:\n    - run: gate-check hook pre-commit\n", "lefthook.yml")
    project.commit()
    commit_all(project).exits(0)
    assert "when nothing is staged; delete its entry" in problem(project)
    project.write("lefthook.yml", LEFTHOOK_CONFIG)
    install_as_printed(project)
    project.commit()
    assert_refused(project)


@pytest.mark.parametrize("ending", ["|| true", "| cat"])
@pytest.mark.parametrize(
    ("manager", "file"), [("husky", ".husky/pre-commit"), ("lefthook", "lefthook.yml")]
)
def test_doctor_sees_an_entry_that_hides_the_refusal(project, manager, file, ending):
    managed(project, manager)
    entry = project.read(file).replace(" || exit 1", "")
    project.write(file, entry.replace("hook pre-commit", f"hook pre-commit {ending}"))
    commit_all(project).exits(0)
    assert "would not stop a commit" in problem(project)


def test_doctor_sees_a_framework_hook_that_is_only_for_some_files(project):
    managed(project, "framework-entry")
    config = re.sub(r" *always_run: true\n", "", LOCAL_HOOK) + "    files: '[.]js$'\n"
    project.write(FRAMEWORK_CONFIG, config)
    commit_all(project).exits(0)
    assert "always_run: true" in problem(project)


def test_doctor_sees_that_lefthook_itself_has_gone(project):
    program = project.base / "bin/lefthook"
    real = program.resolve()
    program.unlink()
    shutil.copy(real, program)
    managed(project, "lefthook")
    program.unlink()
    if shutil.which("lefthook", path=project.env["PATH"]):
        pytest.skip("another lefthook is on the PATH")
    assert "cannot find lefthook" in problem(project)


def test_the_frameworks_hook_installs_its_libraries_at_set_up(repo):
    source = repo.at("../source")
    for name in ("gate_check", "agents", "hooks", "references", "templates"):
        shutil.copytree(CHECKOUT / name, source.root / name)
    for name in (".pre-commit-hooks.yaml", ".gitignore", "pyproject.toml", "README.md", "SKILL.md"):
        shutil.copy(CHECKOUT / name, source.root)
    source.git("init", "-q")
    source.commit()
    revision = source.git("rev-parse", "HEAD").strip()
    config = f"repos:\n- repo: {source.root}\n  rev: {revision}\n  hooks:\n  - id: gate-check\n"
    repo.write(FRAMEWORK_CONFIG, config)
    repo.ledger(GOOD)
    index = {
        name: value
        for name, value in os.environ.items()
        if re.match(r"(?i)PIP_|SSL_|\w*_PROXY|\w*_CA_", name)
    }
    own_config = os.path.expanduser("~/.config/pip/pip.conf")
    if os.path.exists(own_config):
        index["PIP_CONFIG_FILE"] = own_config
    user = {"PYTHONPATH": ""}
    repo.sh("pre-commit install --install-hooks", env=user | index).exits(0)
    assert diagnosis(repo)[0] == "ok"

    offline = user | {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    refusal = commit_all(repo, env=offline).exits(1).text
    assert "UNMET GATES:G1" in refusal
    # This user has no gate-check but the one in the framework's environment.
    run = re.search("Run `(.*?)`", refusal)[1]
    repo.sh(f"{run} --approve", env=offline).exits(0)
    repo.sh("git add -A; echo broken >app.txt; git commit -m x", env=offline).exits(0)
    assert repo.read("app.txt") == "broken\n"

    commit_all(repo, env=offline).exits(1)
    repo.append("    args: [--allow-unmet]\n", FRAMEWORK_CONFIG)
    assert "1 gate still unmet" in commit_all(repo, env=offline).exits(0).text
