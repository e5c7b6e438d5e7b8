"""Running checks. Commands that only read never import this package."""
