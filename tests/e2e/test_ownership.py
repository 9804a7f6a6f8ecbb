"""What is stored belongs to a name. A configuration that would leave it without an owner does not start."""
from harness import READINGS, initial_state, reading, totals_config, wait_for

TRIAL = ("run", "flow.yaml", "--input", "-", "--output", "-")


def with_step_named(name, flow="energy"):
    config = totals_config(flow)
    config["flows"][flow]["steps"][0]["name"] = name
    return config


def relay(flow="relay", **sink):
    return {"flows": {flow: {"from": [{"file": {"path": "in.jsonl"}}],
                             "to": [{"file": {"path": "out.jsonl"}, **sink}]}}}


def leave_undelivered(weir):
    """One output waits for the sink relay/file."""
    weir.write("flow.yaml", relay())
    weir.write("in.jsonl", [])
    weir.run("run", "flow.yaml")
    weir.feed([reading("kiln", 1, 1)], "--data", "weir-data")


def test_a_renamed_flow_does_not_start_from_zero(weir):
    weir.feed([reading("kiln", 1, 4)])
    weir.configure(flow="power")
    refusal = weir.run(*TRIAL, stdin=[reading("kiln", 2, 1)], status=2).stderr
    assert "--rename energy=power" in refusal and "--forget energy" in refusal
    assert weir.inspect("checkpoints")[0]["flow"] == "energy"

    assert weir.feed([reading("kiln", 2, 1)], "--rename", "energy=power")[0]["payload"]["total"] == 5
    assert weir.feed([reading("kiln", 3, 1)], "--rename", "energy=power")[0]["payload"]["total"] == 6
    assert weir.inspect("checkpoints")[0]["flow"] == "power"
    weir.run("replay", "--verify")


def test_a_step_is_renamed_by_its_full_or_its_own_name(weir):
    weir.feed([reading("kiln", 1, 4)])
    weir.write("flow.yaml", with_step_named("sum"))
    assert "--rename energy/runningTotal=" in weir.run(*TRIAL, status=2).stderr
    weir.run(*TRIAL, "--rename", "energy/runningTotal=energy/typo", status=2)
    weir.run(*TRIAL, "--rename", "energy/runningTotal=energy/sum")
    weir.write("flow.yaml", with_step_named("add", flow="power"))
    weir.run(*TRIAL, "--rename", "sum=add", "--rename", "energy=power")
    row = weir.inspect("checkpoints")[0]
    assert (row["flow"], row["step"], row["total"]) == ("power", "add", 4)


def test_a_rename_never_overwrites_state(weir):
    config = totals_config()
    config["flows"].update(totals_config("power")["flows"])
    weir.write("flow.yaml", config)
    weir.feed([reading("kiln", 1, 4)])
    weir.configure(flow="power")
    assert "state of its own" in weir.run(*TRIAL, "--rename", "energy=power", status=2).stderr


def test_forget_gives_up_only_what_has_no_owner(weir):
    weir.feed([reading("kiln", 1, 4)])
    weir.run(*TRIAL, "--forget", "energy")
    assert weir.totals() == {"kiln": 4}
    weir.configure(flow="power")
    assert weir.feed([reading("kiln", 2, 1)], "--forget", "energy")[0]["payload"]["total"] == 1
    weir.run("replay", "--verify")


def test_initial_states_never_overwrite_stored_state(weir):
    weir.configure(initialStates=[initial_state("kiln", total=100)])
    weir.feed([reading("kiln", 1, 4)])
    weir.configure(initialStates=[initial_state("kiln", total=7), initial_state("press", total=2)])
    weir.feed([])
    assert weir.totals() == {"kiln": 104, "press": 2}


