"""Addresses, TLS and passwords, and the words for each way in which connecting fails."""
import os
import ssl
import subprocess

import pytest

from harness import PATIENCE_S
from mosquitto import VERSIONS, relay_config, start_subscribed, wait_for_logged
from mqtt_peers import CONNACK, Connection, packet

PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """NAME.pem and NAME.key: a root that signs a broker and an intermediate, which signs a client."""
    folder = tmp_path_factory.mktemp("pki")

    def openssl(words):
        subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)

    for name, issuer, extension in [("root", None, "keyUsage=keyCertSign"),
                                    ("stranger", None, "keyUsage=keyCertSign"),
                                    ("intermediate", "root", "keyUsage=keyCertSign"),
                                    ("broker", "root", "subjectAltName=DNS:localhost"),
                                    ("client", "intermediate", "extendedKeyUsage=clientAuth")]:
        openssl(f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} "
                f"-keyout {name}.key -out {name}.pem -addext {extension} "
                + (f"-CA {issuer}.pem -CAkey {issuer}.key" if issuer else ""))
    openssl("pkey -in client.key -aes128 -passout pass:phrase -out encrypted.key")
    return folder


def start_tls(mosquitto, pki, *settings):
    mosquitto.url = f"mqtts://localhost:{mosquitto.port}"
    return mosquitto.start(f"cafile {pki}/root.pem", f"certfile {pki}/broker.pem",
                           f"keyfile {pki}/broker.key", *settings)


def files(pki, **names):
    return {option: str(pki / name) for option, name in names.items()}


def assert_relays(weir, broker, options, client=None, count=3, **start):
    client = (client or broker.client()).subscribe("out")
    service = start_subscribed(weir, relay_config(broker, options, options), **start)
    client.publish("in", range(count))
    assert client.payloads(count) == [b"%d" % number for number in range(count)]
    return service.stop()


def assert_fails(weir, broker, options, words):
    service = weir.start("run", weir.write("flow.yaml", relay_config(broker, options)))
    service.wait_for_line(words)
    return service.stop()


@pytest.mark.parametrize("version", VERSIONS)
def test_tls(weir, mosquitto, pki, version):
    options = {"version": version, **files(pki, caFile="root.pem")}
    assert_relays(weir, start_tls(mosquitto, pki), options, count=500)


def test_trust_as_text_saved_on_windows(weir, mosquitto, pki):
    text = "\ufeff" + (pki / "root.pem").read_text() + "\n" + (pki / "stranger.pem").read_text()
    assert_relays(weir, start_tls(mosquitto, pki), {"ca": text.replace("\n", "\r\n")})


def test_the_system_store_is_the_default(weir, mosquitto, pki):
    assert_relays(weir, start_tls(mosquitto, pki), {}, env={"SSL_CERT_FILE": str(pki / "root.pem")})


@pytest.mark.parametrize("trusted", [{}, {"caFile": "stranger.pem"}])
def test_an_untrusted_certificate(weir, mosquitto, pki, trusted):
    assert_fails(weir, start_tls(mosquitto, pki), files(pki, **trusted), "is not trusted")


def test_a_certificate_for_another_name(weir, mosquitto, pki):
    options = {"url": f"ssl://127.0.0.1:{mosquitto.port}", **files(pki, caFile="root.pem")}
    assert_fails(weir, start_tls(mosquitto, pki), options, "is for another name")


def test_a_client_certificate_with_an_intermediate(weir, mosquitto, pki):
    broker = start_tls(mosquitto, pki, "require_certificate true")
    options = files(pki, caFile="root.pem")
    assert_fails(weir, broker, options, "requires a client certificate")
    options |= files(pki, certFile="client.pem", keyFile="client.key")
    assert_fails(weir, broker, options, "or the client certificate")
    assert_relays(weir, broker, options | files(pki, chainFile="intermediate.pem"))


def test_the_name_is_sent_and_one_tls_record_may_hold_more_than_a_window(weir, scripted, pki):
    names = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki / "broker.pem", pki / "broker.key")
    context.sni_callback = lambda _, name, __: names.append(name)
    options = {"url": f"mqtts://localhost:{scripted.port}", "maxInflight": 4, **files(pki, caFile="root.pem")}
    weir.start("run", weir.write("flow.yaml", relay_config(scripted, options)))
    peer = scripted.accept_socket()
    peer.settimeout(PATIENCE_S)

    with context.wrap_socket(peer, server_side=True) as secured:
        client = Connection(secured)
        client.send(client.connack(), *(client.message(number, number) for number in range(1, 11)))
        assert client.acks(10) == list(range(1, 11))
        client.grant()
        client.send(*(client.message(number, number) for number in range(11, 31)))
        assert client.acks(20) == list(range(11, 31))

    assert wait_for_logged(weir, 30) == list(range(1, 31))
    assert names == ["localhost"]


def test_tls_and_plain_ports_mixed_up(weir, mosquitto, pki):
    broker = start_tls(mosquitto, pki)
    assert_fails(weir, broker, {"url": f"mqtt://localhost:{broker.port}"}, "use mqtts://")
    assert_fails(weir, broker, {"url": f"mqtts://localhost:{broker.plain_port}"}, "use mqtt://")


