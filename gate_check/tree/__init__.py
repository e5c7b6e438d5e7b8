"""Ledgers taken together: the verdict, the Depth Tree, leases and waves."""
