"""Helpers that know nothing of ledgers: errors, text, digests, globs and stored records."""
