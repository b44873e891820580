"""The champion's trainer."""
