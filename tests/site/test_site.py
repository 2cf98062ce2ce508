import math
from pathlib import Path

import pytest

from footfall.base.errors import FootfallError
from footfall.site import load_site
from footfall.site.geometry import Labels, Line, Person

WHOLE = """
[device]
id = "ff-3a91c2"
site = "high-street-north"
state_dir = "state"

[camera]
source = "clips/monday.mp4"
speed = 2

[scene]
people = [{ x = 0.92, y = 0.27, height = 0.10 }]

[[lines]]
name = "café"
from = [0.5, 0]
to = [0.5, 1]
labels = { in = "eastbound", out = "westbound" }

[[zones]]
name = "bus-stop"
points = [[0.1, 0.5], [0.4, 0.5], [0.4, 0.9], [0.1, 0.9]]

[counts]
interval_s = 900

[mqtt]
url = "mqtts://127.0.0.1"
ca_file = "/etc/ca.pem"
tracks = false

[detector]
grid = false

[model]
path = "own.npz"

[updates]
public_keys = ["AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="]
"""
SECURED = '[camera]\nsource = "rtsps://127.0.0.1/live"\n'
LINE = '[[lines]]\nname = "a"\nfrom = [0, 0]\nto = [1, 1]\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "site.toml").write_bytes(text.encode(encoding))
        return load_site(tmp_path / "site.toml")

    return load


def test_every_section_is_read(load):
    site = load(WHOLE)
    assert (site.device.id, site.device.site) == ("ff-3a91c2", "high-street-north")
    assert site.scene.people == (Person(0.92, 0.27, 0.10),)
    assert site.lines == (Line("café", (0.5, 0.0), (0.5, 1.0), Labels("eastbound", "westbound")),)
    assert (site.detector.grid, site.detector.clipping) == (False, True)
    assert site.zones[0].points[2] == (0.4, 0.9)
    assert (site.camera.speed, site.counts.interval_s, site.mqtt.tracks) == (2.0, 900, False)
    assert site.notices() == []


def test_relative_paths_start_at_the_site_file(load, tmp_path):
    site = load(WHOLE)
    assert site.camera.file == tmp_path / "clips/monday.mp4"
    assert site.device.state_dir == tmp_path / "state"
    assert site.model.path == tmp_path / "own.npz"
    assert site.mqtt.ca_file == Path("/etc/ca.pem")


@pytest.mark.parametrize("text", [None, "", "lines = []", '[camera]\nsource = "a.mp4"'])
def test_without_lines_it_counts_down_the_middle_and_says_so(load, text):
    site = load_site(None) if text is None else load(text)
    assert site.lines == (Line("middle", (0.5, 0.0), (0.5, 1.0)),)
    assert "down the middle" in site.notices()[0]
    assert site.mqtt is None


@pytest.mark.parametrize("written", ["ab" * 32, ":".join(["AB"] * 32), "Ab " * 32])
def test_a_fingerprint_is_read_as_openssl_and_browsers_show_it(load, written):
    assert load(f'{SECURED}fingerprint = "{written}"').camera.fingerprint == ":".join(["AB"] * 32)


def test_a_line_in_an_area_to_ignore_gets_a_notice(load):
    site = load(LINE + '[[ignore]]\nname = "road"\npoints = [[0, 0], [1, 0], [1, 1], [0, 1]]')
    assert site.notices() == ["The line “a” is in an area to ignore, so it counts nobody. Move one of them."]


def test_the_largest_geometry_is_within_the_limits(load):
    corners = [[round(0.5 + 0.4 * turn(step / 10.2), 4) for turn in (math.cos, math.sin)] for step in range(64)]
    site = load(
        "".join(f'[[{kind}]]\nname = "{n}"\npoints = {corners}\n' for kind in ("zones", "ignore") for n in range(32))
    )
    assert (len(site.zones), len(site.ignore)) == (32, 32)


def test_a_name_may_be_in_any_script(load):
    name = "پیاده\u200cرو\u00a01"
    assert load(LINE.replace('"a"', f'"{name}"')).lines[0].name == name


