"""The store keeps to its budget and to `keep`, and what happens when a sink holds the log back."""
import base64
import random
import re
import time

from harness import READINGS, TOTALS, envelope, reading, totals_config, wait_for
from mosquitto import relay_config, start_subscribed

MIB = 1 << 20
SMALL = {"maxBytes": "2MiB", "linger": "5ms"}


def noise(seed, size=4096):
    """Text that takes about `size` bytes in the store."""
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()


def bulky(first, count, **options):
    return [reading("kiln", n, 1, note=noise(n), **options) for n in range(first, first + count)]


def store(weir):
    return weir.inspect("store")[0]


def assert_within_budget(weir):
    facts = store(weir)
    assert facts["usedBytes"] <= facts["maxBytes"] and facts["fileBytes"] <= 1.25 * facts["maxBytes"]


def sequences(weir, name="late/out.jsonl"):
    return [line["payload"]["sequence"] for line in weir.read(name)]


def configure_with_a_dead_sink(weir, **storage):
    """The sink "late" works once `mend` has been called."""
    config = totals_config(storage={**SMALL, **storage})
    config["flows"]["energy"]["to"].append({"name": "late", "file": {"path": "late/out.jsonl"}})
    weir.write("flow.yaml", config)
    (weir.folder / "late").mkdir()
    (weir.folder / "late/out.jsonl").symlink_to("/dev/full")


def mend(weir):
    weir.write("late/new", "").replace(weir.folder / "late/out.jsonl")


def test_old_records_make_way_and_the_rest_replays(weir):
    weir.configure(storage=SMALL)
    outputs = weir.feed([reading("idle", 1, 7), *bulky(1, 1500)])
    assert len(outputs) == 1501 and store(weir)["logBytesWritten"] > 5 * MIB
    assert_within_budget(weir)
    assert weir.totals() == {"idle": 7, "kiln": 1500}
    replayed = weir.run("replay").lines
    assert 250 < len(replayed) < 512 and replayed == outputs[-len(replayed):]
    weir.run("replay", "--verify")
    assert weir.feed([reading("idle", 1, 7), reading("idle", 2, 1)])[-1]["payload"]["total"] == 8


def test_a_lowered_budget_takes_effect_at_the_next_start(weir):
    weir.configure(storage={"maxBytes": "32MiB"})
    weir.feed(bulky(1, 1500))
    weir.configure(storage=SMALL)
    weir.feed([])
    assert store(weir)["usedBytes"] <= 2 * MIB and weir.totals() == {"kiln": 1500}


def test_a_message_as_large_as_the_budget_passes(weir):
    config = totals_config(storage={"maxBytes": "1MiB"})
    del config["flows"]["energy"]["steps"]
    weir.write("flow.yaml", config)
    assert len(weir.feed([envelope(READINGS, noise(n, 750_000)) for n in range(4)])) == 4


def test_totals_come_before_the_budget(weir):
    weir.configure(storage={"maxBytes": "1MiB"})
    assets = [noise(n, 90) for n in range(5000)]
    result = weir.run("run", "flow.yaml", "--input", "-", "--output", "/dev/null",
                      stdin=[reading(asset, 1, 2) for asset in assets])
    assert "the state is too large for storage.maxBytes" in result.stderr
    assert weir.totals() == dict.fromkeys(assets, 2)
    facts = store(weir)
    assert facts["maxBytes"] == MIB < facts["budgetBytes"] and facts["usedBytes"] <= facts["budgetBytes"]


def test_keep_goes_by_the_times_that_records_bring(weir):
    weir.configure(storage={"keep": "9d"})
    for day in range(1, 13, 2):
        weir.feed([reading("kiln", day, 1, at=1_700_000_000_000 + day * 86_400_000)])
    assert [line["payload"]["sequence"] for line in weir.run("replay").lines] == [3, 5, 7, 9, 11]
    assert weir.totals() == {"kiln": 6}


