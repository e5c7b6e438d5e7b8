import random

import pytest

from tests.stress.targets import SEEDS, TARGETS

FOUND_BY_FUZZING = {
    "ledger": [b"- [ ] G1: a\n  CHECK: b\n  EXPECT: `c`\nprose\n"],
}


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_input(name):
    chance = random.Random(name)
    for data in FOUND_BY_FUZZING.get(name, []):
        TARGETS[name](data)
    for _ in range(500):
        data = chance.choice(SEEDS[name])
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(data))
            donor = chance.choice(SEEDS[name])
            start = chance.randint(0, len(donor))
            insert = chance.choice(
                [donor[start : start + chance.randint(1, 30)], chance.randbytes(1), b""]
            )
            data = data[:at] + insert + data[at + chance.randint(0, 3) :]
        TARGETS[name](data)
