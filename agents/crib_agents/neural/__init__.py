"""Players that use a neural network: its inputs, its layers, and search on top of it."""
