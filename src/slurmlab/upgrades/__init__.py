"""Rehearses an upgrade of Slurm under live jobs. docs/upgrade.md describes it."""
