"""A video file, decoded in order, with the times that it carries."""

import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Frame, Size, working_size
from footfall.camera.container import is_cut_short
from footfall.camera.correction import BELIEVABLE_FPS, NO_CORRECTION, Correction, turned, turned_size
from footfall.camera.decoder import SIDE_LIMITS, configure_opencv, is_usable
from footfall.camera.scaling import Scaler
from footfall.camera.timeline import LEAST_GAP_S, Timeline
from footfall.site.camera import ADDRESS

VIDEO_SUFFIXES = {
    *(".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mxf", ".ogv", ".webm"),
    *(".wmv", ".m2t", ".m2ts", ".mod", ".mpeg", ".mpg", ".mts", ".ps", ".tod", ".ts", ".vob"),
    *(".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"),
}
ASSUMED_FPS = 25.0  # for a file that states no believable rate
# A whole file can fall this far short of its stated length, through trimming or a longer sound track.
EXCUSED_SHORTFALL_S = 10.0
EXCUSED_SHORTFALL_SHARE = 0.1
LONGEST_LEAD_S = 60.0  # sound that begins any longer before the picture has a clock of its own
REUSABLE_STEP_PX = 16  # PyAV converts into a used picture, which is quicker, only if its width is a multiple of this
TURNED_COMMENT = "Footfall turned this picture clockwise by {} degrees."


class Picture(NamedTuple):
    bgr: Bytes  # at the video's own size, good until the next picture
    time_s: float  # from 0, always rising


