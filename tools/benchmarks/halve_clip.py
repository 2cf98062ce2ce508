"""Usage: halve_clip.py CLIP FOLDER

For measuring what tuning is worth. Writes the first half of a labelled clip as FOLDER/first.mp4, without its labels,
and the second half as the clip FOLDER/second. Needs ffmpeg.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from footfall.camera.video import Video
from footfall_tools.clips import FRAME, find_clips

if __name__ == "__main__":
    clip, folder = find_clips(Path(sys.argv[1]))[0], Path(sys.argv[2])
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
