"""From a frame to the people in it."""
