"""gate-check. Its command line and JSON are the public interface. Every module is private."""

__version__ = "0.1.0"

# What our reports start with, so that one saved in a project is known not to be an input.
JSON_MARK = {"schema": 1, "tool": "gate-check"}
REPORT_MARK = "<!-- gate-check report -->"
