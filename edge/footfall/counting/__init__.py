"""From paths to counts."""
