"""A person's game, in a terminal or a window."""
