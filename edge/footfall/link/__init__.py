"""From counts to the broker."""
