"""The commands `keygen`, `provision`, `push`, `fleet` and `collect`."""

import gc
import logging
import re
import signal
import time
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from footfall.base.errors import FootfallError
from footfall_tools.extras import from_extra
from footfall_tools.options import DEFAULT_DATABASE, Broker, DatabaseAddress, broker_settings

if TYPE_CHECKING:
    from footfall_tools.fleet.monitor import Device

app = typer.Typer()

DeviceList = Annotated[Path | None, typer.Option("--devices", metavar="CSV", help="The devices in this list.")]
FIRST_DEVICES_WAIT_S = 3600
UNLIMITED_COLUMNS = 1000


@app.command()
def keygen(folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("keys")) -> None:
    """Make a key to sign updates with, and a spare."""
    from footfall_tools.fleet.keys import PRIVATE_FILES, PUBLIC_FILE, make_keys

    make_keys(folder)
    signing, spare, public = (folder / name for name in (*PRIVATE_FILES, PUBLIC_FILE))
    print(f"{signing} signs updates: keep it secret.\n{spare} does too: move it to a safe place off this computer.")
    print(f"{public} goes into each device's site file, which `provision` sees to.")


@app.command()
def provision(
    devices: Annotated[Path, typer.Argument(help="A CSV file with a row for each device, and at least the column id.")],
    url: Annotated[str, typer.Option(help="The broker as the devices reach it, such as mqtts://broker.example.org.")],
    ca_file: Annotated[Path | None, typer.Option(help="The broker's authority, if it is not a public one.")] = None,
    keys: Annotated[Path, typer.Option(help="The public keys, from keygen.")] = Path("keys/public.toml"),
    output: Annotated[Path, typer.Option(help="The folder to fill, or to bring up to date.")] = Path("fleet"),
) -> None:
    """Write each device's site file and password, and the broker's ACL and password file."""
    from footfall.site import load_site
    from footfall.site.mqtt import MqttSettings
    from footfall_tools.fleet.device_list import read_device_list
    from footfall_tools.fleet.provision import Provisioner

    entries = read_device_list(devices)
    try:
        broker = MqttSettings(url, ca_file=ca_file)
    except ValueError as error:
        raise FootfallError(str(error)) from None
    if not keys.exists() or not (public_keys := load_site(keys).updates.public_keys):
        raise FootfallError(f"there are no public keys in {keys}: run `footfall-tools keygen`, or give --keys")
    replaced = [entry.replaces for entry in entries if entry.replaces]
    known = cache(partial(_read_devices, str(output / "operator/broker.toml"), replaced))
    provisioner = Provisioner(output, broker, public_keys, lambda name: known()[name].geometry)
    provisioner.write_files(entries)
    serving = sum(not entry.retired for entry in entries)
    print(*provisioner.notices, f"Wrote the files to {output}. Devices in service: {serving}.", sep="\n")


@app.command()
def push(
    broker: Broker,
    file: Annotated[Path | None, typer.Argument(help="A model, or a .toml file with a scene, lines and zones.")] = None,
    key: Annotated[Path, typer.Option(envvar="FOOTFALL_KEY", help="The private key.")] = Path("keys/signing.key"),
    device: Annotated[list[str] | None, typer.Option(help="A device's id. May be repeated.")] = None,
    site: Annotated[list[str] | None, typer.Option(help="The devices at this site. May be repeated.")] = None,
    device_list: DeviceList = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every device that the broker knows.")] = False,
    first: Annotated[int, typer.Option(min=0, help="Try this many first, and stop unless they all take it.")] = 0,
    wait: Annotated[
        int | None, typer.Option(min=0, metavar="SECONDS", help="Wait for verdicts. Default: an hour with --first.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Put the model in force without comparing it.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Replace geometry that was made on the device.")] = False,
    rollback: Annotated[str | None, typer.Option(metavar="MODEL", help="Withdraw the model with this name.")] = None,
) -> None:
    """Sign a model or geometry, send it to devices, and show their answers."""
    from footfall_tools.fleet.device_list import in_service
    from footfall_tools.fleet.keys import load_key
    from footfall_tools.fleet.monitor import FleetMonitor, connect
    from footfall_tools.fleet.push import Push, Update, choose_devices, read_update

    if (file is None) == (rollback is None):
        raise FootfallError("give either a file to push or --rollback")
    if not (device or site or device_list or everyone):
        raise FootfallError("say where to: give --device, --site, --devices or --all")
    update = read_update(file, force, replace) if file else Update("model", str(rollback).encode(), "roll back")
    signing_key, listed = load_key(key), in_service(device_list) if device_list else []
    with connect(broker_settings(broker)) as connection:
        monitor = FleetMonitor(connection, [*(device or ()), *listed])
        chosen = choose_devices(monitor.devices, [*(device or ()), *(monitor.devices if everyone else ())], site or ())
        if not (targets := list(dict.fromkeys([*chosen, *listed]))):
            raise FootfallError("the broker knows no device: name them with --device or --devices")
        wait_s = FIRST_DEVICES_WAIT_S * bool(first) if wait is None else wait
        Push(monitor, update, signing_key, partial(print, flush=True)).roll_out(targets, first, wait_s)


