"""Resolving, approving, running and proving checks."""
