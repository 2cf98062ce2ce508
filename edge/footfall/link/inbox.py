"""Updates on their way from the link's thread to the one that checks them."""

from collections import deque

from footfall.link.envelope import KINDS, Kind

MOST_WAITING = 8


class Inbox:
    def __init__(self) -> None:
        self.received: deque[tuple[Kind, bytes]] = deque(maxlen=MOST_WAITING)
        self.answered: deque[tuple[Kind, bytes]] = deque(maxlen=MOST_WAITING)  # their answers are on disk
        self._newest = dict.fromkeys(KINDS, b"")

    def put(self, kind: Kind, payload: bytes) -> None:
        self._newest[kind] = payload
        if payload:
            self.received.append((kind, payload))

    def take_answered(self) -> list[Kind]:
        """Return the kinds whose retained update can be cleared, so that it is not downloaded at every connection."""
        answered = (self.answered.popleft() for _ in range(len(self.answered)))
        return [kind for kind, payload in answered if payload is self._newest[kind]]
