"""Writes the annotated video. It is a second pass, because a track's first boxes are known only later."""

import os
from collections import deque
from pathlib import Path

import cv2
import numpy as np

from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.camera.decoder import name_for_opencv
from footfall.camera.video import Video
from footfall.recording.count import Summary
from footfall.recording.overlay import Overlay
from footfall.recording.progress import with_progress
from footfall.recording.results import ResultStore
from footfall.site.geometry import Geometry

CODECS = {".webm": "VP80", ".mp4": "mp4v", ".avi": "MJPG"}
LONG_SIDE_RANGE_PX = (640, 1280)  # smaller leaves no room for text; larger is slow to encode


def render(source: Path, target: Path, results: ResultStore, geometry: Geometry, summary: Summary) -> None:
    """Write one frame for each of the source's, at the source's average rate."""
    with Video(source) as video:
        size = _render_size(video.shown_size)
        overlay = Overlay(geometry, size)
        waiting = {False: deque(results.crossings()), True: deque(summary.cyclists)}
        canvas = np.empty((size.height, size.width, 3), np.uint8)
        method = cv2.INTER_AREA if video.size.width > size.width else cv2.INTER_LINEAR
        writer = open_writer(target, summary.stats.frames / summary.duration_s, size)
        try:
            pictures = with_progress(video.pictures(), "Rendering", summary.stats.frames)
            for frame, (bgr, time_s) in enumerate(pictures, start=1):
                for cyclist, crossings in waiting.items():
                    while crossings and crossings[0].time_s <= time_s:
                        overlay.add_crossing(crossings.popleft(), cyclist=cyclist)
                cv2.resize(bgr, size, canvas, interpolation=method)
                overlay.draw(canvas, results.people(size, frame), time_s)
                writer.write(canvas)
        finally:
            writer.release()


def _render_size(shown: Size) -> Size:
    """Encoders need even sides."""
    scale = np.clip(max(shown), *LONG_SIDE_RANGE_PX) / max(shown)
    return Size(*(2 * max(8, round(side * scale / 2)) for side in shown))


def open_writer(path: Path, fps: float, size: Size) -> cv2.VideoWriter:
    codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
    # For every WebM file, OpenCV prints that the codec's tag is not supported, and then writes it correctly.
    real_stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        writer = cv2.VideoWriter(name_for_opencv(path), cv2.CAP_FFMPEG, codec, round(fps, 2) or 0.01, size)
    finally:
        os.dup2(real_stderr, 2)
        os.close(real_stderr)
    if not writer.isOpened():
        raise FootfallError(f"cannot write the video {path}")
    return writer
