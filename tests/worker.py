"""Stands in for the model in the loop's tests: runs `../<role>.<nth launch>.sh`, or else `../<role>.sh`."""

import json
import os
import sys
from pathlib import Path

role, ledger, log = (
    os.environ["GATE_CHECK_ROLE"],
    os.environ["GATE_CHECK_LEDGER"],
    Path("../launches"),
)
earlier = (
    [json.loads(line)["role"] for line in log.read_text().splitlines()] if log.exists() else []
)
with log.open("a") as file:
    file.write(
        json.dumps({"role": role, "ledger": ledger, "brief": sys.stdin.read(), "pid": os.getpid()})
        + "\n"
    )
for script in (f"../{role}.{earlier.count(role) + 1}.sh", f"../{role}.sh"):
    if os.path.exists(script):
        os.execvp("sh", ["sh", script])
