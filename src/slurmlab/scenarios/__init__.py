"""Scenarios: from a folder to the files that configure a cluster."""
