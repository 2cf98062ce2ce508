"""The tracker's constants. Lengths are in statures of the person, and costs in nats."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Motion. More noise follows turns sooner, and lets a track jump to a neighbour.
    box_noise_x: float = 0.045
    box_noise_y: float = 0.065
    box_noise_height: float = 0.07
    spread_gain: float = 8.0  # a box's variance grows by the square of its spread times this
    drift: float = 0.18  # how much the speed over the ground may change in a second
    least_depth: float = 0.35  # the least share of a step away from the camera that shows as a step up the picture
    drift_height: float = 0.08
    first_speed: float = 0.8  # the spread of a new track's speed, in heights a second
    first_speed_height: float = 0.15

    # Assignment.
    most_cost: float = 6.3  # higher bridges more gaps, and gives more tracks a neighbour's detection
    look_cost: float = 25.0  # for a whole unit of look distance
    usual_look_distance: float = 0.22  # a look nearer than this speaks for a match, and a farther one against
    object_cost: float = 1.5  # lets pedestrians choose before unconfirmed objects
    doubt_cost: float = 0.54  # for each unit of confidence below `sure_confidence`
    sure_confidence: float = 4.3  # from here up, a detection has its full weight
    look_memory_s: float = 3.0  # longer averages out more mistakes, and follows a change of light later
    collision_distance: float = 0.4  # of the sum of two widths (Seitner 5.9); nearer than this, looks are not learned

    # Life, in seconds of sure detections (Seitner 5.2).
    start_confidence: float = 3.5  # lower starts tracks on fainter people, and on more false boxes
    start_overlap: float = 0.45  # no object starts on a detection that overlaps a followed one by more
    neutral_confidence: float = 2.3  # a detection at this confidence neither adds life nor takes it
    confirm_confidence: float = 6.0  # a pedestrian must reach this once; lower lets in parts of vehicles
    pedestrian_life_s: float = 0.25  # higher drops more false tracks, and more glimpsed people
    fastest_per_s: float = 2.3  # about 14 km/h; lower also drops runners, and higher counts more cyclists
    most_rider: float = 0.6  # nobody is a pedestrian while their mean chance of riding is higher
    most_life_s: float = 1.0  # higher survives more misses, and keeps a false track longer
    miss_penalty: float = 1.1  # life lost in a second unseen
    most_coast_s: float = 2.0  # a pedestrian unseen for this long is lost, and takes no more detections

    # Rejoining: a new pedestrian may turn out to be a lost one.
    id_delay_s: float = 0.7  # a new pedestrian is watched this long first; longer judges better, and delays counts
    most_lost_s: float = 6.0  # longer bridges longer occlusions, and joins more strangers
    rejoin_cost: float = 7.2  # these three are like `most_cost`, `look_cost` and `usual_look_distance`
    rejoin_look_cost: float = 45.0
    rejoin_look_distance: float = 0.23
    rejoin_noise: float = 0.15  # the spread of where a lost person is expected
    rejoin_drift: float = 0.24  # its growth in a second; more allows for turns, and joins more strangers
    unhidden_cost_per_s: float = 0.9  # for time unseen with nobody in front

    smoothing_s: float = 0.24  # longer steadies boxes, rounds corners and delays counts
    edge_s: float = 0.5  # a path is carried to the picture's edge if it would get there within this
