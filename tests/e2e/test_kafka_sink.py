"""The Kafka sink, read back with kcat."""
import random
import re
import time
from collections import defaultdict

import pytest

from harness import READINGS, RESETS, ROOT, envelope, from_json, reading, to_json, totals_config, wait_for
from kafka import FETCH, MESSAGE_TOO_LARGE, PRODUCE, TOPIC_AUTHORIZATION_FAILED, UNKNOWN_TOPIC
from model import stream
from mosquitto import logged, start_subscribed

KILLS = 20


def relay(weir, kafka, topic, **options):
    return weir.write("flow.yaml", {"storage": {"linger": "5ms"}, "flows": {"relay": {
        "from": [{"file": {"path": "in.jsonl", "follow": True}}],
        "to": [{"kafka": {"brokers": kafka.brokers, "topic": topic, **options}}]}}})


def send(weir, envelopes, *args):
    return weir.run("run", "flow.yaml", "--input", weir.write("batch.jsonl", envelopes), *args)


def numbered(numbers, **fields):
    return [envelope("in", {"n": number, **fields}) for number in numbers]


def numbers_in(kafka, topic):
    return [from_json(record.payload)["n"] for record in kafka.records(topic)]


def sink_row(weir):
    return weir.inspect("sinks")[0]


def drain(weir):
    wait_for(lambda: sink_row(weir)["pending"] == 0, "the sink to catch up")


def reasons(weir):
    return [row["reason"] for row in weir.inspect("rejects")]


def crash_before_the_report(weir, kafka, topic, envelopes):
    """The broker stores one batch, and weir is killed before it hears so."""
    before = len(kafka.records(topic))
    kafka.push_errors(PRODUCE, 0, delay_ms=60000)
    service = weir.start("run", "flow.yaml", "--input", weir.write("batch.jsonl", envelopes), ready=None)
    kafka.wait_for(topic, before + 1)
    service.kill()
    assert sink_row(weir)["pending"] > 0


def test_mqtt_to_kafka_under_20_kills_has_each_output_once_and_in_order(weir, mosquitto, kafka):
    broker, topic, rng = mosquitto.start(), kafka.topic("totals", 4), random.Random(1)
    envelopes, model = stream(seed=7, count=1200, start_ms=None)
    service = start_subscribed(weir, totals_config(
        source={"mqtt": {"url": broker.url, "topics": [READINGS, RESETS]}},
        sink={"kafka": {"brokers": kafka.brokers, "topic": topic}}, storage={"linger": "5ms"}), filters=2)
    publisher, share = broker.client(), len(envelopes) // KILLS
    for start in range(0, len(envelopes), share):
        time.sleep(rng.random() * 0.1)  # some kills come in the read-back, and most in mid-flow
        for message in envelopes[start:start + share]:
            publisher.send(message["topic"], to_json(message["payload"]))
            time.sleep(rng.random() * 0.003)
        service.kill()
        service = weir.start("run", "flow.yaml")

    wait_for(lambda: len(logged(weir)) >= len(envelopes), "every message in the log")
    drain(weir)
    service.stop()
    records = kafka.records(topic)
    assert len({record.headers["weir-id"] for record in records}) == len(records)
    found, expected = defaultdict(list), defaultdict(list)
    for record in records:
        output = from_json(record.payload)
        del output["emittedAtMs"]
        found[record.key.decode()].append(output)
    for output in model.outputs:
        expected[output["assetId"]].append(output)
    assert found == expected


def test_the_same_ids_are_sent_again_only_when_asked(weir, kafka):
    topic = kafka.topic("out")
    relay(weir, kafka, topic, linger="200ms")
    crash_before_the_report(weir, kafka, topic, numbered([1, 2]))
    send(weir, numbered([1, 2]), "--again")
    assert numbers_in(kafka, topic) == [1, 2, 1, 2]

    weir.run("resend", "kafka")
    crash_before_the_report(weir, kafka, topic, [])
    send(weir, numbered([1, 2]), "--again")
    assert numbers_in(kafka, topic) == [1, 2] * (2 + 4 + 1)
    assert len({record.headers["weir-id"] for record in kafka.records(topic)}) == 2


def test_other_producers_records_do_not_disturb_the_read_back(weir, kafka):
    topic = kafka.topic("out")
    relay(weir, kafka, topic, linger="200ms")
    crash_before_the_report(weir, kafka, topic, numbered([1, 2]))
    kafka.produce(topic, [{"n": 0}], headers={"weir-id": "0" * 36})
    kafka.produce(topic, [{"n": 0}])
    send(weir, numbered([1, 2, 3]))
    assert numbers_in(kafka, topic) == [1, 2, 0, 0, 3]


