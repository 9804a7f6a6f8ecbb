"""Stand-ins on loopback for what Mosquitto cannot be made to do: a broker that a test plays packet by packet,
and a link that loses acknowledgements."""
import select
import socket
import struct
import threading
from contextlib import suppress

from harness import PATIENCE_S

CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK, PINGREQ, DISCONNECT = 1, 2, 3, 4, 8, 9, 12, 14
UNSUBSCRIBE, PINGRESP = 10, 13
SESSION_EXPIRY, AUTHENTICATION_METHOD, AUTHENTICATION_DATA, RECEIVE_MAXIMUM = 17, 21, 22, 33


def packet(kind, body=b"", flags=0):
    assert len(body) < 128
    return bytes([kind << 4 | flags, len(body)]) + body


class Connection:
    """The broker's end of one connection, once CONNECT has been read."""

    def __init__(self, peer):
        self.peer = peer
        peer.settimeout(PATIENCE_S)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connect = self.expect(CONNECT)
        self.no_properties = b"\0" if self.connect[6] == 5 else b""

    def sign_in(self):
        """CONNECT's authentication method and data."""
        found, at = {}, 11 + (self.connect[10] >> 7)
        end = at + (self.connect[10] & 127) + (self.connect[11] << 7 if at > 11 else 0)
        while at < end:
            tag, size = struct.unpack_from(">BH", self.connect, at)
            found[tag] = self.connect[at + 3:at + 3 + size]
            at += {SESSION_EXPIRY: 5, RECEIVE_MAXIMUM: 3}.get(tag, 3 + size)
        return found[AUTHENTICATION_METHOD].decode(), found[AUTHENTICATION_DATA].decode()

    def _take(self, count):
        data = b""
        while len(data) < count:
            data += (more := self.peer.recv(count - len(data)))
            if not more:
                raise EOFError
        return data

    def read(self):
        kind, size, shift = self._take(1)[0] >> 4, 0, 0
        while True:
            byte = self._take(1)[0]
            size, shift = size | (byte & 127) << shift, shift + 7
            if byte < 128:
                return kind, self._take(size)

    def expect(self, wanted):
        kind, body = self.read()
        assert kind == wanted
        return body

    def is_quiet_for(self, seconds):
        return not select.select([self.peer], [], [], seconds)[0]

    def send(self, *packets):
        self.peer.sendall(b"".join(packets))

    def connack(self, present=False, properties=b""):
        tail = bytes([len(properties)]) + properties if self.no_properties else b""
        return packet(CONNACK, bytes([present, 0]) + tail)

    def message(self, number, payload, dup=False):
        """A QoS 1 PUBLISH on the topic `in`."""
        body = b"\0\2in" + struct.pack(">H", number) + self.no_properties + str(payload).encode()
        return packet(PUBLISH, body, flags=2 | dup << 3)

    def grant(self, code=1):
        self.send(packet(SUBACK, self.expect(SUBSCRIBE)[:2] + self.no_properties + bytes([code])))

    def greet(self, present=False):
        """Accepts a source. Only in MQTT 5 does it subscribe again in a session that is present."""
        self.send(self.connack(present))
        if self.no_properties or not present:
            self.grant()
        return self

    def acks(self, count):
        return [struct.unpack(">H", self.expect(PUBACK)[:2])[0] for _ in range(count)]

    def published(self):
        """The packet id and payload of a sink's next PUBLISH, whose properties must be short."""
        body = self.expect(PUBLISH)
        body = body[2 + struct.unpack(">H", body[:2])[0]:]
        return body[:2], body[3 + body[2]:] if self.no_properties else body[2:]

    def answer(self, reason=0):
        """Acknowledges the next PUBLISH and returns its payload."""
        number, payload = self.published()
        self.send(packet(PUBACK, number + (bytes([reason, 0]) if reason else b"")))
        return payload

    def hang_up(self):
        """Without a reset, which could overtake what was sent."""
        with suppress(OSError):
            self.peer.shutdown(socket.SHUT_WR)
            while self.peer.recv(65536):
                pass


class ScriptedBroker:
    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE_S)
        self.port = self.listener.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.peers = []

    def accept_socket(self):
        self.peers.append(self.listener.accept()[0])
        return self.peers[-1]

    def accept(self):
        return Connection(self.accept_socket())

    def close(self):
        for end in [self.listener, *self.peers]:
            end.close()


class LossyLink(ScriptedBroker):
    """Passes one connection at a time on to `port`. Once `deaf` is set, its client is not heard."""

    def __init__(self, port):
        super().__init__()
        self.target = ("127.0.0.1", port)
        self.deaf = False
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def _serve(self):
        with suppress(OSError):
            while True:
                with self.accept_socket() as client, socket.create_connection(self.target) as broker:
                    self.deaf = False
                    with suppress(OSError):
                        self._pass_on(client, broker)

    def _pass_on(self, client, broker):
        while True:
            for end in select.select([client, broker], [], [])[0]:
                data = end.recv(65536)
                if not data:
                    return
                if end is broker:
                    client.sendall(data)
                elif not self.deaf:
                    broker.sendall(data)

    def cut(self):
        self.peers[-1].shutdown(socket.SHUT_RDWR)

    def close(self):
        for end in [self.listener, *self.peers]:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.thread.join(PATIENCE_S)
        super().close()
