"""The running service: `footfall run`, and the commands that talk to it."""
