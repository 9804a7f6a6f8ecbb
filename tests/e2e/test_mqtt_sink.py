"""What the sink publishes, and what it does when a broker will not take it."""
import struct
import time
from contextlib import suppress

import pytest

from harness import envelope, wait_for
from mosquitto import VERSIONS, relay_config, start_subscribed, wait_for_logged
from mqtt_peers import DISCONNECT, PUBACK, UNSUBSCRIBE, packet


def start_publishing(weir, broker, envelopes, **sink):
    """Sends `envelopes`, or bare payloads, from a file to the topic `out`."""
    weir.write("in.jsonl", [item if isinstance(item, dict) else envelope("in", item) for item in envelopes])
    return weir.start("run", weir.write("flow.yaml", {"flows": {"relay": {
        "from": [{"file": {"path": "in.jsonl", "follow": True}}],
        "to": [{"mqtt": {"url": broker.url, "topic": "out", **sink}}]}}}))


def reasons(weir, count):
    rejects = wait_for(lambda: len(rows := weir.inspect("rejects")) >= count and rows, f"{count} rejects")
    return [row["reason"] for row in rejects]


def accept(scripted, properties=b""):
    client = scripted.accept()
    client.send(client.connack(properties=properties))
    return client


def test_properties_travel_with_the_message(weir, mosquitto):
    broker = mosquitto.start()
    seen = broker.subscribe("out")
    start_subscribed(weir, relay_config(broker, sink={}))
    pairs = [("unit", "kWh"), ("unit", "Süd"), ("empty", "")]

    broker.publish("in", ["é"], retain=True, UserProperty=[("weir-id", "upstream"), *pairs],
                   ContentType="text/plain", ResponseTopic="reply", CorrelationData=b"\0\xff",
                   MessageExpiryInterval=1000, PayloadFormatIndicator=1)

    [message] = seen.wait_for(1)
    got = message.properties
    assert (message.payload.decode(), message.retain, message.qos) == ("é", True, 1)
    assert (got.ContentType, got.ResponseTopic, got.CorrelationData) == ("text/plain", "reply", b"\0\xff")
    assert got.PayloadFormatIndicator == 1 and 900 < got.MessageExpiryInterval <= 1000
    [output] = weir.run("replay").lines
    assert got.UserProperty == [*pairs, ("weir-id", output["id"])]


@pytest.mark.parametrize("retain, flags", [("keep", [1, 0]), ("never", [0, 0]), ("always", [1, 1])])
def test_retain(weir, mosquitto, retain, flags):
    seen = mosquitto.start().subscribe("out")

    start_publishing(weir, mosquitto, [envelope("in", 1, retain=True), 2], retain=retain)

    assert [message.retain for message in seen.wait_for(2)] == flags


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("qos", [0, 1])
def test_outputs_arrive_in_order(weir, mosquitto, version, qos):
    broker = mosquitto.start()
    seen = broker.subscribe("out")
    options = {"version": version, "qos": qos}
    start_subscribed(weir, relay_config(broker, options, {**options, "maxInflight": 7}))
    payloads = [b"%d" % number for number in range(500)] + [b"", b"\xff" * 1_000_000]

    broker.publish("in", payloads)

    assert seen.payloads(len(payloads)) == payloads


def test_time_in_the_queue_counts_towards_expiry(weir, mosquitto, scripted):
    broker = mosquitto.start()
    seen = broker.subscribe("out")
    service = start_subscribed(weir, relay_config(broker, sink={"url": scripted.url}))
    broker.publish("in", [1], MessageExpiryInterval=2)
    broker.publish("in", [2], MessageExpiryInterval=1000)
    wait_for_logged(weir, 2)
    service.stop()
    time.sleep(2)

    weir.start("run", weir.write("flow.yaml", relay_config(broker, sink={})))

    [message] = seen.wait_for(1)
    assert message.payload == b"2" and message.properties.MessageExpiryInterval <= 998
    assert reasons(weir, 1) == ["expired"]


def test_the_brokers_packet_limit_is_met_to_the_byte(weir, mosquitto):
    seen = mosquitto.start("max_packet_size 300").subscribe("out")
    fits = 300 - len(b"\x32..\0\3out..\0\x26\0\7weir-id\0\x24") - 36 - len('""')

    service = start_publishing(weir, mosquitto, ["x" * fits, "x" * (fits + 1), 1])

    assert [len(payload) for payload in seen.payloads(2)] == [fits + 2, 1]
    assert reasons(weir, 1) == ["tooLarge"]
    assert "the connection" not in service.stderr


def test_the_limit_of_a_connection_that_has_died_condemns_nothing(weir, scripted):
    start_publishing(weir, scripted, [1])
    old = accept(scripted, properties=b"\x27" + struct.pack(">I", 100))
    assert old.answer() == b"1"

    weir.append("in.jsonl", [envelope("in", "x" * 100)])
    old.expect(UNSUBSCRIBE)
    old.hang_up()

    assert len(accept(scripted).answer()) == 102
    assert weir.inspect("rejects") == []


