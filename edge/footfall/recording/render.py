"""Writes the annotated video. It is a second pass, because a track's first boxes are known only later."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np

from footfall.base.frame import Size
from footfall.camera.correction import turned
from footfall.camera.writer import VideoWriter
from footfall.recording.card import Recording
from footfall.recording.count import Summary
from footfall.recording.overlay import Overlay
from footfall.recording.player import Player
from footfall.recording.progress import with_progress
from footfall.recording.results import ResultStore
from footfall.site.geometry import Geometry

LONG_SIDE_RANGE_PX = (640, 1280)  # smaller leaves no room for text; larger is slow to encode


def render(recording: Recording, target: Path, results: ResultStore, geometry: Geometry, summary: Summary) -> None:
    """Write one frame for each of the recording's, at its average rate and without the time that has no picture."""
    size = _render_size(recording.first.shown_size)
    overlay = Overlay(geometry, size)
    waiting = {False: deque(results.crossings()), True: deque(summary.cyclists)}
    canvas = np.empty((size.height, size.width, 3), np.uint8)
    method = cv2.INTER_AREA if summary.size.width > size.width else cv2.INTER_LINEAR
    pictures = with_progress(Player(recording).stored_pictures(), "Rendering", summary.stats.frames)
    with VideoWriter(target, summary.stats.frames / summary.video_s, size) as writer:
        for frame, (bgr, time_s) in enumerate(pictures, start=1):
            for cyclist, crossings in waiting.items():
                while crossings and crossings[0].time_s <= time_s:
                    overlay.add_crossing(crossings.popleft(), cyclist=cyclist)
            cv2.resize(turned(bgr, recording.first.rotate), size, canvas, interpolation=method)
            overlay.draw(canvas, results.people(size, frame), time_s)
            writer.write(canvas)


def _render_size(shown: Size) -> Size:
    """Encoders need even sides."""
    scale = np.clip(max(shown), *LONG_SIDE_RANGE_PX) / max(shown)
    return Size(*(2 * max(8, round(side * scale / 2)) for side in shown))
