"""Driving agents until the gates are met: the next step, its brief, the limits and the workers."""
