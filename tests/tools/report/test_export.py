"""`make check-open-data` validates the same files against the published schemas."""

import csv
import json
from collections import Counter

import pytest

from footfall.base.errors import FootfallError
from support.databases import NOON_S, drawn_line, geometry, hours, record, store
from support.workstation import tools

PLACED = {"position": {"latitude": 51.5, "longitude": -0.12}}


@pytest.fixture
def export(address, tmp_path):
    def run(*options):
        printed = tools("export", tmp_path / "out", "--database", address, "--timezone", "UTC", *options)
        features = json.loads((tmp_path / "out/sites.geojson").read_bytes())["features"]
        texts = ((tmp_path / f"out/{name}.csv").read_text("utf-8") for name in ("site", "channel", "measure"))
        return printed, features, *(list(csv.DictReader(text.splitlines())) for text in texts)

    return run


def test_a_channel_keeps_its_flow_and_its_compass_point_when_the_line_is_flipped(database, export):
    first = geometry(1, drawn_line(labels=("east", "west")), bearings={"middle": 100})
    second = geometry(2, drawn_line(labels=("west", "east"), flipped=True), bearings={"middle": 280}, **PLACED)
    store(database, [first, *hours(0, 24), second, *hours(24, 48, (40, 60), cyclists=(2, 1), revision=2)])
    _, (feature,), (site,), channels, measures = export()
    assert (site["site_id"], site["xlong"], site["ylat"]) == ("market", "-0.120000", "51.500000")
    assert {one["channel_id"]: (one["mobility_type"], one["direction"]) for one in channels} == {
        "market/middle/pedestrians/west": ("PEDESTRIAN", "W"),
        "market/middle/pedestrians/east": ("PEDESTRIAN", "E"),
        "market/middle/cyclists/west": ("BIKE", "W"),
        "market/middle/cyclists/east": ("BIKE", "E"),
    }
    assert {(one["temporality"], one["started_at"]) for one in channels} == {("PERMANENT", "2027-03-01T00:00:00Z")}
    counts = Counter((one["channel_id"].removeprefix("market/middle/"), one["count"]) for one in measures)
    assert counts == {
        ("pedestrians/east", "60"): 48,
        ("pedestrians/west", "40"): 48,
        ("cyclists/west", "2"): 24,
        ("cyclists/east", "1"): 24,
    }
    figures = feature["properties"]
    assert feature["geometry"] == {"type": "Point", "coordinates": [-0.12, 51.5]}
    assert (figures["pedestrians_mean_day"], figures["cyclists_mean_day"], figures["cyclists_days"]) == (2400, 72, 1)
    assert (figures["pedestrians_mean_weekend_day"], figures["lines"][0]["bearing"]) == (None, 280)


def test_time_that_was_not_wholly_observed_once_has_no_count(database, export):
    partly = hours(2, 3, observed=0.5, observed_only=True)
    twice = hours(3, 4) + hours(3, 4, device="pole-8")
    store(database, [geometry(1, **PLACED), *hours(0, 1, (0, 0)), *partly, *twice, *hours(4, 5, doubted_s={"dark": 9})])
    printed, (feature,), _, channels, measures = export()
    assert [one["count"] for one in measures[:5]] == ["0", "", "", "", "60"]
    assert [one["mobility_type"] for one in channels] == ["PEDESTRIAN"] * 2
    assert "some of it twice: 4." in printed
    assert "in doubt for some of their time, which the schema cannot say: 2." in printed
    assert (feature["properties"]["pedestrians_day_hours"], feature["properties"]["cyclists_mean_day"]) == (4, None)


def test_a_site_sums_the_lines_that_were_counted_together(database, export):
    lines = [*hours(0, 48), *hours(0, 36, line="door", epoch="e2"), *hours(36, 48, line="gate", epoch="e3")]
    store(database, [geometry(1, **PLACED), *lines])
    figures = export()[1][0]["properties"]
    assert (figures["pedestrians_mean_day"], figures["lines_summed"]) == (4800, ["door", "middle"])


def test_the_device_list_places_a_site_and_names_stay_text(database, export, tmp_path):
    drawn = geometry(1, drawn_line("-b/c", ("@x", "+y")), site="=a")
    store(database, [drawn, *hours(0, 1, site="=a", line="-b/c"), *hours(0, 1, device="pole-8")])
    with pytest.raises(FootfallError, match="no site has a position"):
        export()
    (tmp_path / "devices.csv").write_text("id;site;latitude;longitude;bearing\npole-7;=a;0;-3,5;350\n")
    printed, features, (site,), channels, measures = export("--devices", tmp_path / "devices.csv")
    assert "not in the CSV files: 'market'." in printed
    assert [(one["properties"]["site"], bool(one["geometry"])) for one in features] == [("=a", True), ("market", False)]
    assert (site["site_id"], site["site_name"], site["xlong"]) == ("'=a", "'=a", "-3.500000")
    assert [(one["direction"], one["provider_direction_name"]) for one in channels] == [("N", "'@x"), ("S", "'+y")]
    assert [one["channel_id"] for one in measures] == ["'=a/-b%2Fc/pedestrians/@x", "'=a/-b%2Fc/pedestrians/+y"]


def test_a_replaced_devices_retained_message_does_not_move_the_site_back(database, export):
    old, new = geometry(1, **PLACED), geometry(1, device="pole-8", position={"latitude": 1, "longitude": 2})
    for later_s, message in enumerate([old, new, old]):
        store(database, [message, record()], NOON_S + later_s)
    assert export()[1][0]["geometry"]["coordinates"] == [2, 1]


def test_a_listed_bearing_that_fits_no_line_is_pointed_out(database, export, tmp_path):
    store(database, hours(0, 1))
    (tmp_path / "devices.csv").write_text("id,site,latitude,longitude,bearing\npole-7,market,1,2,midle=90\n")
    printed, _, _, channels, _ = export("--devices", tmp_path / "devices.csv")
    assert "so it is not used: 'market'." in printed
    assert {one["direction"] for one in channels} == {""}
