"""weir retry, on a stopped store and through a running service."""
import random
import re
import shlex
import shutil
from decimal import Decimal

from harness import (READINGS, ROOT, TOTALS, envelope, free_port, initial_state, reading, reset,
                     totals_config, wait_for)
from mosquitto import start_subscribed

KILN_ONLY = {"initialStates": [initial_state("kiln")]}


def noise(seed):
    return random.Random(seed).randbytes(10000).hex()


def retry(weir, *args):
    """(accepted, duplicates, rejected, leftOut)"""
    [result] = weir.run("retry", "--json", *args).lines
    return result["accepted"], result["duplicates"], result["rejected"], result["leftOut"]


def reject_then_mend(weir, before, after=(), **options):
    """Every asset but the kiln is refused `before` the mending."""
    weir.configure(**KILN_ONLY, **options)
    weir.feed(before)
    weir.configure(**options)
    return weir.feed(list(after))


def test_an_overtaken_reading_is_counted_once_and_keeps_its_event_id(weir):
    reject_then_mend(weir, [reading("press", 1, "0.1"), reading("press", 2, "0.2")], [reading("press", 3, 4)])
    assert weir.run("retry", "--all", "--dry-run", "--json").lines == [
        {"offset": 2, "flow": "energy"}, {"offset": 3, "flow": "energy"}]
    assert weir.totals()["press"] == 4
    assert retry(weir, "--all") == (2, 0, 0, 0)
    again = weir.run("retry", 2, "--offset", 3)
    assert "left out 2: already retried" in again.stderr and again.stdout.startswith("retried 0")
    assert [output["payload"]["total"] for output in weir.feed([])] == [Decimal("4.1"), Decimal("4.3")]
    assert [row.get("retried") for row in weir.inspect("rejects")] == [True, True]
    log = {row["offset"]: row for row in weir.inspect("log")}
    assert [(row["about"], row["eventId"]) for row in log.values() if "about" in row] == [
        (offset, log[offset]["eventId"]) for offset in (2, 3)]
    assert "(retry of 2)" in weir.run("inspect", "log").stdout
    weir.run("replay", "--verify")


def test_a_reading_that_the_device_sent_again_is_counted_once(weir):
    first, second = reading("press", 1, 1), reading("press", 2, 10)
    reject_then_mend(weir, [first, second], [first, reading("press", 3, 100), second])
    assert retry(weir, "--all") == (1, 2, 0, 0)
    assert weir.totals()["press"] == 111


def test_it_is_not_counted_again_once_its_id_is_forgotten(weir):
    first = reading("press", 1, 1)
    reject_then_mend(weir, [first], [first, reading("press", 2, 10)], maxHistoryPerAsset=1)
    assert retry(weir, "--all") == (0, 0, 1, 0)
    assert weir.totals()["press"] == 11


def test_across_a_reset_it_corrects_the_closed_total(weir):
    reject_then_mend(weir, [reading("press", 1, 1), reading("press", 1, 1)],
                     [reading("press", 2, 10), reset("press", 3, 1), reading("press", 4, 100, epoch=1)])
    assert retry(weir, "--all") == (1, 1, 0, 0)
    [correction] = [output["payload"] for output in weir.feed([])]
    assert [correction[key] for key in ("kind", "epoch", "closedTotal", "total")] == [
        "totalCorrection", 0, 11, 100]
    weir.run("replay", "--verify")


def test_a_retry_before_the_mended_configuration_has_run_says_so_and_can_be_repeated(weir):
    weir.configure(**KILN_ONLY)
    weir.feed([reading("press", 1, 1)])
    weir.configure()
    for _ in range(2):
        early = weir.run("retry", 2)
        assert "1 rejected again" in early.stdout and "start weir run with it" in early.stderr
    weir.feed([])
    assert [retry(weir, 2), retry(weir, "--all")] == [(1, 0, 0, 0), (0, 0, 0, 1)]
    assert weir.totals()["press"] == 1


def two_flows(picky="energy", **options):
    config = totals_config(picky, **options)
    config["flows"]["relay"] = {"from": [{"file": {"path": "in.jsonl"}}],
                                "to": [{"file": {"path": "relay.jsonl", "topic": "relayed"}}]}
    return config


def test_only_the_flow_that_rejected_it_gets_it_also_in_a_trial(weir):
    weir.write("flow.yaml", two_flows(**KILN_ONLY))
    weir.feed([reading("press", 1, 1)])
    weir.write("flow.yaml", two_flows())
    weir.feed([])
    assert retry(weir, "--flow", "relay") == retry(weir, "--reason", "invalid") == (0, 0, 0, 0)
    assert retry(weir, "--flow", "energy", "--reason", "uninitializedAsset", "--from", 2) == (1, 0, 0, 0)
    assert [output["topic"] for output in weir.feed([])] == [TOTALS]

    trial = two_flows()
    del trial["flows"]["energy"]["steps"]  # so nothing would recognise a second copy
    outputs = weir.run("replay", "--config", weir.write("trial.yaml", trial)).lines
    assert sorted(output["topic"] for output in outputs) == [TOTALS, "relayed"]


