"""A pedestrian counter for a Raspberry Pi and a fixed street camera."""
