"""Someone who runs `footfall setup`, and uses its page by finger or by mouse."""

import http.client
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from support.appliance import FOOTFALL, running

SCREENSHOTS = Path(__file__).parents[2] / "build/screenshots"
SCREENS = {
    "phone": {
        "viewport": {"width": 390, "height": 760},
        "device_scale_factor": 2,
        "has_touch": True,
        "is_mobile": True,
    },
    "desktop": {"viewport": {"width": 1280, "height": 740}},
}


class Server:
    def __init__(self, process):
        self.process, self.printed = process, ""
        for line in process.stdout:
            self.printed += line
            if line.startswith("Open "):
                self.url = line.split()[1]
            if line.startswith("It stops"):
                self.address = urlsplit(self.url)
                return
        raise AssertionError(self.printed)

    def request(self, method, path, body=None, headers=None):
        """Returns the status and the body."""
        connection = http.client.HTTPConnection(self.address.netloc, timeout=120)
        headers = {"Authorization": f"Bearer {self.address.fragment}"} if headers is None else headers
        connection.request(method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    def call(self, method, name, body=None):
        return json.loads(self.request(method, f"/api/{name}", body)[1])


@contextmanager
def setting_up(*arguments):
    command = (FOOTFALL, "setup", "--port", "0", *arguments)
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        yield Server(process)


class Installer:
    """Places are fractions of the picture."""

    def __init__(self, page, screen):
        self.page, self._screen = page, screen
        self._touch = page.context.new_cdp_session(page) if screen == "phone" else None

    def press(self, name, within=None):
        button = (within or self.page).get_by_text(name, exact=True)
        button.tap() if self._touch else button.click()

    def tap(self, *places):
        for place in places:
            (self.page.touchscreen.tap if self._touch else self.page.mouse.click)(*self._pixel(place))

    def drag(self, start, end):
        steps = [self._pixel([a + (b - a) * step / 4 for a, b in zip(start, end, strict=True)]) for step in range(5)]
        if self._touch:
            for kind, points in [("Start", steps[:1]), *(("Move", [step]) for step in steps[1:]), ("End", [])]:
                event = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y} for x, y in points]}
                self._touch.send("Input.dispatchTouchEvent", event)
        else:
            self.page.mouse.move(*steps[0])
            self.page.mouse.down()
            self.page.mouse.move(*steps[-1], steps=4)
            self.page.mouse.up()

    def name(self, text):
        self.page.locator(".card.chosen").get_by_label("Name").fill(text)

    def save(self):
        self.press("Save")
        expect(self.page.locator("#saved")).to_contain_text("Counting with")

    def photograph(self, name):
        self.page.screenshot(path=SCREENSHOTS / f"{self._screen}-{name}.png")

    def _pixel(self, place):
        frame = self.page.locator("#frame").bounding_box()
        return frame["x"] + place[0] * frame["width"], frame["y"] + place[1] * frame["height"]


@contextmanager
def visiting(browser, server, screen):
    """Fails if the page throws, shows a dialog, or asks anything of another host."""
    with browser.new_context(**SCREENS[screen]) as context:
        page, surprises = context.new_page(), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: surprises.append(error.stack))
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: urlsplit(r.url).netloc in ("", server.address.netloc) or surprises.append(r.url))
        page.goto(server.url)
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 640)
        expect(page.locator("#saved")).to_contain_text("Counting with")
        try:
            yield Installer(page, screen)
        finally:
            assert surprises == []
