"""Who is in a street, and how they move: in groups, both ways, round one another, and with a stop now and then."""

import math
from random import Random

import numpy as np

from footfall.kernels.jit import kernel
from footfall.vision.boxes import ASPECT
from footfall_tools.rendering.actors import Actor, Kind, Placed
from footfall_tools.rendering.motorcycles import Motorcycle
from footfall_tools.rendering.people import BicycleWheeler, PramPusher, Runner, Walker, WheelchairUser
from footfall_tools.rendering.riders import Cyclist, ScooterRider
from footfall_tools.rendering.stage import Stage
from footfall_tools.rendering.things import Dog, Furniture, Vehicle

LEAST_IN_VIEW, MOST_IN_VIEW = 3, 70
GROUP_SIZES = (1, 1, 1, 1, 2, 2, 2, 3, 4)
SCOOTER_SHARE = 0.2  # of the riders
MOTORCYCLE_SHARE, CARRIED_SHARE = 0.15, 0.12  # of the traffic; what is carried is a piece of furniture
STOPPING_SHARE, STOPPING_RIDER_SHARE = 0.18, 0.08  # of the groups
RIDING_M_S, RUNNING_M_S = (5 / 3.6, 30 / 3.6), (2.3, 4.5)
STEP_S = 0.05  # of the simulation
PERSONAL_SPACE_M, AVOIDANCE_M_S, REACTION_S = 0.22, 1.5, 0.45
CAMERA_ROOM_M = 1.2

MOVER = np.dtype(
    [
        ("place", np.complex128),  # x and y in metres
        ("velocity", np.complex128),
        ("wanted", np.complex128),  # the velocity that it would have alone
        ("facing", np.complex128),
        ("radius_m", np.float64),
        ("gives_way", np.bool_),
        ("walked_m", np.float64),
        ("wander", np.float64),  # radians either way
        ("wander_rate", np.float64),
        ("stops_s", np.float64),
        ("goes_s", np.float64),
        ("turn", np.float64),  # radians by which its way changes after the stop
    ]
)


class Crowd:
    """Each group passes a place in the picture at some time within `duration_s`. For a still, that is 0."""

    def __init__(self, stage: Stage, random: Random, duration_s: float = 0.0) -> None:
        self._stage, self._random, self._duration_s = stage, random, duration_s
        self._actors: list[Actor] = []
        self._rows: list[tuple[complex | float, ...]] = []
        self._time_s = 0.0
        conditions = stage.conditions
        box_px = ASPECT * np.mean(stage.spot_heights_px**2)
        in_view = min(LEAST_IN_VIEW + conditions.cover * math.prod(conditions.size) / box_px, MOST_IN_VIEW)
        self._across_m = 3 * float(np.median(np.hypot(*(stage.spots_m - stage.middle_m).T)))
        self._disorder = random.choice((0.05, 0.15, 0.5, 1))  # the share of people who ignore the street's direction
        self._bunched = random.choice((0, 0.3, 0.7))  # and of groups who walk close behind the last
        self._last = complex(*stage.any_spot()), 0.0, conditions.heading
        while len(self._actors) < in_view * (1 + 1.2 * duration_s / self._across_m):
            self._add_group()
        vehicles = conditions.traffic * min(max(self._across_m / 15, 0.25), 1)
        passing = 1 + 3 * duration_s / self._across_m
        for _ in range(round(vehicles * passing)):
            self._add_traffic(self._any_traffic())
        for _ in range(round(conditions.motorcycles * passing)):
            self._add_traffic(Motorcycle(random, conditions.dark_share))
        self._movers = np.array(self._rows, MOVER)
        obstacles = [(complex(thing.x_m, thing.y_m), min(thing.actor.radius_m, 1)) for thing in stage.fixed]
        if conditions.camera.height_m < 2.4:
            obstacles.append((0j, CAMERA_ROOM_M))
        self._obstacles = np.zeros(len(obstacles), MOVER)
        self._obstacles["place"], self._obstacles["radius_m"] = [at for at, _ in obstacles], [r for _, r in obstacles]
        _separate(self._movers, self._obstacles)

    def at(self, time_s: float) -> list[Placed]:
        """Times must not go back."""
        if steps := math.ceil((time_s - self._time_s) / STEP_S - 1e-9):
            step_s = (time_s - self._time_s) / steps
            for step in range(steps):
                _advance(self._movers, self._obstacles, self._time_s + step * step_s, step_s)
        self._time_s, movers = time_s, self._movers
        columns = movers["place"].real, movers["place"].imag, np.angle(movers["facing"]), np.abs(movers["velocity"])
        rows = np.column_stack([*columns, movers["walked_m"]]).tolist()
        return [
            Placed(actor, x_m, y_m, heading, speed, walked, number)
            for number, (actor, (x_m, y_m, heading, speed, walked)) in enumerate(
                zip(self._actors, rows, strict=True), 1
            )
        ]

    def _add_group(self) -> None:
        random, conditions = self._random, self._stage.conditions
        place, passes_s, heading = self._last
        if random.random() < self._bunched:
            place += complex(random.gauss(0, 1), random.gauss(0, 1))
        else:
            place, passes_s = complex(*self._stage.any_spot()), self._any_time()
            heading = conditions.heading + random.choice((0, math.pi)) + random.gauss(0, 0.12)
            heading = random.uniform(0, 2 * math.pi) if random.random() < self._disorder else heading
        self._last = place, passes_s, heading
        speed, kind, dark = min(max(random.gauss(1.3, 0.22), 0.6), 1.9), random.random(), conditions.dark_share
        group: list[Actor]
        riders = conditions.rider_share
        if kind < riders:
            group = [Cyclist(random, dark) if kind < (1 - SCOOTER_SHARE) * riders else ScooterRider(random, dark)]
            speed = random.uniform(*RIDING_M_S)
        elif kind < riders + conditions.runner_share * (1 - riders):
            group, speed = [Runner(random, dark)], random.uniform(*RUNNING_M_S)
        elif kind < riders + (conditions.runner_share + conditions.wheeling_share) * (1 - riders):
            group = [random.choice((PramPusher, BicycleWheeler, BicycleWheeler, WheelchairUser))(random, dark)]
        else:
            group = [Walker(random, dark, conditions.umbrella_share) for _ in range(random.choice(GROUP_SIZES))]
            group += [Dog(random)] if random.random() < 0.06 else []
        stop = (np.inf, np.inf, 0.0)
        if random.random() < (STOPPING_RIDER_SHARE if group[0].kind == Kind.RIDER else STOPPING_SHARE):
            wait_s = random.choice((0, random.uniform(1, 8))) if self._duration_s else 1.0
            stop = (passes_s, passes_s + wait_s, random.choice((0, random.gauss(0, 1.3))))
        habit = (random.uniform(0, 0.25), random.uniform(0.2, 0.9), *stop)
        ahead = complex(math.cos(heading), math.sin(heading))
        for actor in group:
            self._add(actor, place + ahead * random.gauss(0, 0.18), speed * ahead, passes_s, habit)
            place += 1j * ahead * random.uniform(0.52, 0.8)

    def _any_traffic(self) -> Actor:
        random, kind = self._random, self._random.random()
        if kind < MOTORCYCLE_SHARE:
            return Motorcycle(random, self._stage.conditions.dark_share)
        return Furniture(random) if kind < MOTORCYCLE_SHARE + CARRIED_SHARE else Vehicle(random)

    def _add_traffic(self, actor: Actor) -> None:
        random = self._random
        heading = self._stage.conditions.heading + random.randrange(4) * math.pi / 2
        speed = 1.0 if isinstance(actor, Furniture) else random.uniform(2, 11)
        velocity = speed * complex(math.cos(heading), math.sin(heading))
        self._add(actor, complex(*self._stage.any_spot()), velocity, self._any_time(), (0, 0, np.inf, np.inf, 0))

    def _any_time(self) -> float:
        margin_s = self._across_m / 2.6 if self._duration_s else 0.0
        return self._random.uniform(-margin_s, self._duration_s + margin_s)

    def _add(self, actor: Actor, place: complex, velocity: complex, passes_s: float, habit: tuple[float, ...]) -> None:
        moving = velocity * (not habit[2] <= 0 < habit[3])
        start, is_vehicle = place - velocity * passes_s, isinstance(actor, Vehicle)
        radius_m = min(actor.radius_m, 1.6)
        self._actors.append(actor)
        self._rows.append(
            (start, moving, velocity, velocity, radius_m, not is_vehicle, self._random.uniform(0, 9), *habit)
        )


