"""Tells whether a video file is shorter than its own headers say.

A frame count cannot tell: a trimmed or variable-rate video that is whole often has fewer frames than it declares.
"""

from pathlib import Path

MATROSKA_PARTS = (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")  # the header and the segment
MP4_PARTS = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx", b"styp")
LONGEST_HEADER = 16


def is_cut_short(path: Path) -> bool:
    """For MP4, QuickTime, AVI, Matroska and WebM. Other formats, such as MPEG-TS, state no length."""
    file_size, place = path.stat().st_size, 0
    with path.open("rb") as file:
        while place < file_size:
            file.seek(place)
            if not (part_size := _part_size(file.read(LONGEST_HEADER).ljust(LONGEST_HEADER, b"\xff"))):
                return False
            place += part_size
    return place > file_size


def _part_size(header: bytes) -> int:
    """The bytes in a top-level part, or 0 if they are not stated, as when the file was written to a pipe."""
    if header.startswith(b"RIFF"):
        size = int.from_bytes(header[4:8], "little")
        return 0 if size == 0xFFFF_FFFF else 8 + size
    if header.startswith(MATROSKA_PARTS):
        width = 9 - header[4].bit_length()
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(header[4 : 4 + width]) & unknown
        return 0 if size == unknown else 4 + width + size
    if header[4:8] in MP4_PARTS:
        size = int.from_bytes(header[:4])
        return int.from_bytes(header[8:]) if size == 1 else size
    return 0
