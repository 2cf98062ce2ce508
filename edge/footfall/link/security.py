"""Passwords and certificates. They are read at each connection, so renewing one needs no restart."""

import os
import re
import ssl
from datetime import UTC, datetime
from pathlib import Path

from footfall.base.errors import FootfallError
from footfall.base.tls import verifying_context
from footfall.site.mqtt import MqttSettings

CREDENTIAL_STORE = "/etc/credstore"  # where systemd looks, so a command outside the unit looks here too
LONGEST_PASSWORD = 65_535
PEM_CERTIFICATE = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.DOTALL)
VERSION_TAG, UTC_TIME_TAG = 0xA0, 0x17


class LinkFault(FootfallError):
    """Why there is no link to the broker, and what to do about it. It never holds a password."""


def read_password(settings: MqttSettings) -> bytes | None:
    path = settings.password_file
    if settings.password_credential:
        path = Path(os.environ.get("CREDENTIALS_DIRECTORY", CREDENTIAL_STORE), settings.password_credential)
    if path is None:
        return None
    try:
        with path.open("rb") as file:
            return file.read(LONGEST_PASSWORD).rstrip(b"\r\n")
    except OSError as error:
        raise LinkFault(f"cannot read the password from {path}: {error.strerror}") from None


def tls_context(settings: MqttSettings) -> ssl.SSLContext:
    loading = f"cert_file {settings.cert_file} and its key"
    try:
        context = verifying_context(settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password=b"")  # never prompt
    except FootfallError as error:
        raise LinkFault(str(error)) from None
    except ssl.SSLError:
        raise LinkFault(f"cannot load {loading}: they must be PEM files that match, with no passphrase") from None
    except OSError as error:
        raise LinkFault(f"cannot read {loading}: {error.strerror}") from None
    return context


def earliest_expiry_s(settings: MqttSettings, broker_certificate: bytes | None) -> float | None:
    """The earliest expiry of the device's certificate, the broker's, and the authority that lasts longest."""
    expiries = _expiries_s(settings.cert_file) + sorted(_expiries_s(settings.ca_file))[-1:]
    if broker_certificate:
        expiries.append(expiry_s(broker_certificate))
    return min(expiries, default=None)


def expiry_s(certificate: bytes) -> float:
    """`notAfter` of a DER certificate (RFC 5280, section 4.1). The ssl module gives it only for a peer's."""
    signed = _elements(_elements(certificate)[0][1])[0][1]
    _serial, _algorithm, _issuer, (_, validity), *_ = (part for part in _elements(signed) if part[0] != VERSION_TAG)
    tag, text = _elements(validity)[1]
    century = "" if tag != UTC_TIME_TAG else "20" if text < b"50" else "19"
    return datetime.strptime(century + text.decode(), "%Y%m%d%H%M%SZ").replace(tzinfo=UTC).timestamp()


def _expiries_s(path: Path | None) -> list[float]:
    try:
        found = PEM_CERTIFICATE.findall(path.read_text()) if path else []
        return [expiry_s(ssl.PEM_cert_to_DER_cert(text)) for text in found]
    except (OSError, ValueError, IndexError):
        return []  # connecting reports a file that cannot be used


def _elements(data: bytes) -> list[tuple[int, bytes]]:
    """The tag and the content of each DER element in a row."""
    elements = []
    while data:
        tag, length, start = data[0], data[1], 2
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(data[2:start])
        elements.append((tag, data[start : start + length]))
        data = data[start + length :]
    return elements
