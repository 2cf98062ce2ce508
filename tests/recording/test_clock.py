"""When each of a card's files began, by the names and the metadata that real cameras write."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.recording.clock import read_clock_options, schedule
from footfall.recording.files import BrokenFile, Created, VideoFile
from footfall.recording.names import name_order, times_in_name

LONDON, PARIS = "Europe/London", "Europe/Paris"
HD = Size(1920, 1080)


def file(name, length_s=60, created=None, *, may_be_local=False, at_end=False, first_stamp_s=0):
    created = created and Created(datetime.fromisoformat(created), may_be_local, at_end)
    return VideoFile(Path(name), length_s, 0, first_stamp_s, created, 0, None, HD, HD, 0, None)


def plan(files, zone=PARIS, start=None):
    return schedule(files, read_clock_options(start, zone))


def times(files, zone=PARIS, start=None):
    planned = plan(files, zone, start)
    assert planned.source and not planned.question
    return [datetime.fromtimestamp(start_s, planned.zone).isoformat()[11:] for start_s in planned.starts]


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("CAM_20270302_081400.mp4", "08:14:00"),
        ("2027_0302_081400_017F.MP4", "08:14:00"),
        ("20270302081400_000123.TS", "08:14:00"),
        ("ch01_20270302081400_20270302091400.dav", "08:14:00"),
        ("RecM01_20270302_081400_081500_6D28808.mp4", "08:14:00"),
        ("2027-03-02 08-14-00.mkv", "08:14:00"),
        ("20270302_081400-0100.mp4", "08:14:00"),
        ("vlc-record-2027-03-02-08h14m00s-stream.mp4", "08:14:00"),
        ("Recording 2027-03-02 at 8.14.00 PM.mov", "20:14:00"),
        ("2027-03-02/08.14.00-08.15.00[R][0@0][0].dav", "08:14:00"),
        ("2027-03-02T08.14.00+0100.mp4", "08:14:00+01:00"),
        ("20270302T081400Z.mp4", "08:14:00+00:00"),
        ("PXL_20270302_081400123.mp4", "08:14:00+00:00"),
        ("1803975240.mp4", "08:14:00+00:00"),
    ],
)
def test_a_name_gives_its_time(name, time):
    assert [found.isoformat() for found in times_in_name(Path(name)).values()] == [f"2027-03-02T{time}"]


@pytest.mark.parametrize(
    "name", ["GX010007.MP4", "00003.MTS", "20270302_0001.mp4", "20271302_081400.mp4", "20270302_081400/a.mp4"]
)
def test_other_numbers_are_not_times(name):
    assert times_in_name(Path(name)) == {}


@pytest.mark.parametrize(
    "names",
    [
        ["clip2.mp4", "Clip9.mp4", "clip10.mp4"],
        ["GX010007.MP4", "GX020007.MP4", "GX010008.MP4"],
        ["GOPR0007.MP4", "GP010007.MP4", "GOPR0008.MP4"],
        ["100MEDIA/IMAG9999.AVI", "101MEDIA/IMAG0001.AVI"],
    ],
)
def test_names_are_put_in_the_order_of_recording(names):
    assert all(name_order(Path(name)) < name_order(Path(later)) for name, later in pairwise(names))


def test_serial_numbers_after_a_date_are_not_times():
    assert plan([file(f"20270302_00000{n}.mp4") for n in (1, 2, 3)]).spaced_by is None


def test_a_date_that_can_be_read_two_ways_is_asked_about_and_start_settles_it():
    files = [file("02-03-2027 08.14.00.mp4"), file("02-03-2027 08.20.00.mp4")]
    assert "--start 2027-02-03T08:14:00+01:00 or --start 2027-03-02T08:14:00+01:00" in plan(files).question
    assert times(files, start="2027-03-02 8:14") == ["08:14:00+01:00", "08:20:00+01:00"]


@pytest.mark.parametrize(
    "created", ["2027-03-02T07:14:01Z", "2027-03-02T08:14:00Z", "2027-03-02T07:15:00Z", "2027-03-02T08:15:01"]
)
def test_metadata_agrees_with_a_name_as_utc_or_local_time_and_as_the_start_or_the_end(created):
    assert times([file("VID_20270302_081400.mp4", 60, created)]) == ["08:14:00+01:00"]


@pytest.mark.parametrize(
    ("created", "advice"),
    [("2027-03-02T13:14:00Z", "--timezone, which seems to be UTC-05:00"), ("2027-03-09T11:02:41Z", "with --start")],
)
def test_metadata_that_disagrees_with_a_name_is_asked_about(created, advice):
    files = [file("VID_20270302_081400.mp4", 60, created)]
    assert (plan(files).source, advice in plan(files).question) == (None, True)
    assert times(files, start="2027-03-02 08:14") == ["08:14:00+01:00"]


def test_a_gopros_chapters_follow_the_time_that_they_share_which_may_be_local():
    files = [
        file(name, length_s, f"2027-03-02T{time}Z", may_be_local=True)
        for name, length_s, time in [
            ("GX010007.MP4", 530, "08:14:00"),
            ("GX020007.MP4", 100, "08:14:00"),
            ("GX010008.MP4", 530, "09:00:00"),
        ]
    ]
    assert "--start 2027-03-02T08:14:00+01:00 or --start 2027-03-02T09:14:00+01:00" in plan(files).question
    assert times(files, start="2027-03-02 08:14") == ["08:14:00+01:00", "08:22:50+01:00", "09:00:00+01:00"]
    assert times(files, LONDON) == ["08:14:00+00:00", "08:22:50+00:00", "09:00:00+00:00"]


def test_times_of_export_are_not_taken_for_times_of_recording():
    files = [file(f"part{n}.mp4", 60, f"2027-03-09T11:00:0{3 * n}Z") for n in range(3)]
    assert plan(files).source is None
    assert times(files, start="2027-03-02 08:14") == ["08:14:00+01:00", "08:15:00+01:00", "08:16:00+01:00"]


def test_metadata_that_gives_each_files_end_is_recognised():
    ends = [file("1.mp4", 60, "2027-03-02T07:15:00Z"), file("2.mp4", 25, "2027-03-02T07:15:25Z")]
    assert times(ends) == ["08:14:00+01:00", "08:15:00+01:00"]
    assert times([file("1.mp4", 60, "2027-03-02T07:15:00Z", at_end=True)]) == ["08:14:00+01:00"]


def test_a_broken_file_keeps_its_place_whatever_gives_the_times():
    broken, shared = BrokenFile(Path("2.mp4"), ""), "2027-03-02T07:14:00Z"
    for first, last in [
        (file("1.mp4"), file("3.mp4")),
        (file("1.mp4", 60, shared), file("3.mp4", 60, shared)),
        (file("1.mp4", 60, shared), file("3.mp4", 60, "2027-03-02T07:16:00Z")),
        (file("1.ts", first_stamp_s=1.4), file("3.ts", first_stamp_s=121.4)),
    ]:
        assert times([first, broken, last], start="2027-03-02 08:14")[::2] == ["08:14:00+01:00", "08:16:00+01:00"]


def test_a_file_with_no_time_among_files_with_one_is_refused():
    with pytest.raises(FootfallError, match=r"test\.mp4 has no time in its name"):
        plan([file("20270302_081400.mp4"), file("test.mp4")])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    change=st.sampled_from([datetime(2027, 3, 28, 1, tzinfo=UTC), datetime(2027, 10, 31, 1, tzinfo=UTC)]),
    before_s=st.integers(5, 9000),
    after_s=st.integers(3700, 9000),
    length_s=st.integers(120, 1500),
    follows=st.booleans(),
)
def test_a_card_runs_on_through_a_change_of_the_clocks_whether_or_not_the_camera_follows_it(
    change, before_s, after_s, length_s, follows
):
    zone = ZoneInfo(LONDON)
    first = change - timedelta(seconds=before_s + 3600 * (not follows))
    count = int((change - first).total_seconds() + after_s) // length_s + 2
    starts = [first + timedelta(seconds=at_s) for at_s in accumulate([length_s] * count, initial=0)]
    shown = [start.astimezone(zone) if follows else start + first.astimezone(zone).utcoffset() for start in starts]
    files = [file(f"{time:%Y%m%d_%H%M%S}_{n}.mp4", length_s) for n, time in enumerate(shown)]
    order = sorted(range(len(files)), key=lambda n: name_order(files[n].path))
    planned = plan([files[n] for n in order], LONDON)
    assert (planned.question, list(planned.starts)) == (None, [starts[n].timestamp() for n in order])


def test_a_short_card_across_the_repeated_hour_is_put_in_order_and_one_inside_it_is_asked_about():
    across = [file(f"20271031_{time}.mp4", 20) for time in ("010000", "010020", "015920", "015940")]
    assert times(across, LONDON) == ["01:00:00+00:00", "01:00:20+00:00", "01:59:20+01:00", "01:59:40+01:00"]
    inside = [file("20271031_011000.mp4"), file("20271031_011100.mp4")]
    assert "+01:00 or --start 2027-10-31T01:10:00+00:00" in plan(inside, LONDON).question
    assert times(inside, LONDON, "2027-10-31T01:10Z") == ["01:10:00+00:00", "01:11:00+00:00"]
    sparse = [file("20271030_120000.mp4"), file("20271031_011000.mp4")]
    assert "20271031_011000.mp4 may be from either side" in plan(sparse, LONDON, "2027-10-30 12:00").question


def test_names_in_whole_seconds_order_a_month_of_files_in_any_order():
    starts = [datetime(2027, 3, 2, tzinfo=UTC) + timedelta(seconds=int(899.6 * n)) for n in range(3000)]
    random.Random(1).shuffle(starts)
    planned = plan([file(f"{start:%Y%m%d%H%M%S}.mp4", 899.6) for start in starts], "+00:00")
    assert list(planned.starts) == [start.timestamp() for start in starts]


@pytest.mark.parametrize(
    "start",
    [
        "2027-03-02 08:14",
        " 2027-03-02t8:14:00 ",
        "2027/03/02 08.14.00",
        "20270302_081400",
        "2027-03-02 07:14 UTC",
        "2027-3-2, 8:14",
    ],
)
def test_start_can_be_typed_in_several_ways(start):
    assert read_clock_options(start, PARIS).start == datetime(2027, 3, 2, 7, 14, tzinfo=UTC)


@pytest.mark.parametrize("zone", ["america/new_york", " America/New York ", "utc-5"])
def test_a_zone_can_be_typed_in_several_ways(zone):
    assert read_clock_options("2027-03-02 08:14", zone).start.isoformat() == "2027-03-02T08:14:00-05:00"


@pytest.mark.parametrize(
    ("start", "zone", "message"),
    [
        ("08:14", PARIS, "is not a date and a time"),
        ("2027-03-02", PARIS, "is not a date and a time"),
        ("02/03/2027 08:14", PARIS, "is not a date and a time"),
        ("2027-03-28 01:30", LONDON, "skip that time"),
        ("2027-10-31 01:30", LONDON, "comes twice"),
        (None, "Europe/Lundon", "is unknown"),
    ],
)
def test_a_bad_start_or_zone_is_named(start, zone, message):
    with pytest.raises(FootfallError, match=message):
        read_clock_options(start, zone)
