"""Decides when each of a recording's files began: from `--start`, the files' names or their metadata."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import accumulate, groupby, pairwise
from statistics import median
from typing import NamedTuple

from footfall.base.errors import FootfallError
from footfall.base.time_zone import find_zone
from footfall.recording.files import BrokenFile, VideoFile
from footfall.recording.local_times import Starts, instants, most_seamless, possible_starts, seamless_joins
from footfall.recording.names import name_pattern, times_in_name

AGREEING_S = 10.0  # between a file's name and its metadata
QUARTER_S, WIDEST_OFFSET_S = 900, 14 * 3600
START = re.compile(r"(\d{4})[-/.]?(\d\d|(?<=\D)\d)[-/.]?(\d\d|(?<=\D)\d)[ T_,]+(\d\d?)[:.]?(\d\d)(.*)")
NAMES, METADATA = "the files' names", "the files' metadata"

Files = Sequence[VideoFile | BrokenFile]


class ClockOptions(NamedTuple):
    start: datetime | None = None  # the first frame's
    zone: tzinfo | None = None  # this computer's, if None


NO_OPTIONS = ClockOptions()


class Schedule(NamedTuple):
    starts: Starts  # Unix seconds, if there is a source
    zone: tzinfo
    spaced_by: str | None  # what says how far apart the files are; None if they are taken to follow one another
    source: str | None  # what gives the clock time
    question: str | None  # why the times that the files give cannot be used
    moved_s: float = 0.0  # by `--start`, from the times that the files give


def read_clock_options(start: str | None, zone_name: str | None) -> ClockOptions:
    zone = find_zone(zone_name) if zone_name else None
    if start is None:
        return ClockOptions(None, zone)
    time = _parse_start(start)
    local = zone or find_zone(None)
    if time.tzinfo:
        return ClockOptions(
            time, zone or (local if time.astimezone(local).utcoffset() == time.utcoffset() else time.tzinfo)
        )
    match instants(time, local):
        case []:
            raise FootfallError(f"--start {start}: the clocks of {local} skip that time")
        case [_]:
            return ClockOptions(time.replace(tzinfo=local), local)
        case both:
            raise FootfallError(f"--start {start} comes twice in {local}: give {_offer(both, local)}")


def _parse_start(text: str) -> datetime:
    try:
        if (found := START.fullmatch(text.strip().upper())) and 1970 < int(found[1]) < 2200:
            rest = re.sub(r"^[:.]?(\d\d)", r":\1", found[6]).replace(" ", "").replace("UTC", "Z")
            return datetime.fromisoformat("{}-{:0>2}-{:0>2}T{:0>2}:{}".format(*found.groups()) + rest)
    except ValueError:
        pass
    raise FootfallError(
        f'--start {text} is not a date and a time such as "2027-03-02 08:14" or 2027-03-02T08:14:00+01:00'
    )


def schedule(files: Files, options: ClockOptions) -> Schedule:
    """At least one of the files must be whole. A broken one is taken to be as long as most of the others."""
    try:
        zone = options.zone or find_zone(None)
    except FootfallError as error:  # crossings can be counted without a zone
        in_utc = schedule(files, options._replace(zone=UTC))
        return in_utc._replace(source=None, question=(in_utc.source or in_utc.question) and str(error))
    usual_s = median(file.length_s for file in files if isinstance(file, VideoFile))
    lengths_s = [file.length_s if isinstance(file, VideoFile) else usual_s for file in files]
    named, question = _by_names(files, lengths_s, zone), None
    if named:
        source, choices = NAMES, [starts for starts in named if _agrees(files, starts, zone)]
        if not choices:
            choices, question = named, _disagreement(files, named[0], zone)
    elif choices := _by_metadata(files, lengths_s, zone):
        source = METADATA
    else:
        starts, spaced_by = _by_order(files, lengths_s)
        if options.start:
            return Schedule(_moved(starts, options.start), zone, spaced_by, "--start", None)
        return Schedule(starts, zone, spaced_by, None, None)
    moved_s = 0.0
    if options.start:
        wanted_s = options.start.timestamp()
        own_s = min((min(starts) for starts in choices), key=lambda first_s: abs(first_s - wanted_s))
        choices = [_moved(starts, options.start) for starts in choices if min(starts) == own_s]
        question, moved_s = None, wanted_s - own_s
    question = question or _ambiguity(files, choices, source, zone)
    clock_source = None if question else "--start" if options.start else source
    return Schedule(choices[0], zone, source, clock_source, question, moved_s)


def _moved(starts: Starts, start: datetime) -> Starts:
    shift_s = start.timestamp() - min(starts)
    return tuple(start_s + shift_s for start_s in starts)


def _by_names(files: Files, lengths_s: Sequence[float], zone: tzinfo) -> list[Starts]:
    times = [times_in_name(file.path) for file in files]
    timed = [found for found in times if found]
    if not timed or any(isinstance(file, VideoFile) and not found for file, found in zip(files, times, strict=True)):
        return []
    choices: list[Starts] = []
    are_alike = len({name_pattern(file.path) for file in files}) == 1
    for form in sorted(set.intersection(*map(set, timed))):
        in_form = [(found or timed[0])[form] for found in times]
        choices += possible_starts(in_form, lengths_s, zone)
    # Serial numbers after a date look like times a second apart.
    choices = [
        starts for starts in choices if not (are_alike and _are_crowded(starts, lengths_s) and _are_serial(starts))
    ]
    return most_seamless(choices, lengths_s)


def _are_serial(starts: Starts) -> bool:
    return all(later_s - start_s == 1 for start_s, later_s in pairwise(starts))


def _agrees(files: Files, starts: Starts, zone: tzinfo) -> bool:
    return all(_error_s(file, start_s, zone) <= AGREEING_S for file, start_s in _first_to_say(files, starts))


def _first_to_say(files: Files, starts: Starts) -> list[tuple[VideoFile, float]]:
    """Each time in the metadata, with the first file that has it: the later ones are chapters."""
    firsts: dict[datetime, tuple[VideoFile, float]] = {}
    for file, start_s in sorted(zip(files, starts, strict=True), key=lambda pair: pair[1]):
        if isinstance(file, VideoFile) and file.created:
            firsts.setdefault(file.created.time, (file, start_s))
    return list(firsts.values())


def _error_s(file: VideoFile, start_s: float, zone: tzinfo) -> float:
    """How far the metadata is from this start, as UTC or as local time, and as the file's start or its end."""
    assert file.created
    times = (file.created.time, file.created.time.replace(tzinfo=None))
    said_s = [at_s for time in times for at_s in instants(time, zone) or [time.replace(tzinfo=zone).timestamp()]]
    in_name = times_in_name(file.path).values()
    if any(abs((time.replace(tzinfo=None) - times[1]).total_seconds()) <= AGREEING_S for time in in_name):
        return 0.0
    return min(abs(at_s - start_s - later_s) for at_s in said_s for later_s in (0, file.length_s))


