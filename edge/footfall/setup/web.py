"""The page's HTTP interface. Only its static files, which are the same on every device, are given without the token."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

import flask
import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import Tally
from footfall.setup.advice import advise
from footfall.setup.figures import figures, to_correct
from footfall.setup.preview_state import Feed, PreviewState
from footfall.site import read_geometry
from footfall.vision.perspective import stated_perspective

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Draft(msgspec.Struct):
    geometry: dict[str, Any]
    tag: str = ""


class Chosen(msgspec.Struct):
    line: str


def make_app(feed: Feed, preview: PreviewState, token: str, keep_awake: Callable[[], None]) -> flask.Flask:
    app = flask.Flask(__name__)
    diagnosing = threading.Lock()  # two probes of the broker would have one client id

    @app.before_request
    def require_token() -> flask.Response | None:
        given = flask.request.headers.get("Authorization", "").encode()
        if flask.request.endpoint in ("page", "static") or secrets.compare_digest(given, f"Bearer {token}".encode()):
            return None
        return _json({"error": "Open the address that footfall setup printed, with its token."}, 401)

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(FootfallError)
    @app.errorhandler(msgspec.DecodeError)
    @app.errorhandler(UnicodeDecodeError)
    @app.errorhandler(RecursionError)
    def refuse(error: Exception) -> flask.Response:
        return _json({"error": str(error)}, 400)

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.post("/api/awake")
    def awake() -> flask.Response:
        keep_awake()
        return _json({})

    @app.get("/api/live")
    def live() -> flask.Response:
        with preview.lock:
            return _json(preview.live())

    @app.get("/api/findings")
    def findings() -> flask.Response:
        with diagnosing:
            return _json([finding._asdict() for finding in feed.findings()])

    @app.get("/api/geometry")
    def in_force() -> flask.Response:
        now = feed.in_force()
        return _json({**msgspec.structs.asdict(now), "tag": now.geometry.tag})

    @app.put("/api/geometry")
    def save() -> flask.Response:
        draft = _body(Draft)
        try:
            feed.save(read_geometry(draft.geometry), draft.tag)
        finally:
            preview.refresh()
        return in_force()

    @app.post("/api/review")
    def review() -> flask.Response:
        geometry = read_geometry(_body(Draft).geometry)
        with preview.lock:
            still, saved = preview.still, preview.in_force.geometry
            paths, watched_s = list(preview.paths), preview.watched_s
        if still is None:
            return _json({"figures": [], "to_correct": [], "advice": ["There is no picture yet."]})
        size = still.size
        learned = None if stated_perspective(saved.scene.people, size) else still.perspective
        perspective = stated_perspective(geometry.scene.people, size) or learned
        advice = list(advise(geometry, perspective, size, paths, watched_s))
        return _json(
            {"figures": figures(perspective, size), "to_correct": to_correct(perspective, size), "advice": advice}
        )

    @app.route("/api/check", methods=["POST", "PUT", "DELETE"])
    def check() -> flask.Response:
        """Start, finish with the installer's tally, or cancel."""
        with preview.lock:
            match flask.request.method:
                case "POST":
                    preview.check_count.start(_body(Chosen).line, preview.in_force)
                case "PUT":
                    preview.check_count.finish(_body(Tally))
                case _:
                    preview.check_count.cancel()
            return _json(preview.check_count.state())

    return app


def _body(kind: type) -> Any:
    return msgspec.json.decode(flask.request.get_data(), type=kind)


def _json(value: object, status: int = 200) -> flask.Response:
    return flask.Response(msgspec.json.encode(value), status, mimetype="application/json")
