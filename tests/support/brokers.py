"""A real mosquitto on loopback, a subscriber that records what it hears, and a link that can be made to hang."""

import getpass
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import paho.mqtt.client as mqtt

PATIENCE_S = 90  # only a failing test waits this long


def eventually(condition, patience_s=PATIENCE_S):
    deadline_s = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin:/opt/homebrew/sbin")
    assert found, f"the tests need {name}"
    return found


class Broker:
    """Keeps nothing on disk, so killing it loses whatever it had acknowledged."""

    def __init__(self, folder, settings=None):
        """`settings` replaces the default listener, and has `{port}` in place of its port."""
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._acl = folder / f"{self.port}.acl"
        self._config = folder / f"{self.port}.conf"
        self._process = None
        settings = settings or f"listener {{port}} 127.0.0.1\nallow_anonymous true\nacl_file {self._acl}"
        self._config.write_text(f"user {getpass.getuser()}\n{settings.format(port=self.port)}\n")
        self.refuse(None)

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._listening)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    def refuse(self, *topics):
        """Refuse what is published on these topics, and on no others."""
        draft = self._acl.with_suffix(".draft")
        draft.write_text("".join(f"topic deny {topic}\n" for topic in topics if topic) + "topic readwrite #\n")
        draft.replace(self._acl)
        if self._process:
            self._process.send_signal(signal.SIGHUP)

    def _listening(self):
        assert self._process.poll() is None, "mosquitto refused its configuration"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Subscriber:
    def __init__(self, port, prepare=lambda client: None):
        self.messages = []
        self.ready = threading.Event()
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: self.ready.set()
        client.on_disconnect = lambda *_: self.ready.clear()
        client.on_message = lambda _client, _data, message: self.messages.append((message.topic, message.payload))
        client.reconnect_delay_set(0.2, 0.2)
        prepare(client)
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert self.ready.wait(PATIENCE_S)

    def payloads(self, name):
        return [bytes(payload) for topic, payload in list(self.messages) if topic.split("/", 2)[-1] == name]

    def heard(self, name):
        return [json.loads(payload) for payload in self.payloads(name)]

    def last(self, name):
        return (self.heard(name) or [{}])[-1]

    def records(self):
        """Each record once, in order. A repeat must be the same to the byte."""
        by_id = {}
        for payload in self.payloads("counts"):
            assert by_id.setdefault(json.loads(payload)["id"], payload) == payload
        records = list(map(json.loads, by_id.values()))
        before = {one["epoch"]: one["previous"][0]["epoch"] for one in records if "previous" in one}

        def generation(epoch):
            return 1 + generation(before[epoch]) if epoch in before else 0

        return sorted(records, key=lambda record: (generation(record["epoch"]), record["epoch"], record["seq"]))

    def ask_again(self, device, seq, seq_last, **more):
        request = {"schema": 1, "seq": seq, "seq_last": seq_last, **more}
        self.client.publish(f"footfall/{device}/counts/resend", json.dumps(request), qos=1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()


def delivered(listener, times=1):
    """The records, once the service has said goodbye."""
    eventually(lambda: listener.payloads("availability").count(b"offline") == times)
    return listener.records()


def seqs(records):
    return [seq for record in records for seq in range(record["seq"], record.get("seq_last", record["seq"]) + 1)]


def summed(records, line="middle"):
    return tuple(sum(record["lines"][line][direction] for record in records) for direction in ("in", "out"))


def summed_cyclists(records, line="middle"):
    return tuple(sum(record["lines"][line]["cyclists"][way] for record in records) for way in ("in", "out"))


class Relay:
    """Passes bytes to a port until it hangs. What arrives after that is lost, and no one is told."""

    def __init__(self, port):
        self.hung = False
        self._port = port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        self._pairs = {}
        self._dead = set()
        self._resetting = self._closing = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def reset(self):
        """Work again, and close the connections that hung, as a router does when it comes back."""
        self.hung, self._resetting = False, True

    def _run(self):
        while not self._closing:
            if self._resetting:
                self._resetting = False
                for end in list(self._dead):
                    self._close(end)
            for end in select.select([self._server, *self._pairs], [], [], 0.05)[0]:
                if end is self._server:
                    self._accept()
                elif end in self._pairs:
                    self._pass_on(end)

    def _accept(self):
        near, far = self._server.accept()[0], socket.socket()
        self._pairs |= {near: far, far: near}
        if far.connect_ex(("127.0.0.1", self._port)):
            self._close(near)

    def _pass_on(self, end):
        if self.hung:
            self._dead |= {end, self._pairs[end]}
        with suppress(OSError):
            if data := end.recv(65536):
                if end not in self._dead:
                    self._pairs[end].sendall(data)
                return
        self._close(end)

    def _close(self, end):
        for one in (end, self._pairs.get(end)):
            if self._pairs.pop(one, None):
                self._dead.discard(one)
                one.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closing = True
        self._thread.join()
        for end in [self._server, *self._pairs]:
            end.close()
