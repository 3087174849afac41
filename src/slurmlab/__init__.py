"""A real multi-node Slurm in containers, and checks of what it does."""
