"""gate-check. Its command line and JSON are the public interface. Every module is private."""

import os
import sys

__version__ = "0.2.0"

# What our reports start with, so that one saved in a project is known not to be an input.
JSON_MARK = {"schema": 1, "tool": "gate-check"}
REPORT_MARK = "<!-- gate-check report -->"


def _ignore_relative_pythonpath() -> None:
    """Take the folders that PYTHONPATH names by an empty or relative entry off `sys.path`.

    They are in the project, whose modules would stand in for the standard library's. This is the
    first of our code to run, however we are started. Checks still get PYTHONPATH as it was.
    """
    search_path = os.environ.get("PYTHONPATH")
    if not search_path:
        return
    entries = search_path.split(os.pathsep)
    trusted = {os.path.normpath(entry) for entry in entries if os.path.isabs(entry)}
    trusted.add(os.path.dirname(os.path.dirname(__file__)))  # we came from there
    try:
        unwanted = {os.path.abspath(entry) for entry in entries} - trusted
    except OSError:
        return  # the current folder is gone, so nothing can come from it
    sys.path[:] = [folder for folder in sys.path if folder not in unwanted]


_ignore_relative_pythonpath()
