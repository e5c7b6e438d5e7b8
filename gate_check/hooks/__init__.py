"""What the Stop, session-start and commit hooks decide."""