def test_a_closed_port_under_tls(weir, mosquitto):
    assert_fails(weir, mosquitto, {"url": f"mqtts://127.0.0.1:{mosquitto.port}"}, "Connection refused")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_password_is_checked_and_never_shown_or_stored(weir, mosquitto, version):
    broker = mosquitto.start(mosquitto.password_setting(ann=PASSWORD), anonymous=False)
    login = {"version": version, "username": "ann"}

    results = [assert_fails(weir, broker, {**login, "password": PASSWORD + "!"}, "wrong username or"),
               assert_fails(weir, broker, {"version": version}, "may need a username and password"),
               assert_relays(weir, broker, {**login, "password": PASSWORD}, broker.client("ann", PASSWORD)),
               weir.run("inspect", "log", "--json")]

    assert not any(PASSWORD in result.stderr + result.stdout for result in results)
    assert not any(PASSWORD.encode() in path.read_bytes() for path in weir.data.iterdir() if path.is_file())


def test_a_broker_without_mqtt_5(weir, scripted):
    service = weir.start("run", weir.write("flow.yaml", relay_config(scripted)))
    scripted.accept().send(packet(CONNACK, b"\0\1"))
    service.wait_for_line("does not speak MQTT 5; set version: 3.1.1")


def test_a_silent_peer_times_out(weir, scripted):
    assert_fails(weir, scripted, {}, "no answer in 10 s")


@pytest.mark.parametrize("scheme", ["mqtt", "mqtts"])
def test_a_stop_does_not_wait_for_a_silent_peer(weir, scripted, scheme):
    options = {"url": f"{scheme}://127.0.0.1:{scripted.port}"}
    service = weir.start("run", weir.write("flow.yaml", relay_config(scripted, options, options)))
    scripted.accept_socket()
    assert "no answer" not in service.stop().stderr


@pytest.mark.parametrize("url", ["MQTT://Localhost", "tcp://127.0.0.1:1883/", "ssl://[::1]:8883"])
def test_good_urls(weir, mosquitto, url):
    weir.run("check", weir.write("flow.yaml", relay_config(mosquitto, {"url": url}, {"url": url})))


TLS = {"url": "mqtts://localhost"}


@pytest.mark.parametrize("options, words", [
    ({"url": f"mqtt://ann:{PASSWORD}@localhost"}, "must not hold a user or password"),
    ({"url": f"mqtt://ann:{PASSWORD}"}, "needs a port"),
    ({"url": "localhost:1883"}, "must start with mqtt://"),
    ({"url": "mqtt://::1"}, "goes in brackets"),
    ({"url": "mqtt://localhost:65536"}, "needs a port"),
    ({"url": "mqtt://localhost/topic"}, "must end after"),
    ({"qos": 2}, "qos"),
    ({"topics": ["a/#/b"]}, "not the last level"),
    ({"topics": ["$share/g/a/+", "a/b"]}, "could arrive twice"),
    ({"clientId": "a", "clientIdPrefix": "b"}, "not both"),
    ({"sessionExpiry": "soon"}, "must be a duration"),
    ({"sessionExpiry": "1h", "version": "3.1.1"}, "needs MQTT 5"),
    ({"caFile": "root.pem"}, "must start with mqtts://"),
    ({**TLS, "caFile": "missing.pem"}, "caFile cannot be read: No such file"),
    ({**TLS, "caFile": "root.key"}, "caFile holds no PEM certificate"),
    ({**TLS, "ca": "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"}, "damaged"),
    ({**TLS, "certFile": "client.pem"}, "needs keyFile"),
    ({**TLS, "certFile": "client.pem", "keyFile": "broker.key"}, "is not the key of certFile"),
    ({**TLS, "certFile": "client.pem", "keyFile": "encrypted.key"}, "keyFile is encrypted"),
])
def test_bad_options(weir, mosquitto, pki, options, words):
    options = {name: os.path.join(pki, value) if name.endswith("File") else value
               for name, value in options.items()}

    stderr = weir.run("check", weir.write("flow.yaml", relay_config(mosquitto, options)), status=2).stderr

    assert words in stderr and "flow.yaml:1:" in stderr and PASSWORD not in stderr


def test_a_sink_cannot_take_the_sources_client_id(weir, mosquitto):
    config = relay_config(mosquitto.start(), {"clientId": "gateway"}, {"clientId": "gateway"})

    assert "same client id" in weir.run("run", weir.write("flow.yaml", config), status=2).stderr
    assert "gateway" not in mosquitto.log


def test_an_azure_endpoint_with_a_secret_and_a_config_map(weir, mosquitto, pki):
    broker = start_tls(mosquitto, pki, "require_certificate true")
    for key, name in {"client/client_cert.pem": "client.pem", "client/client_key.pem": "client.key",
                      "client/client_intermediate_certs.pem": "intermediate.pem",
                      "trust/a": "stranger.pem", "trust/b": "root.pem"}.items():
        weir.write(f"azure/secrets/{key}", (pki / name).read_text())
    weir.write("azure/default.json", {"endpointType": "Mqtt", "mqttSettings": {
        "host": f"localhost:{broker.port}", "tls": {"trustedCaCertificateConfigMapRef": "trust"},
        "sessionExpirySeconds": 3600, "retain": "Never", "clientIdPrefix": "plant",
        "authentication": {"method": "X509Certificate", "x509CertificateSettings": {"secretRef": "client"}}}})
    weir.write("azure/relay.json", {"nodes": [
        {"name": "a", "nodeType": "Source",
         "sourceSettings": {"endpointRef": "default", "dataSources": ["in"]}},
        {"name": "b", "nodeType": "Destination",
         "destinationSettings": {"endpointRef": "default", "dataDestination": "out"}},
    ], "nodeConnections": [{"from": {"name": "a"}, "to": {"name": "b"}}]})
    client = broker.subscribe("out")
    weir.start("run", "azure").wait_for_line("subscribed to")
    client.publish("in", [7])
    assert client.payloads(1) == [b"7"]
