"""What a gate's evidence is worth: the line, the inputs it is bound to, the state, the contract."""
