import re
import sys

from tests.support import CHECKOUT, GOOD, posix_only


@posix_only
def test_the_manuals_way_to_bisect_finds_the_commit_that_broke_a_gate(repo):
    manual = (CHECKOUT / "references/evidence.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"(?m)^git bisect run .*", manual)
    launcher = f'#!/bin/sh\nexec "{sys.executable}" -P -m gate_check "$@"\n'
    repo.write("../bin/gate-check", launcher).chmod(0o755)
    repo.env["PATH"] = f"{repo.base}/bin:{repo.env['PATH']}"
    repo.ledger(GOOD)
    commits = []
    for number, text in enumerate(["good", "good", "good", "bad", "bad", "bad"]):
        repo.write("app.txt", f"{text} {number}\n")
        repo.run("--approve")
        repo.commit()
        commits.append(repo.git("rev-parse", "HEAD").strip())
    repo.git("bisect", "start", commits[-1], commits[0])
    repo.sh(command).exits(0)
    assert repo.git("rev-parse", "refs/bisect/bad").strip() == commits[3]
