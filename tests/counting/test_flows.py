import random

from footfall.counting.activity import Activity, ZoneUse
from footfall.site.geometry import Geometry, Line
from support.strolls import count_strolls, stroll

GATES = Geometry(lines=tuple(Line(name, (x, 0), (x, 1)) for name, x in (("west", 0.3), ("middle", 0.5), ("east", 0.7))))


def test_each_person_goes_from_the_first_line_they_cross_to_the_last():
    people = [
        stroll((0, 100, 100), (8, 560, 100)),
        stroll((3, 100, 100), (11, 560, 100)),
        stroll((0, 560, 200), (5, 260, 200)),
        stroll((0, 100, 300), (3, 260, 300)),  # one line only
        stroll((0, 100, 420), (6, 380, 420), (7, 380, 420), (13, 100, 420)),  # there and back
    ]
    assert count_strolls(GATES, people, 20)[0].flows == {"west": {"east": 2}, "east": {"middle": 1}}


def test_activities_add_and_subtract_exactly():
    rng = random.Random(3)

    def anything():
        use = ZoneUse(*rng.sample(range(50), 3), tuple(rng.sample(range(1, 50), rng.randrange(5))))
        flows = {origin: {rng.choice("xyz"): rng.randrange(1, 4)} for origin in rng.sample("abc", rng.randrange(3))}
        return Activity({"stop": use}, flows, rng.randrange(99), rng.randrange(99))

    for _ in range(200):
        one, other = anything(), anything()
        assert one.plus(other) == other.plus(one)
        assert one.plus(other).plus(one, -1) == other
