"""Stands in for the model in the loop's tests.

It logs its launch in `../launches`. Then it runs the script for this launch of its role,
`../<role>.<number>.sh`, or else `../<role>.sh`. With neither, it does nothing.
"""

import json
import os
import sys
from pathlib import Path

LOG = Path("../launches")


def count_launches(role):
    if not LOG.exists():
        return 0
    roles = [json.loads(line)["role"] for line in LOG.read_text().splitlines()]
    return roles.count(role)


def main():
    role = os.environ["GATE_CHECK_ROLE"]
    number = count_launches(role) + 1
    launch = {
        "role": role,
        "ledger": os.environ["GATE_CHECK_LEDGER"],
        "brief": sys.stdin.read(),
        "pid": os.getpid(),
    }
    with LOG.open("a") as log:
        log.write(json.dumps(launch) + "\n")
    for script in (f"../{role}.{number}.sh", f"../{role}.sh"):
        if os.path.exists(script):
            os.execvp("sh", ["sh", script])


if __name__ == "__main__":
    main()
