"""The last step of a task: run, replay, prove and retire."""
