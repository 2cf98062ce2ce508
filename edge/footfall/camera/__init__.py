"""From a camera or a video file to frames."""
