"""The programs that run coding agents, each in one module behind one protocol."""
