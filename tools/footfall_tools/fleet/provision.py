"""Turns the list of devices into the files for each device, for the broker and for the workstation.

It can be run again: passwords are kept, and so is whatever was added to a site file by hand.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from msgspec.structs import asdict

from footfall.base.durable import write_durably
from footfall.base.errors import FootfallError
from footfall.base.toml import parse_toml
from footfall.link.messages import GeometryInForce
from footfall.site import load_site
from footfall.site import read_geometry as check_geometry
from footfall.site.bearings import bearings_of, keeping_bearings, with_bearings
from footfall.site.device import Position
from footfall.site.geometry import Geometry
from footfall.site.mqtt import MqttSettings
from footfall.site.writer import with_geometry
from footfall_tools.fleet import access
from footfall_tools.fleet.device_list import COLLECTORS_LIST, ListedDevice, read_sites, sites_file
from footfall_tools.fleet.push import read_geometry

SITE_FILE, CA_FILE, CREDENTIAL = "site.toml", "ca.crt", "footfall.mqtt-password"
ROLE_FOLDERS = {access.COLLECTOR: "collector", access.OPERATOR: "operator", access.HOME_ASSISTANT: "homeassistant"}


class Provisioner:
    """Prepares every file in memory first, so that a mistake in the list leaves the folder unchanged."""

    def __init__(
        self,
        folder: Path,
        broker: MqttSettings,
        public_keys: tuple[str, ...],
        last_geometry: Callable[[str], GeometryInForce | None],
    ) -> None:
        self.notices: list[str] = []
        self._folder, self._broker, self._public_keys = folder, broker, public_keys
        self._last_geometry = last_geometry
        self._files: dict[Path, bytes] = {}
        self._passwords: dict[str, str] = {}
        self._sites: dict[str, str] = {}
        self._authority = broker.ca_file.read_bytes() if broker.ca_file else None

    def write_files(self, entries: list[ListedDevice]) -> None:
        for user, name in ROLE_FOLDERS.items():
            section = self._credentials(user, self._folder / name) | {"username": user, "password_file": CREDENTIAL}
            self._files[self._folder / name / "broker.toml"] = tomlkit.dumps({"mqtt": section}).encode()
        listed = {entry.id: entry for entry in entries}
        serving = [entry for entry in entries if not entry.retired]
        for entry in serving:
            self._add_device(entry, listed)
        self._files[self._folder / "broker/footfall.acl"] = access.acl_file(one.id for one in serving).encode()
        self._files[self._folder / "broker/footfall.passwords"] = access.password_file(self._passwords).encode()
        self._add_collectors_list(entries)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, content in self._files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_bytes() != content:
                write_durably(path, content, 0o600)

    def _add_device(self, entry: ListedDevice, listed: dict[str, ListedDevice]) -> None:
        path = self._site_file(entry.id)
        site, text = entry.site, _read_site_file(path)
        geometry = read_geometry(entry.geometry) if entry.geometry else None
        if entry.replaces and not text:
            text, inherited_site, geometry = self._inherit(entry, listed, geometry)
            if site and site != inherited_site:
                raise FootfallError(f"{entry.id} replaces a device at {inherited_site!r}, so it cannot be at {site!r}")
            site = inherited_site
        document: Any = tomlkit.parse(self._with_lines(text, geometry, entry))
        if site and document.get("device", {}).get("site", entry.id) != site:  # it has moved
            for key in Position.__struct_fields__:
                document.get("device", {}).pop(key, None)
        sections: dict[str, dict[str, Any]] = {
            "device": {"id": entry.id, "site": site} | (asdict(entry.position) if entry.position else {}),
            "camera": {"source": entry.source},
            "mqtt": self._credentials(entry.id, path.parent) | {"password_credential": CREDENTIAL},
            "updates": {"public_keys": list(self._public_keys)},
        }
        for section, values in sections.items():
            for key, value in values.items():
                if value != "" and document.setdefault(section, {}).get(key) != value:
                    document[section][key] = value
        for key in ("username", "password_file", *([] if self._broker.address.tls else ["ca_file"])):
            document["mqtt"].pop(key, None)
        self._files[path] = document.as_string().encode()
        self._sites[entry.id] = document["device"].get("site") or entry.id

    def _with_lines(self, text: str, geometry: Geometry | None, entry: ListedDevice) -> str:
        """The site file's text with any new geometry, and with the list's bearings."""
        sections = parse_toml(text)
        old = check_geometry({name: sections[name] for name in Geometry.__struct_fields__ if name in sections})
        new = keeping_bearings(geometry, old) if geometry else old
        bearings = entry.bearings_for([line.name for line in new.lines] if geometry or sections.get("lines") else [])
        if len(bearings) < len(entry.bearings):
            self.notices.append(
                f"A bearing of {entry.id} is not in its site file, since it fits no one line there. "
                "Name the line, enter it on the set-up page, or give this list to `export --devices`."
            )
        return with_geometry(text, with_bearings(new, bearings_of(new) | bearings)) if geometry or bearings else text

    def _add_collectors_list(self, entries: list[ListedDevice]) -> None:
        """A device keeps its earlier sites, because it may still hold records that it made there."""
        path = self._folder / ROLE_FOLDERS[access.COLLECTOR] / COLLECTORS_LIST
        before, sites = read_sites(path) if path.exists() else {}, {}
        for entry in entries:
            named = {self._sites[entry.id]} if entry.id in self._sites else set()
            if not path.exists() and self._site_file(entry.id).exists():
                named.add(load_site(self._site_file(entry.id)).device.site)
            if allowed := {site.strip() for site in named} | before.get(entry.id, set()):
                sites[entry.id] = allowed
        self._files[path] = sites_file(sites).encode()
        if sites != before:
            self.notices.append(f"Give {path} to the collector, which stores only the devices and sites in it.")

    def _inherit(
        self, entry: ListedDevice, listed: dict[str, ListedDevice], given: Geometry | None
    ) -> tuple[str, str, Geometry | None]:
        """The predecessor's site file, site and geometry. The geometry may have changed since the file was made."""
        earlier, path = entry.replaces, self._site_file(entry.replaces)
        if not path.exists():
            advice = ": provision it first" if earlier in listed else ""
            raise FootfallError(f"{entry.id} replaces {earlier}, which has no site file in {self._folder}{advice}")
        site, last = load_site(path).device.site, None if given else self._last_geometry(earlier)
        origin = f"revision {last.revision}, as the broker has it" if last else f"that of {entry.geometry or path}"
        self.notices.append(f"{entry.id} takes over {site!r} from {earlier}. Its geometry is {origin}.")
        return _read_site_file(path), last.site if last else site, last.whole_geometry if last else given

    def _credentials(self, user: str, folder: Path) -> dict[str, str]:
        path = folder / CREDENTIAL
        self._passwords[user] = path.read_text().strip() if path.exists() else secrets.token_urlsafe(24)
        self._files[path] = f"{self._passwords[user]}\n".encode()
        if self._authority:
            self._files[folder / CA_FILE] = self._authority
        return {"url": self._broker.url} | ({"ca_file": CA_FILE} if self._authority else {})

    def _site_file(self, device: str) -> Path:
        return self._folder / "devices" / device / SITE_FILE


def _read_site_file(path: Path) -> str:
    if not path.exists():
        return ""
    load_site(path)
    return path.read_text("utf-8-sig")
