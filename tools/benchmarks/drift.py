"""Loops a labelled clip under changing light, and compares each loop's recall with the first one's."""

import argparse
import math
from pathlib import Path

import cv2
import numpy as np

from footfall.base.frame import Frame
from footfall.camera.video import Video
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.site import load_site
from footfall_tools.clips import find_clips
from footfall_tools.evaluation.matching import pair_up, score_tracks

LIGHT_PERIOD_FRAMES = 5_300  # not a multiple of the clip's length, so that each loop is lit differently


def relight(frame, number, time_s):
    """The frame at 45% to 115% of its brightness, with a changing tone curve and saturation."""
    phase, levels = 2 * np.pi * number / LIGHT_PERIOD_FRAMES, np.arange(256)
    tone = 16 + 219 * (0.8 + 0.35 * np.sin(phase + 0.61)) * np.clip((levels - 16) / 219, 0, 1) ** (
        1 + 0.2 * np.sin(0.7 * phase)
    )
    tint = 128 + (levels - 128) * (1 + 0.3 * np.sin(1.3 * phase))
    luma, *chroma = (
        cv2.LUT(plane, np.rint(curve).clip(16, 235).astype(np.uint8))
        for plane, curve in zip((frame.luma, *frame.chroma), (tone, tint, tint), strict=True)
    )
    return Frame(luma, np.stack(chroma), time_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a folder with a video, its gt.txt and a site.toml")
    parser.add_argument("--frames", type=int, default=100_000)
    options = parser.parse_args()
    clip, site = find_clips(options.clip)[0], load_site(options.clip / "site.toml")
    with Video(clip.video) as video:
        frames = [Frame(frame.luma.copy(), frame.chroma.copy(), 0) for frame in video.frames()]
    pipeline = Pipeline(load_model(), video.working_size, site.lines, site.scene.people)
    loops = math.ceil(options.frames / len(frames))
    outcomes = [pipeline.step(relight(frames[n % len(frames)], n, n / video.fps)) for n in range(loops * len(frames))]
    points = np.concatenate([outcome.points for outcome in (*outcomes, pipeline.finish())])
    recalls = []
    for loop in range(loops):
        own = points[points["frame"] // len(frames) == loop]
        sides = np.column_stack([own[side] for side in ("left", "top", "width", "height")]) * (video.size * 2)
        found = np.column_stack([own["frame"] % len(frames) + 1, own["track"], sides])
        scores = score_tracks(pair_up(clip, found, range(1, len(frames) + 1)), identified=False)
        recalls.append(100 - 100 * scores.misses / scores.people)
    print(f"Recall over {loops} loops: first {recalls[0]:.1f}, last {recalls[-1]:.1f}, least {min(recalls):.1f}")
    if recalls[-1] < recalls[0] - 1:
        raise SystemExit("Recall fell by more than a point.")


if __name__ == "__main__":
    main()
