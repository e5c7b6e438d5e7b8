"""Retiring a task without `finish`, through `retire_driver.py`."""

import json
import sys

from tests.support import CHECKOUT


def drive(sandbox, action="retire", **options):
    driver = CHECKOUT / "tests" / "retire_driver.py"
    return sandbox.call([sys.executable, "-P", driver, json.dumps({"action": action, **options})])


def retire(sandbox, **options):
    return drive(sandbox, **options).exits(0).json
