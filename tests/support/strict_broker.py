"""Stands in front of mosquitto, and behaves as other MQTT 5 brokers say that they do."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

PUBLISH, PUBACK, SUBSCRIBE, UNSUBSCRIBE = 3, 4, 8, 10
MOST_SUBSCRIPTIONS = 50
NO_RETAINED_MESSAGES = 0x20  # of a subscription's options


def packets(link):
    with link.makefile("rb") as file:
        while header := file.read(1):
            length = shift = 0
            while True:
                header += (byte := file.read(1))
                length, shift = length | (int.from_bytes(byte) & 0x7F) << shift, shift + 7
                if byte < b"\x80":
                    break
            yield header, file.read(length)


@contextmanager
def strict_broker(port, receive_maximum=65_535):
    """Like HiveMQ, it drops a client that has too many messages unanswered. Like AWS IoT Core, it drops one that has
    over 50 subscriptions, and gives no retained message for a wildcard. `dropped` counts those clients.
    """
    front = SimpleNamespace(dropped=0)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.answered = published = subscriptions = 0
            with socket.create_connection(("127.0.0.1", port)) as broker, suppress(OSError):
                threading.Thread(target=self.pass_back, args=(broker,), daemon=True).start()
                for header, body in packets(self.request):
                    kind = header[0] >> 4
                    published += kind == PUBLISH and bool(header[0] & 6)
                    subscriptions += (kind == SUBSCRIBE) - (kind == UNSUBSCRIBE)
                    if published - self.answered > receive_maximum or subscriptions > MOST_SUBSCRIPTIONS:
                        front.dropped += 1
                        break
                    if kind == SUBSCRIBE and b"/+/" in body:
                        body = body[:-1] + bytes([body[-1] | NO_RETAINED_MESSAGES])
                    broker.sendall(header + body)
                broker.shutdown(socket.SHUT_WR)

        def pass_back(self, broker):
            with suppress(OSError):
                for header, body in packets(broker):
                    self.answered += header[0] >> 4 == PUBACK
                    self.request.sendall(header + body)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        front.url = f"mqtt://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield front
        finally:
            server.shutdown()
