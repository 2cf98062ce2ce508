"""The page in Chromium, on real footage."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from footfall.counting.checks import checks_beside, read_checks
from footfall.site import load_site
from support.installer import SCREENS, setting_up, visiting
from support.videos import ffmpeg

SITE = """# The junction by the library.
[camera]
source = "junction.avi"
speed = 5  # for an impatient installer

[[lines]]
name = "first"  # a guess
from = [0.1, 0.1]
to = [0.1, 0.9]
"""
SCRIPT = "<script>alert(1)</script>"
CORNERS = [(0.6, 0.35), (0.9, 0.35), (0.9, 0.7), (0.6, 0.6)]


def near(expected):
    return pytest.approx(np.array(expected), abs=0.01)


@pytest.fixture
def site_file(tmp_path, pets):
    ffmpeg("-i", pets, "-t", 30, "-c", "copy", tmp_path / "junction.avi")
    (tmp_path / "site.toml").write_text(SITE)
    return tmp_path / "site.toml"


@pytest.mark.parametrize("screen", SCREENS)
def test_what_is_drawn_is_saved_and_counted(browser, site_file, screen):
    with setting_up("--config", site_file) as server, visiting(browser, server, screen) as installer:
        page = installer.page
        installer.press("Delete")
        installer.press("+ Line")
        installer.drag((0.4, 0.3), (0.4, 0.7))
        installer.name(SCRIPT)
        page.get_by_label("Compass bearing").fill("100")
        installer.press("Flip")
        installer.press("+ Zone")
        installer.tap(*CORNERS)
        installer.press("Done")
        installer.name("=1+1")
        installer.drag(CORNERS[3], (0.55, 0.65))
        installer.drag((0.4, 0.5), (0.5, 0.5))
        installer.save()

        site = load_site(site_file)
        (line,), (zone,) = site.lines, site.zones
        assert (line.name, line.bearing, zone.name) == (SCRIPT, 280, "=1+1")
        assert np.array([line.start, line.end]) == near([(0.5, 0.7), (0.5, 0.3)])
        assert np.array(zone.points) == near([*CORNERS[:3], (0.55, 0.65)])
        assert re.findall("#.*", site_file.read_text()) == re.findall("#.*", SITE)
        expect(page.locator(".card.lines output")).to_have_text(re.compile(r"[1-9]\d* in · [1-9]\d* out"))
        expect(page.locator(".card.zones output")).to_have_text(re.compile(r"[1-9] inside · [1-9]\d* entered · mean"))
        expect(page.locator("#people rect").first).to_be_visible()
        expect(page.locator("#people polyline").first).to_be_visible()
        expect(page.locator("#flows")).to_contain_text("m/s")
        expect(page.locator("#shapes text")).to_have_text(["=1+1", SCRIPT, "in"])
        assert page.locator("script").count() == 1
        left_of = "part => document.querySelector(`#shapes .lines ${part}`).getBoundingClientRect().x"
        arrow, drawn = (page.evaluate(left_of, part) for part in (".arrow", "polyline"))  # no redraw can interrupt it
        assert arrow < drawn - 15  # drawn upwards, so `in` is to the left
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        installer.photograph("draw")

        installer.press("Perspective")
        expect(page.locator("#shapes .figure").nth(5)).to_be_visible()
        installer.press("Correct the figures")
        person = server.call("POST", "review", {"geometry": {}})["to_correct"][0]
        installer.drag((person["x"], person["y"]), (0.2, 0.8))
        installer.press("Mark a distance")
        installer.tap((0.5, 0.35), (0.5, 0.8))
        page.get_by_label("metres").fill("15")
        installer.photograph("perspective")
        installer.save()
        scene = load_site(site_file).scene
        assert np.array([scene.people[0].x, scene.people[0].y]) == near((0.2, 0.8))
        assert (len(scene.people), scene.distance.metres) == (3, 15)
        expect(page.locator("#flows")).to_contain_text("measured distance")

        installer.press("Status")
        expect(page.locator("#findings")).to_contain_text(re.compile("camera: .*broker: .*clock"))
        installer.photograph("status")


def test_a_zone_that_crosses_itself_is_refused_until_it_is_mended(browser, site_file):
    with setting_up("--config", site_file) as server, visiting(browser, server, "desktop") as installer:
        installer.press("+ Area to ignore")
        installer.tap((0.3, 0.3), (0.7, 0.7), (0.7, 0.3), (0.3, 0.7), (0.3, 0.3))
        installer.press("Save")
        expect(installer.page.locator("#saved")).to_contain_text("'ignored-1' crosses itself")
        assert site_file.read_text() == SITE
        installer.drag((0.7, 0.7), (0.5, 0.1))
        installer.tap((0.95, 0.95))
        installer.drag((0.45, 0.35), (0.55, 0.45))  # from inside, moves it whole
        installer.drag((0.6, 0.6), (0.7, 0.7))  # from the middle of a side, adds a corner
        installer.save()
    expected = [(0.4, 0.4), (0.6, 0.2), (0.8, 0.4), (0.7, 0.7), (0.4, 0.8)]
    assert np.array(load_site(site_file).ignore[0].points) == near(expected)


def test_a_check_count_is_blind_outlives_a_reload_and_is_saved(browser, site_file):
    site_file.write_text(SITE.replace("0.1, ", "0.5, "))
    with setting_up("--config", site_file) as server, visiting(browser, server, "phone") as installer:
        page = installer.page
        installer.press("Check")
        installer.press("Start")
        for way in ("in", "out", "out", "in", "in"):
            page.locator(f"#tap-{way}").tap()
        installer.press("Undo")
        page.reload()
        page.locator("#tap-out").tap()
        expect(page.locator("#check-clock")).to_have_text(re.compile(r"^([3-9]\d|\d{3,}) s"))  # the whole recording
        assert server.call("GET", "live")["seen"] is None
        assert page.locator("#people *").count() == 0
        installer.photograph("tapping")
        installer.press("Finish")
        expect(page.locator("#check-verdict")).to_contain_text("of the 5 that you counted")
        (check,) = read_checks(checks_beside(site_file))
        expect(page.locator("#check-rows td")).to_have_text(
            ["2", str(check.device.inward), "3", str(check.device.outward)]
        )
        installer.photograph("checked")
    assert (check.line, check.installer.inward, check.installer.outward) == ("first", 2, 3)
    assert min(check.device.inward, check.device.outward) >= 2


def test_without_the_token_the_page_shows_nothing_and_half_an_answer_is_an_error(browser, site_file):
    with setting_up("--config", site_file) as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url.partition("#")[0])
        expect(page.locator("#alarm")).to_contain_text("token")
        assert page.locator("#picture").get_attribute("src") is None
        assert page.locator(".card").count() == 0
        page.route("**/api/geometry", lambda route: route.fulfill(body='{"geometry": '))
        asked = page.evaluate("import('./static/api.js').then((api) => api.call('GET', 'geometry')).catch(String)")
        assert "does not answer" in asked
