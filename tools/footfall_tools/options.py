"""What several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from footfall.base.errors import FootfallError

if TYPE_CHECKING:
    from footfall.site.mqtt import MqttSettings

Broker = Annotated[
    str,
    typer.Option(
        envvar="FOOTFALL_BROKER",
        metavar="URL|FILE",
        help="mqtt://host:port, or a TOML file with an mqtt section, such as those that provision writes.",
    ),
]
DatabaseAddress = Annotated[
    str, typer.Option("--database", envvar="FOOTFALL_DATABASE", metavar="FILE|URL", help="SQLite, or postgresql://...")
]
DEFAULT_DATABASE = "footfall.sqlite"


def broker_settings(broker: str) -> "MqttSettings":
    from footfall.site import load_site
    from footfall.site.mqtt import MqttSettings

    if "://" in broker or "@" in broker:
        try:
            return MqttSettings(broker)
        except ValueError as error:
            raise FootfallError(f"--broker: {error}") from None
    if not Path(broker).exists():
        raise FootfallError(f"--broker: {broker} is neither a file nor a URL such as mqtt://host:1883")
    if (settings := load_site(Path(broker)).mqtt) is None:
        raise FootfallError(f"{broker} has no [mqtt] section")
    return settings


def progress_bars() -> Progress:
    console = Console(stderr=True, markup=False, log_path=False, highlight=False)
    return Progress(*Progress.get_default_columns()[:3], TimeElapsedColumn(), console=console)
