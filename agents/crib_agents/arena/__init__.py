"""Matches and tournaments, with their statistics and reports."""
