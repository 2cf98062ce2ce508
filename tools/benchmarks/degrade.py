"""Copies a labelled clip under hard conditions, without its perspective, for `footfall-tools evaluate`.

Needs ffmpeg.
"""

import argparse
import subprocess
from pathlib import Path

import msgspec
import numpy as np

from footfall.camera.video import Video
from footfall.site import load_site
from footfall_tools.clips import FRAME, RECTANGLE, find_clips

INFRARED = "enable='between(t,50,90)'"
FILTERS = {
    "plain": "null",
    "dark-grey-noisy": "format=gray,lut=y='val*0.22',gblur=sigma=1,noise=alls=9:allf=t",
    "exposure-and-infrared": "lutyuv=y='16+(val-16)*0.5':enable='between(mod(t,24),6,12)',"
    "lutyuv=y='clip(16+(val-16)*1.6,16,235)':enable='between(mod(t,24),15,20)',"
    f"hue=s=0:{INFRARED},eq=gamma=1.7:{INFRARED}",
    "fade": "eq=contrast='1-t/150':brightness='-t/305':saturation='1-t/150':eval=frame",
    "shake": "pad=iw+8:ih+8:4:4,fillborders=4:4:4:4:smear,crop=iw-8:ih-8:'1+6.99*random(1)':'1+6.99*random(2)':exact=1",
    "compressed": "null",
    "half-size": "scale=iw/2:ih/2",
    "half-rate": "framestep=2",
    "mirrored": "hflip",
}


def degrade(source: Path, folder: Path, condition: str) -> None:
    clip = find_clips(source)[0]
    rows = clip.rows.copy()
    lines = [(line.name, line.start, line.end) for line in load_site(source / "site.toml").lines]
    if condition == "half-size":
        rows[:, RECTANGLE] /= 2
    elif condition == "half-rate":
        rows = rows[rows[:, FRAME] % 2 == 1]
        rows[:, FRAME] = (rows[:, FRAME] + 1) / 2
    elif condition == "mirrored":
        with Video(clip.video) as video:
            left, _, width, _ = rows[:, RECTANGLE].T
            left[:] = video.size.width - left - width
        lines = [(name, (1 - end[0], end[1]), (1 - start[0], start[1])) for name, start, end in lines]
    folder.mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / "gt.txt", rows, "%g", ",")
    tables = (
        "[[lines]]\nname = {}\nfrom = {}\nto = {}\n".format(*(msgspec.json.encode(v).decode() for v in line))
        for line in lines
    )
    (folder / "site.toml").write_text("\n".join(tables))
    quality = "40" if condition == "compressed" else "20"
    encoding = ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", quality]
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-i", clip.video, "-vf", FILTERS[condition], *encoding, folder / "video.mp4"],
        check=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a folder with a video, its gt.txt and a site.toml")
    parser.add_argument("folder", type=Path, help="gets one clip for each condition")
    options = parser.parse_args()
    for condition in FILTERS:
        degrade(options.clip, options.folder / condition, condition)


if __name__ == "__main__":
    main()
