"""The trained detector as a file."""
