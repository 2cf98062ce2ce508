"""Scores square zones in the middle of the picture against MOTChallenge labels.

A true visit is any run of frames in which the labelled feet are inside the zone, with no dead band.
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from footfall.model.bundle import load_model
from footfall.recording.count import count_video
from footfall.site import load_site
from footfall.site.geometry import Zone
from footfall_tools.clips import is_pedestrian, read_labels

SIDES = (0.2, 0.3, 0.4, 0.5)  # of the picture's width and height
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def score_zones(video: Path, truth_file: Path, site_file: Path | None) -> None:
    zones = tuple(Zone(str(side), tuple(map(tuple, (0.5 + side / 2 * SQUARE).tolist()))) for side in SIDES)
    summary = count_video(video, replace(load_site(site_file), zones=zones), load_model()).summary
    rows = read_labels(truth_file)
    rows = rows[is_pedestrian(rows)]
    _, track, left, top, width, height = rows[np.lexsort(rows.T[:2]), :6].T
    from_middle = np.abs(np.column_stack([left + width / 2, top + height]) / summary.size - 0.5).max(axis=1)
    for side, use in zip(SIDES, summary.activity.zones.values(), strict=True):
        inside = from_middle < side / 2
        visits = inside.sum() - (inside[1:] & inside[:-1] & (track[1:] == track[:-1])).sum()
        occupancy = inside.sum() / summary.stats.frames
        pairs = {
            "entered": (use.entered, visits),
            "occupancy": (use.mean_occupancy or 0, occupancy),
            "dwell": (use.mean_dwell_s or 0, occupancy * summary.duration_s / visits),
        }
        print(f"{side:.0%}:", *(f"{name} {a:.3g} for {b:.3g} ({a / b - 1:+.1%})" for name, (a, b) in pairs.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("truth_file", type=Path, help="its gt.txt")
    parser.add_argument("site_file", type=Path, nargs="?", help="a site file that gives the perspective")
    options = parser.parse_args()
    score_zones(options.video, options.truth_file, options.site_file)


if __name__ == "__main__":
    main()
