"""A signed update: MAGIC, an Ed25519 signature, a line of JSON, and a body. The signature covers all but itself."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

Kind = Literal["model", "site"]

KINDS: tuple[Kind, ...] = ("model", "site")
MAGIC = b"footfall update 1\n"
SIGNATURE_BYTES = 64
LARGEST_UPDATE_BYTES = 950_000  # fits a broker's usual limit of a megabyte


class Refused(Exception):
    """Why a message is not an update for this device."""


class Order(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the signer asks of one device."""

    device: str
    kind: Kind
    counter: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    action: Literal["offer", "force", "roll back"] = "offer"  # for a model; a rollback's body is its name
    replaces: int | None = None  # a revision of the geometry, made on the device, that the signer knows of


def set_topic(kind: str) -> str:
    return f"update/{kind}/set"


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def sign(order: Order, body: bytes, key: SigningKey) -> bytes:
    content = msgspec.json.encode(order) + b"\n" + body
    return MAGIC + key.sign(MAGIC + content).signature + content


def verify(payload: bytes, public_keys: Sequence[str], device: str, kind: Kind) -> tuple[Order, bytes]:
    """Return the order and the body. Nothing is parsed until the signature has passed."""
    if len(payload) > LARGEST_UPDATE_BYTES:
        raise Refused(f"it is larger than the limit of {LARGEST_UPDATE_BYTES} bytes")
    if not public_keys:
        raise Refused("the site file has no public_keys under [updates]")
    if not payload.startswith(MAGIC):
        raise Refused("it is not signed, or is in a newer format")
    signature, content = payload[len(MAGIC) :][:SIGNATURE_BYTES], payload[len(MAGIC) + SIGNATURE_BYTES :]
    if not content or not any(_signed_by(key, MAGIC + content, signature) for key in public_keys):
        raise Refused("its signature is wrong: it is truncated or altered, or its key is not among public_keys")
    header, _, body = content.partition(b"\n")
    try:
        order = msgspec.json.decode(header, type=Order)
    except ValueError as error:
        raise Refused(f"its order is not understood: {error}") from None
    if (order.device, order.kind) != (device, kind):
        raise Refused(f"it is addressed to the {order.kind} of device {order.device}")
    return order, body


def _signed_by(public_key: str, message: bytes, signature: bytes) -> bool:
    try:
        VerifyKey(base64.b64decode(public_key)).verify(message, signature)
    except BadSignatureError:
        return False
    return True
