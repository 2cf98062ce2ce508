"""A thread that keeps its exception, so that another thread can raise it."""

import threading
from collections.abc import Callable


class Worker(threading.Thread):
    """It is a daemon, so the process can end even if the thread is stuck in a system call."""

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
