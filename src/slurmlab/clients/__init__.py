"""The conformance kit: puts a Slurm client through the situations that break real ones."""
