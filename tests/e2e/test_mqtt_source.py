"""Sessions, subscriptions and what arrives."""
import re
import shutil
import subprocess

import pytest

from harness import READINGS, RESETS, ROOT, TOTALS, from_json, reading, reset, wait_for
from mosquitto import VERSIONS, logged, relay_config, start_subscribed, wait_for_logged
from mqtt_peers import PINGREQ, PUBACK, PUBLISH, SUBSCRIBE, packet


def totals_in(client, count):
    return [from_json(payload)["total"] for payload in client.payloads(count)]


def test_the_azure_how_to_runs_unchanged(weir, mosquitto):
    broker = mosquitto.start()
    seen = broker.subscribe(TOTALS)
    weir.write("azure/factory-mqtt.json", {"endpointType": "Mqtt", "mqttSettings": {
        "host": f"127.0.0.1:{broker.port}", "tls": {"mode": "Disabled"},
        "authentication": {"method": "Anonymous"}}})
    shutil.copy(ROOT / "tests/conformance/running-total/how-to/flow.json", weir.folder / "azure")
    weir.start("run", "azure").wait_for_line("subscribed to", 2)

    for message in (reading("sensor-1", 1, "2.5"), reading("sensor-1", 2, "1.5"), reset("sensor-1", 3, 2),
                    reading("sensor-1", 4, 3, epoch=1)):
        broker.publish(message["topic"], [message["payload"]])

    assert totals_in(seen, 4) == [2.5, 4, 0, 3]


def test_the_example_acl_lets_only_operators_reset(weir, mosquitto):
    examples = ROOT / "docs/examples"
    broker = mosquitto.start(mosquitto.password_setting(weir="w", meter="m", operator="o"),
                             f"acl_file {examples / 'mosquitto.acl'}", anonymous=False)
    config = (examples / "mqtt.yaml").read_text().replace(":1883", f":{broker.port}")
    start_subscribed(weir, config, filters=2, env={"MQTT_PASSWORD": "w"})
    meter, operator = broker.client("meter", "m"), broker.client("operator", "o").subscribe(TOTALS)

    meter.publish(READINGS, [reading("kiln", 1, 5)["payload"]])
    meter.publish(RESETS, [reset("kiln", 2, 1)["payload"]])
    meter.publish(TOTALS, [{"total": 99}])
    meter.publish(READINGS, [reading("kiln", 3, 1)["payload"]])
    operator.publish(RESETS, [reset("kiln", 4, 2)["payload"]])

    assert totals_in(operator, 3) == [5, 6, 0]
    assert len(logged(weir)) == 3


@pytest.mark.parametrize("version", VERSIONS)
def test_a_broker_that_is_down_at_the_start_and_again_in_mid_stream(weir, mosquitto, version):
    service = weir.start("run", weir.write("flow.yaml", relay_config(mosquitto, {"version": version})))
    service.wait_for_line(f"127.0.0.1:{mosquitto.port}: Connection refused")
    mosquitto.start("persistence true")
    service.wait_for_line("subscribed to")

    mosquitto.publish("in", range(1000))
    mosquitto.stop()
    mosquitto.start("persistence true").publish("in", range(1000, 1100))

    assert list(dict.fromkeys(wait_for_logged(weir, 1099))) == list(range(1100))
    assert "lost the session" not in service.stop().stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_a_lost_session_is_reported_and_replaced(weir, mosquitto, version):
    start_subscribed(weir, relay_config(mosquitto.start(), {"version": version})).stop()
    mosquitto.stop()
    mosquitto.start()

    service = start_subscribed(weir, relay_config(mosquitto, {"version": version}))
    mosquitto.publish("in", [1])

    assert "has lost the session" in service.stderr
    assert wait_for_logged(weir, 1) == [1]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_session_queues_while_weir_is_away_and_retained_messages_come_once(weir, mosquitto, version):
    broker = mosquitto.start()
    broker.publish("in", [1], retain=True)
    service = start_subscribed(weir, relay_config(broker, {"version": version}))
    wait_for_logged(weir, 1)
    service.stop()
    broker.publish("in", [2])
    broker.publish("in", [3], qos=2)

    weir.start("run", "flow.yaml")
    wait_for_logged(weir, 3)
    broker.publish("in", [4])

    assert wait_for_logged(weir, 4) == [1, 2, 3, 4]


def test_in_3_1_1_a_session_that_is_present_and_empty_is_mended(weir, mosquitto):
    broker = mosquitto.start()
    broker.publish("in", [1], retain=True)
    service = start_subscribed(weir, relay_config(broker, {"version": "3.1.1", "clientId": "gate"}))
    wait_for_logged(weir, 1)
    service.stop()
    subprocess.run(["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-c", "-i", "gate",
                    "-U", "in", "-t", "other", "-E"], check=True)

    weir.start("run", "flow.yaml")
    wait_for(lambda: broker.publish("in", [2]) or 2 in logged(weir), "the subscription to be renewed")

    assert logged(weir).count(1) == 1


def test_a_renamed_flow_keeps_its_session(weir, mosquitto):
    broker = mosquitto.start()
    config = relay_config(broker)
    start_subscribed(weir, config).stop()
    broker.publish("in", [1])

    weir.write("flow.yaml", {"flows": {"renamed": config["flows"]["relay"]}})
    weir.start("run", "flow.yaml", "--rename", "relay=renamed")

    assert wait_for_logged(weir, 1) == [1]


