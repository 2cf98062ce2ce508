"""The page beside a real service and a real broker, and on a camera that no service holds."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from footfall.site import load_site
from footfall.storage.revisions import Revisions
from support.appliance import FOOTFALL, running, write_site
from support.brokers import eventually, seqs
from support.cameras import rtsp_server
from support.installer import setting_up, visiting
from support.videos import ffmpeg


@pytest.fixture(scope="module")
def junction(tmp_path_factory, pets):
    """Half a minute, over and over."""
    folder = tmp_path_factory.mktemp("junction")
    ffmpeg("-i", pets, "-t", 30, "-s", "640x480", "-g", 10, "-preset", "ultrafast", folder / "once.mp4")
    ffmpeg("-stream_loop", 59, "-i", folder / "once.mp4", "-c", "copy", folder / "junction.mp4")
    return folder / "junction.mp4"


def test_the_page_redraws_and_checks_a_running_service_without_stopping_its_count(
    browser, junction, tmp_path, broker, listener
):
    site_file = write_site(tmp_path, broker.url, interval_s=10, source=junction, more="speed = 5")
    written = site_file.read_text()
    with running(FOOTFALL, "run", "--config", site_file) as service:
        eventually(listener.records, patience_s=300)
        with setting_up("--config", site_file) as server, visiting(browser, server, "phone") as installer:
            page, stale = installer.page, server.call("GET", "geometry")
            second = subprocess.run([FOOTFALL, "setup", "--port", "0", "--config", site_file], capture_output=True)
            assert b"another `footfall setup`" in second.stderr
            installer.press("+ Line")
            installer.tap((0.75, 0.25), (0.75, 0.9))
            installer.name("east")
            installer.press("+ Zone")
            installer.tap((0.55, 0.35), (0.9, 0.35), (0.9, 0.7), (0.55, 0.7))
            installer.press("Done")
            installer.name("plaza")
            installer.save()
            expect(page.locator("#saved")).to_have_text("Counting with revision 2 (page)")
            assert "changed elsewhere" in server.call("PUT", "geometry", stale)["error"]
            expect(page.locator(".card.zones output")).to_contain_text(re.compile(r"[1-9]\d* entered"))
            installer.photograph("service")

            installer.press("Check")
            installer.press("Start")
            page.locator("#tap-in").tap()
            installer.press("Finish")
            expect(page.locator("#check-verdict")).to_contain_text("revision 2")
            installer.press("Status")
            expect(page.locator("#findings")).to_contain_text(re.compile("running service sees.*took a message.*clock"))
            eventually(lambda: any(r.get("flows") and r.get("speed") for r in listener.records()), patience_s=120)
            assert not re.search("markupsafe", Path(f"/proc/{service.pid}/maps").read_text())  # as Flask would load
            service.terminate()
            assert service.wait() == 0
            expect(page.locator("#alarm")).to_contain_text("the service does not answer")

    eventually(lambda: b"offline" in listener.payloads("availability"))
    records = listener.records()
    assert seqs(records) == list(range(1, len(records) + 1))
    assert min(record["observed"] for record in records[1:]) == 1
    assert {(record["revision"], "east" in record["lines"], "zones" in record) for record in records} == {
        (1, False, False),
        (2, True, True),
    }
    zones = [record["zones"]["plaza"] for record in records if "zones" in record]
    assert sum(zone["entered"] for zone in zones) == sum(zone["left"] for zone in zones) >= 3
    assert all(zone["mean_occupancy"] <= zone["max_occupancy"] for zone in zones if zone["watched_s"])
    inside = {now["zones"].get("plaza") for now in listener.heard("occupancy")}
    assert None in inside and len(inside - {None, 0}) >= 2
    (check,) = listener.last("checks")["checks"]
    assert (check["line"], check["installer"], check["model"]) == ("middle", {"in": 1, "out": 0}, records[0]["model"])
    assert check["site"] == records[0]["site"]
    assert site_file.read_text() == written


def test_on_a_free_camera_a_save_waits_in_the_state_folder_and_no_password_is_shown(junction, tmp_path):
    with rtsp_server(junction) as camera:
        site_file = write_site(tmp_path, source=f"rtsp://admin:hunter2@{camera.address}/street")
        with setting_up("--config", site_file) as server:
            eventually(lambda: (server.call("GET", "live")["seen"] or {}).get("boxes"), patience_s=120)
            gate = {"name": "gate", "from": [0.6, 0], "to": [0.6, 1]}
            draft = {"geometry": {"lines": [gate]}, "tag": server.call("GET", "geometry")["tag"]}
            saved, findings = server.call("PUT", "geometry", draft), server.call("GET", "findings")
    assert {"camera", "broker", "clock"} <= {finding["part"] for finding in findings}
    assert "hunter2" not in f"{server.printed}{saved}{findings}"
    current = Revisions(tmp_path / "state", load_site(site_file).geometry).current
    assert (saved["revision"], current.number, current.source, current.geometry.lines[0].name) == (2, 2, "page", "gate")
