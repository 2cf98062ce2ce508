"""Whether the camera still sees the street that it was set up for, judged from a thumbnail each second.

A view is known by the directions of its edges, which light, colour and contrast change little. A few views are
remembered. The street by night or under snow is added to them once it has partly matched one of them. A camera
that has zoomed or rolled still matches in place near one point, so the picture's tiles are also followed one by one.
"""

import math
from itertools import product
from typing import Literal

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Bytes

ViewState = Literal["ok", "covered", "dark", "turned"]
Edges = NDArray[np.complex64]

WIDTH, HEIGHT = 80, 60
EDGE_LEVELS = 1.2  # grey levels a thumbnail pixel: less is sensor noise, or a lamp's glow through a cover
SHADING_PX = 1.5
LEAST_DETAIL = 0.01  # share of the thumbnail with an edge; higher calls a plain or ill-lit street blind
DARK_LEVEL = 40
BLIND_AFTER_S = 3.0  # longer lets a bird pass unreported, and counts more of a real cover as observed
TURNED_AFTER_S = 15.0  # the same, for a bus or a gust
SMOOTHING = 0.3  # weight of the newest thumbnail; lower averages walkers away, and follows a change later
SETTLING_LOOKS = 5
TOLERATED_PX = 2  # of the thumbnail, about 3% of the picture: a swaying pole
LEAST_MATCH = 0.2  # higher raises false alarms when the light changes, and lower misses a turn to another street
SHIFT_ADVANTAGE = 1.3  # how much better a shifted view must match than the view in place
SURE_MATCH = 0.75  # from here the tiles are not followed, which saves a millisecond; lower misses some zooms
TILE_PX, TILE_REACH_PX = 20, 12  # how large a tile is, and how far away it is looked for
LEAST_TILE_MATCH = 0.2  # higher loses the tiles under a strong zoom
LEAST_AGREEING_TILES = 5  # on one shift, zoom and roll; fewer can agree by chance where snow or a van hides the rest
AGREEMENT_PX = 1.2
MOVED_PX, RESTORED_PX = 3.0, 2.5  # of the tile that moved most; the gap keeps a view at the limit from flickering
WORTH_REMEMBERING, FAMILIAR_MATCH = 0.3, 0.6  # a view whose match lies between these is remembered too
STEADY_S = 30.0  # it must stay there this long, since a camera that is being turned also matches partly for a while
REMEMBER_PERIOD_S = 600.0  # shorter follows dusk more closely, and writes more
MOST_VIEWS = 8


class Remembered(msgspec.Struct, frozen=True):
    """Each view is the real and imaginary parts of its edges, as signed bytes."""

    views: tuple[bytes, ...] = ()
    turned: bool = False


