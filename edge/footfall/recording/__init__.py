"""Counting a video file: `footfall count`."""
