"""weir run as a service: its store, its stop, its commands and its independence of its peers."""
import os
import stat
from decimal import Decimal

import pytest

from harness import TOTALS, initial_state, reading, totals_config, wait_for


def serve(weir, *args, **options):
    weir.configure(**options)
    return weir.start("run", "flow.yaml", *args)


def deliver(weir, envelopes, outputs):
    weir.append("in.jsonl", envelopes)
    wait_for(lambda: len(weir.read("out.jsonl")) >= outputs, f"{outputs} outputs")
    return [line["payload"] for line in weir.read("out.jsonl")]


def store(weir):
    return weir.inspect("store")[0]


def test_a_new_store_is_announced_and_private(weir):
    service = serve(weir)
    assert "created a new store" in service.stderr
    assert stat.S_IMODE(weir.data.stat().st_mode) == 0o700
    assert all(path.stat().st_mode & 0o077 == 0 for path in weir.data.iterdir())
    service.stop()
    assert "created" not in serve(weir).stderr


def test_the_store_is_beside_the_configuration_unless_named(weir):
    weir.configure("site/flow.yaml")
    run = ("run", "site/flow.yaml", "--input", "-", "--output", "-")
    weir.run(*run)
    weir.run(*run, env={"WEIR_DATA": "from-env"})
    weir.run(*run, "--data", "from-flag", env={"WEIR_DATA": "unused"})
    stores = {str(path.parent.relative_to(weir.folder)) for path in weir.folder.rglob("data.mdb")}
    assert stores == {"site/weir-data", "from-env", "from-flag"}


def test_a_second_writer_is_refused(weir):
    serve(weir)
    assert "another weir is writing" in weir.run("run", "flow.yaml", status=1).stderr


def test_sigterm_checkpoints_and_delivers(weir):
    service = serve(weir)
    deliver(weir, [reading("kiln", 1, "2.5"), reading("kiln", 2, "1.5")], 2)
    assert "2 messages in, 2 outputs" in service.stop().stderr
    assert store(weir)["checkpointBytesWritten"] > 0
    assert [row["pending"] for row in weir.inspect("sinks")] == [0]
    assert not (weir.data / "control.sock").exists()
    assert weir.totals() == {"kiln": 4}


def test_an_idle_service_commits_nothing(weir):
    service = serve(weir)
    deliver(weir, [reading("kiln", 1, 1)], 1)
    wait_for(lambda: weir.inspect("sinks")[0]["pending"] == 0)
    before = store(weir)["commits"]
    with pytest.raises(AssertionError):
        wait_for(lambda: store(weir)["commits"] != before, timeout_s=2)
    service.stop()


def test_messages_within_one_linger_share_a_commit(weir):
    weir.configure(storage={"linger": "1m"})
    service = weir.start("run", "flow.yaml", "--input", "-", "--output", "-")
    service.send([reading("kiln", 1, 1)])
    wait_for(lambda: weir.totals() == {"kiln": 1})
    before = store(weir)["commits"]
    for sequence in range(2, 12):
        service.send([reading("kiln", sequence, 1)])
        assert store(weir)["commits"] == before
    assert len(service.wait().lines) == 11


def test_a_trial_does_not_touch_a_live_store(weir):
    service = serve(weir)
    deliver(weir, [reading("kiln", 1, 1)], 1)
    trial = ("run", "flow.yaml", "--input", "-", "--output", "-")
    assert "--data" in weir.run(*trial, stdin=[reading("kiln", 2, 5)], status=2).stderr
    service.stop()
    weir.run(*trial, stdin=[reading("kiln", 2, 5)], env={"WEIR_DATA": "weir-data"}, status=2)
    assert weir.totals() == {"kiln": 1}

    assert len(weir.run(*trial, "--data", "weir-data", stdin=[reading("kiln", 2, 5)]).lines) == 1
    assert len(weir.read("out.jsonl")) == 1
    serve(weir)
    assert [output["total"] for output in deliver(weir, [], 2)] == [1, 6]


def test_going_live_on_a_trials_store_is_announced(weir):
    weir.feed([reading("kiln", 1, 1)])
    assert "totals carry on" in serve(weir).stop().stderr
    assert "totals carry on" not in serve(weir).stop().stderr


