"""Local history in `.gate-check/`: records, blobs and the journal."""
