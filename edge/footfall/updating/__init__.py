"""Takes signed models and geometry from the link, and keeps what is in force."""
