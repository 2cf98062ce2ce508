"""The object pool (Seitner 5.1): a fixed array of tracks."""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.tracking.appearance import no_looks
from footfall.tracking.motion import AXES
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import BOX, Boxes

MOST_TRACKS = 256
HISTORY = 1024  # frames of each track that are kept until they are reported: 34 s at 30 frames a second

FREE, OBJECT, PERSON, LOST, ENDING = range(5)  # an object is a track that is not yet confirmed as a person
UNDECIDED, PEDESTRIAN, CYCLIST, MOTOR = range(4)

TUNING = np.dtype([(field, np.float64) for field in Tuning._fields])
PAST_BOX = np.dtype([(field, np.float32) for field in ("x", "y", "height", "shift_x", "shift_y")])
MEAN = np.dtype([("value", np.float64), ("weight_s", np.float64)])
# What a whole track shows of how it travels. The look is the log-odds of riding, and the motor of a motorcycle.
TRAVEL = np.dtype([(field, MEAN) for field in ("look", "motor", "stature", "speed_m_s")])

TRACK = np.dtype(
    [
        ("state", np.int64),
        ("id", np.int64),  # 0 until it is known whether this person is new
        ("confirmed_s", np.float64),
        ("life_s", np.float64),
        ("sightings", np.int64),
        ("peak_confidence", np.float64),  # its clearest detection's, less the cost of clutter
        ("kind", np.int64),  # its path is held back while this is UNDECIDED
        ("travel", TRAVEL),
        ("shift_x", np.float64),  # its detections', smoothed
        ("shift_y", np.float64),
        ("moving", np.float64),  # its detections', smoothed
        ("steepness", np.float64),  # its last detection's
        ("motion", np.float64, (AXES, 5)),
        ("box", BOX),  # where the filter has it now
        ("first_frame", np.int64),
        ("last_frame", np.int64),  # in which it was seen
        ("next_frame", np.int64),  # to report
        ("seen_s", np.float64),
        ("unhidden_s", np.float64),  # the time since then in which nobody was in front of it
        ("last_box", BOX),  # the filter's box when it was last seen
        ("speed_x", np.float64),  # of the feet at that time, in pixels a second
        ("speed_y", np.float64),
        ("standing", np.bool_),  # whether it had stopped then
        ("rest_box", BOX),  # where it was when it last completed a stride
        ("walked_s", np.float64),  # when that was; minus infinity if it has never walked
    ],
    align=True,
)


class Pool(NamedTuple):
    tracks: np.ndarray  # of TRACK, by slot
    looks: np.ndarray  # by slot
    history: Boxes  # of PAST_BOX, by slot and frame; this and the next are rings of HISTORY frames
    times_s: Doubles
    tuning: np.ndarray  # one TUNING; as a tuple, numba would check each of its fields again at every call


def new_pool(tuning: Tuning) -> Pool:
    tracks, history = np.zeros(MOST_TRACKS, TRACK), np.zeros((MOST_TRACKS, HISTORY), PAST_BOX)
    return Pool(tracks, no_looks(MOST_TRACKS), history, np.zeros(HISTORY), np.array([tuning], TUNING))


class Now(NamedTuple):
    frame: int
    time_s: float
    elapsed_s: float  # since the frame before
