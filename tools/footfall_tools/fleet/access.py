"""Writes mosquitto's ACL and password file."""

import base64
import hashlib
import secrets
from collections.abc import Iterable, Mapping

COLLECTOR, OPERATOR, HOME_ASSISTANT = "footfall.collector", "footfall.operator", "footfall.homeassistant"
HASH_ROUNDS = 101  # mosquitto's default; the passwords are random, so more would add nothing

PUBLISHED = (
    "availability",
    "status",
    "counts",
    "crossings",
    "tracks",
    "totals",
    "check",
    "geometry",
    "occupancy",
    "checks",
    "update/state",
)
DEVICE_RULES = (
    *(f"write footfall/%u/{name}" for name in PUBLISHED),
    "read footfall/%u/counts/resend",
    "read footfall/%u/totals",
    "readwrite footfall/%u/update/+/set",
    "write homeassistant/device/%u/config",
)
SHOWN_BY_HOME_ASSISTANT = ("availability", "status", "totals", "occupancy")
ROLE_RULES = {
    COLLECTOR: ("read footfall/#", "write footfall/+/counts/resend"),
    OPERATOR: ("read footfall/#", "write footfall/+/update/+/set"),
    HOME_ASSISTANT: (*(f"read footfall/+/{name}" for name in SHOWN_BY_HOME_ASSISTANT), "readwrite homeassistant/#"),
}


def acl_file(devices: Iterable[str]) -> str:
    """Each device gets its own entry, so a device that is taken off the list loses all access."""
    users = ROLE_RULES | {device: tuple(rule.replace("%u", device) for rule in DEVICE_RULES) for device in devices}
    return "\n".join(f"user {user}\n" + "".join(f"topic {rule}\n" for rule in rules) for user, rules in users.items())


def password_file(passwords: Mapping[str, str]) -> str:
    lines = []
    for user, password in passwords.items():
        salt = secrets.token_bytes(12)
        digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
        lines.append(f"{user}:$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}\n")
    return "".join(lines)
