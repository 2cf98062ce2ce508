"""Everything that the pipeline reported about one video."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing, LineTotals
from footfall.pipeline import Outcome


class Box(NamedTuple):
    """A person in one frame, in pixels. It may overhang the picture."""

    frame: int  # from 1
    track: int
    left: float
    top: float
    width: float
    height: float


class Standing(NamedTuple):
    """A box, and where its person stands. From above, that is not the bottom of the box."""

    box: Box
    feet: tuple[float, float]


BOX_COLUMNS = "frame + 1, track, x * :width, y * :height, width * :width, height * :height"


class ResultStore:
    """Points and crossings come late and out of order. A temporary database sorts them, so memory does not grow."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.totals = LineTotals()
        self._database = database
        database.executescript(
            """
            CREATE TABLE points (
                track INT, frame INT, time_s, x, y, width, height, feet_x, feet_y, PRIMARY KEY (frame, track)
            ) WITHOUT ROWID;
            CREATE TABLE crossings (line, direction, time_s, track);
            """
        )

    def add(self, outcome: Outcome, *, keep_points: bool) -> None:
        self.totals.add_all(outcome.crossings)
        self._database.executemany("INSERT INTO crossings VALUES (?, ?, ?, ?)", outcome.crossings)
        if keep_points:
            self._database.executemany("INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", outcome.points.tolist())

    def boxes(self, size: Size) -> Iterator[Box]:
        """Return every box in order of frame, scaled to a picture of this size."""
        query = f"SELECT {BOX_COLUMNS} FROM points ORDER BY frame, track"
        return map(Box._make, self._database.execute(query, size._asdict()))

    def people(self, size: Size, frame: int) -> list[Standing]:
        """Return everyone in one frame, scaled to a picture of this size."""
        query = f"SELECT {BOX_COLUMNS}, feet_x * :width, feet_y * :height FROM points"
        rows = self._database.execute(
            f"{query} WHERE frame = :frame - 1 ORDER BY track", {**size._asdict(), "frame": frame}
        )
        return [Standing(Box(*box), (x, y)) for *box, x, y in rows]

    def paths(self) -> Iterator[Doubles]:
        """Each track's rows of time, and the x and y of the feet."""
        rows = self._database.execute("SELECT track, time_s, feet_x, feet_y FROM points ORDER BY track, frame")
        return (np.array(list(path))[:, 1:] for _, path in groupby(rows, lambda row: row[0]))

    def crossings(self) -> Iterator[Crossing]:
        """Return the crossings in order of time."""
        return (Crossing(*row) for row in self._database.execute("SELECT * FROM crossings ORDER BY time_s"))


@contextmanager
def open_results() -> Iterator[ResultStore]:
    database = sqlite3.connect("")  # on disk, and gone once closed
    try:
        yield ResultStore(database)
    except sqlite3.OperationalError as error:
        raise FootfallError(f"cannot keep results in the temporary folder ({error}): set TMPDIR to another") from None
    finally:
        database.close()
