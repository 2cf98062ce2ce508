"""The database that a fleet's counts are collected in."""
