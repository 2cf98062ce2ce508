"""The tracker's constants. Lengths are in statures of the person, and costs in nats."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Motion. More noise follows turns sooner, and lets a track jump to a neighbour.
    box_noise_x: float = 0.0998
    box_noise_y: float = 0.0863
    box_noise_height: float = 0.121
    steep_noise_x: float = 0.597  # the powers of a person's breadth by which the x and height noise grow
    steep_noise_height: float = 2.09
    spread_gain: float = 5.23  # a box's variance grows by the square of its spread times this
    drift: float = 0.121  # how much the speed over the ground may change in a second
    drift_per_speed: float = 0.1  # and how much more for each unit of speed above `walking_speed`
    walking_speed: float = 0.9
    least_depth: float = 0.297  # the least share of a step away from the camera that shows as a step up the picture
    drift_height: float = 0.0782
    first_speed: float = 1.25  # the spread of a new track's speed, in heights a second
    first_speed_riding: float = 2.5  # the same for one who surely looks like a rider
    first_speed_height: float = 0.225

    # Assignment.
    most_cost: float = 6.58  # higher bridges more gaps, and gives more tracks a neighbour's detection
    look_cost: float = 26.5  # for a whole unit of look distance
    usual_look_distance: float = 0.217  # a look nearer than this speaks for a match, and a farther one against
    most_look_cost: float = 4.0  # for someone seen in the last frame; lower follows them into another light
    object_cost: float = 0.976  # lets pedestrians choose before new objects
    doubt_cost: float = 1.77  # for each unit of confidence below `sure_confidence`
    sure_confidence: float = 4.78  # from here up, a detection has its full weight
    look_memory_s: float = 5.51  # longer averages out more mistakes, and follows a change of light later
    collision_distance: float = 0.24  # of the sum of two widths (Seitner 5.9); any nearer, looks are not learned

    # Life, in seconds of sure detections (Seitner 5.2).
    rider_credit: float = 2.5  # confidence for a sure rider, since a bicycle makes a box less certain
    start_confidence: float = 3.46  # lower starts tracks on fainter people, and on more false boxes
    start_overlap: float = 0.632  # no object starts on a detection that overlaps a followed one by more
    neutral_confidence: float = 2.13  # a detection at this confidence neither adds life nor takes it
    confirm_confidence: float = 6.1  # a pedestrian must reach this once; lower lets in parts of vehicles
    walked_credit: float = 0.843  # by how much that is lowered for an object that has walked
    least_moving: float = 0.2  # of its box, to earn that; lower credits boxes that drift over swaying leaves
    usual_clutter: float = 0.05  # up to this, it is taken for shadows and hidden neighbours
    clutter_cost: float = 20.0  # confidence lost for each further unit; higher drops people beside vehicles
    pedestrian_life_s: float = 0.348  # higher drops more false tracks, and more glimpsed people
    most_life_s: float = 1.03  # higher survives more misses, and keeps a false track longer
    miss_penalty: float = 0.724  # life lost in a second unseen
    double_distance: float = 0.286  # a track that stands nearer to an older pedestrian may be following the same person
    double_penalty: float = 0.586  # life that it loses in a second; higher also ends those who walk behind a friend
    most_coast_s: float = 1.11  # a pedestrian unseen for this long is lost, and takes no more detections

    # Rejoining: a new pedestrian may turn out to be a lost one.
    id_delay_s: float = 0.7  # a new pedestrian is watched this long first; longer judges better, and delays counts
    most_lost_s: float = 6.0  # longer bridges longer occlusions, and joins more strangers
    most_waiting_s: float = 20.0  # the same for someone who had stopped, and so is most likely still there
    standing_speed: float = 0.25  # anyone slower has stopped, if they have also taken no stride for a while
    rejoin_cost: float = 6.78  # these three are like `most_cost`, `look_cost` and `usual_look_distance`
    rejoin_look_cost: float = 35.2
    rejoin_look_distance: float = 0.326
    close_distance: float = 0.4  # one who starts this near is joined, if nobody fits better, whatever they look like
    rejoin_noise: float = 0.179  # the spread of where a lost person is expected
    rejoin_drift: float = 0.307  # its growth in a second; more allows for turns, and joins more strangers
    unhidden_cost_per_s: float = 0.816  # for time unseen with nobody in front
    standing_gap_s: float = 1.5  # someone who had stopped is looked for as if they were gone no longer than this

    # Pedestrian or cyclist, in log-odds.
    rider_look_worth: float = 1.0  # of the mean log-odds of the detections, once speed has shifted it
    motor_look_worth: float = 1.2  # the same for a motor
    clear_riding_odds: float = 3.0  # lower decides sooner, on less of the track

    smoothing_s: float = 0.246  # longer steadies boxes, rounds corners and delays counts
    edge_s: float = 0.5  # a path is carried to the picture's edge if it would get there within this
