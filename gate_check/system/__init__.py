"""The machine: files, git, locks, processes, the environment and this installation."""