def test_messages_that_make_the_broker_hang_up_do_not_block_the_rest(weir, mosquitto):
    seen = mosquitto.start("max_packet_size 300").subscribe("out")

    start_publishing(weir, mosquitto, [1, "x" * 1000, "y" * 1000, 2], version="3.1.1")

    assert reasons(weir, 2) == ["refused", "refused"]
    wait_for(lambda: {message.payload for message in list(seen.messages)} == {b"1", b"2"}, "the others")


def test_a_broker_that_hangs_up_on_everything_until_it_is_mended_costs_no_output(weir, scripted):
    start_publishing(weir, scripted, [1, 2, 3], version="3.1.1")
    while (client := accept(scripted)) and (first := client.published())[1] == b"1":
        client.hang_up()

    client.send(packet(PUBACK, first[0]))

    client = accept(scripted)
    assert [client.answer() for _ in range(3)] == [b"1", b"2", b"3"]
    assert weir.inspect("rejects") == []


def test_a_property_that_mqtt_cannot_carry_is_a_reject(weir, mosquitto):
    seen = mosquitto.start().subscribe("out")

    start_publishing(weir, mosquitto, [envelope("in", 1, contentType="a\0b"),
                                       envelope("in", 2, userProperties={"note": "x" * 70_000}), 3])

    assert seen.payloads(1) == [b"3"]
    assert reasons(weir, 2) == ["invalid", "invalid"]


def test_an_inputs_binary_property_is_left_out_and_the_message_goes_on(weir, mosquitto):
    seen = mosquitto.start().subscribe("out")
    message = envelope("in", 1, userProperties={"Key": "\0\0\0\7", "unit": "kWh", "trace": "a\nb"})

    service = start_publishing(weir, mosquitto, [message, message])

    assert [each.properties.UserProperty[:-1] for each in seen.wait_for(2)] == [[("unit", "kWh")]] * 2
    assert service.stop().stderr.count("control character") == 1


@pytest.mark.parametrize("queue", [1000, pytest.param(0, id="the broker also hangs up")])
def test_a_denied_topic_is_a_reject_when_others_get_through(weir, mosquitto, queue):
    acl = weir.write("acl", "topic readwrite open\n")
    seen = mosquitto.start(f"acl_file {acl}", f"max_queued_messages {queue}").subscribe("open")

    start_publishing(weir, mosquitto, [envelope("closed", 1), envelope("closed", 2), envelope("open", 3)],
                     topic="${inputTopic}")

    assert seen.payloads(1)[0] == b"3"
    assert reasons(weir, 2) == ["notAuthorized", "notAuthorized"]


def test_outputs_wait_while_every_one_is_denied(weir, scripted):
    start_publishing(weir, scripted, [1])
    client = accept(scripted)

    assert client.answer(135) == b"1"

    assert accept(scripted).answer() == b"1"
    assert weir.inspect("rejects") == []


def test_reason_codes(weir, scripted):
    service = start_publishing(weir, scripted, [1, 2, 3, 4, 5])
    client = accept(scripted)

    assert [client.answer(reason) for reason in (16, 144, 153, 151)] == [b"1", b"2", b"3", b"4"]

    client = accept(scripted)
    assert [client.answer(), client.answer()] == [b"4", b"5"]
    assert reasons(weir, 2) == ["invalid", "invalid"]
    service.wait_for_line("Quota exceeded")


def test_the_window_is_the_brokers_and_settles_in_order(weir, scripted):
    start_publishing(weir, scripted, [1, 2, 3, 4])
    client = accept(scripted, properties=b"\x21" + struct.pack(">H", 3))

    numbers = [client.published()[0] for _ in range(3)]
    assert client.is_quiet_for(0.2)
    client.send(packet(PUBACK, numbers[0]), packet(PUBACK, numbers[2]))
    client.hang_up()

    client = accept(scripted)
    assert [client.answer() for _ in range(3)] == [b"2", b"3", b"4"]


def test_a_disconnect_for_size_is_pinned_on_the_right_message(weir, scripted):
    start_publishing(weir, scripted, [1, "large", 2])
    taken = []
    while b"2" not in taken:
        client = accept(scripted)
        with suppress(EOFError):
            while b"2" not in taken:
                number, payload = client.published()
                if payload == b'"large"':
                    client.send(packet(DISCONNECT, bytes([149, 0])))
                    client.hang_up()
                else:
                    client.send(packet(PUBACK, number))
                    taken.append(payload)

    assert taken == [b"1", b"2"]
    assert reasons(weir, 1) == ["tooLarge"]
