"""From detections to paths."""
