"""One connection to the broker, driven by one thread.

paho's own thread, queue and reconnection are left unused. Its queue would repeat what the outbox already holds, its
back-off has no jitter, and an exception in its thread leaves a client that looks connected and sends nothing. paho
also ignores an MQTT 5 broker's limits on the number and size of messages, so they are kept here.
"""

import socket
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from footfall.base.tls import explain_rejection
from footfall.link.messages import topic
from footfall.link.security import LinkFault, read_password, tls_context
from footfall.site.mqtt import MqttSettings

MOST_UNANSWERED = 20  # mosquitto's default, and paho's; a broker may ask for fewer
PUBLISH_HEADER_BYTES = 10  # at most, beside the topic and the payload
TOO_LARGE = "Packet too large"
KEEP_ALIVE_S = 120  # longer than the default interval, so that counts make pings unnecessary
CONNECT_TIMEOUT_S = 10.0
ANSWER_TIMEOUT_S = 30.0  # the link is taken to have hung if an answer is this late
LARGEST_INCOMING_BYTES = 2_000_000  # the broker drops anything larger; MQTT 3.1.1 cannot ask for that
SMALL_MESSAGE_BYTES = 4000  # only these are read many at a time, which bounds the memory that they take
PROTOCOLS = {"5": mqtt.MQTTv5, "3.1.1": mqtt.MQTTv311}

Answered = Callable[[str | None], None]  # given the reason for a refusal, or None for success


class LoginRefused(LinkFault):
    """The broker was reached, and would not have this client."""


class Session(NamedTuple):
    """For any client but the service. Such a client has its own id, and sets no last will."""

    client_id: str
    keep_s: int = 0  # how long the broker holds messages for a client that is away
    window: int = 0  # if set, so many messages may await `acknowledge`; otherwise each is acknowledged as it comes