def _disagreement(files: Files, starts: Starts, zone: tzinfo) -> str:
    file, start_s = max(_first_to_say(files, starts), key=lambda pair: _error_s(pair[0], pair[1], zone))
    assert file.created
    named, said = _local(start_s, zone), file.created.time.astimezone(zone).replace(microsecond=0)
    advice = "give the first frame's time with --start"
    for later_s in (0, file.length_s):
        ahead_s = start_s + later_s - said.timestamp() + (named.utcoffset() or timedelta()).total_seconds()
        offset_s = QUARTER_S * round(ahead_s / QUARTER_S)
        if abs(ahead_s - offset_s) <= AGREEING_S and abs(offset_s) <= WIDEST_OFFSET_S:
            advice = (
                f"give the camera's --timezone, which seems to be {timezone(timedelta(seconds=offset_s))}, or --start"
            )
    return f"{file.path} began at {named} by its name, and at {said} by its metadata: {advice}"


def _by_metadata(files: Files, lengths_s: Sequence[float], zone: tzinfo) -> list[Starts]:
    """Files in a row that give one time, and are alike, are chapters of a recording that began then."""
    whole = [file for file in files if isinstance(file, VideoFile)]
    if not (created := [file.created for file in whole if file.created]) or len(created) < len(whole):
        return []
    keys, last = [], whole[0]
    for file in files:
        last = file if isinstance(file, VideoFile) else last
        keys.append((last.created, name_pattern(last.path), last.size))
    groups = [list(indexes) for _, indexes in groupby(range(len(files)), keys.__getitem__)]
    for group in groups:  # a broken file at either end has a time of its own, which is not known
        while isinstance(files[group[0]], BrokenFile):
            del group[0]
        while isinstance(files[group[-1]], BrokenFile):
            del group[-1]
    times = [said.time for group in groups if (said := keys[group[0]][0])]
    spans_s = [sum(lengths_s[index] for index in group) for group in groups]
    choices = possible_starts(times, spans_s, zone)
    if created[0].may_be_local:
        choices += possible_starts([time.replace(tzinfo=None) for time in times], spans_s, zone)
    choices = most_seamless((_at_start(said, spans_s, created[0].at_end) for said in choices), spans_s)
    if len({pattern for _, pattern, _ in keys}) == 1 and _are_crowded(choices[0], spans_s):
        return []  # these are the times at which the files were exported
    return [_spread(starts, groups, lengths_s) for starts in choices]


