"""Advice on a ledger, and the fixes that change only its form."""