class Connection(AbstractContextManager["Connection"]):
    """Every method raises LinkFault once the link is lost. A lost connection is never used again."""

    def __init__(self, settings: MqttSettings, device: str, session: Session | None = None) -> None:
        """`device` is the user name, unless the settings have one."""
        self._session = session or Session(device)
        self.received: list[mqtt.MQTTMessage] = []
        self._address = settings.address
        self._awaited: dict[int, Answered] = {}
        self._held_back: deque[tuple[str, bytes, Answered, bool]] = deque()
        self._oversized: deque[Answered] = deque()
        self._most_unanswered, self._largest_packet_bytes = MOST_UNANSWERED, float("inf")
        self._answers: list[tuple[int, ReasonCode]] = []
        self._connect_reason: ReasonCode | None = None
        self._heard_s = time.monotonic()
        self._client = client = mqtt.Client(
            CallbackAPIVersion.VERSION2,
            client_id=self._session.client_id,
            clean_session=None if settings.protocol == "5" else not self._session.keep_s,
            manual_ack=bool(self._session.window),
            protocol=PROTOCOLS[settings.protocol],
            reconnect_on_failure=False,
        )
        client.connect_timeout = CONNECT_TIMEOUT_S
        client.on_connect = lambda _client, _data, _flags, reason, properties: self._connected(reason, properties)
        client.on_publish = lambda _client, _data, mid, reason, _properties: self._answers.append((mid, reason))
        client.on_subscribe = lambda _client, _data, mid, reasons, _properties: self._answers.append((mid, reasons[0]))
        client.on_message = lambda _client, _data, message: self._receive(message)
        password = read_password(settings)
        if password is not None or settings.username:
            client.username_pw_set(settings.username or device, password)  # type: ignore[arg-type]
        if self._address.tls:
            client.tls_set_context(tls_context(settings))
        if session is None:
            client.will_set(topic(device, "availability"), "offline", qos=1, retain=True)
        try:
            self._connect(settings.protocol)
        except BaseException:
            self._drop()
            raise

    @property
    def in_flight(self) -> int:
        return len(self._awaited) + len(self._held_back) + len(self._oversized)

    @property
    def congested(self) -> bool:
        return self._client.want_write()

    @property
    def broker_certificate(self) -> bytes | None:
        link = self._client.socket()
        return link.getpeercert(binary_form=True) if isinstance(link, ssl.SSLSocket) else None

    def subscribe(self, name: str, answered: Answered | None = None, *, qos: int = 1) -> None:
        self._expect(*self._client.subscribe(name, qos), answered)

    def unsubscribe(self, name: str) -> None:
        self._expect(*self._client.unsubscribe(name), None)

    def acknowledge(self, message: mqtt.MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def publish(self, name: str, payload: bytes, answered: Answered | None = None, *, retain: bool = False) -> None:
        """Publish at QoS 1 if `answered` is given, and otherwise at QoS 0. `poll` gives the answer."""
        if PUBLISH_HEADER_BYTES + len(name.encode()) + len(payload) > self._largest_packet_bytes:
            if answered:
                self._oversized.append(answered)
        elif answered:
            self._held_back.append((name, payload, answered, retain))
            self._send_held_back()
        else:
            self._send(name, payload, None, retain)

    def poll(self, timeout_s: float) -> None:
        """Wait for traffic, and pass on the broker's answers."""
        alive = self._exchange(timeout_s)
        answers, self._answers = self._answers, []
        for mid, reason in answers:
            if answered := self._awaited.pop(mid, None):
                self._heard_s = time.monotonic()
                answered(str(reason) if reason.is_failure else None)
        if not alive:
            raise self._lost()
        while self._oversized:
            self._oversized.popleft()(f"{TOO_LARGE}: its limit is {self._largest_packet_bytes} bytes")
        self._send_held_back()
        if self._awaited and time.monotonic() - self._heard_s > ANSWER_TIMEOUT_S:
            raise LinkFault(f"the broker at {self._address} has stopped answering")

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self._client.disconnect()  # otherwise the broker publishes the will
        self._drop()

    def _send_held_back(self) -> None:
        while self._held_back and len(self._awaited) < self._most_unanswered:
            self._send(*self._held_back.popleft())

    def _send(self, name: str, payload: bytes, answered: Answered | None, retain: bool) -> None:
        sent = self._client.publish(name, payload, qos=1 if answered else 0, retain=retain)
        self._expect(sent.rc, sent.mid, answered)

    def _connected(self, reason: ReasonCode, limits: Properties | None) -> None:
        """A broker disconnects a client that breaks one of these limits (MQTT 5, section 3.2.2.3)."""
        self._connect_reason = reason
        self._most_unanswered = min(MOST_UNANSWERED, getattr(limits, "ReceiveMaximum", MOST_UNANSWERED))
        self._largest_packet_bytes = getattr(limits, "MaximumPacketSize", self._largest_packet_bytes)

    def _expect(self, result: int, mid: int | None, answered: Answered | None) -> None:
        if result != mqtt.MQTT_ERR_SUCCESS or mid is None:
            raise self._lost()
        if answered:
            if not self._awaited:
                self._heard_s = time.monotonic()
            self._awaited[mid] = answered

    def _connect(self, protocol: str) -> None:
        address, session = self._address, self._session
        options: dict[str, Any] = {}
        if protocol == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.MaximumPacketSize = LARGEST_INCOMING_BYTES
            if session.keep_s:
                properties.SessionExpiryInterval = session.keep_s
            if session.window:
                properties.ReceiveMaximum = session.window
            options = {"properties": properties, "clean_start": not session.keep_s}
        try:
            self._client.connect(address.host, address.port, KEEP_ALIVE_S, **options)
        except ssl.SSLCertVerificationError as error:
            reason = explain_rejection(error)
            raise LinkFault(f"the certificate of {address} was not accepted, because {reason}") from None
        except socket.gaierror:
            raise LinkFault(f"cannot find the host {address.host}: check url, and the network's DNS") from None
        except OSError as error:
            raise LinkFault(
                f"cannot reach the broker at {address} ({error.strerror or 'timed out'}): "
                "check that it is running, the scheme and port in url, and the network"
            ) from None
        deadline_s = time.monotonic() + CONNECT_TIMEOUT_S
        while self._connect_reason is None and time.monotonic() < deadline_s and self._exchange(0.1):
            pass
        if self._connect_reason is None:
            raise LinkFault(
                f"{address} did not answer as an MQTT {protocol} broker: check whether url needs mqtts://, "
                "whether the broker wants a client certificate, and protocol"
            )
        if self._connect_reason.is_failure:
            raise LoginRefused(
                f"the broker at {address} refused the connection ({self._connect_reason}): "
                "check the user name, the password or certificate, and protocol"
            )

    def _exchange(self, timeout_s: float) -> bool:
        try:
            count, result = len(self.received), self._client.loop(timeout_s)
            # `loop` reads one packet. Those behind it need no wait, and half a window leaves the broker room to send.
            while result == mqtt.MQTT_ERR_SUCCESS and count < len(self.received) < self._session.window // 2:
                if len(self.received[-1].payload) > SMALL_MESSAGE_BYTES:
                    break
                count, result = len(self.received), self._client.loop_read()
            return result == mqtt.MQTT_ERR_SUCCESS
        except Exception:  # paho raises all kinds on a malformed packet
            return False

    def _receive(self, message: mqtt.MQTTMessage) -> None:
        message.properties = None  # nothing reads them, and they take far more memory than a record does
        self.received.append(message)

    def _lost(self) -> LinkFault:
        return LinkFault(f"lost the connection to the broker at {self._address}")

    def _drop(self) -> None:
        if link := self._client.socket():
            link.close()
        # The callbacks form a reference cycle, which would keep the client's sockets open until the next collection.
        self._client.on_connect = self._client.on_publish = self._client.on_subscribe = self._client.on_message = None
        self._awaited.clear()
        self._held_back.clear()
        self._oversized.clear()
