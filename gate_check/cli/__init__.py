"""The command line: options in, text and an exit code out."""

COMPLETION_VARIABLE = "_GATE_CHECK_COMPLETE"
