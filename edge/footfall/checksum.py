"""Stored bytes that show whether they are still whole."""

import zlib

CHECKSUM_BYTES = 4


class Damaged(Exception):
    """Stored data is not what was written."""


def seal(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(CHECKSUM_BYTES) + data


def unseal(sealed: bytes) -> bytes:
    data = sealed[CHECKSUM_BYTES:]
    if not data or seal(data) != sealed:
        raise Damaged
    return data
