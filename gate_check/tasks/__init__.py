"""The beginning and end of a task: new ledgers, imported plans, and closing."""
