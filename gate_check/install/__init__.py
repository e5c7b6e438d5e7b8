"""Installing the skill and the hooks, and trying an installation."""
