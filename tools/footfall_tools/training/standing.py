"""Scenes with no empty street, in which people who have always stood there must be told from posts and trees.

A device looks for them against a blurred copy of the frame, and then judges what it finds against the frame itself.
"""

import cv2
import numpy as np
from numpy.random import Generator

from footfall.base.frame import Frame
from footfall_tools.training.scenes import Scene

BLURRED_SHARE = 0.08  # of the scenes; higher finds standing people better, and trusts movement less
UNCHANGED_SHARE = 0.5  # of those, in which the verifier is shown the cascade's hits against the frame itself
BLUR_PX = (8, 25)  # the range of the Gaussian's sigma
NOISELESS_BLUR_PX = 0.7  # imitates the median of many frames


def sometimes_blurred(scene: Scene, random: Generator) -> Scene:
    if random.random() >= BLURRED_SHARE:
        return scene
    return scene._replace(empty=_blurred(scene.frame, random.uniform(*BLUR_PX)), blurred=True)


def unchanged(scene: Scene, random: Generator) -> Scene:
    """The scene with a street that already holds everything in it."""
    empty = scene.frame if random.random() < 0.5 else _blurred(scene.frame, NOISELESS_BLUR_PX)
    return scene._replace(empty=empty, blurred=False)


def _blurred(frame: Frame, sigma_px: float) -> Frame:
    luma = cv2.GaussianBlur(frame.luma, (0, 0), sigma_px)
    chroma = [cv2.GaussianBlur(plane, (0, 0), sigma_px / 2) for plane in frame.chroma]
    return frame._replace(luma=np.asarray(luma, np.uint8), chroma=np.array(chroma, np.uint8))
