"""The keys that sign updates."""

import base64
from pathlib import Path

from nacl.signing import SigningKey

from footfall.base.durable import write_durably
from footfall.base.errors import FootfallError

HEADING = b"footfall ed25519 private key 1"
PRIVATE_FILES = ("signing.key", "spare.key")
PUBLIC_FILE = "public.toml"


def make_keys(folder: Path) -> None:
    for name in (*PRIVATE_FILES, PUBLIC_FILE):
        if (folder / name).exists():
            raise FootfallError(f"{folder / name} already exists, and devices may trust it: name another folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    public = ""
    for name in PRIVATE_FILES:
        key = SigningKey.generate()
        write_durably(folder / name, b"%s\n%s\n" % (HEADING, base64.b64encode(bytes(key))), 0o600)
        public += f'    "{base64.b64encode(bytes(key.verify_key)).decode()}",  # {name}\n'
    write_durably(folder / PUBLIC_FILE, f"[updates]\npublic_keys = [\n{public}]\n".encode())


def load_key(path: Path) -> SigningKey:
    try:
        with path.open("rb") as file:
            heading, seed = file.read(200).strip().splitlines()
        if heading == HEADING:
            return SigningKey(base64.b64decode(seed, validate=True))
    except OSError as error:
        raise FootfallError(f"cannot read the key {path} ({error.strerror}): name one with --key") from None
    except ValueError:
        pass
    raise FootfallError(f"{path} is not a private key from `footfall-tools keygen`")