def test_client_ids_differ_between_stores_and_fit_every_broker(weir, other_weir, mosquitto):
    broker = mosquitto.start()
    start_subscribed(weir, relay_config(broker, sink={}))
    start_subscribed(other_weir, relay_config(broker, sink={"clientIdPrefix": "hall/"}))

    def ids():
        return set(re.findall(r" as (\S+) \(p", broker.log))
    wait_for(lambda: len(ids()) == 4, "four clients")
    assert sorted(re.sub("weir[0-9a-f]{1,19}", "ID", name) for name in ids()) == ["ID", "ID", "ID", "hall/ID"]


@pytest.mark.parametrize("version", VERSIONS)
def test_a_removed_filter_is_unsubscribed(weir, mosquitto, version):
    broker = mosquitto.start("log_type all")
    start_subscribed(weir, relay_config(broker, {"version": version, "topics": ["in", "old"]}), 2).stop()

    start_subscribed(weir, relay_config(broker, {"version": version, "topics": ["in", "new"]}))
    wait_for(lambda: "Sending UNSUBACK" in broker.log, "UNSUBACK")
    for number, topic in enumerate(["old", "in", "new"]):
        broker.publish(topic, [number])

    assert wait_for_logged(weir, 2) == [1, 2]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("share", ["", "$shared/group/"])
def test_overlapping_filters_log_a_message_once_and_let_nothing_else_in(weir, mosquitto, version, share):
    broker = mosquitto.start("allow_duplicate_messages true")
    start_subscribed(weir, relay_config(broker, {"version": version, "maxInflight": 5,
                                                 "topics": [share + "a/+", share + "+/b", share + "a/b"]}))

    broker.publish("x/y", [0] * 50)
    for number, topic in enumerate(["a/b", "a/x", "x/b"], 1):
        broker.publish(topic, [number])

    assert wait_for_logged(weir, 3) == [1, 2, 3]


def test_an_oversized_message_is_a_reject_and_the_next_flows(weir, mosquitto):
    broker = mosquitto.start()
    start_subscribed(weir, relay_config(broker))

    broker.publish("in", ["x" * 3_000_000, b"", 1])

    assert wait_for_logged(weir, 1) == [b"x" * 1024, b"", 1]
    [reject] = weir.inspect("rejects")
    assert reject["reason"] == "tooLarge" and "3000000" in reject["detail"]


@pytest.mark.parametrize("options, count", [({"maxInflight": 7}, 7), ({"version": "3.1.1"}, 20)])
def test_a_full_window_does_not_linger(weir, scripted, options, count):
    weir.start("run", weir.write("flow.yaml", relay_config(scripted, options, linger="60s")))
    client = scripted.accept().greet()
    client.peer.settimeout(30)

    for first in range(1, 4 * count, count):
        numbers = list(range(first, first + count))
        client.send(*(client.message(number, number) for number in numbers))
        assert client.acks(count) == numbers


def test_messages_ahead_of_the_subscription_are_kept(weir, scripted):
    weir.start("run", weir.write("flow.yaml", relay_config(scripted)))
    client = scripted.accept()

    client.send(client.connack(present=True), client.message(1, 1), client.message(2, 2))

    assert [client.read()[0] for _ in range(3)] == [SUBSCRIBE, PUBACK, PUBACK]
    assert logged(weir) == [1, 2]


def test_what_came_just_before_a_hang_up_is_logged(weir, scripted):
    weir.start("run", weir.write("flow.yaml", relay_config(scripted)))
    client = scripted.accept()

    client.send(client.connack(), client.message(1, 1), client.message(2, 2))
    client.hang_up()

    assert wait_for_logged(weir, 2) == [1, 2]


def test_an_idle_source_pings_and_asks_again_for_a_refused_subscription(weir, scripted):
    service = weir.start("run", weir.write("flow.yaml", relay_config(scripted, {"keepAlive": "8s"})))
    client = scripted.accept()
    client.send(client.connack())

    client.grant(135)
    service.wait_for_line('refused the subscription to "in" (Not authorized)')
    client.grant(0)
    service.wait_for_line('granted only QoS 0 for "in"')
    client.expect(PINGREQ)


def test_a_broker_that_shortens_the_session_is_reported(weir, scripted):
    service = weir.start("run", weir.write("flow.yaml", relay_config(scripted)))
    client = scripted.accept()

    client.send(client.connack(properties=b"\x11\0\0\x0e\x10"))

    service.wait_for_line("keeps a session for only 3600 s")


def test_empty_properties_that_arrive_before_the_subscription_is_confirmed(weir, scripted):
    weir.start("run", weir.write("flow.yaml", relay_config(scripted, {"version": "5"})))
    client = scripted.accept()
    properties = b"\x26\0\1k\0\0" + b"\x26\0\0\0\1v" + b"\x03\0\0" + b"\x09\0\2id"

    client.send(client.connack(present=True),
                packet(PUBLISH, b"\0\2in\0\1" + bytes([len(properties)]) + properties + b"7", flags=2))

    row, = wait_for(lambda: weir.inspect("log"), "the message")
    assert (row["userProperties"], row["correlationDataBase64"]) == ({"k": "", "": "v"}, "aWQ=")
