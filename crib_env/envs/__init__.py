"""The reinforcement-learning environments, as thin adapters over the engine."""
