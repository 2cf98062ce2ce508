"""`footfall setup` as a program and as a server."""

import base64
import shutil
import socket
import subprocess
import time
from http.client import IncompleteRead

import cv2
import numpy as np
import pytest

from footfall.setup.web import make_app
from footfall.site import load_site
from support.appliance import FOOTFALL
from support.brokers import eventually
from support.installer import setting_up
from support.walkers import Walker, film_street

LINE = {"name": "gate", "from": [0.5, 0], "to": [0.5, 1]}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    walker = Walker(from_x=-0.1, to_x=1.1, y=0.9, height=0.3, coat=(40, 40, 130))
    return film_street(tmp_path_factory.mktemp("street") / "street.mp4", [walker], 40)


@pytest.fixture(scope="module")
def server(video):
    with setting_up(video) as server:
        yield server


def test_it_listens_on_loopback_and_its_qr_code_holds_the_address(server):
    assert server.address.hostname == "127.0.0.1" and len(server.address.fragment) >= 22
    rows = [row for row in server.printed.splitlines() if row and set(row) <= set(" ▀▄█")]
    light = [[cell in lit for cell in row] for row in rows for lit in ("▀█", "▄█")][: len(rows[0])]
    picture = np.pad(np.kron(light, np.full((8, 8), 255)), 32, constant_values=255).astype(np.uint8)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == server.url


def test_a_correction_is_shown_and_is_saved_with_the_lines(video, tmp_path):
    (tmp_path / "site.toml").write_text("camera.fps = 10  # enough\n")
    with setting_up(video, "--config", tmp_path / "site.toml", "--rotate", "90", "--aspect", "9:16") as server:
        server.call("PUT", "geometry", {"geometry": {"lines": [LINE]}, "tag": server.call("GET", "geometry")["tag"]})
        jpeg = base64.b64decode(eventually(lambda: server.call("GET", "live")["picture"]).partition(",")[2])
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).shape == (640, 360)
    camera = load_site(tmp_path / "site.toml").camera
    assert (camera.rotate, camera.aspect, camera.fps) == (90, "9:16", 10)


def test_nothing_but_the_static_files_answers_without_the_token(server, video):
    rules = [rule for rule in make_app(None, None, "", None).url_map.iter_rules() if rule.rule.startswith("/api")]
    assert len(rules) >= 7
    token, before = server.address.fragment, server.call("GET", "geometry")
    body = {"geometry": {"lines": [LINE]}, "tag": before["tag"], "line": "middle"}
    for given in (None, "", "Bearer ", f"Bearer {token[:-1]}", f"Bearer {token}x", token, "Bearer é"):
        for rule in rules:
            for method in rule.methods:
                headers = {} if given is None else {"Authorization": given}
                status, answer = server.request(method, f"{rule}?token={token}", body, headers)
                assert (status, len(answer) < 100) == (401, True)
    assert server.call("GET", "geometry") == before
    assert server.request("GET", "/static/../web.py", headers={})[0] == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"{", "truncated"),
        (b'{"geometry": {"\xff": 1}}', "UTF-8"),
        pytest.param(b'{"geometry": {"a": ' + b"[" * 50_000, "recursion", id="deep"),
        ({"geometry": {"camera": {"source": "other.mp4"}}}, "unknown key 'camera'"),
        ({"geometry": {"lines": [LINE, LINE]}}, "2 lines are named 'gate'"),
        ({"geometry": {"lines": [LINE | {"to": [640, 480]}]}}, "outside the picture"),
        ({"geometry": {"lines": [LINE]}, "tag": "stale"}, "changed elsewhere"),
    ],
)
def test_a_bad_save_is_named_and_changes_nothing(server, body, message):
    before = server.call("GET", "geometry")
    assert message in server.call("PUT", "geometry", body)["error"]
    assert server.call("GET", "geometry") == before


def test_a_large_request_is_refused_before_it_is_read(server):
    assert server.request("PUT", "/api/geometry", headers={"Content-Length": "300000"})[0] == 413


def test_a_recording_gets_a_site_file_beside_it_and_an_edit_by_hand_is_not_undone(server, video):
    site_file = video.with_suffix(".toml")
    saved = server.call(
        "PUT", "geometry", {"geometry": {"lines": [LINE]}, "tag": server.call("GET", "geometry")["tag"]}
    )
    assert load_site(site_file).lines[0].name == "gate"
    site_file.write_text(site_file.read_text().replace("gate", "door"))
    again = {"geometry": {"lines": [LINE | {"name": "arch"}]}, "tag": saved["tag"]}
    assert "changed elsewhere" in server.call("PUT", "geometry", again)["error"]
    assert (
        server.call("GET", "geometry")["geometry"]["lines"][0]["name"] == load_site(site_file).lines[0].name == "door"
    )


def test_it_stops_by_itself_although_a_page_goes_on_looking(video):
    with setting_up(video, "--idle-minutes", "0.02") as server:
        with pytest.raises((OSError, IncompleteRead)):  # it may exit between an answer's head and its body
            for _ in range(1000):
                server.request("GET", "/api/live")
                time.sleep(0.1)
        assert server.process.wait() == 0
        assert server.process.stdout.read().startswith("Stopped, since nobody")


def test_what_cannot_start_gets_one_line(video, tmp_path):
    shutil.copy(video, tmp_path)
    (tmp_path / "street.toml").write_text("[camra]")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            ((video, "--port", str(taken.getsockname()[1])), "Address already in use"),
            ((video, "--host", "my phone"), "IP addresses"),
            (("absent.mp4", "--port", "0"), "absent.mp4: No such file"),
            (("street.mp4", "--port", "0"), "did you mean 'camera'?"),
        ]:
            run = subprocess.run([FOOTFALL, "setup", *arguments], cwd=tmp_path, capture_output=True, text=True)
            assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
            assert message in run.stderr