class ViewWatch:
    def __init__(self, remembered: Remembered) -> None:
        self.remembered = remembered
        self.state: ViewState = "turned" if remembered.turned else "ok"
        self._views = [(view, _spectrum(_unpack(view))) for view in remembered.views]  # the last matched comes first
        self._edges: Edges = np.zeros((HEIGHT, WIDTH), np.complex64)
        self._gradient: Edges | None = None
        self._looks = 0
        self._blind_since_s: float | None = None
        self._strange_since_s: float | None = None
        self._remember_due_s = 0.0

    def look(self, luma: Bytes, time_s: float) -> None:
        half = cv2.resize(luma, (4 * WIDTH, 4 * HEIGHT), interpolation=cv2.INTER_LINEAR)
        thumbnail = cv2.resize(half, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        # Broad shading is removed. It depends on the light, and it is all that remains in fog or behind a smeared lens.
        detail = thumbnail - cv2.GaussianBlur(thumbnail.astype(np.float32), (0, 0), SHADING_PX)
        across, down = cv2.Sobel(detail, -1, 1, 0), cv2.Sobel(detail, -1, 0, 1)
        gradient: Edges = (across + 1j * down).astype(np.complex64, copy=False) / 8
        earlier, self._gradient = gradient if self._gradient is None else self._gradient, gradient
        lasting = (gradient * earlier.conj()).real > EDGE_LEVELS**2  # noise is different in each picture
        if np.count_nonzero(lasting) < LEAST_DETAIL * lasting.size:
            self._blind_since_s = time_s if self._blind_since_s is None else self._blind_since_s
            if time_s - self._blind_since_s >= BLIND_AFTER_S or not self._looks:
                self.state = "dark" if thumbnail.mean() < DARK_LEVEL else "covered"
            return
        self._blind_since_s = None
        # Squaring doubles the angle, so that an edge matches itself when its light and dark sides swap.
        edges = gradient**2 / (np.abs(gradient) ** 2 + EDGE_LEVELS**2)
        self._looks += 1
        self._edges += max(SMOOTHING, 1 / self._looks) * (edges - self._edges)
        if self._looks >= SETTLING_LOOKS:
            self._judge(time_s)
        self.state = "turned" if self.remembered.turned else "ok"

    def accept(self, time_s: float) -> None:
        """Take what the camera sees now for the same street in another light."""
        if self._looks:
            self._remember(self._edges, time_s)

    def _judge(self, time_s: float) -> None:
        if self._looks == SETTLING_LOOKS:
            self._remember_due_s = time_s + STEADY_S
        if not self._views:
            self._remember(self._edges, time_s)
        elif self._recognise(time_s):
            self._strange_since_s = None
            self._set_turned(False)
        else:
            self._strange_since_s = time_s if self._strange_since_s is None else self._strange_since_s
            if time_s - self._strange_since_s >= TURNED_AFTER_S:
                self._set_turned(True)

    def _recognise(self, time_s: float) -> bool:
        spectrum = _spectrum(self._edges)
        best, best_view, best_shift, best_anywhere = -1.0, 0, (0, 0), 0.0
        near = np.arange(-TOLERATED_PX, TOLERATED_PX + 1)
        for index, (_, known) in enumerate(self._views):
            matches = np.fft.ifft2(spectrum * known.conj(), norm="forward").real
            in_place = matches[np.ix_(near, near)]
            best_anywhere = max(best_anywhere, float(matches.max()))
            if in_place.max() > best:
                row, column = divmod(int(in_place.argmax()), len(near))
                best, best_view, best_shift = float(in_place.max()), index, (int(near[row]), int(near[column]))
            if best >= FAMILIAR_MATCH:
                break
        partly_matches = best >= max(WORTH_REMEMBERING, best_anywhere)
        if best < LEAST_MATCH or best_anywhere > SHIFT_ADVANTAGE * best:
            moved_px: float | None = math.inf
        else:
            moved_px = 0.0 if best >= SURE_MATCH else _movement_px(self._edges, _unpack(self._views[best_view][0]))
        surely_in_place = partly_matches if moved_px is None else moved_px <= RESTORED_PX
        if not (surely_in_place and partly_matches and best < FAMILIAR_MATCH):
            self._remember_due_s = max(self._remember_due_s, time_s + STEADY_S)
        if (moved_px or 0) > MOVED_PX or (self.remembered.turned and not surely_in_place):
            return False
        self._views.insert(0, self._views.pop(best_view))
        if time_s >= self._remember_due_s:
            # It is aligned with the view that it matched. Otherwise a camera that slips slowly would go unnoticed.
            self._remember(np.roll(self._edges, (-best_shift[0], -best_shift[1]), axis=(0, 1)), time_s)
        return True

    def _remember(self, edges: Edges, time_s: float) -> None:
        view = (edges.view(np.float32) * 127).round().astype(np.int8).tobytes()
        self._views = [(view, _spectrum(_unpack(view))), *self._views[: MOST_VIEWS - 1]]
        self.remembered = Remembered(tuple(view for view, _ in self._views))
        self._remember_due_s = time_s + REMEMBER_PERIOD_S

    def _set_turned(self, turned: bool) -> None:
        if turned != self.remembered.turned:
            self.remembered = Remembered(self.remembered.views, turned)


def _unpack(view: bytes) -> Edges:
    return np.frombuffer(view, np.int8).astype(np.float32).view(np.complex64).reshape(HEIGHT, WIDTH)


def _movement_px(edges: Edges, known: Edges) -> float | None:
    """How far the known view's tiles have moved at most, or None if too few agree on how the camera moved."""
    now, before = (one.view(np.float32).reshape(HEIGHT, WIDTH, 2) for one in (edges, known))
    reach = TILE_REACH_PX
    now = np.pad(now, ((reach, reach), (reach, reach), (0, 0)))
    corners = list(product(range(0, WIDTH, TILE_PX), range(0, HEIGHT, TILE_PX)))
    found = []
    for left, top in corners:
        tile = before[top : top + TILE_PX, left : left + TILE_PX]
        around = now[top : top + TILE_PX + 2 * reach, left : left + TILE_PX + 2 * reach]
        _, match, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(around, tile, cv2.TM_CCOEFF_NORMED))
        if match >= LEAST_TILE_MATCH:
            found.append(((left, top), (left + x - reach, top + y - reach)))
    if len(found) < LEAST_AGREEING_TILES:
        return None
    starts, ends = np.array(found, np.float32).swapaxes(0, 1).copy()
    motion, agreeing = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=AGREEMENT_PX)
    if motion is None or agreeing.sum() < LEAST_AGREEING_TILES:
        return None
    places = np.array(corners)
    return float(np.abs(places @ motion[:, :2].T + motion[:, 2] - places).max())


def _spectrum(edges: Edges) -> Edges:
    """It has no mean and unit length, so that the product of two gives their correlation at every shift."""
    spectrum = np.fft.fft2(edges).astype(np.complex64)
    spectrum[0, 0] = 0
    return spectrum / max(float(np.linalg.norm(spectrum)), 1e-6)
