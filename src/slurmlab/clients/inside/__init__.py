"""Programs that run in the client's image, by its Python and on the standard library alone."""
