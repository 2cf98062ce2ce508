"""What the link needs from the outbox. `storage.outbox.Outbox` implements and documents these methods."""

from typing import NamedTuple, Protocol


class OutboxMessage(NamedTuple):
    number: int
    payload: bytes


class MessageStore(Protocol):
    newest: int  # the number of the newest record

    def take(self, after: int, upto: int) -> list[OutboxMessage]: ...
    def take_again(self, epoch: str, seq: int, seq_last: int) -> tuple[list[OutboxMessage], int]: ...
    def take_tracks(self, after: int) -> list[OutboxMessage]: ...
    def acknowledge(self, number: int) -> None: ...
    def acknowledge_tracks(self, upto: int) -> None: ...
