"""The `[mqtt]` section of the site file."""

import re
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
CREDENTIAL_NAME = re.compile(r"\w[\w.-]*")


class Address(NamedTuple):
    host: str
    port: int
    tls: bool

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class MqttSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    tracks: bool = True  # false for counts only, on a metered link
    crossings: bool = False  # true for a live message at each crossing
    occupancy: bool | None = None  # up to a message a second while zones are busy, so by default it follows `tracks`
    home_assistant: bool = False
    protocol: Literal["5", "3.1.1"] = "5"  # 3.1.1 acknowledges a publish that the broker refused
    username: str | None = None  # the device id, if there is a password
    password_file: Path | None = None
    password_credential: str | None = None  # the name of a systemd credential
    ca_file: Path | None = None  # the system's authorities, if absent
    cert_file: Path | None = None
    key_file: Path | None = None  # inside cert_file, if absent

    def __post_init__(self) -> None:
        if self.occupancy is None:
            msgspec.structs.force_setattr(self, "occupancy", self.tracks)
        if not self.address.tls and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need a url that starts with mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.password_file and self.password_credential:
            raise ValueError("give password_file or password_credential, not both")
        if self.password_credential is not None and not CREDENTIAL_NAME.fullmatch(self.password_credential):
            raise ValueError("password_credential must be the name of a systemd credential, not a path")

    @property
    def address(self) -> Address:
        """No error message repeats the url, which may hold a password by mistake."""
        if "@" in self.url:
            raise ValueError("url must not hold a user name or password: use username and password_file")
        malformed = ValueError("url must look like mqtt://host:1883 or mqtts://host:8883")
        try:
            parts = urlsplit(self.url)
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            raise malformed from None
        if parts.scheme not in DEFAULT_PORTS or not host or port == 0 or parts.path.strip("/") or parts.query:
            raise malformed
        return Address(host, port or DEFAULT_PORTS[parts.scheme], tls=parts.scheme == "mqtts")
