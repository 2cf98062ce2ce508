"""Summarises each device's condition, as a table or as JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec
from rich.table import Column, Table
from rich.text import Text

from footfall.link.messages import UpdateState
from footfall_tools.fleet.monitor import Device, printable
from footfall_tools.store.validation import ReceivedStatus, read_span

HEADINGS = ("device", "site", "link", "heard", "version", "model", "geometry", "camera", "clock", "backlog", "doubt")
COUNTS_AT_RISK = {  # by the name of the problem
    "disk": "at risk: it cannot write its counts",
    "outbox": "at risk: its outbox is out of room",
    "broker": "at risk: the broker does not take all its messages",
    "identity": "clash: another device has its id",
}


class Summary(msgspec.Struct, kw_only=True):
    device: str
    online: bool
    age_s: int | None  # of its status
    faults: list[str]  # any of these makes `--check` fail
    status: ReceivedStatus | None
    updates: UpdateState | None


def summarise(devices: Mapping[str, Device], now_s: float, stale_s: float) -> list[Summary]:
    return [_summarise(name, devices[name], now_s, stale_s) for name in sorted(devices)]


def as_json(summaries: list[Summary]) -> str:
    document: dict[str, Any] = {"schema": 1, "devices": summaries}
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def as_table(summaries: list[Summary]) -> Table:
    table = Table(*(Column(heading, overflow="fold") for heading in HEADINGS), box=None, pad_edge=False)
    for one in summaries:
        cells = [one.device, "", "online" if one.online else "offline"]
        if status := one.status:
            cells[1] = status.site
            cells += [_age(one.age_s), status.version, status.model]
            cells += [f"{status.geometry.revision} ({status.geometry.source})", status.camera.state]
            cells += ["synced" if status.clock_synced else "unsynced", str(status.outbox.unsent), status.doubt or ""]
        style = "red" if one.faults else "yellow" if status and status.doubt else None
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    return table


def remarks(summary: Summary) -> list[str]:
    """The device's faults, the problems that it reports, and any update that is unfinished or failed."""
    found = [*summary.faults, *(summary.status.problems.values() if summary.status else ())]
    if updates := summary.updates:
        for kind, answer in (("model", updates.model), ("geometry", updates.site)):
            if answer and answer.state in ("shadow", "rejected"):
                found.append(f"{kind} update: {answer}")
        if updates.refused:
            found.append(f"refused a {updates.refused.kind} update: {updates.refused.reason}")
    return [f"{summary.device}: {printable(text)}" for text in found]


def _summarise(name: str, device: Device, now_s: float, stale_s: float) -> Summary:
    status, age_s = device.status, None
    faults = [f"its {subject} is unreadable: {reason}" for subject, reason in device.unreadable.items()]
    if not device.online:
        faults.append("offline")
    if status is None:
        faults.append("it has sent no status")
    else:
        try:
            age_s = round(now_s - read_span(status.time, status.time)[0])
        except ValueError:
            faults.append("its status has no readable time")
        if age_s is not None and abs(age_s) > stale_s:
            faults.append(f"stale: its status is dated {status.time}")
        if status.camera.state not in ("ok", "starting"):
            faults.append(f"blind: the camera is {status.camera.state}")
        faults += [fault for name, fault in COUNTS_AT_RISK.items() if name in status.problems]
    return Summary(device=name, online=device.online, age_s=age_s, faults=faults, status=status, updates=device.updates)


def _age(age_s: int | None) -> str:
    if age_s is None:
        return ""
    length_s, unit = next(
        step for step in ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s")) if age_s >= 2 * step[0] or step[0] == 1
    )
    return f"{max(age_s, 0) // length_s} {unit}"
