"""Turns the tracker's paths into counts: lines, zones, flows, speed and intervals."""
