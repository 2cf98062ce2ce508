"""What every source of frames offers."""

from abc import abstractmethod
from contextlib import AbstractContextManager

from footfall.base.frame import Frame

READ_TIMEOUT_S = 1.0  # the longest that a read keeps the frame loop waiting


class EndOfVideo(Exception):
    """The file has no more frames."""


class Source(AbstractContextManager["Source"]):
    """Frames that all have one size, with times that never go back."""

    live: bool  # a camera, whose times are time.monotonic(); a file's are its own, from 0
    fault: str | None = None  # why frames are not coming, or why a file ended early; never holds a password
    dropped: int = 0  # frames replaced by a newer one before they were read

    @abstractmethod
    def read(self) -> Frame | None:
        """The next frame, good until the next call, or None if READ_TIMEOUT_S passes without one."""

    @abstractmethod
    def close(self) -> None: ...

    def __exit__(self, *_: object) -> None:
        self.close()