def test_it_follows_a_renamed_flow(weir):
    weir.write("flow.yaml", two_flows(**KILN_ONLY))
    weir.run("run", "flow.yaml", "--input", "-", stdin=[reading("press", 1, 1)])
    weir.write("flow.yaml", two_flows("power"))
    weir.run("run", "flow.yaml", "--input", "-", "--rename", "energy=power")
    assert [retry(weir, "--all"), retry(weir, "--all")] == [(1, 0, 0, 0), (0, 0, 0, 1)]
    assert [row["retried"] for row in weir.inspect("rejects")] == [True]


def test_messages_up_to_the_payload_limit_come_back_whole(weir):
    large = [envelope(READINGS, letter * (2 ** 20 - 200), userProperties={"k": letter})
             for letter in "ab"]
    assert weir.feed(large) == []
    config = totals_config()
    del config["flows"]["energy"]["steps"]
    weir.write("flow.yaml", config)
    weir.feed([])
    assert retry(weir, "--all") == (2, 0, 0, 0)
    assert [(output["payload"], output["userProperties"]) for output in weir.feed([])] == [
        (message["payload"], message["userProperties"]) for message in large]


def test_what_cannot_be_retried_is_named(weir):
    reject_then_mend(weir, [reading("kiln", 1, 1), reading("kiln", 2, 1, note="x" * 2 ** 20), "{broken"])
    weir.run("reset", "nobody", status=1)
    result = weir.run("retry", "--all")
    assert "left out 2: cut short" in result.stderr and "left out 1: not a message" in result.stderr
    for offsets in ([2], [2, 3], [3, 999]):
        assert "is not a reject" in weir.run("retry", *offsets, status=1).stderr
    for words in ([], ["x"], ["3", "--all"], ["--from", "yesterday"]):
        weir.run("retry", *words, status=2)


def test_it_is_refused_while_a_sink_keeps_the_store_full(weir):
    down = {"mqtt": {"url": f"mqtt://127.0.0.1:{free_port()}", "topic": TOTALS}}
    weir.configure(**KILN_ONLY, sink=down, storage={"maxBytes": "1MiB"})
    weir.write("in.jsonl", [reading("press", 1, 1, note=noise(0))])
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: weir.inspect("rejects"), "the reject")
    weir.append("in.jsonl", [reading("kiln", n, 1, note=noise(n)) for n in range(1, 150)])
    service.wait_for_line("Sources are paused")
    assert 'sink "energy/mqtt" holds it back' in weir.run("retry", "--all", status=1).stderr
    assert [row.get("retried") for row in weir.inspect("rejects")] == [None]


def test_live_retries_at_once_count_everything_once(weir, mosquitto):
    broker = mosquitto.start()
    reject_then_mend(weir, [reading("press", sequence, 1) for sequence in range(1, 4502)])
    source = {"mqtt": {"url": broker.url, "topics": [READINGS]}}
    service = start_subscribed(weir, totals_config(source=source))
    broker.publish(READINGS, [reading("press", 5000, "0.5")["payload"]])
    wait_for(lambda: weir.read("out.jsonl"), "the live reading")
    rivals = [weir.start("retry", "--all", "--json", ready=None) for _ in range(3)]
    results = [rival.wait().lines[0] for rival in rivals]
    assert sum(result["retried"] for result in results) == 4501
    service.stop()
    assert len(weir.read("out.jsonl")) == 4502
    assert weir.totals()["press"] == Decimal("4501.5")
    weir.run("replay", "--verify")


def test_the_manuals_example_prints_what_it_shows(weir):
    shutil.copytree(ROOT / "docs/examples/rejects", weir.folder, dirs_exist_ok=True)
    examples = re.findall(r"^\$ weir (.*)\n((?:[^$`].*\n)*)", (ROOT / "docs/rejects.md").read_text(), re.M)
    assert len(examples) > 5
    for words, shown in examples:
        assert weir.run(*shlex.split(words)).stdout == shown, words


def test_a_selection_that_matches_nothing_says_so(weir):
    weir.feed([reading("kiln", 2, 1), reading("kiln", 1, 1)])
    assert "no reject that is kept matches" in weir.run("retry", "--reason", "stale").stderr
    assert "no reject that is kept matches" not in weir.run("retry", "--reason", "staleReading").stderr
