"""The model file: a zip of plain arrays and a JSON manifest. Nothing in it is ever executed."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import msgspec
import numpy as np

from footfall.errors import FootfallError
from footfall.model.structure import Model, check_structure

FORMAT = 1
BUNDLED = Path(__file__).with_name("street.npz")
MOST_BYTES = 16 << 20  # unpacked; the shipped model takes under a megabyte
MANIFEST = "manifest.json"


class Manifest(msgspec.Struct):
    format: int
    name: str = ""


def save_model(model: Model, path: Path) -> None:
    """The same model always gives the same bytes."""
    with zipfile.ZipFile(path, "w") as bundle:
        bundle.writestr(zipfile.ZipInfo(MANIFEST), msgspec.json.encode(Manifest(FORMAT, model.name)))
        for name, array in _arrays(model, "").items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with bundle.open(entry, "w") as stream:
                np.lib.format.write_array(stream, np.ascontiguousarray(array), allow_pickle=False)


def load_model(path: Path | None = None) -> Model:
    """Read and check a model; by default, the one that comes with Footfall."""
    path = path or BUNDLED
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(entry.file_size for entry in bundle.infolist()) > MOST_BYTES:
                raise FootfallError(f"The model {path} unpacks to more than the limit of {MOST_BYTES >> 20} MB.")
            manifest = msgspec.json.decode(bundle.read(MANIFEST), type=Manifest)
            if manifest.format != FORMAT:
                raise FootfallError(
                    f"The model {path} has format {manifest.format}, and this Footfall reads format {FORMAT}."
                )
            model = _assemble(Model, bundle, "", name=manifest.name)
        check_structure(model)
    except OSError as error:
        raise FootfallError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, MemoryError) as error:
        raise FootfallError(f"The model {path} is damaged, or is not a Footfall model: {error}.") from error
    return model


def _arrays(group: NamedTuple, prefix: str) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for field, value in group._asdict().items():
        if isinstance(value, tuple):
            found |= _arrays(value, f"{prefix}{field}/")  # type: ignore[arg-type]
        elif isinstance(value, np.ndarray):
            found[prefix + field] = value
    return found


def _assemble(group: Any, bundle: zipfile.ZipFile, prefix: str, **given: Any) -> Any:
    for field, kind in get_type_hints(group).items():
        if hasattr(kind, "_fields"):
            given[field] = _assemble(kind, bundle, f"{prefix}{field}/")
        elif field not in given:
            # Reading it whole first checks its CRC before numpy parses its header.
            content = io.BytesIO(bundle.read(f"{prefix}{field}.npy"))
            given[field] = np.ascontiguousarray(np.lib.format.read_array(content, allow_pickle=False))
    return group(**given)
