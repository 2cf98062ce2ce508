"""Makes one recording of a camera's files, or says why they are not one."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from footfall.base.errors import FootfallError
from footfall.camera.correction import Correction
from footfall.recording.clock import AGREEING_S, NO_OPTIONS, ClockOptions, Schedule, clock_at, schedule
from footfall.recording.files import BrokenFile, VideoFile, find_videos, read_file, without_exact_copies
from footfall.recording.local_times import SEAMLESS_S
from footfall.recording.names import name_pattern
from footfall.recording.progress import with_progress

MOST_DAYS = 366
# A file's time is in whole seconds, so one that seems to begin nearer than this to the last one's end begins there.
JOINED_S = 0.99
SAME_PICTURE, SAME_VIEW = 0.9, 0.3  # likenesses of two first pictures
SAME_SHAPE = 0.05  # the share by which two files' widths may differ, at one height
ONE_CAMERA = "count one camera's files at a time"


class Placed(NamedTuple):
    file: VideoFile
    start_s: float  # of its first picture


class Recording(NamedTuple):
    name: str
    paths: list[Path]  # of every video, even if it is not counted
    parts: list[Placed]  # in order; the first starts at 0
    follows_on: bool  # nothing says when each file began, so it is taken to begin as the one before ends
    correction: Correction
    start: datetime | None  # the first picture's clock time
    question: str | None  # why the times that the files give cannot be used
    notices: list[str]  # what was assumed or passed over
    damage: list[str]  # of the files that cannot be opened

    @property
    def first(self) -> VideoFile:
        return self.parts[0].file

    @property
    def stated_frames(self) -> int:
        """It may be a guess, or 0."""
        return sum(part.file.stated_frames for part in self.parts)


def open_recording(given: Sequence[Path], correction: Correction, clock: ClockOptions = NO_OPTIONS) -> Recording:
    """`given` are files or folders. Only each file's first picture is decoded."""
    videos, others = find_videos(given)
    files = [read_file(path, correction) for path in with_progress(videos, "Looking", len(videos), "files")]
    damage = [file.damage for file in files if isinstance(file, BrokenFile)]
    if len(damage) == len(files):
        raise FootfallError(damage[0] + (f", and none of the {len(files)} files can be read" * (len(files) > 1)))
    files = without_exact_copies(files)
    times = schedule(files, clock)
    placed = [
        Placed(file, start_s + file.late_s)
        for file, start_s in zip(files, times.starts, strict=True)
        if isinstance(file, VideoFile)
    ]
    parts = _without_smaller_versions(sorted(placed, key=lambda part: part.start_s))
    for earlier, later in pairwise(parts):
        _check_join(earlier, later, timed=bool(times.spaced_by))
    origin_s = parts[0].start_s
    if parts[-1].start_s - origin_s > MOST_DAYS * 86_400:
        raise FootfallError(f"{parts[0].file.path} and {parts[-1].file.path} are over {MOST_DAYS} days apart")
    start = datetime.fromtimestamp(origin_s, times.zone) if times.source else None
    notices = [
        *_passed_over(others, len(videos) - len(damage) - len(parts)),
        *_assumptions(parts, times, start, len(damage)),
    ]
    parts = [Placed(file, start_s - origin_s) for file, start_s in parts]
    return Recording(
        name=_name(given, parts),
        paths=videos,
        parts=parts,
        follows_on=not times.spaced_by,
        correction=correction,
        start=start,
        question=times.question,
        notices=notices,
        damage=damage,
    )


def _without_smaller_versions(parts: Sequence[Placed]) -> list[Placed]:
    """Of two files that show the same time, one may be a smaller version. Anything else is refused."""
    kept = [parts[0]]
    for part in parts[1:]:
        one, other = kept[-1].file, part.file
        if _overlap_s(kept[-1], part) <= max(SEAMLESS_S, max(one.length_s, other.length_s) / 2):
            kept.append(part)
        elif one.size != other.size and one.likeness(other) > SAME_PICTURE:
            kept[-1] = max(kept[-1], part, key=lambda each: each.file.size)
        else:
            _check_rate(kept[-1], part)
            raise FootfallError(f"{one.path} and {other.path} were recorded at the same time: {ONE_CAMERA}")
    return kept


def _overlap_s(earlier: Placed, later: Placed) -> float:
    return min(part.start_s + part.file.length_s - part.file.late_s for part in (earlier, later)) - later.start_s


def _check_rate(earlier: Placed, later: Placed) -> None:
    if earlier.file.assumed_fps and later.start_s > earlier.start_s + SEAMLESS_S:
        raise FootfallError(
            f"{earlier.file.path} has no timestamps, and at {earlier.file.assumed_fps:g} frames a second it would "
            f"run into {later.file.path}: give the true rate with --fps"
        )


def _check_join(earlier: Placed, later: Placed, *, timed: bool) -> None:
    one, other = earlier.file, later.file
    both = f"{one.path} and {other.path}"
    shapes = [file.shown_size.width / file.shown_size.height for file in (one, other)]
    if one.rotate != other.rotate or abs(shapes[0] / shapes[1] - 1) > SAME_SHAPE:
        raise FootfallError(f"{both} differ in shape or in which way up they are: {ONE_CAMERA}")
    if not timed and one.size != other.size:
        raise FootfallError(f"{both} differ in size, so one may be a smaller copy: {ONE_CAMERA}")
    overlaps = _overlap_s(earlier, later) > SEAMLESS_S
    if overlaps:
        _check_rate(earlier, later)
    unlike_names = name_pattern(one.path) != name_pattern(other.path)
    if (overlaps or (unlike_names and not timed)) and one.likeness(other) < SAME_VIEW:
        raise FootfallError(f"{both} show different views: {ONE_CAMERA}")


def _passed_over(others: Sequence[Path], copies: int) -> Iterator[str]:
    if others:
        kinds = Counter(path.suffix.lower() or "no ending" for path in others)
        yield f"Other files were passed over: {', '.join(f'{n} {kind}' for kind, n in kinds.most_common(8))}."
    if copies:
        yield f"Copies and smaller versions of files were passed over: {copies}."


def _assumptions(parts: Sequence[Placed], times: Schedule, start: datetime | None, broken: int) -> Iterator[str]:
    if assumed := next((file for file, _ in parts if file.assumed_fps), None):
        yield (
            f"{assumed.path.name} has no timestamps, so {assumed.assumed_fps:g} frames a second was assumed. "
            "If the frames were taken at another rate, give it with --fps."
        )
    if start:
        yield f"Clock times come from {times.source}: the first frame is at {start.isoformat(' ', 'seconds')}."
    if start and abs(times.moved_s) > AGREEING_S:
        own = clock_at(start, -times.moved_s).isoformat(" ", "seconds")
        yield f"That overrules {times.spaced_by}, by which it is at {own}."
    if times.question:
        yield f"There are no clock times, because {times.question}."
    if len(parts) + broken > 1 and not times.spaced_by:
        guess = ", and each that cannot be read to be as long as most of the others" * bool(broken)
        yield f"The files give no times, so each is taken to begin as the one before it ends{guess}."
    if repeated_s := sum(overlap_s for pair in pairwise(parts) if (overlap_s := _overlap_s(*pair)) >= JOINED_S):
        yield f"By {times.spaced_by}, the files overlap by {repeated_s:,.0f} s in all, which is counted once."


def _name(given: Sequence[Path], parts: Sequence[Placed]) -> str:
    first, last = parts[0].file.path.name, parts[-1].file.path.name
    return Path(os.path.abspath(given[0])).name if len(given) == 1 else f"{first} to {last}"  # noqa: PTH100 - for `..`