def _are_crowded(starts: Starts, lengths_s: Sequence[float]) -> bool:
    """Whether the files begin at a pace at which one camera could not have recorded them."""
    return len(starts) > 1 and max(starts) - min(starts) < (sum(lengths_s) - max(lengths_s)) / 2


def _at_start(said: Starts, lengths_s: Sequence[float], at_end: bool) -> Starts:
    """The times are the files' ends if the writer is known for that, or if only then do they all join up."""
    earlier = tuple(time_s - length_s for time_s, length_s in zip(said, lengths_s, strict=True))
    joins = seamless_joins(earlier, lengths_s)
    return earlier if at_end or joins > max(seamless_joins(said, lengths_s), (len(said) - 1) / 2) else said


def _spread(starts: Starts, groups: Sequence[Sequence[int]], lengths_s: Sequence[float]) -> Starts:
    """From the start of each group of chapters to that of each file. A file in no group is put with the first."""
    each = [min(starts)] * len(lengths_s)
    for start_s, group in zip(starts, groups, strict=True):
        for index in group:
            each[index], start_s = start_s, start_s + lengths_s[index]
    return tuple(each)


def _by_order(files: Files, lengths_s: Sequence[float]) -> tuple[Starts, str | None]:
    """Some recorders' timestamps run on from file to file, and so show what is missing."""
    whole = [file for file in files if isinstance(file, VideoFile)]
    untimed = [file.path for file in whole if not times_in_name(file.path)]
    if 0 < len(untimed) < len(whole):
        raise FootfallError(f"{untimed[0]} has no time in its name, unlike other files: rename it or leave it out")
    runs_on = all(one.first_stamp_s + one.length_s / 2 < other.first_stamp_s for one, other in pairwise(whole))
    if not runs_on or len(whole) < 2:
        return tuple(accumulate(lengths_s[:-1], initial=0.0)), None
    first_s = whole[0].first_stamp_s - sum(lengths_s[: [file.path for file in files].index(whole[0].path)])
    return tuple(file.first_stamp_s if isinstance(file, VideoFile) else first_s for file in files), "their timestamps"


def _ambiguity(files: Files, choices: Sequence[Starts], source: str, zone: tzinfo) -> str | None:
    if len(choices) == 1:
        return None
    if len(firsts := sorted({min(starts) for starts in choices})) > 1:
        return f"{source} can be read in more than one way: give {_offer(firsts, zone)}"
    unsure = next(file for file, *starts in zip(files, *choices, strict=True) if len(set(starts)) > 1)
    return (
        f"{unsure.path} may be from either side of a change of the clocks: leave it out, "
        "or give --timezone as an offset such as +01:00 if the camera's clock did not change"
    )


def _offer(starts_s: Sequence[float], zone: tzinfo) -> str:
    return " or ".join(f"--start {_local(start_s, zone).isoformat()}" for start_s in starts_s)


def clock_at(start: datetime, time_s: float) -> datetime:
    """Adding a timedelta would be wrong across a change of the clocks."""
    return datetime.fromtimestamp(start.timestamp() + time_s, start.tzinfo)


def _local(at_s: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(round(at_s), zone)