def test_another_cluster_gets_what_was_unconfirmed_once(weir, kafka):
    topic = kafka.topic("out")
    kafka.produce(topic, [{"n": 0}] * 50)
    relay(weir, kafka, topic, linger="200ms")
    crash_before_the_report(weir, kafka, topic, numbered([1, 2]))
    other = type(kafka)()
    try:
        relay(weir, other, other.topic("out"), linger="200ms")
        crash_before_the_report(weir, other, topic, [])
        send(weir, numbered([1, 2, 3]))
        assert numbers_in(other, topic) == [1, 2, 3]
    finally:
        other.close()


def test_without_permission_to_read_it_is_at_least_once_and_says_so(weir, kafka):
    topic = kafka.topic("out")
    relay(weir, kafka, topic, linger="200ms")
    crash_before_the_report(weir, kafka, topic, numbered([1]))
    kafka.push_errors(FETCH, TOPIC_AUTHORIZATION_FAILED)
    assert send(weir, numbered([1, 2])).stderr.count("may not read out") == 1
    assert numbers_in(kafka, topic) == [1, 1, 2]


def test_an_outage_is_shown_and_keeps_the_order(weir, kafka):
    topic = kafka.topic("out")
    weir.append("in.jsonl", numbered([0]))
    service = weir.start("run", relay(weir, kafka, topic))
    kafka.wait_for(topic, 1)
    kafka.push_errors(PRODUCE, 0, delay_ms=60000)
    weir.append("in.jsonl", numbered(range(1, 50)))
    kafka.wait_for(topic, 2)
    kafka.down()
    weir.append("in.jsonl", numbered(range(50, 100)))
    wait_for(lambda: kafka.brokers in to_json(sink_row(weir)), "the outage in inspect sinks")
    kafka.up()
    kafka.wait_for(topic, 100)
    drain(weir)
    service.stop()
    assert numbers_in(kafka, topic) == list(range(100))


def test_keys_go_where_a_java_client_puts_them(weir, kafka):
    kafka.needs_mock()
    # What Kafka's Utils.murmur2 gives.
    hashes = {"21": -973932308, "foobar": -790332482, "a-little-bit-long-string": -985981536,
              "abc": 479470107}
    topic = kafka.topic("totals", 7)
    weir.configure(sink={"kafka": {"brokers": kafka.brokers, "topic": topic}})
    send(weir, [reading(asset, 1, 1) for asset in hashes])
    assert {record.key.decode(): record.partition for record in kafka.records(topic)} == {
        asset: (value & 0x7fffffff) % 7 for asset, value in hashes.items()}


@pytest.mark.parametrize("options, key", [
    ({"key": "#${inputTopic.2}/${payload.a}"}, b"#kiln/$x/+"), ({"partitioning": "topic"}, b"plant/kiln"),
    ({"keyProperty": "line"}, b"7"), ({"partitioning": "static"}, None), ({}, None)])
def test_keys(weir, kafka, options, key):
    topic = kafka.topic("out", 4)
    relay(weir, kafka, topic, **options)
    send(weir, [envelope("plant/kiln", {"a": "$x/+"}, userProperties={"line": "7"})])
    assert [record.key for record in kafka.records(topic)] == [key]


@pytest.mark.parametrize("settings, key", [({}, b"kiln"), ({"partitionStrategy": "Default"}, None)])
def test_an_azure_endpoint_keys_totals_unless_told_otherwise(weir, kafka, settings, key):
    topic = kafka.topic("out")
    weir.write("azure/cloud.json", {"endpointType": "Kafka", "kafkaSettings": {
        "host": kafka.brokers, "tls": {"mode": "Disabled"}, "authentication": {"method": "Anonymous"},
        **settings}})
    weir.write("azure/relay.json", {"operations": [
        {"operationType": "Source", "sourceSettings": {"endpointRef": "default", "dataSources": ["in"]}},
        {"operationType": "Destination",
         "destinationSettings": {"endpointRef": "cloud", "dataDestination": topic}}]})
    payloads = [{"assetId": "kiln", "total": 1}, {"assetId": "kiln", "heat": 2}]

    weir.run("run", "azure", "--input", "-", stdin=[envelope("in", payload) for payload in payloads])

    assert {b"total" in record.payload: record.key for record in kafka.records(topic)} == {
        True: key, False: None}


def test_an_asset_with_escapes_is_its_own_key(weir, kafka):
    topic = kafka.topic("totals")
    weir.configure(sink={"kafka": {"brokers": kafka.brokers, "topic": topic}})
    send(weir, [reading('2" pipe', 1, 1)])
    assert [record.key for record in kafka.records(topic)] == [b'2" pipe']


