import json
import ssl
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.link import paths
from footfall.link.messages import json_schemas, timestamp
from footfall.link.security import earliest_expiry_s
from footfall.site.mqtt import MqttSettings
from footfall.tracking.paths import FRACTION_POINT
from support.secured import issue


def test_the_documented_schemas_are_those_of_the_types():
    folder = Path(__file__).parents[2] / "docs/schemas"
    assert {file.name: json.loads(file.read_text()) for file in folder.iterdir()} == json.loads(
        json.dumps(json_schemas())
    ), "make schemas"


def test_times_are_utc_to_the_millisecond():
    assert list(map(timestamp, [59.9996, 0.5])) == ["1970-01-01T00:01:00Z", "1970-01-01T00:00:00.500Z"]


@pytest.mark.parametrize("days", [1, 20_000])  # from 2050 the year has four digits
def test_a_certificates_expiry_is_what_openssl_says(tmp_path, days):
    issue(tmp_path, "ca", days)
    said = subprocess.check_output(["openssl", "x509", "-in", tmp_path / "ca.crt", "-noout", "-enddate"], text=True)
    found = earliest_expiry_s(MqttSettings("mqtts://broker", ca_file=tmp_path / "ca.crt"), None)
    assert found == ssl.cert_time_to_seconds(said.strip().removeprefix("notAfter="))


def test_a_straight_walk_with_a_pause_is_four_points():
    times = np.arange(0, 30.1, 0.1)
    path = np.column_stack([times, np.interp(times, [0, 10, 20, 30], [0, 0.5, 0.5, 1]), np.full_like(times, 0.7)])
    assert paths.simplify(path, 32)[:, :2] == pytest.approx(np.array([[0, 0], [10, 0.5], [20, 0.5], [30, 1]]))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 5000), st.integers(0, 1000))
def test_a_path_of_any_length_is_short_in_order_and_in_the_picture(length, seed):
    points = np.zeros(length, FRACTION_POINT)
    points["track"], points["time_s"] = 7, np.arange(length)
    points["x"], points["y"] = 0.5 + np.random.default_rng(seed).normal(0, 0.02, (2, length)).cumsum(axis=1)
    gathered = paths.PathCollector()
    for part in np.array_split(points, 20):
        gathered.add(part)
    ((track, path),) = gathered.finish([7, 8])
    assert (track, path[0, 0], path[-1, 0]) == (7, 0, length - 1)
    assert len(path) <= paths.MOST_POINTS
    assert (np.diff(path[:, 0]) > 0).all()
    assert ((path[:, 1:] >= 0) & (path[:, 1:] <= 1)).all()
    assert list(gathered.finish([7])) == []
