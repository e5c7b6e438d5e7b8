"""One verdict for a branch, from git and from what is run here."""
