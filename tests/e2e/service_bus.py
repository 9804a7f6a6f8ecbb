"""A stand-in for Service Bus on loopback: one queue with peek-lock, spoken frame by frame, so that a test
decides when a lock expires or a link is ended. Proton only encodes the values."""
import socket
import ssl
import struct
import threading
from contextlib import suppress

from proton import Array, Data, Described, UNDESCRIBED, symbol, timestamp, ubyte, uint, ulong, ushort

from harness import to_json, wait_for

OPEN, BEGIN, ATTACH, FLOW, TRANSFER, DISPOSITION, DETACH, END, CLOSE = range(0x10, 0x19)
ERROR, ACCEPTED, SOURCE, TARGET = 0x1d, 0x24, 0x28, 0x29
MECHANISMS, INIT, OUTCOME = 0x40, 0x41, 0x44
ANNOTATIONS, PROPERTIES, APPLICATION, DATA, SEQUENCE, VALUE = range(0x72, 0x78)

KEY_NAME, KEY = "listen", "c2VjcmV0K2tleQ+/="
ENQUEUED_MS = 1772615700120
PIECE_BYTES = 60000


def encode(descriptor, value):
    data = Data()
    data.put_object(Described(ulong(descriptor), value))
    return data.encode()


def message(number, *sections, enqueued=ENQUEUED_MS, **annotations):
    """By default its body is `number`. `_` in an annotation's name stands for `-`."""
    annotations = {"x_opt_sequence_number": number, "x_opt_enqueued_time": enqueued and timestamp(enqueued),
                   **annotations}
    named = {symbol(name.replace("_", "-")): value for name, value in annotations.items()
             if value is not None}
    return encode(ANNOTATIONS, named) + b"".join(sections or [body(number)])


def body(payload):
    return encode(DATA, to_json(payload).encode())


def relay_config(options, steps=(), **storage):
    return {"storage": {"linger": "5ms", **storage}, "flows": {"relay": {
        "from": [{"serviceBus": options}], "steps": list(steps), "to": [{"file": {"path": "out.jsonl"}}]}}}


class ServiceBus:
    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.address, self.key, self.tls = "readings", KEY, None
        self.waiting, self.locked, self.accepted = [], {}, []
        self.credit = self.credit_max = self.sent = self.attaches = self.connections = 0
        self.logins, self.settle_modes = [], []
        self.loses_settlements = self.keeps_locks = False
        self.peer = None
        self.lock = threading.RLock()
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def connection_string(self, host="127.0.0.1"):
        return (f"Endpoint=sb://{host}:{self.port}/;SharedAccessKeyName={KEY_NAME};SharedAccessKey={KEY}"
                + ("" if self.tls else ";UseDevelopmentEmulator=true"))

    def options(self, **more):
        return {"connectionString": self.connection_string(), "queue": "readings", **more}

    def use_tls(self, certificate, key):
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)

    def send(self, *messages):
        with self.lock, suppress(OSError):
            self.waiting += messages
            self.deliver()

    def wait_for_accepted(self, count):
        wait_for(lambda: len(self.accepted) >= count, f"{count} settlements")

    def force(self, performative, condition):
        """Ends the link or the connection."""
        error = Described(ulong(ERROR), [symbol(condition), "Idle for too long."])
        with self.lock:
            self.credit = 0
            self.write(performative, [uint(0), True, error] if performative == DETACH else [error])

    def abort_a_delivery(self):
        with self.lock:
            self.credit, self.sent = self.credit - 1, self.sent + 1
            fields = [uint(0), uint(self.sent - 1), b"aborted", uint(0), False]
            self.write(TRANSFER, [*fields, True], message(999)[:20])
            self.write(TRANSFER, [*fields, False, None, None, False, True])

    def write(self, performative, fields, payload=b""):
        content = encode(performative, fields) + payload
        self.peer.sendall(struct.pack(">IBBH", 8 + len(content), 2, performative >= MECHANISMS, 0) + content)

    def deliver(self):
        while self.credit > 0 and self.waiting:
            number, wire = self.sent, self.waiting.pop(0)
            self.locked[number] = wire
            self.credit, self.sent = self.credit - 1, self.sent + 1
            for at in range(0, len(wire), PIECE_BYTES):
                more = at + PIECE_BYTES < len(wire)
                self.write(TRANSFER, [uint(0), uint(number), b"%d" % number, uint(0), False, more],
                           wire[at:at + PIECE_BYTES])

    def attach(self, fields):
        self.settle_modes.append(fields[3])
        address = fields[5].value[0]
        source = Described(ulong(SOURCE), [address]) if address == self.address else None
        self.write(ATTACH, [fields[0], uint(0), False, ubyte(0), ubyte(0), source,
                            Described(ulong(TARGET), []), None, False, uint(0)])
        self.attaches += 1
        if source is None:
            words = f"The messaging entity '{address}' could not be found. TrackingId:{self.attaches}"
            self.write(DETACH, [uint(0), True, Described(ulong(ERROR), [symbol("amqp:not-found"), words])])

    def flow(self, fields):
        self.credit = (fields[5] or 0) + fields[6] - self.sent
        self.credit_max = max(self.credit_max, self.credit + len(self.locked))
        self.deliver()

    def answer(self, performative, fields):
        if performative == INIT:
            self.logins.append((fields[0], *bytes(fields[1]).decode().split("\0")[1:]))
            self.write(OUTCOME, [ubyte(self.logins[-1] != ("PLAIN", KEY_NAME, self.key))])
        elif performative == OPEN:
            self.write(OPEN, ["bus", None, uint(65536)])
        elif performative == BEGIN:
            self.write(BEGIN, [ushort(0), uint(0), uint(1 << 30), uint(1 << 30)])
        elif performative == ATTACH:
            self.attach(fields)
        elif performative == FLOW and fields[4] is not None:
            self.flow(fields)
        elif performative == DISPOSITION and not self.loses_settlements:
            assert fields[3] and fields[4].descriptor == ACCEPTED
            numbers = range(fields[1], (fields[2] or fields[1]) + 1)
            self.accepted += [self.locked.pop(number) for number in numbers if number in self.locked]
        elif performative == DETACH:
            self.credit = 0
            self.write(DETACH, [uint(0), True])

    def converse(self, stream):
        while len(head := stream.read(8)) == 8:
            if head.startswith(b"AMQP"):
                self.peer.sendall(head)
                if head[4] == 3:
                    offered = Array(UNDESCRIBED, Data.SYMBOL, symbol("MSSBCBS"), symbol("PLAIN"))
                    self.write(MECHANISMS, [offered])
            elif content := stream.read(int.from_bytes(head[:4], "big") - 8):
                data = Data()
                data.decode(content)
                data.rewind()
                data.next()
                frame = data.get_object()
                with self.lock:
                    self.answer(frame.descriptor, frame.value + [None] * 12)

    def serve(self):
        with suppress(OSError):
            while True:
                self.peer = self.listener.accept()[0]
                self.peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.connections, self.sent = self.connections + 1, 0
                with suppress(OSError):
                    self.peer = self.tls.wrap_socket(self.peer, server_side=True) if self.tls else self.peer
                    with self.peer.makefile("rb") as stream:
                        self.converse(stream)
                with self.lock:
                    self.peer.close()
                    self.waiting[:0] = [] if self.keeps_locks else self.locked.values()
                    self.locked, self.credit = {}, 0

    def drop(self):
        with suppress(OSError, AttributeError):
            self.peer.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.drop()
        self.thread.join()
        self.listener.close()
