"""The machine that the counter runs on: its board, its clock and systemd."""
