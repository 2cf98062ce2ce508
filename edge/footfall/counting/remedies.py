"""What to do about each cause of doubt. The words suit a camera and a recording alike."""

from footfall.counting.doubt import EXPLANATIONS, Cause

REMEDIES: dict[Cause, str] = {
    "rotation": "stand people upright with --rotate, or with rotate under [camera]",
    "shape": "give the picture's true shape with --aspect, or with aspect under [camera]",
    "frame_rate": "use at least 5 frames a second, and give a recording's true rate with --fps",
    "small": "move the camera or the lines nearer to people, or use a narrower lens",
    "dark": "light the street, or use an infrared camera",
    "dense": "look down more steeply, or count where the crowd is thinner",
    "unknown": "make a check count in `footfall setup` to see who is missed",
}


def explain(cause: Cause) -> str:
    """The end of a sentence that gives the cause, and then a sentence with its remedy."""
    return f"{EXPLANATIONS[cause]}. {REMEDIES[cause].capitalize()}."


def doubt_warning(cause: Cause) -> str:
    return f"The counts are in doubt: {explain(cause)}"


def doubt_advice(cause: Cause) -> str:
    """In the form of a device's other problems."""
    return f"the counts are in doubt, because {EXPLANATIONS[cause]}: {REMEDIES[cause]}"
