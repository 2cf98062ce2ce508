"""What the broker has made of the ids that this device has had, so that no record is bound to one that it refused."""

from typing import Self

import msgspec
from msgspec.structs import replace

MOST_NAMES = 16


class Names(msgspec.Struct, frozen=True):
    device: str = ""  # the id of the last run
    accepted: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()  # and never accepted
    unproven_from: int | None = None  # the broker may have acknowledged and dropped the records from this number on

    def after_refusal(self, unproven: int | None) -> Self:
        names = replace(self, unproven_from=min(filter(None, (self.unproven_from, unproven)), default=None))
        if self.device in self.accepted + self.refused:
            return names
        return replace(names, refused=(*self.refused, self.device)[-MOST_NAMES:])

    def after_acceptance(self) -> Self:
        accepted = (*(name for name in self.accepted if name != self.device), self.device)[-MOST_NAMES:]
        refused = tuple(name for name in self.refused if name != self.device)
        return replace(self, accepted=accepted, refused=refused, unproven_from=None)

    def addressed(self, payload: bytes, site: str) -> bytes:
        """A record goes out under the present id. It keeps its site, unless that was only an id that was refused."""
        fields = msgspec.json.decode(payload, type=dict[str, msgspec.Raw])
        fields["device"] = msgspec.Raw(msgspec.json.encode(self.device))
        made_at = msgspec.json.decode(fields["site"])
        if made_at in self.refused and made_at != self.device:
            fields["site"] = msgspec.Raw(msgspec.json.encode(site))
            fields["site_corrected"] = msgspec.Raw(b"true")  # a copy of the card may send it with another site
        return msgspec.json.encode(fields)
