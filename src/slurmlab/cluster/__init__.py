"""What any cluster offers to a check, and the options of a run."""