def test_compressed_batches_outlast_the_mocks_five_megabytes(weir, kafka):
    for codec in "gzip", "zstd":
        topic = kafka.topic(codec)
        relay(weir, kafka, topic, compression=codec, partitioning="static")
        send(weir, numbered(range(7), pad="x" * 900_000), "--data", codec)
        assert numbers_in(kafka, topic) == list(range(7))


def test_properties_become_headers(weir, mosquitto, kafka):
    broker, topic, bare = mosquitto.start(), kafka.topic("out"), kafka.topic("bare")
    source = {"mqtt": {"url": broker.url, "topics": ["in"]}}
    start_subscribed(weir, {"flows": {"relay": {"from": [source], "to": [
        {"kafka": {"brokers": kafka.brokers, "topic": topic}},
        {"name": "bare", "kafka": {"brokers": kafka.brokers, "topic": bare, "copyProperties": False,
                                   "cloudEvents": "create"}}]}}})
    broker.publish("in", [""], UserProperty=[("line", "7"), ("weir-id", "old")], ContentType="text/plain",
                   ResponseTopic="back", CorrelationData=b"c1", PayloadFormatIndicator=1,
                   MessageExpiryInterval=500)

    [record], [event] = kafka.wait_for(topic, 1), kafka.wait_for(bare, 1)
    assert record.payload == b""
    assert 400 < int(record.headers.pop("Message Expiry Interval")) <= 500
    assert record.headers == {"line": "7", "Content Type": "text/plain", "Response Topic": "back",
                              "Correlation Data": "c1", "Payload Format Indicator": "1",
                              "weir-id": event.headers.pop("weir-id")}
    assert event.headers["ce_specversion"] == "1.0"
    assert all(name.startswith("ce_") for name in event.headers)


def test_what_cannot_be_sent_is_a_reject_and_the_rest_flow(weir, kafka):
    topic, missing = kafka.topic("out"), kafka.topic("missing")
    kafka.topic_error(missing, UNKNOWN_TOPIC)
    relay(weir, kafka, "${payload.to}", key="${payload.k}", properties={"message.max.bytes": 2000})
    good = {"to": topic, "k": "a"}
    send(weir, numbered([1], **good) + numbered([2], to="no topic", k="a") + numbered([3], to=topic) +
         numbered([4], **good, pad="x" * 3000) + numbered([5], to=missing, k="a") + numbered([6], **good))
    assert numbers_in(kafka, topic) == [1, 6]
    assert reasons(weir) == ["invalid", "invalid", "tooLarge", "unknownTopic"]


def test_a_refused_batch_costs_only_the_record_to_blame(weir, kafka):
    topic = kafka.topic("out")
    relay(weir, kafka, topic, linger="200ms")
    # The batch; then what came before the large record; then that one, alone.
    kafka.push_errors(PRODUCE, MESSAGE_TOO_LARGE, 0, MESSAGE_TOO_LARGE)
    send(weir, numbered([1, 2]) + numbered([3], pad="x" * 20000) + numbered([4, 5]))
    assert numbers_in(kafka, topic) == [1, 2, 4, 5]
    assert reasons(weir) == ["tooLarge"]


@pytest.mark.parametrize("error, words", [(UNKNOWN_TOPIC, "does not exist"),
                                          (TOPIC_AUTHORIZATION_FAILED, "is not allowed")])
def test_a_missing_or_forbidden_topic_is_waited_for(weir, kafka, error, words):
    topic = kafka.topic("out")
    kafka.topic_error(topic, error)
    weir.append("in.jsonl", numbered([1, 2]))
    service = weir.start("run", relay(weir, kafka, topic))
    service.wait_for_line(words)
    kafka.topic_error(topic, 0)
    kafka.wait_for(topic, 2)
    assert service.stop().stderr.count(words) == 1
    assert (numbers_in(kafka, topic), reasons(weir)) == ([1, 2], [])


def test_the_manuals_examples_load(weir):
    for example in re.findall(r"```yaml\n(flows:.*?)```", (ROOT / "docs/kafka.md").read_text(), re.S):
        weir.run("check", weir.write("flow.yaml", example))


@pytest.mark.parametrize("place, topic, warns", [("to", "in", True), ("rejects", "in", True),
                                                 ("to", "out", False)])
def test_writing_to_the_topic_that_is_read_is_warned_of(weir, place, topic, warns):
    weir.write("flow.yaml", {"flows": {"relay": {
        "from": [{"kafka": {"brokers": ["127.0.0.1:1"], "topics": ["in"]}}],
        "to": [{"file": {"path": "out.jsonl"}}],
        place: [{"kafka": {"brokers": "127.0.0.1:1", "topic": topic}}]}}})

    assert ("its own output" in weir.run("check", "flow.yaml").stderr) == warns
