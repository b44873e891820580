"""PPO against fixed opponents."""
