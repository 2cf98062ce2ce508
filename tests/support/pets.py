"""The true crossings in the demo's clip, PETS 2009 S2L1 (J. Ferryman and A. Shahrokni, University of Reading).

They come from Anton Milan's boxes for that clip, by the counting rule in docs/site-file.md. A separate program applied
the rule, so nothing here depends on Footfall's output.
"""

import csv
import subprocess
from collections import Counter

from support.appliance import FOOTFALL

LINES = {
    "left": ([0.3, 0.0], [0.3, 1.0]),
    "middle": ([0.5, 0.0], [0.5, 1.0]),
    "right": ([0.7, 0.0], [0.7, 1.0]),
    "slanted": ([0.78, 0.72], [0.92, 0.46]),
    "side-road": ([0.74, 0.38], [0.92, 0.38]),
}
TRUE_IN_AND_OUT = {"left": (8, 11), "middle": (13, 17), "right": (15, 19), "slanted": (15, 10), "side-road": (2, 2)}
# Of the 112 crossings, six may be wrong. A few are so near the rule's margin that a good detector may go either way.
MOST_COUNT_ERROR = 0.06


def count_pets(video, folder, *options):
    """Run `footfall count` with the lines and no perspective. Returns the crossings in and out, by line."""
    site_file, crossings_file = folder / "pets.toml", folder / "crossings.csv"
    site_file.write_text(
        "".join(f'[[lines]]\nname = "{name}"\nfrom = {a}\nto = {b}\n' for name, (a, b) in LINES.items())
    )
    subprocess.run(
        [FOOTFALL, "count", video, "--config", site_file, "--crossings", crossings_file, *options], check=True
    )
    counts = Counter((row["line"], row["direction"]) for row in csv.DictReader(crossings_file.read_text().splitlines()))
    return {line: (counts[line, "in"], counts[line, "out"]) for line in LINES}


def count_error(counted):
    """As a share of the true crossings. Each line and direction is compared on its own, so errors cannot cancel."""
    pairs = [pair for line in counted for pair in zip(counted[line], TRUE_IN_AND_OUT[line], strict=True)]
    return sum(abs(count - true) for count, true in pairs) / sum(true for _, true in pairs)
