"""Options, selection, fixtures and the verdict. Only this package imports pytest."""
