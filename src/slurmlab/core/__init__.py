"""Errors, the clock, shells, processes, locks, paths and YAML."""
