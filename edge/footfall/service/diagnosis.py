"""`footfall check`: tests each part of an installation, and says how to fix each fault."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from footfall.base.errors import FootfallError
from footfall.camera import open_source
from footfall.device import board
from footfall.device.clock import is_synced
from footfall.frame_loop import read_frames
from footfall.link.connection import Connection, Session
from footfall.link.echo import explain_silence, is_echoed
from footfall.link.messages import Status, topic
from footfall.link.security import earliest_expiry_s
from footfall.link.uplink import explain_refusal
from footfall.model.bundle import load_model
from footfall.service import control
from footfall.service.health import CAMERA_ADVICE, UNSYNCED, board_problems, certificate_problem
from footfall.site import Site, load_site
from footfall.storage.folder_lock import service_is_running
from footfall.storage.models import ModelStore, NamedModel
from footfall.storage.outbox import MB, SPARE_DISK_BYTES
from footfall.storage.revisions import Revisions
from footfall.vision.view import Remembered, ViewWatch

CAMERA_TIMEOUT_S = 12.0


class Finding(NamedTuple):
    part: str
    ok: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok' if self.ok else 'FAULT':6}{self.part}: {self.text}"


def check(site_file: Path) -> bool:
    """Print each finding as it is made, and return whether all is well."""
    well = True
    for finding in findings(site_file):
        print(finding, flush=True)
        well &= finding.ok
    return well


def findings(site_file: Path) -> Iterator[Finding]:
    try:
        site = load_site(site_file)
    except FootfallError as error:
        yield Finding("site file", False, str(error))
        return
    yield Finding("site file", True, f"device {site.device.id}")
    yield from site_findings(site)


def site_findings(site: Site, camera: Finding | None = None) -> Iterator[Finding]:
    """`camera` is given by a caller that holds the camera."""
    for part, test in (
        ("storage", _storage),
        ("model", _model),
        ("geometry", _geometry),
        ("camera", lambda site: [camera] if camera else _camera(site)),
        ("broker", _broker),
    ):
        try:
            yield from test(site)
        except FootfallError as error:
            yield Finding(part, False, str(error))
    yield Finding("clock", True, "synchronised") if is_synced() else Finding("clock", False, UNSYNCED)
    for part, problem in board_problems(board.temperature_c(), board.throttling()).items():
        if problem:
            yield Finding(part, False, problem)


def _model(site: Site) -> Iterator[Finding]:
    own = load_model(site.model.path)
    models = ModelStore(site.device.state_dir, NamedModel(own.name, own))
    pushed = f", which was pushed, in place of {own.name}" if models.index.installed else ""
    shadow = f"; {models.in_shadow.name} is in shadow" if models.in_shadow else ""
    yield Finding("model", not models.damage, "; ".join([models.in_force.name + pushed + shadow, *models.damage]))


def _geometry(site: Site) -> Iterator[Finding]:
    revisions = Revisions(site.device.state_dir, site.geometry)
    lines = ", ".join(line.name for line in revisions.current.geometry.lines)
    notices = site.notices() if revisions.current.geometry == site.geometry else []
    in_force = ". ".join([f"{revisions.current}, with lines: {lines}", *notices])
    yield Finding("geometry", not revisions.conflict, revisions.conflict or in_force)


def _storage(site: Site) -> Iterator[Finding]:
    folder = site.device.state_dir
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(existing) or not os.access(existing, os.W_OK):  # noqa: PTH112 - pathlib's raises
        raise FootfallError(f"cannot write to {existing}: check state_dir, or use sudo")
    free_bytes = shutil.disk_usage(existing).free
    has_room = free_bytes > SPARE_DISK_BYTES
    yield Finding(
        "storage", has_room, f"{free_bytes // MB} MB free for {folder}" + ("" if has_room else ": free the disk")
    )


def _camera(site: Site) -> Iterator[Finding]:
    if service_is_running(site.device.state_dir):
        yield from _ask_service(site.device.state_dir)
        return
    deadline_s = time.monotonic() + CAMERA_TIMEOUT_S
    view, frame = ViewWatch(Remembered()), None
    with open_source(site.camera) as source:
        for frame in filter(None, read_frames(source, lambda: time.monotonic() >= deadline_s)):
            view.look(frame.luma, frame.time_s)
            if view.state == "ok":  # a camera's first frames are dark while its exposure settles
                break
    if frame is None:
        raise FootfallError(source.fault or "no picture came: check source")
    size = frame.size
    yield Finding("camera", view.state == "ok", CAMERA_ADVICE.get(view.state, f"{size.width}x{size.height} pictures"))


def _ask_service(folder: Path) -> Iterator[Finding]:
    """The service holds the camera, so it is asked for its status."""
    deadline_s = time.monotonic() + CAMERA_TIMEOUT_S
    while True:
        status = control.ask_when_ready(folder, control.GetStatus(), Status)
        if status.camera.state != "starting" or time.monotonic() > deadline_s:
            break
    seeing = f"the running service sees the street, at {status.camera.fps} frames a second"
    yield Finding("camera", status.camera.state == "ok", status.problems.get("camera", seeing))
    for part in ("frame_rate", "doubt", "identity", "disk", "outbox", "state"):
        if part in status.problems:
            yield Finding(part.replace("_", " "), False, status.problems[part])
    if "broker" in status.problems:
        yield Finding("service", False, f"{status.problems['broker']} ({status.outbox.unsent} records wait)")


def _broker(site: Site) -> Iterator[Finding]:
    if site.mqtt is None:
        yield Finding("broker", True, "there is no [mqtt] section, so counts are stored and logged, and not sent")
        return
    name = topic(site.device.id, "check")
    answers: list[str | None] = []
    with Connection(site.mqtt, site.device.id, Session(f"{site.device.id}.check")) as connection:
        expiry_s = earliest_expiry_s(site.mqtt, connection.broker_certificate)
        connection.publish(name, b"", answers.append)
        while not answers:
            connection.poll(1.0)
        dropped = site.mqtt.protocol == "3.1.1" and not is_echoed(connection, site.device.id)
    if answers[0]:
        yield Finding("broker", False, explain_refusal(name, answers[0]))
    elif dropped:
        yield Finding("broker", False, explain_silence(site.device.id))
    else:
        yield Finding("broker", True, f"{site.mqtt.address} took a message")
    if problem := certificate_problem(expiry_s, time.time()):
        yield Finding("certificate", False, problem)
