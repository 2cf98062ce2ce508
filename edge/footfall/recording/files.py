"""Finds a recording's files among everything else on a card, and reads what each says of itself."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, NoReturn

import cv2

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.camera.correction import Correction
from footfall.camera.video import VIDEO_SUFFIXES, Video, unreadable_path
from footfall.recording.names import name_order, name_pattern, times_in_name

MOST_FILES = 200_000  # of any kind; a month of one-minute files, each with a thumbnail and a proxy, is 134,000
SYSTEM_FOLDERS = ("$recycle.bin", "system volume information", "__macosx", "@eadir", "lost+found")
THUMBNAIL = Size(16, 12)
FIRST_YEAR = 2001  # an earlier date is that of a clock that was never set
# These writers keep to the standard, which is that `creation_time` is in UTC. Many cameras put their local time there.
UTC_TAGS = ("com.android.version", "com.apple.quicktime.make")
UTC_ENCODERS = ("Lavf", "HandBrake", "libebml")


class Created(NamedTuple):
    """The time in a file's metadata."""

    time: datetime
    may_be_local: bool  # although it is marked as UTC
    at_end: bool  # Android gives the time at which recording stopped


class VideoFile(NamedTuple):
    """Its times are in the street's seconds, whatever the rate at which it plays."""

    path: Path
    length_s: float
    late_s: float  # from its start to the first picture that can be decoded
    first_stamp_s: float
    created: Created | None
    stated_frames: int
    assumed_fps: float | None
    size: Size
    shown_size: Size
    rotate: int
    thumbnail: Bytes  # of the first picture

    def likeness(self, other: "VideoFile") -> float:
        """The correlation of two files' first pictures, which is 1 for the same view in the same light."""
        return float(cv2.matchTemplate(self.thumbnail, other.thumbnail, cv2.TM_CCOEFF_NORMED)[0, 0])


class BrokenFile(NamedTuple):
    path: Path
    damage: str


def find_videos(given: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The videos, in the order of their names, and the other files. Unlike names keep an order that was chosen."""
    if len(given) == 1 and not os.path.isdir(given[0]):  # noqa: PTH112 - pathlib's raises if the name is too long
        return list(given), []
    files: dict[str, Path] = {}
    for path in given:
        for file in sorted(_files_in(path), key=name_order):
            files.setdefault(os.path.realpath(file), file)
    visible = [file for file in files.values() if not file.name.startswith(".")]
    videos = [file for file in visible if file.suffix.lower() in VIDEO_SUFFIXES]
    if not (videos := videos or sorted(set(visible) & set(given), key=given.index)):
        raise FootfallError(f"there is no video in {given[0]}: name the files, if their endings are unusual")
    if len(set(map(name_pattern, videos))) == 1 or list(given) == sorted(given):  # as a shell sorts them
        videos.sort(key=name_order)
    return videos, sorted(set(visible) - set(videos))


def _files_in(path: Path) -> Iterator[Path]:
    try:
        path.stat()
    except OSError as error:
        _refuse(error)
    if not path.is_dir():
        yield path
        return
    seen = 0
    for folder, folders, names in os.walk(path, onerror=_refuse):
        folders[:] = [name for name in folders if not name.startswith(".") and name.casefold() not in SYSTEM_FOLDERS]
        if (seen := seen + len(names)) > MOST_FILES:
            raise FootfallError(f"{path} holds more than {MOST_FILES:,} files: name the folder of one recording")
        yield from (Path(folder, name) for name in names)


def _refuse(error: OSError) -> NoReturn:
    raise unreadable_path(Path(error.filename), error) from None


def read_file(path: Path, correction: Correction) -> VideoFile | BrokenFile:
    try:
        with Video(path, correction) as video:
            return _describe(video)
    except FootfallError as error:
        return BrokenFile(path, str(error))


def without_exact_copies(files: Sequence[VideoFile | BrokenFile]) -> list[VideoFile | BrokenFile]:
    """Files with different times in their names are not copies. Of the others, the first is kept."""
    kept: list[VideoFile | BrokenFile] = []
    alike: dict[tuple[int, bytes], list[tuple[Path, dict[int, datetime]]]] = {}
    for file in files:
        if isinstance(file, VideoFile):
            earlier = alike.setdefault((file.path.stat().st_size, file.thumbnail.tobytes()), [])
            times = times_in_name(file.path)
            suspects = (path for path, theirs in earlier if theirs == times or not (theirs and times))
            if any(filecmp.cmp(file.path, path, shallow=False) for path in suspects):
                continue
            earlier.append((file.path, times))
        kept.append(file)
    return kept


def _describe(video: Video) -> VideoFile:
    return VideoFile(
        path=video.path,
        length_s=video.measure_length_s(),
        late_s=video.late_s,
        first_stamp_s=video.first_stamp_s,
        created=_created(video.tags),
        stated_frames=video.stated_frames,
        assumed_fps=video.fps if video.fps_is_assumed else None,
        size=video.size,
        shown_size=video.shown_size,
        rotate=video.rotate,
        thumbnail=video.thumbnail(THUMBNAIL),
    )


def _created(tags: dict[str, str]) -> Created | None:
    in_utc = any(tag in tags for tag in UTC_TAGS) or tags.get("encoder", "").startswith(UTC_ENCODERS)
    for tag in ("com.apple.quicktime.creationdate", "creation_time"):
        with suppress(KeyError, ValueError):
            time = datetime.fromisoformat(tags[tag])
            if FIRST_YEAR <= time.year < FIRST_YEAR + 100:
                return Created(time, not in_utc and not time.utcoffset(), "com.android.version" in tags)
    return None
