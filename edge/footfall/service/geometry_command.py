"""`footfall geometry`: which scene, lines and zones are in force."""

from footfall.base.errors import FootfallError
from footfall.site import Site
from footfall.site.writer import with_geometry
from footfall.storage.revisions import Revisions


def show_geometry(site: Site, number: int | None) -> str:
    """Return a revision, or else the one in force, as the sections of a site file."""
    revisions = Revisions(site.device.state_dir, site.geometry)
    kept = {revision.number: revision for revision in revisions.history.revisions}
    if (revision := revisions.current if number is None else kept.get(number)) is None:
        raise FootfallError(f"the revisions that are kept are {', '.join(map(str, kept))}")
    state = "in force" if revision is revisions.current else "no longer in force"
    if revision is revisions.current and revisions.unstored:
        state += " from the service's next start"
    notes = [f"This is {revision}, {state}.", *([f"Note: {revisions.conflict}."] if revisions.conflict else [])]
    return "".join(f"# {note}\n" for note in notes) + with_geometry("", revision.geometry)
