"""The object pool (Seitner 5.1): a fixed array of tracks."""

import numpy as np

from footfall.tracking.motion import AXES

MOST_TRACKS = 256
HISTORY = 1024  # frames of each track that are kept until they are reported: 34 s at 30 frames a second

FREE, OBJECT, PEDESTRIAN, LOST, ENDING = range(5)

TRACK = np.dtype(
    [
        ("state", np.int64),
        ("id", np.int64),  # 0 until it is known whether this pedestrian is new
        ("confirmed_s", np.float64),
        ("life_s", np.float64),
        ("sightings", np.int64),
        ("peak", np.float64),  # its highest confidence
        ("motion", np.float64, (AXES, 5)),
        ("box", np.float64, 3),  # where the filter has it now
        ("first_frame", np.int64),
        ("last_frame", np.int64),  # in which it was seen
        ("next_frame", np.int64),  # to report
        ("seen_s", np.float64),
        ("open_s", np.float64),  # since then, with nobody in front of it
        ("last_box", np.float64, 3),  # the filter's box and speed when it was last seen
        ("last_speed", np.float64, 2),
        ("rest", np.float64, 2),  # where it was when it last walked a stride or two
        ("walked_s", np.float64),  # and when; minus infinity if it never has
    ]
)
