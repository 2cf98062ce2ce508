"""What the empty street looks like, and the planes that compare each frame with it."""

import cv2
import numpy as np

from footfall.base.arrays import Bools, Bytes
from footfall.base.frame import Frame
from footfall.kernels.jit import kernel
from footfall.vision.background import MOVING, Background
from footfall.vision.boxes import Boxes, cells_of
from footfall.vision.median import MedianPicture
from footfall.vision.planes import DIFFERENCE, FOREGROUND, U, Y, allocate, double, halve
from footfall.vision.relighting import relight, relight_in_part

LEVELS_PER_S = 4.0  # faster clears a ghost sooner, and swallows slow crowds
YOUNG_LEVELS = 60.0  # at first the rate is this divided by the age, since the first frame may have people in it
SETTLED_AGE_S = YOUNG_LEVELS / LEVELS_PER_S
SMALL_GAIN, WIDE_CHANGE = 0.1, 0.3  # past this change of exposure, or share of foreground, the light may have changed
SUDDEN_CHANGE, USUAL_SHARE_S = 0.06, 1.0  # or past this rise over the share of about the last second
RELIGHT_EVERY_S = 0.25  # an attempt costs a quarter of a frame
PAINT_RADIUS = 3  # in cells
STRANGE_VIEW, STRANGE_FOR_S = 0.7, 2.0  # this share of foreground, for this long, starts the learning afresh


class Street:
    """The median picture is at half the working size, and the HSV model at a quarter."""

    def __init__(self, empty: Frame, age_s: float = 0.0) -> None:
        self.planes = allocate(empty.size)
        self._load(empty)
        self.median = MedianPicture(self.planes[0])
        self.background = Background(self.planes[1])
        self.luma, self.median_luma = self.planes[0][Y], self.median.picture[Y]
        self.foreground = self.planes[1][FOREGROUND]
        self.held = np.zeros((1, *self.planes[0].shape[1:]), np.uint8)
        self._held_halved = np.zeros((1, *self.planes[1].shape[1:]), np.uint8)
        self.age_s = age_s  # for how long this view has been watched
        self._levels_due = self._unlearned_s = self._strange_s = self._foreground_share = 0.0
        self._relit_s, self._usual_share = -np.inf, 0.0
        self.relit: Bools | None = None  # where the light changed in the last frame, in cells of any size

    def compare(self, frame: Frame) -> float:
        """Fill every plane of every octave. Returns the frame's exposure gain."""
        self._load(frame)
        return self._compare()

    def look(self, frame: Frame) -> None:
        """Compare, and follow any change of light."""
        gain = self.compare(frame)
        changed = abs(gain - 1) > SMALL_GAIN or self._foreground_share > WIDE_CHANGE
        self.relit = None
        if (changed or self._is_sudden()) and abs(frame.time_s - self._relit_s) >= RELIGHT_EVERY_S:
            self._relit_s, sudden = frame.time_s, self._is_sudden()
            if changed and relight(self.median.picture, self.planes[0]):
                self.relit = np.ones((1, 1), bool) if sudden else None
                self._follow_median()
            if self._is_sudden() and (relit := relight_in_part(self.median.picture, self.planes[0])) is not None:
                self.relit = relit if self.relit is None else self.relit
                self._follow_median()

    def median_frame(self) -> Frame:
        luma = cv2.resize(self.median_luma, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return Frame(np.asarray(luma, np.uint8), self.median.picture[U:], 0.0)

    def paint_over(self, people: Boxes) -> None:
        """Take people out of the street, by filling their boxes from around them."""
        mask = self._mask_of(people)
        for plane in self.median.picture:
            plane[:] = cv2.inpaint(plane, mask, PAINT_RADIUS, cv2.INPAINT_TELEA)
        self._follow_median()

    def take_in(self, things: Boxes) -> None:
        """Make whatever the last frame shows in these boxes part of the street at once."""
        np.copyto(self.median.picture, self.planes[0][:DIFFERENCE], where=self._mask_of(things) > 0)
        self._follow_median()

    def learn(self, elapsed_s: float, people: Boxes) -> None:
        """Learn the frame last looked at, except under these boxes. Nothing is done until a whole grey level is due."""
        self._strange_s = self._strange_s + elapsed_s if self._foreground_share > STRANGE_VIEW else 0.0
        if self._strange_s > STRANGE_FOR_S:
            self.age_s = self._strange_s = 0.0
        self._usual_share += min(elapsed_s / USUAL_SHARE_S, 1) * (self._foreground_share - self._usual_share)
        self.age_s += elapsed_s
        self._unlearned_s += elapsed_s
        self._levels_due += elapsed_s * max(LEVELS_PER_S, YOUNG_LEVELS / (self.age_s + 0.5))
        levels = min(int(self._levels_due), 255)
        if not levels:
            return
        _hold(people, self.held[0])
        halve(self.held, self._held_halved)
        self.median.learn(self.planes[0], levels, self.held[0])
        self.background.learn(self.planes[1], self._unlearned_s, levels, self._held_halved[0])
        self._levels_due %= 1
        self._unlearned_s = 0.0

    def _is_sudden(self) -> bool:
        return self._foreground_share > self._usual_share + SUDDEN_CHANGE

    def _mask_of(self, boxes: Boxes) -> Bytes:
        mask = np.empty_like(self.luma)
        _hold(boxes, mask)
        return np.asarray(cv2.dilate(mask, np.ones((3, 3), np.uint8)), np.uint8)

    def _follow_median(self) -> None:
        halved = np.empty_like(self.planes[1][:DIFFERENCE])
        halve(self.median.picture, halved)
        self.background.set_means(halved)
        self._compare()

    def _compare(self) -> float:
        gain = self.median.compare(self.planes[0])
        self.background.segment(self.planes[1], gain)
        self._foreground_share = _fill_octaves(self.planes)
        return gain

    def _load(self, frame: Frame) -> None:
        finest, second = self.planes[:2]
        halve(frame.luma[None], finest[:U])
        finest[U:DIFFERENCE] = frame.chroma
        halve(finest[:DIFFERENCE], second[:DIFFERENCE])


@kernel
def _fill_octaves(octaves: tuple[Bytes, ...]) -> float:
    """Bring the planes of the two models to the other octaves. Returns the share of the picture that is foreground."""
    finest, second, third, fourth = octaves
    halve(finest[DIFFERENCE:FOREGROUND], second[DIFFERENCE:FOREGROUND])
    double(second[FOREGROUND], finest[FOREGROUND])
    halve(second, third)
    halve(third, fourth)
    return fourth[FOREGROUND].sum() / (MOVING * fourth[FOREGROUND].size)


@kernel
def _hold(boxes: Boxes, held: Bytes) -> None:
    held[:] = 0
    for box in boxes:
        left, top, right, bottom = cells_of(box, 2, held.shape[0], held.shape[1])
        held[top:bottom, left:right] = 255