class Video(AbstractContextManager["Video"]):
    """It can be read through only once."""

    def __init__(self, path: Path, correction: Correction = NO_CORRECTION) -> None:
        self.path = path
        self.damage: str | None = None  # known once the last picture has been read
        self._packets_read = self._decoded_frames = self._lost_frames = 0
        self._frames: Iterator[av.VideoFrame] = iter(())
        _check_file(path)
        configure_opencv()
        try:
            # A playlist could otherwise make FFmpeg fetch the addresses that it lists.
            self._container = av.open(path, container_options={"protocol_whitelist": "file"})
        except av.FFmpegError:
            raise self._unreadable() from None
        try:
            self._start(correction)
        except BaseException:
            self.close()
            raise

    def stored_pictures(self) -> Iterator[Picture]:
        """The pictures before they are turned, which costs less once they are small."""
        stored, converter = turned_size(self.size, self.rotate), VideoReformatter()
        converted = av.VideoFrame(*stored, "bgr24")
        for frame in self.timeline.timed((frame, self._stamp_s(frame)) for frame in self._frames):
            if stored.width % REUSABLE_STEP_PX:
                converted = converter.reformat(frame, *stored, "bgr24", threads=1)
            else:
                converter.reformat_to(frame, converted, threads=1)
            yield Picture(np.asarray(converted.to_ndarray(), np.uint8), self.timeline.time_s)
        self._judge_end()

    def pictures(self) -> Iterator[Picture]:
        return (Picture(turned(bgr, self.rotate), time_s) for bgr, time_s in self.stored_pictures())

    def frames(self) -> Iterator[Frame]:
        scaler = Scaler(self.working_size, self.rotate)
        return (scaler.from_bgr(*picture) for picture in self.stored_pictures())

    def thumbnail(self, size: Size) -> Bytes:
        """The first picture, in grey and not turned."""
        return np.array(self._first.reformat(*size, "gray", interpolation="AREA", threads=1).to_ndarray(), np.uint8)

    def measure_length_s(self) -> float:
        """The length in the street's time. A file that states none is read to its end, and gives no more pictures."""
        if self._stated_s:
            return self._sound_first_s + self._stated_s * self._stated_fps / self.fps
        return (self._packets_read + sum(packet is not None for packet in self._packets())) / self.fps

    def close(self) -> None:
        self._frames = iter(())  # it refers to this object, which would keep its decoder until a garbage collection
        self._container.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, correction: Correction) -> None:
        """Decode the first picture, since only that says how the pictures are to be turned."""
        container = self._container
        stream = container.streams.best("video")
        # FFmpeg plays a text file as an animation of a terminal.
        if not isinstance(stream, av.VideoStream) or not stream.cctx or container.format.name == "tty":
            raise self._unreadable()
        self._stream, stream.cctx.thread_count = stream, 1
        _check_size(self.path, Size(stream.cctx.width, stream.cctx.height))
        frames = self._decode()
        if (first := next(frames, None)) is None:
            raise self._unreadable()
        self._first, self._frames = first, chain([first], frames)
        self.tags = {name.lower(): value for name, value in container.metadata.items()}
        self._read_rate(first, correction.fps)
        self._read_shape(first, correction)

    def _read_rate(self, first: av.VideoFrame, true_fps: float | None) -> None:
        container, stream = self._container, self._stream
        flags, are_stills = av.format.Flags(container.format.flags), container.format.name.endswith("_pipe")
        self._untimed = are_stills or av.format.Flags.no_timestamps in flags
        rate = float((stream.codec_rate if self._untimed else stream.guessed_rate) or 0)
        self._stated_fps = rate if BELIEVABLE_FPS[0] <= rate <= BELIEVABLE_FPS[1] else ASSUMED_FPS
        self.fps = true_fps or self._stated_fps
        self.fps_is_assumed = self._untimed and not true_fps
        self.timeline = Timeline(self._stated_fps, true_fps)
        start_s, pace = float((stream.start_time or 0) * stream.time_base), self._stated_fps / self.fps
        lead_s = start_s - (container.start_time or 0) / av.time_base
        lead_s = lead_s if 0 < lead_s < LONGEST_LEAD_S else 0.0
        self._stated_s = 0.0
        if not self._untimed and container.duration_estimation_method != "bitrate":
            whole_s = max(0.0, (container.duration or 0) / av.time_base - lead_s)
            self._stated_s = float(stream.duration * stream.time_base) if stream.duration else whole_s
        self.stated_frames = stream.frames or round(self._stated_s * self._stated_fps)  # may be a guess, or 0
        self.first_stamp_s, self._sound_first_s = pace * (start_s - lead_s), pace * lead_s
        undecoded_s = pace * max(0.0, (self._stamp_s(first) or 0) - start_s)
        self.late_s = self._sound_first_s + undecoded_s  # from the file's start to its first picture
        if undecoded_s < LEAST_GAP_S:
            self._lost_frames = 0  # recorders often cut a stream between two key frames

    def _read_shape(self, first: av.VideoFrame, correction: Correction) -> None:
        stored = Size(first.width, first.height)
        _check_size(self.path, stored)
        if correction.rotate and self.tags.get("comment") == TURNED_COMMENT.format(correction.rotate):
            correction = correction._replace(rotate=0)
        self.rotate = (correction.rotate - 90 * round(first.rotation / 90)) % 360  # FFmpeg's is anticlockwise
        self.size = turned_size(stored, self.rotate)
        # Security recorders often store pixels that are not square.
        square = Size(max(1, round(stored.width * float(self._stream.sample_aspect_ratio or 1))), stored.height)
        self.shown_size = correction._replace(rotate=self.rotate).shown_size(square)
        self.working_size = working_size(self.shown_size)

    def _decode(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            self._packets_read += packet is not None
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._lost_frames += 1
                continue
            self._decoded_frames += len(frames)
            yield from frames

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        """None asks the decoder for the pictures that it has held back."""
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except av.FFmpegError:
            self._lost_frames += 1
        yield None

    def _stamp_s(self, frame: av.VideoFrame) -> float | None:
        stamp = frame.best_effort_timestamp
        return None if stamp is None or self._untimed else float(stamp * self._stream.time_base)

    def _judge_end(self) -> None:
        count, lost, time_s = self._decoded_frames, self._lost_frames, self.timeline.time_s
        stated_s = self._stated_s
        shortfall_s = stated_s - max(time_s * self.fps, count) / self._stated_fps
        if is_cut_short(self.path) or shortfall_s > max(EXCUSED_SHORTFALL_S, EXCUSED_SHORTFALL_SHARE * stated_s):
            self.damage = f"{self.path} is truncated: it breaks off after {count} frames ({time_s:.1f} s)"
        elif lost:
            self.damage = f"{self.path} is damaged: {lost} of its {count + lost} frames could not be decoded"
        elif count == 1 and self.path.suffix.lower() not in VIDEO_SUFFIXES:
            raise FootfallError(f"{self.path} is a still picture, not a video")

    def _unreadable(self) -> FootfallError:
        if is_cut_short(self.path):
            return FootfallError(f"{self.path} is truncated, and what is left of it cannot be decoded")
        return FootfallError(f"{self.path} is not a video that can be decoded")


def read_video(path: Path, correction: Correction) -> Iterator[Frame]:
    with Video(path, correction) as video:
        yield from video.frames()


def unreadable_path(path: Path, error: OSError) -> FootfallError:
    if ADDRESS.search(str(path)):
        return FootfallError("a video file is needed, not an address: `footfall run` reads streams")
    return FootfallError(f"cannot read the video {path}: {error.strerror}")


def _check_size(path: Path, size: Size) -> None:
    if all(size) and not is_usable(size):
        raise FootfallError(f"{path} is {size.width}x{size.height}: {SIDE_LIMITS}")


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FootfallError(f"{path} is not a video file")
        path.open("rb").close()
    except OSError as error:
        raise unreadable_path(path, error) from None
    if status.st_size == 0:
        raise FootfallError(f"{path} is empty")
