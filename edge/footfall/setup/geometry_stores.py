"""Where geometry and check counts are kept when no service is running."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from footfall.base.errors import FootfallError
from footfall.counting.checks import CHECKS_FILE, CheckCount, add_check, checks_beside
from footfall.counting.in_force import InForce
from footfall.model.structure import Model
from footfall.site import Site, load_site
from footfall.site.geometry import Geometry
from footfall.site.writer import write_geometry
from footfall.storage.folder_lock import lock_folder
from footfall.storage.models import ModelStore, NamedModel
from footfall.storage.revisions import Revisions


class SiteFileStore:
    """The store for a recording."""

    def __init__(self, path: Path, model: Model, camera: Mapping[str, object]) -> None:
        """`camera` holds keys of `[camera]` that are to be saved with the geometry."""
        self.model, self._path, self._camera = model, path, camera

    def read(self) -> InForce:
        geometry = load_site(self._path if self._path.exists() else None).geometry
        return InForce(geometry, self.model.name, None, "site file", self._path.name)

    def write(self, geometry: Geometry) -> None:
        write_geometry(self._path, geometry, self._camera)

    def add_check_count(self, check: CheckCount) -> None:
        add_check(checks_beside(self._path), check)


class StateFolderStore:
    """The store for a camera that no service holds. The service will start with its geometry and its model."""

    def __init__(self, site: Site, model: Model) -> None:
        self._folder, self._site_name, self._site_file = site.device.state_dir, site.device.site, site.geometry
        self._model_name, self.model = ModelStore(self._folder, NamedModel(model.name, model)).in_force

    def read(self) -> InForce:
        return Revisions(self._folder, self._site_file).current.in_force_with(self._model_name)

    def write(self, geometry: Geometry) -> None:
        with self._holding_folder_lock():
            Revisions(self._folder, self._site_file).save(geometry, "page")

    def add_check_count(self, check: CheckCount) -> None:
        with self._holding_folder_lock():
            add_check(self._folder / CHECKS_FILE, check.made_at(self._site_name))

    @contextmanager
    def _holding_folder_lock(self) -> Iterator[None]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (lock := lock_folder(self._folder)) is None:
                raise FootfallError("the service has started meanwhile: stop it, or run `footfall setup` again")
            try:
                yield
                owner = os.fstat(lock)
                for path in (*self._folder.glob("geometry*.json.gz"), *self._folder.glob(CHECKS_FILE)):
                    if os.geteuid() == 0 == path.lstat().st_uid and path.lstat().st_nlink == 1:  # written under sudo
                        os.lchown(path, owner.st_uid, owner.st_gid)
            finally:
                os.close(lock)
        except OSError as error:
            raise FootfallError(f"cannot write to {self._folder}: {error.strerror}") from None
