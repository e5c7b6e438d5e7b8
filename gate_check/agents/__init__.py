"""The agents that call gate-check: who is calling, and the roles that one can be given."""
