"""Gates, hooks and faults: ways to put a cluster into a state, and keep it there."""
