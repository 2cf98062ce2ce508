"""Puts geometry into a site file, and leaves its other settings and every comment as they were."""

import difflib
import os
import re
import stat
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import AoT, Table

from footfall.base.durable import replacing
from footfall.base.errors import FootfallError
from footfall.site import load_site
from footfall.site.comments import Comments
from footfall.site.geometry import Geometry, Labels


def write_geometry(path: Path, geometry: Geometry, camera: Mapping[str, object] | None = None) -> None:
    """The file is made if need be, and is replaced only by one that reads back right. `camera` holds keys to set."""
    path = path.resolve()
    with replacing(path, 0o600 if path.exists() else 0o666) as draft:
        before, text = (
            (load_site(path), path.read_bytes().decode("utf-8-sig")) if path.exists() else (load_site(None), "")
        )
        written = with_geometry(re.sub("\r\n?", "\n", text), geometry)
        if camera:
            written = _with_camera(written, camera)
            before = msgspec.structs.replace(before, camera=msgspec.structs.replace(before.camera, **camera))
        draft.write_text(written, "utf-8", newline="\r\n" if "\r\n" in text else "\n")
        if load_site(draft) != msgspec.structs.replace(before, **msgspec.structs.asdict(geometry)):
            raise FootfallError(f"cannot rewrite {path} as it is laid out: remove its lines and zones, and save again")
        if path.exists():  # it may hold passwords
            old = path.stat()
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))


def with_geometry(text: str, geometry: Geometry) -> str:
    """The text of a site file, with this geometry in place of its own."""
    comments = Comments(text)
    document, sections = tomlkit.parse(comments.bare), _plain(geometry)
    for line in sections["lines"]:
        if line["labels"] == _plain(Labels()):
            del line["labels"]
    for name, section in sections.items():
        old = document.get(name)
        if old == section:
            continue
        if not section or (isinstance(old, dict) and not _is_one_table(old)):
            document.pop(name, None)
        if not section:
            continue
        if name in document:
            _update(document[name], section)
        elif isinstance(section, dict):
            document[name] = _table(section)
        else:
            document[name] = tomlkit.aot()
            _update(document[name], section)
    return comments.put_into(document.as_string())


def _with_camera(text: str, camera: Mapping[str, object]) -> str:
    document = tomlkit.parse(text)
    document.setdefault("camera", tomlkit.table()).update(camera)
    return document.as_string()


def _is_one_table(table: Any) -> bool:
    """tomlkit cannot safely change one that is spread over dotted keys or several headers."""
    return isinstance(table, Table) and not table.is_super_table()


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def _update(old: Any, new: Any) -> None:
    """Change a table, or a list of named tables, only where it differs."""
    if isinstance(old, MutableMapping):
        for key in old.keys() - new.keys():
            del old[key]
        for key, value in new.items():
            if old.get(key) != value:
                if isinstance(old.get(key), Table | AoT):
                    del old[key]  # an inline value cannot stand where a header did
                old[key] = _inline(value)
        return
    assert isinstance(old, MutableSequence)
    make = _table if isinstance(old, AoT) else _inline
    old_names, new_names = ([table["name"] for table in tables] for tables in (old, new))
    for _, start, end, new_start, new_end in reversed(
        difflib.SequenceMatcher(None, old_names, new_names).get_opcodes()
    ):
        kept = min(end - start, new_end - new_start)
        for offset in range(kept):
            _update(old[start + offset], new[new_start + offset])
        for _ in range(start + kept, end):
            del old[start + kept]
        for offset in range(kept, new_end - new_start):
            old.insert(start + offset, make(new[new_start + offset]))


def _table(values: dict[str, Any], make: Callable[[], Any] = tomlkit.table) -> Any:
    table = make()
    table.update({key: _inline(value) for key, value in values.items()})
    return table


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        return _table(value, tomlkit.inline_table)
    if isinstance(value, list) and isinstance(value[0], dict):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array.multiline(True)
    return value
