"""The model file: a zip of plain arrays and a JSON manifest. Nothing in it is ever executed."""

import io
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import msgspec
import numpy as np

from footfall.base.errors import FootfallError
from footfall.model.structure import Model, check_structure
from footfall.vision.verifier import VerifierModel

CASCADE_FORMAT, VERIFIER_FORMAT = 1, 2  # a model without a verifier keeps the first, which every version reads
BUNDLED = Path(__file__).with_name("street.npz")
MOST_BYTES = 16 << 20  # unpacked; the shipped model takes under a megabyte
MANIFEST = "manifest.json"


class Manifest(msgspec.Struct):
    format: int
    name: str = ""


def save_model(model: Model, path: Path) -> None:
    """The same model always gives the same bytes."""
    with zipfile.ZipFile(path, "w") as bundle:
        manifest = Manifest(VERIFIER_FORMAT if model.verifier else CASCADE_FORMAT, model.name)
        bundle.writestr(zipfile.ZipInfo(MANIFEST), msgspec.json.encode(manifest))
        for name, array in _arrays(model, "").items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with bundle.open(entry, "w") as stream:
                np.lib.format.write_array(stream, np.ascontiguousarray(array), allow_pickle=False)


def load_model(path: Path | None = None) -> Model:
    """Read and check a model; by default, the one that comes with Footfall."""
    path = path or BUNDLED
    try:
        with path.open("rb") as file:
            return read_model(file.read(MOST_BYTES + 1), str(path))
    except OSError as error:
        raise FootfallError(f"Cannot read the model {path}: {error.strerror or error}.") from error


def read_model(content: bytes, origin: str) -> Model:
    too_large = FootfallError(f"The model {origin} unpacks to more than the limit of {MOST_BYTES >> 20} MB.")
    if len(content) > MOST_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as bundle:
            if sum(entry.file_size for entry in bundle.infolist()) > MOST_BYTES:
                raise too_large
            manifest = msgspec.json.decode(_unpack(bundle, MANIFEST), type=Manifest)
            if manifest.format not in (CASCADE_FORMAT, VERIFIER_FORMAT):
                raise FootfallError(
                    f"The model {origin} has format {manifest.format}, and this Footfall reads formats 1 and 2."
                )
            verifier = _assemble(VerifierModel, bundle, "verifier/") if manifest.format == VERIFIER_FORMAT else None
            model = _assemble(Model, bundle, "", name=manifest.name, verifier=verifier)
        check_structure(model)
    except FootfallError:
        raise
    except Exception as error:  # zipfile and numpy's header parser raise a dozen kinds between them
        raise FootfallError(f"The model {origin} is damaged, or is not a Footfall model: {error!s:.200}.") from error
    return model


def _unpack(bundle: zipfile.ZipFile, name: str) -> bytes:
    """zipfile keeps to an entry's stated size only when asked for that many bytes, and only with deflate."""
    entry = bundle.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not compressed with deflate")
    with bundle.open(entry) as stream:
        return stream.read(entry.file_size)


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
            content = io.BytesIO(_unpack(bundle, f"{prefix}{field}.npy"))
            given[field] = np.ascontiguousarray(np.lib.format.read_array(content, allow_pickle=False))
    return group(**given)
