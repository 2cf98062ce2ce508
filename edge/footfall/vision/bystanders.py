"""Keeps people who stand out of the empty street, and puts into it whatever stands too long to be a person."""

from collections.abc import Callable

import numpy as np

from footfall.vision.boxes import Boxes
from footfall.vision.grid import Grid
from footfall.vision.spots import Spots, foreground_shares
from footfall.vision.street import Street

# The street's ages at which it is searched for people. One search may meet a dark first frame, or someone hidden.
SEARCH_AGES_S = (0.0, 3.0, 10.0)
ABSORBED_SHARE = 0.35  # someone with less foreground in their box is taken to be in the street's picture
PERIOD_S = 0.5  # between two looks at the spots


class Bystanders:
    def __init__(self) -> None:
        self.spots = Spots()
        self._age_s, self._waited_s = -1.0, 0.0

    def is_search_due(self, street: Street) -> bool:
        """A young street still has in it everyone who has not moved. A strange view makes a street young again."""
        before_s, self._age_s = self._age_s if self._age_s <= street.age_s else -1.0, street.age_s
        return any(before_s < age_s <= street.age_s for age_s in SEARCH_AGES_S)

    def take_out_of(self, street: Street, grid: Grid, people: Boxes, *, seen: bool) -> None:
        """`people` were `seen` in the last frame, or else found in the street's own picture."""
        self._age_s = street.age_s
        absorbed = people[foreground_shares(people, street.foreground) < ABSORBED_SHARE] if seen else people
        if len(new := self.spots.add_found(absorbed)):
            street.paint_over(new)
            grid.forget()

    def held(self, appeared: Boxes) -> Boxes:
        """Those of the people who never walked who must not be learned as street."""
        if not len(appeared):
            return self.spots.held
        return np.concatenate([self.spots.held, appeared[~self.spots.at_fixtures(appeared)]])

    def advance(self, elapsed_s: float, waiting: Callable[[], Boxes], street: Street, grid: Grid) -> None:
        """Once a fixture is in the street, the grid learns it there, and lowers every detection of it."""
        self._waited_s += elapsed_s
        if self._waited_s >= PERIOD_S:
            fixtures, self._waited_s = self.spots.advance(self._waited_s, waiting(), street.foreground), 0.0
            if len(fixtures):
                street.take_in(fixtures)
                grid.forget()
