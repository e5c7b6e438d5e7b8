"""What is worth a look in a task. Nothing here blocks, or changes an exit code."""
