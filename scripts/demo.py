"""Plays a street video through the service and a real broker, and renders it. Usage: demo.py [VIDEO]"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from rich.console import Console
from rich.text import Text
from sample import fetch_sample

FOOTFALL = Path(sys.executable).with_name("footfall")
RENDERED = Path("build/demo.webm")
BROKER_FOLDERS = "/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin"
START_TIMEOUT_S = 10
SPEED = 4
SITE = """
[device]
id = "demo"
state_dir = "state"

[camera]
source = {video}
speed = {speed}

[[lines]]
name = "middle"
from = [0.5, 0.0]
to = [0.5, 1.0]
labels = {{ in = "rightwards", out = "leftwards" }}

[counts]
interval_s = 10

[mqtt]
url = "mqtt://127.0.0.1:{port}"
crossings = true
"""

console = Console(highlight=False, markup=False, soft_wrap=True)


@contextmanager
def running(*command: str | Path, output: int | None = None) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=output, stderr=output, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def broker(scratch: Path) -> Iterator[int]:
    """Run mosquitto, and yield its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = scratch / "mosquitto.conf"
    settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_type error\n")
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:{BROKER_FOLDERS}") or "mosquitto"
    with running(program, "-c", settings):
        yield port


@contextmanager
def subscription(port: int) -> Iterator[SimpleQueue[mqtt.MQTTMessage]]:
    messages: SimpleQueue[mqtt.MQTTMessage] = SimpleQueue()
    subscribed: SimpleQueue[bool] = SimpleQueue()
    client = mqtt.Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("footfall/#", qos=1)  # type: ignore[assignment]
    client.on_subscribe = lambda *_: subscribed.put(True)
    client.on_message = lambda _client, _data, message: messages.put(message)
    client.connect_async("127.0.0.1", port)
    client.loop_start()
    try:
        subscribed.get(timeout=START_TIMEOUT_S)
        yield messages
    finally:
        client.disconnect()
        client.loop_stop()


def show(message: mqtt.MQTTMessage) -> None:
    """Counts are shown in full, and other messages are cut to one line."""
    if message.topic.endswith("/counts"):
        console.print(Text.assemble((message.topic, "bold green"), " ", message.payload.decode()))
    else:
        line = Text.assemble((message.topic, "cyan"), " ", message.payload.decode())
        line.truncate(console.width, overflow="ellipsis")
        console.print(line)


def arrivals(messages: SimpleQueue[mqtt.MQTTMessage], service: subprocess.Popen[str]) -> Iterator[mqtt.MQTTMessage]:
    """Yield each message until the service has ended."""
    while True:
        try:
            yield messages.get(timeout=0.5)
        except Empty:
            if service.poll() is not None:
                break
    if service.returncode:
        sys.exit(service.returncode)


def watch(messages: Iterable[mqtt.MQTTMessage]) -> None:
    records = {}
    for message in messages:
        show(message)
        if message.topic.endswith("/counts"):
            record = json.loads(message.payload)
            records[record["id"]] = record["lines"]["middle"]
    inward, outward = (sum(counts[direction] for counts in records.values()) for direction in ("in", "out"))
    console.print(f"The subscriber received {len(records)} intervals: {inward} in, {outward} out.", style="bold")


def demonstrate(video: Path, scratch: Path) -> None:
    site = scratch / "site.toml"
    with broker(scratch) as port, subscription(port) as messages:
        site.write_text(SITE.format(video=json.dumps(str(video), ensure_ascii=False), speed=SPEED, port=port))
        console.print(f"Playing {video.name} at {SPEED}x through `footfall run`, to port {port}.", style="bold")
        console.print("The first run on a machine starts by compiling the detector.")
        with running(FOOTFALL, "run", "--config", site) as service:
            received = arrivals(messages, service)
            show(next(received))  # the service has now compiled the kernels that the renderer needs too
            command = (FOOTFALL, "count", video, "--config", site, "--render", RENDERED)
            with running(*command, output=subprocess.PIPE) as renderer:
                watch(received)
                with console.status("Drawing the video"):
                    totals, complaint = renderer.communicate()
    console.print("`footfall count`, which surveys the street first, found:", style="bold")
    console.print(totals, end="")
    if renderer.returncode:
        sys.exit(complaint)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    RENDERED.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="footfall-demo-") as folder:
        video = Path(sys.argv[1]).expanduser() if sys.argv[1:] else fetch_sample(Path(folder))
        started_s = time.monotonic()
        demonstrate(video.absolute(), Path(folder))
    console.print(f"Done in {time.monotonic() - started_s:.0f} s. Open {RENDERED} in a browser.", style="bold")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
