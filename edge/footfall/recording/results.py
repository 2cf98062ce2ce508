"""Everything that the pipeline reported about one video."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing, LineTotals
from footfall.counting.doubt import Cause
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
    cyclist: bool = False


BOX_COLUMNS = "frame + 1, track, x * :width, y * :height, width * :width, height * :height"


class ResultStore:
    """Points and crossings come late and out of order. A temporary database sorts them, so memory does not grow."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.totals, self.cyclist_totals = LineTotals(), LineTotals()
        self._database = database
        database.executescript(
            """
            CREATE TABLE points (
                track INT, frame INT, time_s, x, y, width, height, feet_x, feet_y, cyclist INT,
                PRIMARY KEY (frame, track, cyclist)
            ) WITHOUT ROWID;
            CREATE TABLE crossings (line, direction, time_s, track, cyclist);
            CREATE TABLE doubts (time_s, cause, doubted_ms);
            """
        )

    def add(self, outcome: Outcome, *, keep_points: bool) -> None:
        insert = self._database.executemany
        for cyclist, totals, crossings, points in (
            (False, self.totals, outcome.crossings, outcome.points),
            (True, self.cyclist_totals, outcome.cyclist_crossings, outcome.cyclist_points),
        ):
            totals.add_all(crossings)
            insert(f"INSERT INTO crossings VALUES (?, ?, ?, ?, {cyclist:d})", crossings)
            if keep_points:
                insert(f"INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, {cyclist:d})", points.tolist())

    def add_doubts(self, time_s: float, doubted_ms: Mapping[Cause, int]) -> None:
        self._database.executemany(
            "INSERT INTO doubts VALUES (?, ?, ?)", [(time_s, *one) for one in doubted_ms.items()]
        )

    def doubts(self) -> Iterator[tuple[float, Cause, int]]:
        """Return rows of a time, a cause, and the milliseconds for which it stood at about that time."""
        return self._database.execute("SELECT * FROM doubts")

    def boxes(self, size: Size) -> Iterator[Box]:
        """Return the pedestrians' boxes in order of frame, scaled to a picture of this size."""
        query = f"SELECT {BOX_COLUMNS} FROM points WHERE NOT cyclist ORDER BY frame, track"
        return map(Box._make, self._database.execute(query, size._asdict()))

    def people(self, size: Size, frame: int) -> list[Standing]:
        """Return everyone in one frame, scaled to a picture of this size."""
        query = f"SELECT {BOX_COLUMNS}, feet_x * :width, feet_y * :height, cyclist FROM points"
        rows = self._database.execute(
            f"{query} WHERE frame = :frame - 1 ORDER BY track", {**size._asdict(), "frame": frame}
        )
        return [Standing(Box(*box), (x, y), bool(cyclist)) for *box, x, y, cyclist in rows]

    def paths(self) -> Iterator[Doubles]:
        """Each walk's rows of time, and the x and y of the feet. A walk ends where someone starts to ride."""
        rows = self._database.execute("SELECT track, cyclist, time_s, feet_x, feet_y FROM points ORDER BY track, frame")
        stretches = groupby(rows, lambda row: row[:2])
        return (np.array(list(path))[:, 2:] for (_, cyclist), path in stretches if not cyclist)

    def crossings(self, *, cyclists: bool = False) -> Iterator[Crossing]:
        """Return the pedestrians' crossings, or else the cyclists', in order of time."""
        query = "SELECT line, direction, time_s, track FROM crossings WHERE cyclist = ? ORDER BY time_s"
        return map(Crossing._make, self._database.execute(query, (cyclists,)))


@contextmanager
def open_results() -> Iterator[ResultStore]:
    database = sqlite3.connect("")  # on disk, and gone once closed
    try:
        yield ResultStore(database)
    except sqlite3.OperationalError as error:
        raise FootfallError(f"cannot keep results in the temporary folder ({error}): set TMPDIR to another") from None
    finally:
        database.close()
