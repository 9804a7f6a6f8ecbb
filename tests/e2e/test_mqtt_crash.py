"""Kills and lost connections: nothing is lost, and nothing is logged twice."""
import random
import time
from contextlib import closing, suppress

import pytest

from harness import READINGS, RESETS, TOTALS, from_json, reading, to_json, totals_config, wait_for
from model import checkpoints_of, stream
from mosquitto import VERSIONS, logged, relay_config, start_subscribed, wait_for_logged
from mqtt_peers import PUBACK, LossyLink

KILLS = 20


def publish_under_kills(weir, service, publisher, messages, seed):
    """Sends (topic, payload) pairs, killing weir at random moments. Returns the last service."""
    rng = random.Random(seed)
    share = -(-len(messages) // KILLS)
    for start in range(0, len(messages), share):
        moment = rng.randrange(share)
        for index, (topic, payload) in enumerate(messages[start:start + share]):
            publisher.send(topic, payload)
            if index == moment:
                time.sleep(rng.random() * 0.03)
                service.process.kill()
        service.kill()
        service = weir.start("run", "flow.yaml")
    return service


@pytest.mark.parametrize("version", VERSIONS)
def test_totals_are_exact_after_20_kills(weir, mosquitto, version):
    broker = mosquitto.start()
    seen = broker.subscribe(TOTALS)
    envelopes, model = stream(seed=7, count=3000, start_ms=None)
    connection = {"url": broker.url, "version": version}
    service = start_subscribed(weir, totals_config(
        source={"mqtt": {**connection, "topics": [READINGS, RESETS]}},
        sink={"mqtt": {**connection, "topic": TOTALS}}, storage={"linger": "5ms"}), filters=2)
    messages = [(message["topic"], to_json(message["payload"])) for message in envelopes]

    service = publish_under_kills(weir, service, broker.client(), messages, seed=1)

    wait_for(lambda: len(logged(weir)) >= len(envelopes), "every message in the log")
    wait_for(lambda: len({message.payload for message in list(seen.messages)}) >= len(model.outputs))
    service.stop()
    assert logged(weir) == [message["payload"] for message in envelopes]
    assert checkpoints_of(weir.inspect("checkpoints")) == model.checkpoints()
    assert [row["reason"] for row in weir.inspect("rejects")] == model.rejects
    outputs = [from_json(payload) for payload in dict.fromkeys(message.payload for message in seen.messages)]
    assert [{key: value for key, value in output.items() if key != "emittedAtMs"}
            for output in outputs] == model.outputs
    if version == "5":
        pairs = {(dict(message.properties.UserProperty)["weir-id"], message.payload)
                 for message in seen.messages}
        assert len(pairs) == len(dict(pairs)) == len(outputs)
    weir.run("replay", "--verify")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("ending", ["kill", "cut"])
def test_what_mosquitto_sends_again_is_not_logged_again(weir, mosquitto, version, ending):
    broker = mosquitto.start()
    with closing(LossyLink(broker.port)) as link:
        service = start_subscribed(weir, relay_config(link, {"version": version}, maxPayloadBytes=2000))
        link.deaf = True
        broker.publish("in", [1, 1, "x" * 3000, 1, 2])
        wait_for_logged(weir, 2)
        if ending == "kill":
            service.kill()
            weir.start("run", "flow.yaml")
        else:
            link.cut()
        broker.publish("in", [2, 1, 3])

        assert wait_for_logged(weir, 3) == [1, 1, b"x" * 1024, 1, 2, 2, 1, 3]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_nothing_is_acknowledged_before_its_commit(weir, scripted, version, ending):
    weir.write("flow.yaml", relay_config(scripted, {"version": version}, linger="60s"))
    service = weir.start("run", "flow.yaml")
    client = scripted.accept().greet()
    # Until a message lingers: the first may share the commit of the subscription.
    for number in range(1, 10):
        client.send(client.message(number, number))
        if client.is_quiet_for(0.5):
            break
        assert client.acks(1) == [number]
        assert number in logged(weir)
    else:
        pytest.fail("every message was acknowledged at once")

    getattr(service, ending)()

    with suppress(EOFError, ConnectionResetError):
        assert client.read()[0] != PUBACK or number in logged(weir)
    if ending == "kill":
        weir.start("run", weir.write("flow.yaml", relay_config(scripted, {"version": version})))
        client = scripted.accept().greet(present=True)
        client.send(client.message(number, number, dup=True))
        client.acks(1)
    assert logged(weir) == list(range(1, number + 1))


@pytest.mark.parametrize("version", VERSIONS)
def test_repeats_are_acknowledged_though_nothing_new_follows(weir, scripted, version):
    service = weir.start("run", weir.write("flow.yaml", relay_config(scripted, {"version": version})))
    client = scripted.accept().greet()
    client.send(*(client.message(number, 7) for number in (65534, 65535, 1)))
    client.acks(3)
    service.kill()

    weir.start("run", "flow.yaml")
    client = scripted.accept().greet(present=True)
    client.send(client.message(65535, 7, dup=True), client.message(1, 7, dup=True))

    assert client.acks(2) == [65535, 1]
    assert logged(weir) == [7, 7, 7]


@pytest.mark.parametrize("before, present, after, dup", [
    pytest.param([1, 1, 1], True, [1], True, id="always the same id"),
    pytest.param([1, 2, 3, 1, 2], True, [1, 2], True, id="the lowest free id"),
    pytest.param([1, 2, 3], True, [2, 3], False, id="ids rolled back"),
    pytest.param([1, 2, 3], False, [1, 2], True, id="a new session"),
])
def test_a_broker_that_reuses_ids_loses_no_pulse(weir, scripted, before, present, after, dup):
    weir.write("flow.yaml", relay_config(scripted))
    for numbers, resumed, flagged in (before, False, False), (after, present, dup):
        service = weir.start("run", "flow.yaml")
        client = scripted.accept().greet(resumed)
        for number in numbers:
            client.send(client.message(number, 1, flagged))
            assert client.acks(1) == [number]
        service.kill()

    assert logged(weir) == [1] * len(before + after)


def test_inspect_works_while_running_and_after_a_kill(weir, mosquitto):
    broker = mosquitto.start()
    source = {"mqtt": {"url": broker.url, "topics": [READINGS]}}
    service = start_subscribed(weir, totals_config(source=source))
    broker.publish(READINGS, [reading("kiln", 1, 2)["payload"], reading("kiln", 2, 3)["payload"]])

    wait_for(lambda: weir.totals() == {"kiln": 5}, "the total")
    service.kill()

    assert weir.totals() == {"kiln": 5}
