"""Puts the totals of a surveyed recording into the database."""
