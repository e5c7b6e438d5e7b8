"""Who is at work on what: leases, waves and agent sessions."""
