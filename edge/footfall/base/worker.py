"""A thread whose failure is not silent."""

import threading
from collections.abc import Callable


class Worker(threading.Thread):
    """A daemon, so that one that is stuck in the kernel does not keep the process from ending."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        super().__init__(name=name, daemon=True)
        self._work = work
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self._error = error

    def check(self) -> None:
        """Raise whatever ended the thread."""
        if self._error:
            raise self._error
