"""The site file: everything that is particular to one camera and its street."""

import difflib
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from footfall.base.errors import FootfallError
from footfall.base.toml import parse_toml
from footfall.site.camera import CameraSettings
from footfall.site.detector import Stages
from footfall.site.device import CountsSettings, DeviceSettings
from footfall.site.geometry import DEFAULT_LINES, Geometry, Line, Scene, Zone
from footfall.site.mqtt import MqttSettings
from footfall.site.overlaps import hidden_shapes

LARGEST_FILE_KB = 256
PUBLIC_KEY = re.compile(r"[A-Za-z0-9+/]{43}=")  # Ed25519's 32 bytes, in base64
TYPE_WORDS = {
    "`str`": "text in quotes",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
}


class ModelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: Path | None = None  # the bundled model, if absent


class UpdateSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    public_keys: tuple[str, ...] = ()
    shadow_people: int = 50  # who must pass before a new model is judged; fewer is quicker, and leaves more to chance

    def __post_init__(self) -> None:
        if not all(map(PUBLIC_KEY.fullmatch, self.public_keys)):
            raise ValueError("each of public_keys must be an Ed25519 public key in base64, 44 characters long")
        if not 1 <= self.shadow_people <= 100_000:
            raise ValueError("shadow_people must be from 1 to 100000")


class Site(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    device: DeviceSettings = msgspec.field(default_factory=DeviceSettings)
    camera: CameraSettings = msgspec.field(default_factory=CameraSettings)
    scene: Scene = msgspec.field(default_factory=Scene)
    lines: tuple[Line, ...] = ()
    zones: tuple[Zone, ...] = ()
    ignore: tuple[Zone, ...] = ()
    counts: CountsSettings = msgspec.field(default_factory=CountsSettings)
    mqtt: MqttSettings | None = None
    updates: UpdateSettings = msgspec.field(default_factory=UpdateSettings)
    detector: Stages = msgspec.field(default_factory=Stages)
    model: ModelSettings = msgspec.field(default_factory=ModelSettings)

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "lines", self.geometry.lines)

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.scene, self.lines, self.zones, self.ignore)

    def notices(self) -> list[str]:
        """Return a sentence for each thing that the user may not expect of these settings."""
        default_line = "No lines are set: counting on one down the middle of the picture, with 'in' to the right."
        return [default_line] * (self.lines is DEFAULT_LINES) + list(hidden_shapes(self.geometry))


def load_site(path: Path | None) -> Site:
    """Read and check a site file. Without one, every setting has its default."""
    if path is None:
        return Site()
    table = _read_table(path)
    folder = path.absolute().parent
    try:
        site = msgspec.convert(table, Site, dec_hook=partial(_decode_path, folder))
    except msgspec.ValidationError as error:
        raise FootfallError(f"{path}: {_explain(str(error))}") from None
    if site.camera.file is None:
        return site
    camera = msgspec.structs.replace(site.camera, source=str(_decode_path(folder, Path, site.camera.source)))
    return msgspec.structs.replace(site, camera=camera)


def read_geometry(table: dict[str, Any]) -> Geometry:
    """Check a site file's `scene`, `lines`, `zones` and `ignore`."""
    try:
        return msgspec.convert(table, Geometry)
    except msgspec.ValidationError as error:
        raise FootfallError(_explain(str(error))) from None


def _read_table(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE_KB * 1024 + 1)
        if len(text) > LARGEST_FILE_KB * 1024:
            raise FootfallError(f"{path} is too large for a site file: the limit is {LARGEST_FILE_KB} KB")
        return parse_toml(text)
    except OSError as error:
        raise FootfallError(f"cannot read the site file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FootfallError(f"{path} is not UTF-8 text: save the site file as UTF-8") from None
    except ValueError as error:
        raise FootfallError(f"{path} is not valid TOML: {error}") from None


def _decode_path(folder: Path, _wanted: type, value: object) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("expected a path in quotes")
    return folder / os.path.expanduser(value)  # noqa: PTH111 - pathlib's raises on a file named "~draft"


def _explain(message: str) -> str:
    """Put msgspec's message in the words of the file, with the key first."""
    cause, _, place = message.partition(" - at `$.")
    place = place.removesuffix("`")
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        known = list(_fields(_type_at(place)))
        close = difflib.get_close_matches(unknown[1].lower(), known, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(known)}"
        cause = f"unknown key {unknown[1]!r}; {advice}"
    elif missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause = f"the key {missing[1]!r} is missing"
    elif cause.startswith("Expected `array`, got `object`") and place in ("lines", "zones", "ignore"):
        cause = f"write [[{place}]], with two brackets, above each one"
    elif cause.startswith("Expected "):
        cause = re.sub(r"`\w+`", lambda name: TYPE_WORDS.get(name[0], name[0]), cause.replace(" | null", ""))
        cause = cause.replace("Expected", "expected")
    place = re.sub(r"\[(\d+)]", lambda index: f" #{int(index[1]) + 1}", place)
    return f"{place}: {cause}" if place else cause


def _type_at(place: str) -> msgspec.inspect.Type:
    found = msgspec.inspect.type_info(Site)
    for key in re.findall(r"[a-z_]\w*", place):
        found = _fields(found)[key]
    return found


def _fields(table: msgspec.inspect.Type) -> dict[str, msgspec.inspect.Type]:
    """The keys of a table, of an optional table, or of each table in a list."""
    match table:
        case msgspec.inspect.StructType(fields=fields):
            return {field.encode_name: field.type for field in fields}
        case msgspec.inspect.UnionType(types=(inner, *_)) | msgspec.inspect.VarTupleType(item_type=inner):
            return _fields(inner)
    return {}
