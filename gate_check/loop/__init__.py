"""Driving agents to a finish: the next step, its brief, the limits, and the backends that work."""
