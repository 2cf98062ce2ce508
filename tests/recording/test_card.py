"""Cards of small real files, read as one recording."""

import shutil
import weakref

import pytest

from footfall.base.errors import FootfallError
from footfall.camera.correction import NO_CORRECTION, Correction
from footfall.camera.video import Video
from footfall.recording.card import open_recording
from footfall.recording.clock import read_clock_options
from footfall.recording.player import Player
from support.videos import cut, ffmpeg, make_video


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Each lasts 5 s, at 2 frames a second."""
    folder = tmp_path_factory.mktemp("clips")
    kinds = {"front.mp4": {}, "small.mp4": {"size": "80x60"}, "wide.mp4": {"size": "160x90"}, "bare.h264": {}}
    for name, options in kinds.items():
        make_video(folder / name, fps=2, seconds=5, picture="smptebars=", **options)
    make_video(folder / "rear.mp4", "-vf", "hflip,vflip", fps=2, seconds=5, picture="smptebars=")
    make_video(folder / "later.mp4", "-vf", "eq=brightness=0.05", fps=2, seconds=5, picture="smptebars=")
    cut(shutil.copyfile(folder / "front.mp4", folder / "broken.mp4"), 0.5)
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture
def card(tmp_path, clips):
    def write(files):
        for name, clip in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(clips[clip], tmp_path / name)
        return tmp_path

    return write


def play(*given, correction=NO_CORRECTION):
    recording = open_recording(given, correction, read_clock_options(None, "Europe/Paris"))
    player = Player(recording)
    return recording, player, [time_s for _, time_s in player.stored_pictures()]


def every_half_second(*spans):
    return [half / 2 for start_s, end_s in spans for half in range(2 * start_s, 2 * end_s)]


def test_everything_but_the_cameras_own_videos_is_passed_over(card):
    folder = card(
        {
            "DCIM/100/20270302_235955.MP4": "front",
            "DCIM/101/20270303_000000.MP4": "front",
            "DCIM/100/20270302_235955.LRV": "small",
            "DCIM/100/20270302_235955.THM": "broken",
            "DCIM/100/._20270302_235955.MP4": "broken",
            "SUB/20270302_235955_s.MP4": "small",
            "EVENT/20270303_000000.MP4": "front",
            "EVENT/best.MP4": "front",
            ".Trashes/20270301_120000.MP4": "front",
        }
    )
    for given in ([folder], [*folder.glob("[A-Z]*/**/*.*"), folder / "DCIM"]):
        recording, player, times = play(*given)
        assert (times, player.gaps, player.damage) == (every_half_second((0, 10)), [], [])
        assert (recording.start.isoformat(), recording.first.size) == ("2027-03-02T23:59:55+01:00", (160, 120))
        assert recording.notices[:2] == [
            "Other files were passed over: 1 .lrv, 1 .thm.",
            "Copies and smaller versions of files were passed over: 3.",
        ]


def test_an_overlap_is_read_once_and_a_broken_or_missing_file_is_a_gap(card):
    files = {"00": "front", "04": "front", "09": "broken", "14": "front", "30": "front"}
    _, player, times = play(card({f"20270302_0814{second}.mp4": clip for second, clip in files.items()}))
    assert (times, player.gaps) == (every_half_second((0, 9), (14, 19), (30, 35)), [(9, 14), (19, 30)])
    assert ["081409.mp4 is truncated" in damage for damage in player.damage] == [True]


def test_files_with_no_times_follow_one_another_and_a_broken_one_leaves_a_gap(card):
    recording, player, times = play(card({"clip8.mp4": "front", "clip9.mp4": "broken", "clip10.mp4": "later"}))
    assert (recording.start, times, player.gaps) == (None, every_half_second((0, 5), (10, 15)), [(5, 10)])


def test_a_copy_is_passed_over_although_no_file_has_a_time(card):
    files = {"a/clip1.mp4": "front", "a/clip1 (copy).mp4": "front", "a/clip2.mp4": "later", "b/clip2.mp4": "later"}
    recording, _, times = play(card(files))
    assert times == every_half_second((0, 10))
    assert recording.notices[0] == "Copies and smaller versions of files were passed over: 2."


@pytest.mark.parametrize("ending", ["mkv", "mp4", "ts"])
def test_a_picture_that_begins_after_the_sound_keeps_its_clock_time(card, clips, ending):
    folder = card({"20270302_081408.mp4": "later"})
    sound = ("-f", "lavfi", "-i", "sine=d=8")
    ffmpeg(*sound, "-itsoffset", 3, "-i", clips["front"], "-c:v", "copy", folder / f"20270302_081400.{ending}")
    recording, player, times = play(folder)
    assert (recording.start.second, len(times), player.gaps, player.damage) == (3, 20, [], [])
    assert len(recording.notices) == 1


def test_files_with_unlike_names_stay_in_the_order_given(card):
    folder = card({"morning.mp4": "front", "afternoon.mp4": "later"})
    recording, *_ = play(folder / "morning.mp4", folder / "afternoon.mp4")
    assert [part.file.path.stem for part in recording.parts] == ["morning", "afternoon"]


def test_the_metadata_orders_files_and_shows_their_gaps(tmp_path, clips):
    for name, time in (("a.mkv", "07:14:20"), ("b.mp4", "07:14:00")):
        ffmpeg("-i", clips["front"], "-c", "copy", "-metadata", f"creation_time=2027-03-02T{time}Z", tmp_path / name)
    recording, player, _ = play(tmp_path)
    assert recording.notices == [
        "Clock times come from the files' metadata: the first frame is at 2027-03-02 08:14:00+01:00."
    ]
    assert (recording.first.path.name, player.gaps) == ("b.mp4", [(5, 20)])


def test_start_overrules_the_names_and_says_so(card):
    clock = read_clock_options("2027-03-02 09:14", "+01:00")
    recording = open_recording([card({"20270302_081400.mp4": "front"})], NO_CORRECTION, clock)
    assert recording.start.isoformat() == "2027-03-02T09:14:00+01:00"
    assert recording.notices[1] == "That overrules the files' names, by which it is at 2027-03-02 08:14:00+01:00."


def test_a_closed_files_decoder_is_freed_without_a_garbage_collection(clips):
    with Video(clips["front"]) as video:
        freed = weakref.ref(video)
    del video
    assert freed() is None


def test_bare_streams_that_would_overlap_need_their_rate(card):
    folder = card({"20270302_081400.h264": "bare", "20270302_081405.h264": "bare"})
    assert "2 frames a second was assumed" in play(folder)[0].notices[0]
    assert play(folder, correction=Correction(fps=5))[1].gaps == [pytest.approx((2, 5))]
    ffmpeg("-i", folder / "20270302_081400.h264", "-vf", "tpad=stop=10", folder / "20270302_081355.h264")
    with pytest.raises(FootfallError, match="give the true rate with --fps"):
        play(folder)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"20270302_081400_F.mp4": "front", "20270302_081401_R.mp4": "rear"}, "were recorded at the same time"),
        ({"ch1_20270302081400.mp4": "front", "ch2_20270302081400.mp4": "rear"}, "were recorded at the same time"),
        ({"FILE1F.mp4": "front", "FILE1R.mp4": "rear"}, "show different views"),
        ({"ch1.mp4": "front", "ch2.mp4": "rear"}, "show different views"),
        ({"C1.mp4": "front", "C1S03.mp4": "small"}, "one may be a smaller copy"),
        ({"20270302_081400.mp4": "front", "20270302_081405.mp4": "wide"}, "differ in shape"),
        ({"20150101_000000.mp4": "front", "20270302_081405.mp4": "front"}, "over 366 days apart"),
        ({"1.mp4": "broken", "2.mp4": "broken"}, "none of the 2 files can be read"),
        ({"notes.txt": "broken"}, "there is no video in"),
    ],
)
def test_files_that_are_not_one_recording_are_refused(card, files, message):
    with pytest.raises(FootfallError, match=message):
        play(card(files))