def test_each_record_replays_under_the_configuration_that_it_met(weir):
    weir.configure(newAssets="reject")
    weir.feed([reading("kiln", 1, 4)])
    weir.configure(newAssets="start")
    weir.feed([reading("kiln", 2, 1)])
    weir.feed([])
    (weir.folder / "flow.yaml").unlink()
    assert [line["payload"]["total"] for line in weir.run("replay").lines] == [1]
    assert [line["topic"] for line in weir.inspect("log", "--all")].count("$weir/config") == 2


def test_undelivered_output_needs_an_owner_and_follows_a_rename(weir):
    leave_undelivered(weir)
    weir.write("flow.yaml", relay(name="archive"))
    assert "1 undelivered output for sink" in weir.run("run", "flow.yaml", status=2).stderr
    weir.run("run", "flow.yaml", "--rename", "relay/file=relay/archive")
    assert [line["topic"] for line in weir.read("out.jsonl")] == [READINGS]


def test_undelivered_output_can_be_forgotten(weir):
    leave_undelivered(weir)
    weir.write("flow.yaml", relay(name="archive"))
    weir.run("run", "flow.yaml", "--forget", "relay/file")
    assert weir.read("out.jsonl") == []


def test_a_drained_sink_may_go_and_a_new_one_starts_at_the_end(weir):
    weir.write("flow.yaml", relay())
    weir.write("in.jsonl", [reading("kiln", 1, 1)])
    weir.run("run", "flow.yaml")
    weir.write("flow.yaml", relay(name="archive", file={"path": "archive.jsonl"}))
    weir.append("in.jsonl", [reading("kiln", 2, 1)])
    weir.run("run", "flow.yaml")
    assert [line["payload"]["sequence"] for line in weir.read("archive.jsonl")] == [2]
    assert [row["sink"] for row in weir.inspect("sinks")] == ["archive"]


def test_a_renamed_flow_without_state_does_not_read_its_input_again(weir):
    weir.write("flow.yaml", relay())
    weir.write("in.jsonl", [reading("kiln", 1, 1)])
    weir.run("run", "flow.yaml")
    weir.write("flow.yaml", relay("copy"))
    assert "--rename relay=copy" in weir.run("run", "flow.yaml", status=2).stderr
    weir.run("run", "flow.yaml", "--rename", "relay=copy")
    assert len(weir.read("out.jsonl")) == 1


def test_a_renamed_source_does_not_read_its_input_again(weir):
    config = relay()
    weir.write("flow.yaml", config)
    weir.write("in.jsonl", [reading("kiln", 1, 1)])
    weir.run("run", "flow.yaml")
    config["flows"]["relay"]["from"][0]["name"] = "export"
    weir.write("flow.yaml", config)
    assert "--rename relay/file=" in weir.run("run", "flow.yaml", status=2).stderr
    weir.run("run", "flow.yaml", "--rename", "relay/file=relay/export")
    assert len(weir.read("out.jsonl")) == 1


def test_a_rename_whose_old_name_is_used_again_is_not_ignored(weir):
    weir.feed([reading("kiln", 1, 4)])
    config = totals_config()
    config["flows"].update(totals_config("power")["flows"])
    weir.write("flow.yaml", config)
    assert "has both" in weir.run(*TRIAL, "--rename", "energy=power", status=2).stderr


def test_a_disabled_flow_keeps_its_state_and_takes_nothing(weir):
    weir.configure()
    service = weir.start("run", "flow.yaml")
    weir.append("in.jsonl", [reading("kiln", 1, 4)])
    wait_for(lambda: weir.read("out.jsonl"))
    service.stop()

    config = totals_config()
    config["flows"]["energy"]["enabled"] = False
    weir.write("flow.yaml", config)
    weir.append("in.jsonl", [reading("kiln", 2, 1)])
    weir.start("run", "flow.yaml").stop()
    assert weir.totals() == {"kiln": 4}

    weir.configure()
    weir.start("run", "flow.yaml")
    wait_for(lambda: [line["payload"]["total"] for line in weir.read("out.jsonl")] == [4, 5])
