"""Cyclists and doubt on the page, from a scripted pipeline."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from footfall import load_model, load_site
from footfall.camera.correction import NO_CORRECTION
from footfall.service import control
from footfall.service.preview import PreviewUpdate
from footfall.setup import local
from footfall.setup.geometry_stores import SiteFileStore
from support.appliance import Day, live_through, write_site
from support.brokers import eventually
from support.installer import SCREENS, setting_up, visiting
from support.riders import RidersPipeline
from support.videos import make_video


def first_picture(day, folder):
    """The service keeps frames for the page only once it has been asked for one."""
    control.ask(folder / "state", control.GetPreview(), PreviewUpdate)
    return day.showing(0.25)


@pytest.mark.parametrize("screen", SCREENS)
def test_cyclists_are_drawn_and_totalled_apart_and_a_doubt_is_shown_while_it_stands(browser, tmp_path, screen):
    site_file, pipeline = write_site(tmp_path), RidersPipeline()

    def script(day):
        with setting_up("--config", site_file) as server:
            yield from first_picture(day, tmp_path)
            with visiting(browser, server, screen) as installer:
                page = installer.page
                pipeline.doubt = "frame_rate"
                yield from day.showing(5.25)
                rows = ["Pedestrians: 1 in · 0 out", "Cyclists: 1 in · 1 out"]
                expect(page.locator(".card.lines output span")).to_have_text(rows)
                for drawn, count in (("#people rect", 1), ("#people polyline", 1), ("#cyclists *", 4)):
                    expect(page.locator(drawn)).to_have_count(count)
                ink = "(drawn) => getComputedStyle(drawn).stroke"
                assert page.locator("#people").evaluate(ink) != page.locator("#cyclists").evaluate(ink)
                expect(page.locator("#doubt")).to_contain_text("The counts are in doubt: people move at an unlikely")
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
                installer.photograph("cyclists")
                installer.press("Status")
                expect(page.locator("#findings")).to_contain_text("doubt FAULT: the counts are in doubt")
                installer.photograph("doubt")
                pipeline.doubt = None
                yield from day.showing(1)
                expect(page.locator("#doubt")).to_be_hidden()
                expect(page.locator("#cyclists *")).to_have_count(0)

    live_through(site_file, Day(script), pipeline)


def test_a_check_count_is_compared_with_pedestrians_only(tmp_path):
    site_file = write_site(tmp_path)

    def script(day):
        with setting_up("--config", site_file) as server:
            yield from first_picture(day, tmp_path)
            eventually(lambda: server.call("GET", "live")["seen"])
            server.call("POST", "check", {"line": "middle"})
            yield from day.showing(8)
            eventually(lambda: server.call("GET", "live")["check"]["elapsed_s"] == 8)
            server.call("PUT", "check", {"in": 1, "out": 0})
            yield from day.showing(8)
            result = eventually(lambda: server.call("GET", "live")["check"].get("result"))
            assert result["device"] == {"in": 1, "out": 0}

    live_through(site_file, Day(script), RidersPipeline())


def test_with_no_service_the_doubt_is_among_the_findings(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "build_pipeline", lambda *_: RidersPipeline("shape"))
    site_file = write_site(tmp_path, source=make_video(tmp_path / "street.mp4"))
    store = SiteFileStore(site_file, load_model(), {})
    with closing(local.LocalFeed(load_site(site_file), store, NO_CORRECTION)) as feed:
        (finding,) = eventually(lambda: [finding for finding in feed.findings() if finding.part == "doubt"])
    assert not finding.ok and "squashed or stretched" in finding.text
