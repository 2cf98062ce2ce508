"""Labels footage with a neural detector, so that nobody has to."""
