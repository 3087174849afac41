"""Turns Slurm's text into data and back. It runs nothing."""
