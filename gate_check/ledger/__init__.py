"""Ledgers: finding, parsing, editing and linting them."""
