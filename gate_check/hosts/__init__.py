"""Agent hosts and git: what their hooks decide, and how the hooks and the skill are installed."""
