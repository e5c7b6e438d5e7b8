"""A status as JSON, Markdown, JUnit XML and drawings."""
