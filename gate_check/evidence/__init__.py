"""What a gate's evidence is worth: its line, its state, its last run, and attestations."""
