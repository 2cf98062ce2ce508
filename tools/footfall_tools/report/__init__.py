"""Flows by hour and by day, as CSV and as a page."""
