"""Reading what users write: files and variables."""
