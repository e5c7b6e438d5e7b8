"""What a failing check complains of, in a form that two runs on different files can share."""

import re

from gate_check.runners.lines import plain_lines
from gate_check.runners.summaries import TestRun

_MOST_FAULTS = 5000
_COMPLAINT = r"(?i)error|fail|warn|fatal|panic|would |\w\.\w+[:(]\d|^\s*\d+:\d+\s|^\s*-->"
# A count of the complaints, or a quoted line of source, changes with honest work.
_QUOTED_SOURCE = r"^[\s>]*+\d*+\s*+[|│](?!\s*+(?:Error|ERROR|Warning|WARNING)\b)"
_COUNT = r"(?i)^\W*+(?:found )?\d++ (?:errors?|problems?|warnings?|files?)\b"
_FOLDERS = r"[^\s:'\"(]*[/\\]"
_NUMBER = r"0x[0-9a-f]+|\d+"


def read(output: bytes, test_run: TestRun | None) -> list[str]:
    """One item for each failed test, or else for each line that reads as a complaint."""
    if test_run and (test_run.failed or test_run.unloadable):
        unnamed = test_run.failed + test_run.unloadable - len(test_run.failed_names)
        return [*test_run.failed_names, *["a test"] * min(unnamed, _MOST_FAULTS)]
    faults = []
    for _, whole_line in plain_lines(output):
        line = whole_line[:400]
        if re.search(_QUOTED_SOURCE, line) or re.search(_COUNT, line):
            continue
        if re.search(_COMPLAINT, line):
            # An edit moves line numbers, and a copy lies in another folder.
            faults.append(" ".join(re.sub(_NUMBER, "0", re.sub(_FOLDERS, "", line)).split()))
    return faults[:_MOST_FAULTS] + ["a line"] * (len(faults) // _MOST_FAULTS)
