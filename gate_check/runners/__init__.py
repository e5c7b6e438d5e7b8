"""What gate-check knows of test runners: their output, their commands and their files."""
