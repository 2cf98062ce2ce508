"""The tracker's constants. Lengths are in heights of the person, and costs in nats."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Motion. More noise follows turns sooner, and lets a track jump to a neighbour.
    box_noise_x: float = 0.045
    box_noise_y: float = 0.065
    box_noise_height: float = 0.07
    drift_x: float = 0.18  # how far the speed wanders in a second
    drift_y: float = 0.105
    drift_height: float = 0.08
    first_speed_x: float = 0.8  # a second
    first_speed_y: float = 0.3
    first_speed_height: float = 0.15

    # Assignment.
    most_cost: float = 6.3  # higher bridges more, and steals more
    look_cost: float = 25.0  # for a whole unit of look distance
    usual_look_distance: float = 0.22  # a look nearer than this speaks for a match, and a farther one against
    object_cost: float = 1.5  # lets pedestrians choose before unconfirmed objects
    doubt_cost: float = 0.54  # for each unit of confidence below `sure`
    sure: float = 4.3
    look_memory_s: float = 3.0
    collision: float = 0.4  # of the sum of two widths (5.9); nearer than this, looks are not learned

    # Life, in seconds of sure detections (5.2).
    least_to_start: float = 3.5  # confidence
    start_overlap: float = 0.45  # no object starts on a detection that overlaps a followed one by more
    neutral: float = 2.3  # the confidence that neither adds life nor takes it
    least_peak: float = 6.0  # the confidence that a pedestrian must reach once; lower lets in parts of vehicles
    pedestrian_life_s: float = 0.25  # higher drops more false tracks, and more glimpsed people
    fastest_per_s: float = 2.3  # about 14 km/h; lower also drops runners, and higher counts more cyclists
    most_life_s: float = 1.0
    miss_penalty: float = 1.1  # life lost in a second unseen
    most_coast_s: float = 2.0  # after this unseen, a pedestrian is lost and only a new pedestrian can be them

    # Picking a lost person up again.
    naming_s: float = 0.7  # a new pedestrian is watched this long first; longer judges better, and delays counts
    most_lost_s: float = 6.0
    rejoin_cost: float = 7.2
    rejoin_look_cost: float = 45.0
    rejoin_look_distance: float = 0.23
    rejoin_noise: float = 0.15
    rejoin_drift: float = 0.24
    open_cost_per_s: float = 0.9  # for time unseen with nobody in front

    smoothing_s: float = 0.24  # longer steadies boxes, rounds corners and delays counts
    edge_s: float = 0.5  # a path is carried to the picture's edge if it would get there within this