def test_a_file_saved_on_windows_reads_the_same(load):
    assert load(WHOLE.replace("\n", "\r\n"), "utf-8-sig") == load(WHOLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[camera]\nsorce = "x"', "camera: unknown key 'sorce'; did you mean 'source'?"),
        ("[Counts]", "unknown key 'Counts'; did you mean 'counts'?"),
        ('[mqtt]\nurl = "mqtt://127.0.0.1"\ntrack = true', "mqtt: unknown key 'track'; did you mean 'tracks'?"),
        (LINE + 'labels = { up = "x" }', "lines #1.labels: unknown key 'up'; "),
        (LINE + "zzz = 1", "the keys here are name, from, to, labels"),
        ("[mqtt]", "mqtt: the key 'url' is missing"),
        ("[camera]\nspeed = 0", "camera.speed: expected a number >= 0.01"),
        ("[camera]\nfps = nan", "camera.fps: expected a number >= 1"),
        ('[counts]\ninterval_s = "60"', "counts.interval_s: expected a whole number, got text in quotes"),
        ("[device]\nstate_dir = 3", "device.state_dir: expected a path"),
        ('[device]\nid = "a/b"', "not a valid topic level"),
        ("[scene]\npeople = [{ x = 0.5, y = 0.5, height = 170 }]", "scene: height 170.0 must be a fraction"),
        ("[scene]\npeople = [{ x = 320, y = 0.5, height = 0.2 }]", "scene: the person at [320.0, 0.5] is outside"),
        (LINE + LINE.replace("[1, 1]", "[640, 480]"), "lines #2: to [640.0, 480.0] is outside the picture"),
        (LINE.replace("[1, 1]", "[0, 0]"), "line 'a' has no length"),
        (LINE * 2, "2 lines are named 'a'"),
        (LINE * 33, "there are 33 lines, and the limit is 32"),
        (LINE.replace("[[lines]]", "[lines]"), "write [[lines]]"),
        (LINE.replace('"a"', '"\\u001b[2J"'), "name must be from 1 to 64 printable characters"),
        ('[updates]\npublic_keys = ["abc"]', "Ed25519 public key"),
        ("\n[camera\n", "is not valid TOML: Expected ']' at the end of a table declaration (at line 2"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("\n" + "a." * 10_000 + "a = 1", "a key has over 64 parts (at line 2)", id="long key"),
        pytest.param("[" + """'a' . "\\"".""" * 2000 + "a]", "a key has over 64 parts", id="long header"),
        pytest.param("".join(f"{n}{'.a' * 60} = 1\n" for n in range(400)), "over 20000 dots", id="many keys"),
        ('[camera]\nsource = "rtsp://127.0.0.1"\nca_file = "a"', "need a source that starts with rtsps://"),
        (SECURED + 'fingerprint = "AB:CD"', "camera: fingerprint must be the certificate's SHA-256"),
        (SECURED + f'ca_file = "a"\nfingerprint = "{"ab" * 32}"', "not both"),
        pytest.param("#" * 300_000, "the limit is 256 KB", id="large"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(FootfallError) as refusal:
        load(text)
    assert message in str(refusal.value)
    assert "site.toml" in str(refusal.value)


def test_an_unreadable_file_is_named(load, tmp_path):
    with pytest.raises(FootfallError, match=r"absent\.toml: No such file"):
        load_site(tmp_path / "absent.toml")
    with pytest.raises(FootfallError, match="save the site file as UTF-8"):
        load(WHOLE, "utf-16")


@pytest.mark.parametrize(
    "text",
    [
        '[camera]\nsource = "rtsp:/admin:hunter2@127.0.0.1/live"',
        '[camera]\nsource = "admin:hunter2@127.0.0.1/live"',
        '[camera]\nsource = "http://127.0.0.1/?pwd=hunter2"',
        '[camera]\nsource = "rtsp://admin:hunter2@127.0.0.1/live',
        '[mqtt]\nurl = "mqtt://me:hunter2@127.0.0.1"',
        '[mqtt]\nurl = "mqtt://127.0.0.1"\npassword = "hunter2"',
    ],
)
def test_no_message_repeats_a_password(load, text):
    with pytest.raises(FootfallError) as refusal:
        load(text)
    assert "hunter2" not in str(refusal.value)


def test_printing_a_site_hides_the_camera_password(load):
    site = load('[camera]\nsource = "rtsp://admin:hunter2@127.0.0.1/live"')
    assert site.camera.kind == "rtsp"
    assert "hunter2" not in repr(site)
