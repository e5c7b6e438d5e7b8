"""The action, the workflows and the GitLab recipe, run as their forges would run them."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.support import CHECKOUT, GATE_CHECK, GOOD, gate, posix_only
from tests.teams import branch, break_total, finish_task, move_main, write_shop, write_standing

pytestmark = posix_only
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())
# The two commands of the workflow that the first release told its users to copy.
RELEASED_STEPS = (
    '--approve --reverify --shard "$SHARD" --junit "$RUNNER_TEMP/gates.xml"',
    'report --strict --base "$BASE" >>"$GITHUB_STEP_SUMMARY"',
)


def job_for(repo, name="job"):
    """A fresh clone at the commit that `repo` is on, with a runner's variables."""
    repo.git("clone", "-q", ".", f"../{name}")
    job = repo.at(f"../{name}")
    job.env = repo.env | {
        "GITHUB_ACTIONS": "true",
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(repo.home),
        "GITHUB_STEP_SUMMARY": str(repo.base / f"{name}.md"),
    }
    return job


def run_action(job, **inputs):
    context = {f"inputs.{name}": about["default"] for name, about in ACTION["inputs"].items()}
    context |= {f"inputs.{name.replace('_', '-')}": value for name, value in inputs.items()}
    context["github.base_ref"] = "main"
    (step,) = ACTION["runs"]["steps"]
    assert "${{" not in step["run"]
    env = {"GITHUB_ACTION_PATH": str(CHECKOUT)}
    for name, expression in step["env"].items():
        choices = [context.get(word.strip()) for word in expression.strip("${} ").split("||")]
        env[name] = next(filter(None, choices), "")
    return job.call(["bash", "-eo", "pipefail", "-c", step["run"]], env=env)


def test_the_action_gives_the_verdict_and_the_summary(repo):
    write_shop(repo)
    branch(repo)
    finish_task(repo, "one")
    move_main(repo)
    job = job_for(repo)
    run_action(job).exits(0)
    assert "## ALL MET" in repo.read("../job.md")
    break_total(job)
    done = run_action(job, shard="2/2", junit="../gates.xml", jobs="2", timeout="5m").exits(1)
    assert "::error file=gates/standing.md," in done.err
    assert "test_total" in repo.read("../gates.xml")


def test_the_action_can_require_a_ledger(repo):
    job = job_for(repo)
    run_action(job).exits(0)
    run_action(job, require_ledger="true").exits(1)
    run_action(job, require_ledger="yes").exits(2)
    assert "$(touch x)" in run_action(job, base="$(touch x)").exits(2).err
    assert not job.exists("x")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes(repo):
    """It reads the action through the workflow that calls it, and its script through shellcheck."""
    for name in ("action.yml", ".github/workflows/gates.yml"):
        repo.write(name, (CHECKOUT / name).read_bytes())
    repo.write(
        ".github/workflows/copy.yml", (CHECKOUT / "references/github-actions.yml").read_bytes()
    )
    repo.call(["actionlint"]).exits(0)
    repo.edit("require-ledger", "no-such-input", ".github/workflows/gates.yml")
    repo.call(["actionlint"]).exits(1)
    if shutil.which("shellcheck"):
        script = ACTION["runs"]["steps"][0]["run"]
        subprocess.run(["shellcheck", "--shell=bash", "-"], input=script.encode(), check=True)


def test_the_gitlab_recipe(repo):
    recipe = re.search(
        r"(?s)## GitLab.*?```yaml\n(.*?)```", (CHECKOUT / "references/ci.md").read_text()
    )
    definition = yaml.safe_load(recipe[1])["gates"]
    script = "\n".join(line for line in definition["script"] if "pip install" not in line)
    script = script.replace("gate-check", shlex.join(GATE_CHECK))
    write_shop(repo)
    branch(repo)
    break_total(repo)
    repo.commit()
    repo.git("clone", "-q", "--single-branch", ".", "../job")
    job = repo.at("../job")
    env = {
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_PROJECT_URL": str(repo.root),
    }
    job.call(["sh", "-ec", script], env=env).exits(1)
    assert "test_total" in job.read(definition["artifacts"]["reports"]["junit"])


def released_workflow(repo):
    """The exit codes of both steps, in both jobs."""
    codes = []
    for shard in (1, 2):
        job = job_for(repo, f"job{shard}")
        env = {"SHARD": f"{shard}/2", "BASE": "origin/main"}
        for step in RELEASED_STEPS:
            codes.append(job.sh(f"{shlex.join(GATE_CHECK)} {step}", env=env).code)
    return codes


@pytest.mark.parametrize("has_standing_gates", [False, True])
def test_the_released_workflow_passes_a_good_pull_request_after_main_has_moved(
    repo, has_standing_gates
):
    if has_standing_gates:
        write_standing(repo, GOOD)
        repo.commit()
    branch(repo)
    repo.ledger(GOOD, gate("G2", BY="qa"))
    repo.run("attest", "GATES:G2", "--by", "qa", "-m", "it reads well").exits(0)
    repo.pass_all()
    repo.commit()
    move_main(repo)
    assert released_workflow(repo) == [0, 0, 0, 0]
    assert "left to their own jobs" in repo.read("../job2.md")


def test_the_released_workflow_passes_a_project_with_no_ledger(repo):
    branch(repo)
    repo.commit()
    move_main(repo)
    assert released_workflow(repo) == [0, 0, 0, 0]


def test_the_released_workflow_still_fails_a_bad_pull_request(repo):
    branch(repo)
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    move_main(repo, lambda main: main.write("app.txt", "broken\n"))
    assert released_workflow(repo) == [1, 1, 0, 0]


def test_the_released_workflow_still_fails_an_attestation_that_the_branch_outdated(repo):
    branch(repo)
    repo.ledger(gate("G2", BY="qa"))
    repo.run("attest", "G2", "--by", "qa", "-m", "it reads well").exits(0)
    repo.write("app.txt", "changed since\n")
    repo.commit()
    move_main(repo)
    assert released_workflow(repo)[:2] == [1, 1]


def test_a_report_with_no_shard_before_it_judges_every_gate(repo):
    branch(repo)
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    move_main(repo)
    job_for(repo).run("report", "--base", "origin/main").exits(1)
