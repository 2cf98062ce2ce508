"""The one kind of error that is shown to users without a traceback."""


class FootfallError(Exception):
    """Something that the user can mend. The message names the cause."""
