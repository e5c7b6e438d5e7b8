"""Reading a stored record, and writing it again."""

import json

from gate_check.base import records


def written_again(record_type, stored):
    return json.loads(records.to_json(records.decode(record_type, stored)))


def assert_holds(written, stored):
    """A later release may add fields to a record, and may drop or change none."""
    if not isinstance(stored, dict):
        assert written == stored
        return
    for name, value in stored.items():
        assert_holds(written[name], value)
