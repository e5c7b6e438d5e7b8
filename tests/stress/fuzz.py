"""Fuzz one parser with atheris. `test_parsers_survive.py` runs the same targets on seeded input.

usage: pip install atheris; python -m tests.stress.fuzz TARGET [SECONDS]
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gate_check"]):
    from tests.stress.targets import SEEDS, TARGETS

with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(SEEDS[sys.argv[1]]):
        Path(corpus, str(number)).write_bytes(seed)
    seconds = sys.argv[2] if sys.argv[2:] else "120"
    atheris.Setup(
        [
            sys.argv[0],
            corpus,
            f"-artifact_prefix={tempfile.gettempdir()}/",
            f"-max_total_time={seconds}",
            "-max_len=2000",
            "-timeout=10",
        ],
        TARGETS[sys.argv[1]],
    )
    atheris.Fuzz()
