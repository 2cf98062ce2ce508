"""The `[detector]` section of the site file."""

import msgspec


class Stages(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The stages that can be switched off, to see what each is worth."""

    clipping: bool = True
    network: bool = True
    grid: bool = True
    cubes: bool = True
    verification: bool = False
    appearance: bool = True
