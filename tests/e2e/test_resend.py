"""weir resend, on a stopped store and through a running service."""
import random

from harness import TOTALS, envelope, free_port, reading, totals_config, wait_for
from mosquitto import relay_config


def run(weir, envelopes=(), *args):
    return weir.run("run", "flow.yaml", "--input", "-", *args, stdin=list(envelopes))


def resend(weir, *args):
    return weir.run("resend", "--json", *args).lines[0]["outputs"]


def with_sinks(weir, storage=None, **topics):
    """A file sink of each name."""
    config = totals_config(storage=storage)
    config["flows"]["energy"]["to"] = [{"file": {"name": name, "path": f"{name}.jsonl", "topic": topic}}
                                       for name, topic in topics.items()]
    weir.write("flow.yaml", config)


def noisy(first, count):
    return [reading("kiln", n, 1, note=random.Random(n).randbytes(5000).hex())
            for n in range(first, first + count)]


def test_a_range_is_delivered_again_with_the_same_ids_to_that_sink_alone(weir):
    with_sinks(weir, a=TOTALS, b=TOTALS)
    run(weir, [reading("kiln", n, 1, at=n * 1000) for n in range(1, 6)])
    first = weir.read("a.jsonl")
    assert resend(weir, "a", "--dry-run") == 5
    assert weir.run("resend", "a", "--from", 3, "--to", 4).stdout == (
        "resending 2 outputs of offsets 3 to 4 to energy/a\n")
    assert resend(weir, "--sink", "energy/a", "--from", "1970-01-01T00:00:05Z") == 1
    assert resend(weir, "a", "--from", 999) == 0
    assert [row["pending"] for row in weir.inspect("sinks")] == [3, 0]
    for _ in range(2):
        run(weir)
        assert (weir.read("a.jsonl"), weir.read("b.jsonl")) == (first + first[1:3] + first[4:], first)
    assert [row["payload"]["from"] for row in weir.inspect("log") if row["topic"] == "$weir/resend"] == [3, 6]
    weir.run("replay", "--verify")


def test_a_sink_added_later_gets_each_output_once_under_its_own_topic(weir):
    with_sinks(weir, a=TOTALS, b=TOTALS)
    run(weir, [reading("kiln", 1, 1), reading("press", 1, 1)])
    weir.run("reset", "kiln")
    assert "once weir has run with it" in weir.run("resend", "late", status=2).stderr
    with_sinks(weir, a=TOTALS, b=TOTALS, late="${payload.site}")
    run(weir)
    assert "offset 2: cannot make" in weir.run("resend", "late", status=1).stderr
    with_sinks(weir, a=TOTALS, b=TOTALS, late="late/${payload.assetId}")
    run(weir)
    assert resend(weir, "late") == 3
    run(weir)
    assert weir.read("late.jsonl") == [{**output, "topic": f"late/{output['payload']['assetId']}"}
                                       for output in weir.read("a.jsonl")]


def test_a_short_name_must_be_unambiguous(weir):
    config = totals_config()
    config["flows"].update(totals_config("water", sink={"file": {"path": "water.jsonl"}})["flows"])
    weir.write("flow.yaml", config)
    run(weir, [reading("kiln", 1, 1)])
    assert "energy/file, water/file" in weir.run("resend", "file", status=2).stderr
    weir.run("resend", status=2)
    assert resend(weir, "water/file") == 1


def test_an_output_whose_topic_could_not_be_made_is_recovered(weir):
    with_sinks(weir, a="${payload.site}", b=TOTALS)
    run(weir, [reading("kiln", 1, 1, site="x")])
    run(weir, [reading("kiln", 2, 2), reading("kiln", 3, 4, site="x"), reading("kiln", 4, 8)])
    assert "use weir resend" in weir.run("retry", "--all").stderr
    assert "left out 2 whose topic" in weir.run("resend", "a", "--dry-run").stderr
    with_sinks(weir, a=TOTALS, b=TOTALS)
    run(weir)
    assert resend(weir, "a", "--from", 4) == 3
    run(weir)
    good = weir.read("b.jsonl")
    assert weir.read("a.jsonl")[2:] == [good[1], {**good[2], "topic": "x"}, good[3]]
    assert weir.totals() == {"kiln": 15}
    weir.run("replay", "--verify")


def test_the_range_is_kept_until_it_is_delivered_and_refused_once_it_is_gone(weir):
    def with_sink(sink):
        weir.configure(sink=sink, storage={"maxBytes": "1MiB"})
    working = {"file": {"name": "out", "path": "out.jsonl"}}
    with_sink(working)
    run(weir, noisy(1, 30))
    run(weir, noisy(31, 30))
    assert resend(weir, "out") == 60
    with_sink({"mqtt": {"name": "out", "url": f"mqtt://127.0.0.1:{free_port()}", "topic": TOTALS}})
    weir.write("in.jsonl", noisy(61, 240))
    service = weir.start("run", "flow.yaml")
    service.wait_for_line("Sources are paused")
    service.kill()
    assert weir.inspect("store")[0]["logStart"] == 0
    with_sink(working)
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: weir.totals() == {"kiln": 300}, "all readings")
    service.stop()
    assert [output["payload"]["sequence"] for output in weir.read("out.jsonl")] == [
        *range(1, 61), *range(1, 301)]
    assert "offset 2 is no longer kept" in weir.run("resend", "out", "--from", 2, status=1).stderr


def test_a_kill_in_the_middle_loses_and_repeats_nothing(weir):
    weir.configure()
    run(weir, [reading("kiln", n, 1) for n in range(1, 20001)])
    path = weir.folder / "out.jsonl"
    first = path.read_bytes()
    service = weir.start("run", "flow.yaml")
    assert resend(weir, "file") == 20000
    wait_for(lambda: path.stat().st_size > len(first), "the resend to start")
    service.kill()
    run(weir, [], "--data", "weir-data")
    assert path.read_bytes() == first * 2


def test_outputs_that_a_broker_refused_come_back(weir, mosquitto):
    broker = mosquitto.start("max_packet_size 500")
    config = relay_config(broker, sink={})
    config["flows"]["relay"]["from"] = [{"file": {"path": "in.jsonl", "follow": True}}]
    weir.write("in.jsonl", [envelope("in", 1), envelope("in", "x" * 1000), envelope("in", 3)])
    service = weir.start("run", weir.write("flow.yaml", config))
    [refused] = wait_for(lambda: weir.inspect("rejects"), "the refusal")
    assert "use weir resend" in weir.run("retry", refused["offset"]).stderr
    broker.stop()
    seen = broker.start().subscribe("out")
    service.wait_for_line("working again")
    assert resend(weir, "mqtt", "--from", refused["about"], "--to", refused["about"]) == 1
    wait_for(lambda: b'"' + b"x" * 1000 + b'"' in seen.payloads(0), "the refused output")
    service.stop()
    weir.run("replay", "--verify")