@kernel
def _push(mover: np.ndarray, others: np.ndarray, softness_m: float) -> complex:
    """Away from those that are near, by about 1 for each that it touches."""
    push = 0j
    for other in others:
        apart = mover["place"] - other["place"]
        if 0 < abs(apart.real) + abs(apart.imag) < 4:
            gap = abs(apart) - mover["radius_m"] - other["radius_m"]
            closing = abs(mover["velocity"] - other["velocity"])
            reach = softness_m * (0.3 + min(closing, 1.5))
            # Those who meet also step to one side, or they would stand face to face.
            push += apart / abs(apart) * (1 + 0.4j * min(closing, 1.0)) * min(math.exp(-gap / reach), 2.0)
    return push


@kernel
def _separate(movers: np.ndarray, obstacles: np.ndarray) -> None:
    for _ in range(12):
        for mover in movers:
            if mover["gives_way"]:
                mover["place"] += 0.06 * (_push(mover, movers, 0.02) + _push(mover, obstacles, 0.02))


@kernel
def _advance(movers: np.ndarray, obstacles: np.ndarray, time_s: float, step_s: float) -> None:
    for mover in movers:
        turn = mover["wander"] * math.sin(mover["wander_rate"] * time_s) + mover["turn"] * (time_s >= mover["goes_s"])
        wanted = 0j if mover["stops_s"] <= time_s < mover["goes_s"] else mover["wanted"] * np.exp(1j * turn)
        if mover["gives_way"]:
            push = _push(mover, movers, PERSONAL_SPACE_M) + _push(mover, obstacles, PERSONAL_SPACE_M)
            wanted += AVOIDANCE_M_S * (0.5 if wanted else 0.1) * push
        mover["velocity"] += (wanted - mover["velocity"]) * step_s / REACTION_S
        mover["place"] += mover["velocity"] * step_s
        mover["walked_m"] += abs(mover["velocity"]) * step_s
        if abs(mover["velocity"]) > 0.35:
            mover["facing"] += (mover["velocity"] - mover["facing"]) * min(step_s / 0.2, 1.0)