def test_keep_spares_the_undelivered_and_works_while_idle(weir):
    configure_with_a_dead_sink(weir, keep="200ms")
    weir.append("in.jsonl", [reading("kiln", 1, 2)])
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: weir.read("out.jsonl"))
    time.sleep(1.5)
    assert store(weir)["firstTime"] is not None
    mend(weir)
    wait_for(lambda: (facts := store(weir))["logStart"] == facts["logEnd"], "the log to expire")
    service.kill()
    assert sequences(weir) == [1] and weir.totals() == {"kiln": 2}
    weir.run("replay", "--verify")


def test_a_full_log_pauses_sources_until_the_sink_is_back(weir):
    configure_with_a_dead_sink(weir)
    weir.append("in.jsonl", bulky(1, 1000))
    for stop in ("stop", "kill", None):
        service = weir.start("run", "flow.yaml")
        said = service.wait_for_line("Sources are paused")
        assert 'sink "energy/late"' in said and "No space left" in said and "2.0 MiB" in said
        assert 350 < weir.totals()["kiln"] < 512
        assert_within_budget(weir)
        if stop:
            getattr(service, stop)()
    assert store(weir)["freeBytes"] < MIB // 4
    mend(weir)
    service.wait_for_line("sources have resumed")
    wait_for(lambda: len(sequences(weir)) == 1000)
    service.stop()
    assert sequences(weir) == sequences(weir, "out.jsonl") == list(range(1, 1001))
    assert_within_budget(weir)
    weir.run("replay", "--verify")


def test_a_paused_mqtt_source_loses_and_repeats_nothing(weir, mosquitto):
    broker = mosquitto.start()
    config = relay_config(broker, maxBytes="1MiB")
    config["flows"]["relay"]["to"] = [{"file": {"path": "late/out.jsonl"}}]
    (weir.folder / "late").mkdir()
    (weir.folder / "late/out.jsonl").symlink_to("/dev/full")
    service = start_subscribed(weir, config)
    broker.publish("in", [{"sequence": n, "note": noise(n)} for n in range(500)])
    service.wait_for_line("Sources are paused")
    mend(weir)
    wait_for(lambda: len(sequences(weir)) >= 500)
    assert sequences(weir) == list(range(500))


def test_drop_oldest_says_exactly_what_it_dropped(weir):
    configure_with_a_dead_sink(weir, whenFull="dropOldest")
    weir.append("in.jsonl", bulky(1, 1500))
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: weir.totals() == {"kiln": 1500})
    assert_within_budget(weir)
    mend(weir)
    wait_for(lambda: all(row["pending"] == 0 for row in weir.inspect("sinks")))
    said = service.stop().stderr

    steady, late = weir.inspect("sinks")
    assert "dropped" not in steady and sequences(weir, "out.jsonl") == list(range(1, 1501))
    assert sequences(weir) == list(range(late["dropped"] + 1, 1501))
    told = [tuple(map(int, found)) for found in re.findall(r"(\d+) undelivered .* (\d+) to (\d+) were", said)]
    assert sum(count for count, _, _ in told) == late["dropped"] > 900
    assert (told[0][1], told[-1][2]) == (late["droppedFrom"], late["droppedTo"])
    last = weir.inspect("rejects")[-1]
    assert (last["reason"], last["step"], last["payload"]["to"]) == ("dropped", "late", late["droppedTo"])
    assert f"{late['dropped']} outputs" in weir.run("inspect", "sinks").stderr
    weir.run("replay", "--verify")


def test_an_idle_output_holds_nothing_back_and_hears_what_it_missed(weir):
    weir.configure(storage=SMALL)
    weir.feed([])
    missed_from = store(weir)["logEnd"]
    weir.run("run", "flow.yaml", "--input", "-", stdin=bulky(1, 800))
    start = store(weir)["logStart"]
    trial = ("run", "flow.yaml", "--input", "-", "--output", "-")
    result = weir.run(*trial)
    assert f"offsets {missed_from} to {start - 1} left the log" in result.stderr
    assert result.lines[-1]["payload"]["sequence"] == 800
    assert "left the log" not in weir.run(*trial).stderr


def test_a_trial_that_an_absent_sink_would_block_for_ever_fails(weir):
    weir.configure(storage=SMALL)
    weir.write("big.jsonl", bulky(1, 800))
    weir.run("run", "flow.yaml", "--input", "-")
    result = weir.run("run", "flow.yaml", "--input", "big.jsonl", "--output", "/dev/null", status=1)
    assert 'sink "energy/file" holds it back' in result.stderr


