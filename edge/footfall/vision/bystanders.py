"""Keeps people who stand out of the empty street, and puts into it whatever stands too long to be a person."""

import numpy as np

from footfall.base.arrays import Bools
from footfall.base.frame import Frame
from footfall.vision.boxes import BOX, Boxes
from footfall.vision.grid import Grid
from footfall.vision.spots import Spots, at_any
from footfall.vision.still_search import StillSearch
from footfall.vision.street import Street

# Seconds into a view at which all of it is searched. One search may meet a dark first frame, or someone hidden.
SEARCH_TIMES_S = (0.0, 3.0, 10.0)
SEARCH_PERIOD_S = 2.0  # between later looks, which must come within the grace that a spot is given
PROVING_CONFIDENCE = 4.3  # for a second look; higher drops more signs, and more people who are partly hidden
ABSORBED_CONFIDENCE = 4.0  # that the street's picture, which is blurred, shows someone who was found in the frame
PERIOD_S = 0.5  # between two looks at the spots


class Bystanders:
    """Someone who never walked is held out of the street only if they are also a person in a still picture."""

    def __init__(self) -> None:
        self.spots = Spots()
        self._searches_s = list(SEARCH_TIMES_S)
        self._view_s = self._searched_s = 0.0  # for how long this view has been watched, and when it was last searched
        self._waited_s = self._street_age_s = 0.0  # since the last look at the spots, and at that look
        self._suspects = np.empty(0, BOX)

    def search(self, street: Street, grid: Grid, frame: Frame, still: StillSearch) -> None:
        """Search the frame, if that is due: at first for everyone, and later for those who never walked."""

        def in_street(people: Boxes) -> Bools:
            return at_any(people, still.confirm(street.median_frame(), people, ABSORBED_CONFIDENCE))

        if self._searches_s and self._view_s >= self._searches_s[0]:
            del self._searches_s[0]
            people, self._searched_s = still.find(frame), self._view_s
            # Painting over someone who only passes behind a sign would take the sign out of the street.
            self.take_out_of(street, grid, people, people[in_street(people)])
        elif self._view_s - self._searched_s >= SEARCH_PERIOD_S:
            self._searched_s = self._view_s
            self.spots.prove(still.confirm(frame, self.spots.unproved(), PROVING_CONFIDENCE))
            if len(people := still.confirm(frame, self._suspects)):
                # What the street already has, and the first searches passed over, has not just come.
                self.take_out_of(street, grid, people[~in_street(people)], people[:0])

    def take_out_of(self, street: Street, grid: Grid, people: Boxes, absorbed: Boxes) -> None:
        """Hold these people, and paint over those whom the street's picture has absorbed."""
        self.spots.add_found(self.spots.unexplained(people))
        if len(painted := absorbed[~self.spots.at_fixtures(absorbed)]):
            street.paint_over(painted)
            grid.forget()

    def is_due(self, elapsed_s: float) -> bool:
        self._waited_s += elapsed_s
        return self._waited_s >= PERIOD_S

    def advance(self, street: Street, grid: Grid, waiting: Boxes, appeared: Boxes) -> None:
        """Once a fixture is in the street, the grid learns it there, and lowers every detection of it."""
        elapsed_s, self._waited_s = self._waited_s, 0.0
        if street.age_s < self._street_age_s:  # a strange view has started the learning afresh, and may do so again
            self._searches_s, self._view_s, self._searched_s = list(SEARCH_TIMES_S[1:]), 0.0, 0.0
        self._street_age_s, self._view_s = street.age_s, self._view_s + elapsed_s
        self._suspects = self.spots.unexplained(appeared) if len(appeared) else appeared
        if len(fixtures := self.spots.advance(elapsed_s, waiting, street.foreground)):
            street.take_in(fixtures)
            grid.forget()
