"""What the mock cluster lacks, in front of it: TLS and the SASL exchange. It passes on every other request,
but only for a client that has signed in, and names itself as the broker in the answers."""
import base64
import hashlib
import hmac
import socket
import ssl
import struct
import threading
from contextlib import suppress

from kafka import METADATA

FIND_COORDINATOR, SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 10, 17, 18, 36
UNSUPPORTED_MECHANISM, UNSUPPORTED_VERSION, AUTHENTICATION_FAILED = 33, 35, 58
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")


def receive(peer, size):
    data = b""
    while len(data) < size:
        if not (more := peer.recv(size - len(data))):
            raise EOFError
        data += more
    return data


def read_frame(peer):
    return receive(peer, struct.unpack(">i", receive(peer, 4))[0])


def sized(data, form=">i"):
    return struct.pack(form, len(data)) + data


def string(text):
    return sized(text.encode(), ">h")


class Refused(Exception):
    pass


class Front:
    """`secret` is the password or token to accept, or None for no SASL. `attempts` has (mechanism, user,
    accepted) for each sign-in, and `clients` the name in each client's certificate."""

    def __init__(self, kafka, pki=None, secret=None, needs_certificate=False, mechanisms=MECHANISMS):
        kafka.needs_mock()
        self.cluster = ("127.0.0.1", int(kafka.brokers.rpartition(":")[2]))
        self.secret, self.mechanisms = secret, mechanisms
        self.attempts, self.clients, self.connections = [], [], 0
        self.tls = pki and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if pki:
            self.tls.load_cert_chain(pki / "broker.pem", pki / "broker.key")
        if needs_certificate:
            self.tls.load_verify_locations(pki / "root.pem")
            self.tls.verify_mode = ssl.CERT_REQUIRED
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.brokers = f"localhost:{self.port}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=self.listener.accept()[:1], daemon=True).start()

    def serve(self, client):
        self.connections += 1
        with suppress(OSError, EOFError), client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.tls.wrap_socket(client, server_side=True) if self.tls else client as peer:
                if self.tls and peer.getpeercert():
                    self.clients.append(peer.getpeercert()["subject"][0][0][1])
                with socket.create_connection(self.cluster) as cluster:
                    self.converse(peer, cluster)

    def converse(self, client, cluster):
        signed_in, exchange, failed = self.secret is None, None, False
        while not failed:
            request = read_frame(client)
            kind, version, _, name_size = struct.unpack_from(">hhih", request)
            body = request[10 + max(name_size, 0):]
            if kind == SASL_HANDSHAKE:
                mechanism = body[2:].decode()
                exchange = self.exchange(mechanism)
                next(exchange)
                answer = struct.pack(">hi", 0 if mechanism in self.mechanisms else UNSUPPORTED_MECHANISM,
                                     len(self.mechanisms)) + b"".join(map(string, self.mechanisms))
            elif kind == SASL_AUTHENTICATE:
                try:
                    reply, signed_in = exchange.send(body[4:].decode())
                    answer = struct.pack(">hh", 0, -1) + sized(reply.encode())
                except Refused as refusal:
                    answer = struct.pack(">h", AUTHENTICATION_FAILED) + string(str(refusal)) + sized(b"")
                    failed = True
            elif kind == API_VERSIONS and version > 0:
                answer = struct.pack(">hi", UNSUPPORTED_VERSION, 0)
            elif kind == API_VERSIONS or signed_in:
                cluster.sendall(sized(request))
                answer = self.amend(kind, read_frame(cluster)[4:])
            else:
                return
            client.sendall(sized(request[4:8] + answer))

    def amend(self, kind, answer):
        if kind == API_VERSIONS:
            count = struct.unpack_from(">i", answer, 2)[0]
            added = struct.pack(">6h", SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0)
            return struct.pack(">hi", 0, count + 2) + added + answer[6:]
        if kind in (METADATA, FIND_COORDINATOR):
            return answer.replace(b"127.0.0.1" + struct.pack(">i", self.cluster[1]),
                                  b"localhost" + struct.pack(">i", self.port))
        return answer

    def judge(self, mechanism, user, accepted, offered):
        self.attempts.append((mechanism, user, accepted))
        if not accepted:
            raise Refused(f"attempt {len(self.attempts)}: {offered} is wrong")  # as careless as can be

    def exchange(self, mechanism):
        """Takes the client's messages, and yields (the reply, whether that ends it)."""
        first = yield
        if mechanism == "PLAIN":
            _, user, password = first.split("\0")
            self.judge(mechanism, user, password == self.secret, password)
            yield "", True
        elif mechanism == "OAUTHBEARER":
            token = first.split("\x01")[1].removeprefix("auth=Bearer ")
            self.judge(mechanism, None, token == self.secret, token)
            yield "", True
        else:
            yield from self.scram(mechanism, first.removeprefix("n,,"))

    def scram(self, mechanism, first):
        """RFC 5802."""
        digest, salt = "sha" + mechanism[-3:], b"pepper"
        fields = dict(field.split("=", 1) for field in first.split(","))
        challenge = f"r={fields['r']}front,s={base64.b64encode(salt).decode()},i=4096"
        final, _, proof = (yield challenge, False).rpartition(",p=")
        salted = hashlib.pbkdf2_hmac(digest, self.secret.encode(), salt, 4096)
        story = f"{first},{challenge},{final}".encode()
        key = hmac.digest(salted, b"Client Key", digest)
        signature = hmac.digest(hashlib.new(digest, key).digest(), story, digest)
        expected = bytes(a ^ b for a, b in zip(key, signature))
        self.judge(mechanism, fields["n"], base64.b64decode(proof) == expected, proof)
        own = hmac.digest(hmac.digest(salted, b"Server Key", digest), story, digest)
        yield "v=" + base64.b64encode(own).decode(), True

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