def test_garbage_keeps_to_its_share_and_stalls_nothing(weir):
    configure_with_a_dead_sink(weir)
    for n in range(1, 21):
        weir.append("in.jsonl", [envelope(READINGS, noise(100 * n + i)) for i in range(100)])
        weir.append("in.jsonl", [reading("kiln", n, 1)])
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: len(weir.read("out.jsonl")) == 20)
    said = service.stop().stderr
    assert "paused" not in said and said.count("rejected offset") == 1
    assert said.count("the oldest are being deleted") == 1
    assert 0 < store(weir)["rejectBytes"] <= 2 * MIB / 2

    rows = weir.inspect("rejects")
    offsets = [n for row in rows for n in range(row["offset"], row.get("lastOffset", row["offset"]) + 1)]
    assert len(set(offsets)) == len(offsets) == sum(row.get("count", 1) for row in rows) == 2000
    assert {row["reason"] for row in rows} == {"invalid"}
    assert "count" in rows[0] and rows[-1]["payload"] == noise(2099)
    assert weir.inspect("sinks")[1]["pending"] == 20
    weir.run("replay", "--verify")


def test_rejects_borrow_room_until_good_data_needs_it(weir):
    configure_with_a_dead_sink(weir)
    weir.append("in.jsonl", [envelope(READINGS, noise(n)) for n in range(150)])
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: len(weir.inspect("rejects")) == 150)
    assert store(weir)["rejectBytes"] > 2 * MIB / 10

    weir.append("in.jsonl", bulky(1, 800))
    service.wait_for_line("Sources are paused")
    assert store(weir)["rejectBytes"] <= 2 * MIB / 10


def test_garbage_of_changing_kinds_leaves_little_in_the_log(weir):
    weir.configure(storage={"maxBytes": "1MiB"})
    kinds = [lambda n: envelope(READINGS, noise(n, 100)),
             lambda n: reading("kiln", 2, 1, epoch=9, note=noise(n, 100))]
    weir.feed([reading("kiln", 1, 1), *(kinds[n % 2](n) for n in range(6000))])
    rows = weir.inspect("rejects")
    assert sum(row.get("count", 1) for row in rows) == 6000
    gaps = [row for row in rows if "count" in row]
    assert len(gaps) < 500 and "various" in {row["reason"] for row in gaps}


def test_a_sink_that_rejects_everything_stalls_and_keeps_its_backlog(weir, mosquitto):
    sink = {"mqtt": {"url": mosquitto.start("max_packet_size 200").url, "topic": TOTALS}}
    weir.configure(sink=sink)
    weir.append("in.jsonl", [reading("kiln", n, 1, note="x" * 200) for n in range(1, 1501)])
    service = weir.start("run", "flow.yaml")
    assert "tooLarge" in service.wait_for_line("held back")
    [row] = wait_for(lambda: [row for row in weir.inspect("sinks") if row["trouble"]])
    assert "tooLarge" in row["trouble"] and row["pending"] == 1400
    assert len(weir.inspect("rejects")) == 100

    mosquitto.stop()
    mosquitto.start()
    wait_for(lambda: weir.inspect("sinks")[0]["pending"] == 0)
    assert len(weir.inspect("rejects")) == 100


def test_the_time_until_the_store_is_full_is_known_beforehand(weir):
    def one_a_minute(first, count):
        return [reading("kiln", n, 1, at=1_700_000_000_000 + n * 60_000, note=noise(n))
                for n in range(first, first + count)]

    configure_with_a_dead_sink(weir, maxBytes="8MiB")
    service = weir.start("run", "flow.yaml")
    assert store(weir)["fullInMs"] is None
    weir.append("in.jsonl", one_a_minute(1, 300))
    wait_for(lambda: weir.totals() == {"kiln": 300})
    minutes = store(weir)["fullInMs"] // 60_000
    assert re.search(r"Full in +2\d hours", weir.run("inspect", "store").stdout)
    weir.append("in.jsonl", one_a_minute(301, 2000))
    service.wait_for_line("Sources are paused")
    assert 0.85 < (weir.totals()["kiln"] - 300) / minutes < 1.15
