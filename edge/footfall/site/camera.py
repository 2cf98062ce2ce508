"""The `[camera]` section of the site file."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

STREAM = re.compile(r"rtsps?://[^/\s]\S*")
# Also matches a mistyped address, which may hold a password and so must not be repeated as a file's name.
ADDRESS = re.compile(r"://|^\s*(rtsp|rtmp|http)s?[:/]|:.*@|password=", re.IGNORECASE)
SHA256_DIGITS = re.compile(r"[0-9A-Fa-f]{64}")
ASPECT = re.compile(r"\s*(\d{1,5}(?:\.\d+)?)\s*[:/xX\N{MULTIPLICATION SIGN}]\s*(\d{1,5}(?:\.\d+)?)\s*")
WIDEST_ASPECT = 8


class CameraSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: Annotated[str, msgspec.Meta(min_length=1)] = "picamera"
    fps: Annotated[float, msgspec.Meta(ge=1, le=60)] = 15.0  # live sources only; CPU grows in proportion
    speed: Annotated[float, msgspec.Meta(ge=0.01)] = 1.0  # files only
    ca_file: Path | None = None  # the system's authorities, if absent
    fingerprint: str | None = None  # SHA-256 of the one certificate to trust, whoever signed it
    rotate: int = 0  # degrees clockwise that put the picture upright
    aspect: str | None = None  # the true shape of the upright picture, such as "4:3"

    def __post_init__(self) -> None:
        if "\0" in self.source or (self.kind == "file" and ADDRESS.search(self.source)):
            raise ValueError('source must be "picamera", a device such as "/dev/video0", "rtsp://..." or a video file')
        msgspec.structs.force_setattr(self, "rotate", parse_rotate(self.rotate))
        if self.aspect is not None:
            parse_aspect(self.aspect)
        if (self.ca_file or self.fingerprint is not None) and not self.tls:
            raise ValueError("ca_file and fingerprint need a source that starts with rtsps://")
        if self.fingerprint is not None:
            if self.ca_file:
                raise ValueError("give ca_file or fingerprint, not both")
            msgspec.structs.force_setattr(self, "fingerprint", _as_openssl_prints(self.fingerprint))

    def __repr__(self) -> str:
        return f"CameraSettings({self.kind}, fps={self.fps}, speed={self.speed})"

    @property
    def kind(self) -> Literal["picamera", "usb", "rtsp", "file"]:
        if self.source == "picamera":
            return "picamera"
        if self.source.startswith("/dev/") and not self.source.startswith("/dev/shm/"):
            return "usb"
        return "rtsp" if STREAM.fullmatch(self.source) else "file"

    @property
    def tls(self) -> bool:
        return self.source.startswith("rtsps://")

    @property
    def file(self) -> Path | None:
        return Path(self.source) if self.kind == "file" else None


def parse_rotate(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("rotate must be 0, 90, 180 or 270 degrees clockwise")
    return degrees % 360


def parse_aspect(text: str) -> float:
    """The width over the height."""
    width, height = map(float, found.groups()) if (found := ASPECT.fullmatch(text)) else (0, 0)
    if not 0 < max(width, height) <= WIDEST_ASPECT * min(width, height):
        raise ValueError(
            f'aspect must be a width and a height such as "4:3", from 1:{WIDEST_ASPECT} to {WIDEST_ASPECT}:1'
        )
    return width / height


def _as_openssl_prints(fingerprint: str) -> str:
    """Browsers show one with spaces or with nothing between its bytes, and in either case."""
    digits = re.sub(r"[:\s]", "", fingerprint)
    if not SHA256_DIGITS.fullmatch(digits):
        raise ValueError("fingerprint must be the certificate's SHA-256, which has 64 hexadecimal digits")
    return bytes.fromhex(digits).hex(":").upper()
