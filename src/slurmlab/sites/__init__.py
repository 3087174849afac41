"""Acceptance of a real site: reaching it, and the guards on all that is done there."""
