"""What the names that people give to classes mean, in MOTChallenge's numbers."""

from pathlib import Path

from footfall.base.errors import FootfallError

PEDESTRIAN, RIDER, MOTORBIKE, DISTRACTOR = 1, 2, 5, 8
MOT_NAMES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle", "static person"),
    *("distractor", "occluder", "occluder on the ground", "occluder full", "reflection"),
)
BY_NAME = {name: number for number, name in enumerate(MOT_NAMES, 1)} | {
    "person": PEDESTRIAN,
    "cyclist": RIDER,
    "rider": RIDER,
}


def class_named(name: str) -> int | None:
    return BY_NAME.get(name.strip().lower().replace("_", " "))


def read_classes(path: Path) -> dict[int, int]:
    """MOTChallenge's class for each line of a labels.txt, by its number. An unknown name is a region to ignore."""
    try:
        names = path.read_text("utf-8-sig").rstrip().splitlines()
    except UnicodeDecodeError:
        raise FootfallError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(names) == 1:  # what alone was labelled is the people, whatever they were called
        return {1: class_named(names[0]) or PEDESTRIAN}
    classes = {number: class_named(name) or DISTRACTOR for number, name in enumerate(names, 1) if name.strip()}
    if PEDESTRIAN not in classes.values():
        raise FootfallError(f"{path} has no line that says person or pedestrian. Give the people's class that name.")
    return classes