@app.command()
def fleet(
    broker: Broker,
    device_list: DeviceList = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if any has a fault.")] = False,
    stale_after: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="A status comes every 300.")] = 900,
) -> None:
    """Show how each device is."""
    from footfall_tools.fleet import overview
    from footfall_tools.fleet.device_list import in_service

    listed = in_service(device_list) if device_list else []
    devices = _read_devices(broker, listed)
    summaries = overview.summarise({name: devices[name] for name in listed or devices}, time.time(), stale_after)
    if as_json:
        print(overview.as_json(summaries))
    elif not summaries:
        print("The broker knows no device. Check that its ACL lets this user read footfall/#, or give --devices.")
    else:
        Console(width=None if Console().is_terminal else UNLIMITED_COLUMNS).print(overview.as_table(summaries))
        print("", *(remark for summary in summaries for remark in overview.remarks(summary)), sep="\n")
    if check and (not summaries or any(summary.faults for summary in summaries)):
        raise typer.Exit(1)


@app.command()
def collect(
    broker: Broker,
    address: DatabaseAddress = DEFAULT_DATABASE,
    group: Annotated[
        str | None,
        typer.Option(envvar="FOOTFALL_GROUP", help="Share the work with the collectors that give this name."),
    ] = None,
    keep_tracks_days: Annotated[int, typer.Option(min=0, max=36_500, help="Tracks are deleted after this.")] = 30,
    device_list: Annotated[
        Path | None,
        typer.Option(
            "--devices",
            envvar="FOOTFALL_DEVICES",
            metavar="CSV",
            help="Store only these devices, at these sites. Default: any device-sites.csv beside the broker's file.",
        ),
    ] = None,
) -> None:
    """Store counts, tracks and status, and ask devices for whatever is missing, until stopped."""
    with from_extra("tools"):
        from footfall_tools.fleet.collector import Collector
    from footfall_tools.fleet.device_list import COLLECTORS_LIST

    if group is not None and not re.fullmatch(r"[\w.-]{1,64}", group):
        raise FootfallError("--group must be up to 64 letters, digits, '.', '-' and '_'")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    logging.getLogger("alembic").setLevel(logging.WARNING)
    settings, provisioned = broker_settings(broker), Path(broker).parent / COLLECTORS_LIST
    if device_list is None and Path(broker).is_file() and provisioned.exists():
        device_list = provisioned
    collector = Collector(settings, address, group, keep_tracks_days, device_list)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: collector.stopping.set())
    gc.freeze()  # or each full collection would go through all that the libraries have loaded
    gc.set_threshold(50_000)  # a batch's objects are then freed before any collection goes through them
    collector.run()
    print(f"Stored {collector.stored} new records.")


def _read_devices(broker: str, expected: list[str]) -> dict[str, "Device"]:
    from footfall_tools.fleet.monitor import FleetMonitor, connect

    with connect(broker_settings(broker)) as connection:
        return FleetMonitor(connection, expected).devices
