"""The errors that are shown to users without a traceback."""


class FootfallError(Exception):
    """Something that the user can fix. The message names the cause."""


class Unwritable(FootfallError):
    """The disk refused a write to the state folder, and none of it was stored."""

    def __str__(self) -> str:
        return f"cannot write to the state folder: {self.args[0]}"
