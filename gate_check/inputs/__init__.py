"""The files that a gate's evidence depends on."""
