"""Ledgers: finding, parsing and editing them."""
