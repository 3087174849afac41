"""Programs that run in a lab's hosts, by their Python and on the standard library alone."""
