"""Updates on their way from the link's thread to the one that checks them."""

from collections import deque

from footfall.link.envelope import KINDS, Kind

MOST_WAITING = 8


class Inbox:
    def __init__(self) -> None:
        self.received: deque[tuple[Kind, bytes]] = deque(maxlen=MOST_WAITING)
        self.spent: deque[tuple[Kind, bytes]] = deque(maxlen=MOST_WAITING)  # those whose answers are on disk
        self._newest = dict.fromkeys(KINDS, b"")

    def put(self, kind: Kind, payload: bytes) -> None:
        self._newest[kind] = payload
        if payload:
            self.received.append((kind, payload))

    def take_spent(self) -> list[Kind]:
        """The kinds whose retained update can be cleared. Left there, it would be downloaded at every connection."""
        spent = (self.spent.popleft() for _ in range(len(self.spent)))
        return [kind for kind, payload in spent if payload is self._newest[kind]]
