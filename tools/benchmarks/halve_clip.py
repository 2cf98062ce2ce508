"""Splits a labelled clip in two, to measure what tuning gains. Needs ffmpeg.

The first half is written without its labels as FOLDER/first.mp4, and the second half as the clip FOLDER/second.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

import numpy as np

from footfall.camera.video import Video
from footfall_tools.clips import FRAME, find_clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a folder with a video and its gt.txt")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    clip, folder = find_clips(options.clip)[0], options.folder
    second = folder / "second"
    second.mkdir(parents=True)
    with Video(clip.video) as video:
        half = sum(1 for _ in video.pictures()) // 2
    for trim, target in ((f"end_frame={half}", folder / "first.mp4"), (f"start_frame={half}", second / "video.mp4")):
        lossless = ["-vf", f"trim={trim},setpts=PTS-STARTPTS", "-qp", "0", "-preset", "ultrafast"]
        subprocess.run(["ffmpeg", "-v", "error", "-i", str(clip.video), *lossless, str(target)], check=True)
    rows = clip.rows[clip.rows[:, FRAME] > half]
    rows[:, FRAME] -= half
    np.savetxt(second / "gt.txt", rows, "%g", ",")
    for site_file in clip.folder.glob("site.toml"):
        shutil.copyfile(site_file, second / site_file.name)


if __name__ == "__main__":
    main()
