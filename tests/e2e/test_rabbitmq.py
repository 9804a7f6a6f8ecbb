"""The serviceBus source against a real AMQP 1.0 broker."""
import pytest
from proton import Message, symbol, timestamp

from harness import wait_for
from rabbitmq import PASSWORD, RabbitMQ
from service_bus import ENQUEUED_MS, relay_config


@pytest.fixture
def rabbit(tmp_path_factory):
    broker = RabbitMQ(tmp_path_factory.mktemp("rabbitmq"))
    yield broker
    broker.stop()


def numbered(number):
    return Message(body=b"%d" % number, inferred=True,
                   annotations={symbol("x-opt-sequence-number"): number,
                                symbol("x-opt-enqueued-time"): timestamp(ENQUEUED_MS)})


def start(weir, options):
    return weir.start("run", weir.write("flow.yaml", relay_config(options)))


def payloads(weir):
    return [row["payload"] for row in weir.read("out.jsonl")]


def waits_for_the_broker(weir, rabbit):
    service = start(weir, rabbit.options())
    service.wait_for_line("Connection refused")
    rabbit.start().send([Message(body={"kWh": 2}, properties={"line": "B"}, id="m1")])
    [row] = wait_for(lambda: weir.read("out.jsonl"))
    assert (row["payload"], row["userProperties"]["line"]) == ({"kWh": 2}, "B")
    service.stop()


def names_refusals(weir, rabbit):
    for options, words in [(rabbit.options(password="wrong"), "it refused the login"),
                           (rabbit.options(address="topic/subscriptions/s"), "amqp:invalid-field")]:
        service = start(weir, options)
        service.wait_for_line(words)
        assert PASSWORD not in service.stop().stderr


def keeps_up_with_a_trickle_and_repeats_nothing_after_a_stop(weir, rabbit):
    """These have no sequence numbers, so only their settlements keep them from coming again."""
    before = payloads(weir)
    for first in (0, 10):
        service = start(weir, rabbit.options(maxInflight=3))
        for number in range(first, first + 10, 2):
            rabbit.send([Message(body=number), Message(body=number + 1)])
            wait_for(lambda: number + 1 in payloads(weir))
        assert "trying again" not in service.stop().stderr
    assert payloads(weir) == before + list(range(20))


def logs_each_message_once_under_kills(weir, rabbit):
    before, numbers = len(payloads(weir)), range(100, 2100)
    rabbit.send(map(numbered, numbers))
    for _ in range(5):
        count = len(payloads(weir))
        service = start(weir, rabbit.options(maxInflight=20))
        wait_for(lambda: len(payloads(weir)) > min(count, before + len(numbers) - 1))
        service.kill()
    service = start(weir, rabbit.options())
    rabbit.send([numbered(numbers.stop)])
    wait_for(lambda: numbers.stop in payloads(weir))
    assert sorted(payloads(weir)[before:]) == [*numbers, numbers.stop]
    rabbit.stop()
    service.wait_for_line("lost the broker")
    service.stop()


def test_a_real_broker(weir, rabbit):
    waits_for_the_broker(weir, rabbit)
    names_refusals(weir, rabbit)
    keeps_up_with_a_trickle_and_repeats_nothing_after_a_stop(weir, rabbit)
    logs_each_message_once_under_kills(weir, rabbit)
