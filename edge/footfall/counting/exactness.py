"""How exact a walking speed is, in the words in which users are told."""

from footfall.site.geometry import Basis

EXACTNESS: dict[Basis, str] = {
    "height": "scaled by a typical height and a guessed lens, so it may be a third out",
    "lens": "scaled by a typical height and the stated lens, so it may be 15% out",
    "distance": "scaled by a measured distance, so it may be 10% out",
}
