"""The gates and tests as they were agreed, and how the ledgers have departed from that."""
