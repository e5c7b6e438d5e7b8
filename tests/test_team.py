"""A team's week: a bare origin, three clones, and a forge that checks each merge commit."""

import json
import os
import shutil

import pytest

from tests.support import gate, posix_only
from tests.teams import STANDING, branch, do_task, first_section, write_shop

pytestmark = posix_only
PNPM = os.path.join(os.environ.get("HOSTS_PREFIX", ""), "bin/pnpm")


def clone(origin, name):
    origin.git("clone", "-q", ".", f"../{name}")
    return origin.at(f"../{name}")


def commit_through_the_hook(person):
    person.git("add", "-A")
    person.git("commit", "-qm", "step")


def check_pull_request(origin, name):
    """As a forge does it: a fresh clone, at the merge of the branch into main."""
    job = clone(origin, "job")
    job.git("switch", "-q", "--detach", "origin/main")
    job.git("merge", "-q", "--no-ff", "-m", "merge", f"origin/{name}")
    done = job.run("ci", "--base", "origin/main", "--approve", "--json")
    assert job.git("status", "--porcelain", "--ignored") == ""
    shutil.rmtree(job.root)
    return done


def land(forge, name, how):
    """git exits 1 on a conflict, which fails the test."""
    forge.git("fetch", "-q")
    if how == "merge":
        forge.git("merge", "-q", "--no-ff", "-m", name, f"origin/{name}")
    elif how == "squash":
        forge.git("merge", "-q", "--squash", f"origin/{name}")
        forge.git("commit", "-qm", name)
    else:
        forge.git("switch", "-q", name)
        forge.git("rebase", "-q", "main")
        forge.git("switch", "-q", "main")
        forge.git("merge", "-q", "--ff-only", name)
    forge.git("push", "-q")


def test_three_tasks_land_by_merge_squash_and_rebase(repo):
    write_shop(repo)
    repo.git("clone", "-q", "--bare", ".", "../origin.git")
    origin = repo.at("../origin.git")
    forge = clone(origin, "forge")
    people = {how: clone(origin, how) for how in ("merge", "squash", "rebase")}
    standing = repo.read(STANDING)

    for name, person in people.items():
        person.run("install", "pre-commit", "--allow-unmet").exits(0)
        branch(person, name)
        do_task(person, name, gate("G2", BY="qa"))
        commit_through_the_hook(person)  # GATES.md is in every branch's history
        person.run("attest", "G2", "--by", "qa", "-m", "it reads well").exits(0)
        person.run("finish").exits(0)
        commit_through_the_hook(person)
        person.git("push", "-q", "origin", name)

    bystander = clone(origin, "bystander")
    bystander.run("install", "pre-commit").exits(0)
    for name in people:
        report = check_pull_request(origin, name).exits(0).json
        assert [one["id"] for one in report["results"]] == ["GATES:G1", "standing:S1"]
        assert report["gates"][0]["proof"] == "PROVEN"
        assert report["disclosures"] == []
        land(forge, name, how=name)

        hotfix = f"hotfix-after-{name}"
        bystander.git("fetch", "-q")
        bystander.git("switch", "-qc", hotfix, "origin/main")
        bystander.append(f"# {hotfix}\n", "shop.py")
        commit_through_the_hook(bystander)
        bystander.git("push", "-q", "origin", hotfix)
        assert check_pull_request(origin, hotfix).exits(0).json["verdict"] == "met"
        land(forge, hotfix, how="squash")

    assert len(list(forge.root.glob("gates/closed/*/GATES.md"))) == 3
    assert forge.read(STANDING) == standing
    forge.run("ci", "--base", "origin/main", "--approve").exits(0)
    for person in people.values():
        person.git("switch", "-q", "main")
        person.git("pull", "-q")
        report = person.run("--json").exits(0).json
        assert report["disclosures"] == []
        assert person.git("status", "--porcelain") == ""


@pytest.mark.skipif(not os.path.isabs(PNPM), reason="needs HOSTS_PREFIX, for pnpm")
def test_moving_from_npm_to_pnpm_takes_one_line(repo):
    repo.env["PATH"] += os.pathsep + os.path.dirname(PNPM)
    repo.env["npm_config_update_notifier"] = "false"
    scripts = {"test": "node --test", "lint": "node --check sum.test.js"}
    repo.write("package.json", json.dumps({"name": "app", "scripts": scripts}))
    repo.write("sum.test.js", "require('node:test')('sum', () => {})\n")
    repo.write(".gitignore", "node_modules\n")
    repo.run("init", "--standing").exits(0)
    repo.pass_all()
    repo.commit()

    branch(repo)
    repo.call(["pnpm", "install", "--offline"]).exits(0)
    repo.edit("`npm ", "`pnpm ", STANDING)
    repo.commit()
    assert "2 changes unexplained" in repo.run("ci", "--base", "main", "--approve").exits(1).out
    repo.append("\nAMENDED: S1, S2 we moved to pnpm\n", STANDING)
    repo.commit()
    done = repo.run("ci", "--base", "main", "--approve").exits(0)
    assert first_section(done.out).count("we moved to pnpm") == 2
    assert "2 checks ran here" in done.out


def test_a_task_with_the_templates_title_is_retired_under_its_first_gates(repo):
    repo.ledger(gate("G1", "test -f one.txt", title="refunds work"), title="Gates: <the task>")
    repo.write("one.txt", "")
    assert repo.run("finish", "--approve", "--json").json["retired_to"].endswith("-refunds-work")
