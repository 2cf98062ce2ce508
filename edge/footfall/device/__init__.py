"""The machine that the counter runs on: its clock, its health and systemd."""
