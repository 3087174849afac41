"""A Slurm client that knows neither Docker nor pytest."""
