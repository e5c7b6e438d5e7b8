"""The Depth Tree: its shape, its progress, and the parts that a command can ask about."""
