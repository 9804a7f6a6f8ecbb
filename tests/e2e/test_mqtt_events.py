"""CloudEvents attributes and payload formats on MQTT."""
from datetime import datetime

import pytest

from harness import envelope, wait_for
from mosquitto import relay_config, start_subscribed

EVENT = [("specversion", "1.0"), ("type", "reading"), ("source", "/kiln"), ("id", "7")]
JSON = ("datacontenttype", "application/json")


@pytest.fixture
def broker(mosquitto):
    return mosquitto.start()


def properties(message):
    return [pair for pair in message.properties.UserProperty if pair[0] != "weir-id"]


def test_events_are_passed_on_and_the_rest_untouched(weir, broker):
    from_kafka = [("ce_specversion", "1.0"), ("ce-type", "reading"), ("ce_source", "/kiln"), ("ce_id", "7")]
    schema = ("dataschema", "urn:new")
    cases = [
        (EVENT[1:] + [("datacontenttype", "old")],) * 2,
        ([("unit", "C"), ("dataschema", "old"), *EVENT, ("datacontenttype", "old")],
         [("unit", "C"), schema, *EVENT, JSON]),
        ([("time", "own"), *from_kafka, ("ce_line", "2")],
         [("time", "own"), *EVENT, ("line", "2"), JSON, schema]),
    ]
    seen = broker.subscribe("out")
    start_subscribed(weir, relay_config(broker, sink={"cloudEventSchema": "urn:new"}))

    for sent, _ in cases:
        broker.publish("in", [1], UserProperty=sent)

    assert [properties(message) for message in seen.wait_for(3)] == [wanted for _, wanted in cases]


def test_create_or_remap_fills_in_what_is_missing(weir, broker):
    weir.write("plant/local.json", {"endpointType": "Mqtt", "mqttSettings": {
        "host": f"127.0.0.1:{broker.port}", "tls": {"mode": "Disabled"},
        "authentication": {"method": "Anonymous"}, "CloudEventAttributes": "createOrRemap"}})
    weir.write("plant/flow.json", {"operations": [
        {"operationType": "Source", "sourceSettings": {"endpointRef": "local", "dataSources": ["in"]}},
        {"operationType": "BuiltInTransformation", "builtInTransformationSettings": {
            "schemaRef": "aio-sr://plant/heat:1", "map": [{"inputs": ["*"], "output": "*"}]}},
        {"operationType": "Destination",
         "destinationSettings": {"endpointRef": "local", "dataDestination": "out"}}]})
    seen = broker.subscribe("out")
    weir.start("run", "plant", ready="subscribed")

    broker.publish("in", [{"heat": 1}], UserProperty=[("type", "own")])

    made = dict(seen.wait_for(1)[0].properties.UserProperty)
    assert made.pop("id") == made.pop("weir-id") and made.pop("time").endswith("Z")
    assert made == {"specversion": "1.0", "type": "own", "source": "aio://local", "subject": "out",
                    "datacontenttype": "application/json", "dataschema": "aio-sr://plant/heat:1"}


def test_a_sink_encodes_and_a_misfit_is_a_reject(weir, broker):
    seen = broker.subscribe("out")
    weir.write("in.jsonl", [{"topic": "in", "payloadBase64": "/w=="}, envelope("in", {"a": 1})])
    weir.start("run", weir.write("flow.yaml", {"flows": {"relay": {
        "from": [{"file": {"path": "in.jsonl", "follow": True}}],
        "to": [{"mqtt": {"url": broker.url, "topic": "out", "format": "msgpack",
                         "cloudEvents": "create"}}]}}}))

    [message] = seen.wait_for(1)

    made = dict(properties(message))
    assert message.payload == b"\x81\xa1a\x01" and made["datacontenttype"] == message.properties.ContentType
    logged_ms = [row["receivedAtMs"] for row in weir.inspect("log") if row.get("payload") == {"a": 1}]
    assert [round(datetime.fromisoformat(made["time"]).timestamp() * 1000)] == logged_ms
    assert made["source"] == "aio://relay/mqtt"
    [reject] = wait_for(lambda: weir.inspect("rejects"))
    assert reject["reason"] == "invalid" and "cannot encode MessagePack" in reject["detail"]


def test_a_source_decodes(weir, broker):
    seen = broker.subscribe("out")
    start_subscribed(weir, relay_config(broker, {"format": "msgpack"}, sink={}))

    broker.publish("in", [b"\xc1", b"\x81\xa1a\x01"])

    assert seen.payloads(1) == [b'{"a":1}'] and len(weir.inspect("rejects")) == 1
