"""The running service: `footfall run`, and the commands that speak to it."""
