"""Copying very many files on several cores.

It takes processes: threads would spend what they gain on handing over the interpreter's lock.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from gate_check.proof import file_copy
from gate_check.proof.file_copy import Pair, Signature
from gate_check.proof.scratch_folder import remove

_MOST_PROCESSES = 4
_FILES_WORTH_A_PROCESS = 2000


def copy_each(pairs: list[Pair]) -> list[Signature | None]:
    """As `file_copy.copy_each`."""
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(pairs) // _FILES_WORTH_A_PROCESS)
    if count < 2:
        return file_copy.copy_each(pairs)
    size = len(pairs) // count + 1
    own, *shares = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    with ExitStack() as clean_up:
        children = [_start_child(share, clean_up) for share in shares]
        signatures = file_copy.copy_each(own)
        for child, share in zip(children, shares, strict=True):
            signatures += _signatures_from(child, share)
    return signatures


def _start_child(share: list[Pair], clean_up: ExitStack) -> "subprocess.Popen[bytes]":
    script = Path(__file__).with_name("copy_child.py")
    # Writing to a pipe would wait for the child to start.
    with tempfile.TemporaryFile() as request:
        request.write(json.dumps(share).encode())
        request.seek(0)
        same_encoding = f"-Xutf8={sys.flags.utf8_mode}"  # or it could spell a name otherwise
        child = subprocess.Popen(
            [sys.executable, "-I", "-S", same_encoding, str(script), str(script.parents[2])],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    clean_up.enter_context(child)
    clean_up.callback(child.kill)
    return child


def _signatures_from(child: "subprocess.Popen[bytes]", share: list[Pair]) -> list[Signature | None]:
    """Whatever the child has not copied is tried again here, where a fault can be reported."""
    answer, _ = child.communicate()
    rows = [None] * len(share)
    if child.returncode == 0:
        rows = json.loads(answer)
    signatures: list[Signature | None] = []
    for (source, target), row in zip(share, rows, strict=True):
        if row:
            signatures.append(Signature(*row))
        else:
            remove(target)
            signatures += file_copy.copy_each([(source, target)])
    return signatures
