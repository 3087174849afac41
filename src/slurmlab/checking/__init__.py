"""The pytest side: fixtures, outcomes and evidence."""
