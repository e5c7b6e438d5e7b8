"""Showing, in a copy of the project, that a gate fails without the work."""
