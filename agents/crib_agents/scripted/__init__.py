"""Players that use no neural network."""
