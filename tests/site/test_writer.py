import random
import re

import pytest
from msgspec.structs import replace

from footfall.base.errors import FootfallError
from footfall.site import load_site
from footfall.site.geometry import Distance, Geometry, Labels, Line, Person, Scene, Zone
from footfall.site.writer import write_geometry

TABLES = """# c1
[device]
site = "pole #7"   # c2

[scene]  # c3
people = [  # c4
  { x = 0.2, y = 0.9, height = 0.3 },  # c5
  # c6
  { x = 0.5, y = 0.5, height = 0.2 },
]

# c7 it's
[[lines]]
name = "a"  # c8
from = [0, 0]
to = [1, 1]  # c9

# c10
[[lines]]
name = 'b'
from = [0.5, 0]
to = [0.5, 1]
labels = { in = "east", out = "west" }

# c11
[mqtt]
url = "mqtt://127.0.0.1"

[[zones]]
name = "a"
points = [
  [0, 0],  # c12
  [1, 0], [1, 1]]
# c13"""
INLINE = """lines = [  # c1
  { name = "a", from = [0, 0], to = [1, 1] },  # c2
  { name = "b", from = [0, 1], to = [1, 0], labels = { in = "up" } }
]
scene.typical_height_m = 1.6  # c3
scene.field_of_view_deg = 50
camera.fps = 10
zones = []
"""
HEADERS = """[[scene.people]]  # c1
x = 0.2
y = 0.9
height = 0.3
[[lines]]
name = "a"
from = [0, 0]
to = [1, 1]
[lines.labels]  # c2
in = "up"
[counts]  # c3
interval_s = 10
[[lines]]
name = "b"  # c4
from = [0, 1]
to = [1, 0]
[scene.distance]
from = [0, 1]
to = [1, 0]
metres = 4  # c5
"""
NAMES = ["a", "b", "c", 'say "#1"', "back\\slash", "پیاده", "=1+1"]


def anything(rng):
    def names():
        return rng.sample(NAMES, rng.randrange(4))

    people = tuple(Person(rng.random(), rng.random(), 0.2) for _ in range(rng.randrange(3)))
    return Geometry(
        Scene(people, rng.choice([1.6, 1.7]), None, rng.choice([None, Distance((0, 0), (1, 1), 5)])),
        tuple(Line(name, (0, 0), (1, rng.choice([1, 0.5])), Labels(rng.choice(["in", "up"]))) for name in names()),
        *(tuple(Zone(name, ((0, 0), (1, 0), (1, rng.choice([1, 0.5])))) for name in names()) for _ in range(2)),
    )


@pytest.mark.parametrize("text", [TABLES, INLINE, HEADERS, ""], ids=["tables", "inline", "headers", "empty"])
def test_any_geometry_reads_back_and_no_comment_or_setting_is_lost(tmp_path, text):
    rng, path = random.Random(1), tmp_path / "site.toml"
    for _ in range(15):
        path.write_text(text)
        before = load_site(path)
        for geometry in (anything(rng), anything(rng)):
            write_geometry(path, geometry)
            after = load_site(path)
            assert after.geometry == geometry
            assert replace(after, scene=before.scene, lines=before.lines, zones=before.zones, ignore=()) == before
            assert sorted(re.findall(r"# c\d+", path.read_text())) == sorted(re.findall(r"# c\d+", text))


def test_moving_one_end_changes_one_value(tmp_path):
    path, link = tmp_path / "site.toml", tmp_path / "link.toml"
    path.write_text(TABLES, newline="\r\n")
    path.chmod(0o640)
    link.symlink_to(path)
    geometry = load_site(path).geometry
    write_geometry(link, replace(geometry, lines=(replace(geometry.lines[0], end=(0.25, 0.75)), geometry.lines[1])))
    assert path.read_bytes().decode() == f"{TABLES}\n".replace("to = [1, 1]", "to = [0.25, 0.75]").replace("\n", "\r\n")
    assert (path.stat().st_mode & 0o777, sorted(tmp_path.iterdir())) == (0o640, [link, path])


def test_a_comment_stays_with_its_section_when_lines_come_and_go(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(TABLES)
    geometry = load_site(path).geometry
    write_geometry(path, replace(geometry, lines=(geometry.lines[1], Line("new", (0, 0), (1, 0)))))
    assert "# c10\n[[lines]]\nname = 'b'" in path.read_text()
    assert '\n\n[[lines]]\nname = "new"\nfrom = [0, 0]\nto = [1, 0]\n\n# c11\n[mqtt]' in path.read_text()


def test_a_broken_file_is_left_alone(tmp_path):
    (tmp_path / "site.toml").write_text("[camra]")
    with pytest.raises(FootfallError, match="camra"):
        write_geometry(tmp_path / "site.toml", Geometry())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["[camra]"]