def test_the_store_is_never_an_output(weir):
    weir.configure()
    for _ in range(2):
        refusal = weir.run("run", "flow.yaml", "--input", "-", "--output", "weir-data/data.mdb", status=2)
        assert "part of the store" in refusal.stderr
        weir.feed([])


def test_a_closed_stdout_is_a_failure_and_not_a_wait(weir):
    weir.configure()
    weir.run("run", "flow.yaml", "--input", "-", "--output", "-", stdin=[reading("kiln", 1, 1)], status=1,
             preexec_fn=lambda: os.close(1))
    assert len(weir.feed([])) == 1


def test_a_dead_sink_stops_neither_ingest_nor_another_sink(weir):
    config = totals_config()
    config["flows"]["energy"]["to"].append({"name": "late", "file": {"path": "/dev/full"}})
    weir.write("flow.yaml", config)
    service = weir.start("run", "flow.yaml")
    deliver(weir, [reading("kiln", 1, 1), reading("kiln", 2, 1)], 2)
    late = wait_for(lambda: [row for row in weir.inspect("sinks") if row["trouble"]])[0]
    assert (late["sink"], late["pending"]) == ("late", 2) and "No space" in late["trouble"]
    said = service.stop().stderr
    assert said.count("No space") == 1 and "for the next run: 2" in said

    config["flows"]["energy"]["to"][1]["file"]["path"] = "late.jsonl"
    weir.write("flow.yaml", config)
    weir.start("run", "flow.yaml")
    wait_for(lambda: len(weir.read("late.jsonl")) == 2)
    assert [line["id"] for line in weir.read("late.jsonl")] == [line["id"] for line in weir.read("out.jsonl")]


def test_reset_reaches_a_running_service(weir):
    serve(weir)
    deliver(weir, [reading("kiln", 1, "2.5"), reading("kiln", 2, "1.5")], 2)
    said = weir.run("reset", "kiln", "--operator", "ops").stdout
    assert "closed total is 4" in said and "epoch 1, from sequence 4" in said
    outputs = deliver(weir, [reading("kiln", 4, 3, epoch=1)], 4)
    assert [(output["kind"], output["total"]) for output in outputs[2:]] == [("totalReset", 0), ("total", 3)]
    assert outputs[2]["operator"] == "ops"
    weir.run("replay", "--verify")


def test_reset_works_on_a_crashed_store_and_is_delivered_later(weir):
    service = serve(weir)
    deliver(weir, [reading("kiln", 1, "2.5")], 1)
    service.kill()
    assert weir.run("reset", "kiln", "--json").lines[0]["closedTotal"] == Decimal("2.5")
    serve(weir)
    assert deliver(weir, [], 2)[1]["kind"] == "totalReset"
    assert weir.read("out.jsonl")[1]["topic"] == TOTALS


def test_reset_with_an_id_counts_once(weir):
    weir.feed([reading("kiln", 1, 4)])
    first = weir.run("reset", "kiln", "--id", "a", "--json").lines[0]
    weir.feed([reading("kiln", 3, 3, epoch=1)])
    again = weir.run("reset", "kiln", "--id", "a", "--json").lines[0]
    assert (first["duplicate"], again["duplicate"], again["closedTotal"]) == (False, True, 4)
    assert weir.totals() == {"kiln": 3}


def test_a_refused_reset_says_why_and_changes_nothing(weir):
    weir.feed([reading("kiln", 1, 4)])
    assert "versionConflict" in weir.run("reset", "kiln", "--expect-version", 7, status=1).stderr
    assert "uninitializedAsset" in weir.run("reset", "press", status=1).stderr
    assert "whole number" in weir.run("reset", "kiln", "--expect-version", "x", status=2).stderr
    assert "no store" in weir.run("reset", "kiln", "--data", "elsewhere", status=1).stderr
    assert not (weir.folder / "elsewhere").exists()
    assert weir.totals() == {"kiln": 4}
    weir.run("reset", "kiln", "--expect-version", 1)


def test_reset_reaches_a_store_whose_path_is_too_long_for_a_socket(weir):
    data = weir.folder / ("long" * 40)
    serve(weir, "--data", data, initialStates=[initial_state("kiln", total=9)])
    assert "closed total is 9" in weir.run("reset", "kiln", "--data", data).stdout
