"""Draws labelled streets, as stills to train on and as clips with exact tracks."""
