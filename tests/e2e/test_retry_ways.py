"""weir retry and weir resend in flows that part, or that hold messages in a window."""
import pytest

from harness import envelope

SUM = [{"inputs": "v", "output": "sum", "expression": "sum($1)"}]
BROKEN = [{"inputs": "sum", "output": "sum"}]
MENDED = [{"inputs": "*", "output": "*"}]


def source(name, *to):
    return {"file": {"path": f"{name}.jsonl"}, "name": name, "to": list(to)}


def window(to="sums", **options):
    return {"window": {"count": 2, "accumulate": SUM, **options}, "to": to}


def mapping(rules, name="map", to="rows"):
    return {"map": rules, "name": name, "to": to}


def configure(weir, sources, *steps, sinks=("sums", "rows")):
    weir.write("flow.yaml", {"flows": {"f": {"from": sources, "steps": list(steps), "to": [
        {"file": {"path": f"{name}.jsonl", "topic": name}, "name": name} for name in sinks]}}})


def retry_then_close(weir):
    """The outputs of the retry, and of a second message, which fills the window."""
    weir.feed([])
    assert "1 accepted" in weir.run("retry", "--all").stdout
    outputs = weir.feed([envelope("t", {"v": 1})])
    weir.run("replay", "--verify")
    return [output["payload"] for output in outputs]


@pytest.mark.parametrize("first, second, steps", [
    ("window", "map", [mapping(MENDED)]),
    ("window", "other", [mapping(MENDED, "other")]),
    ("window", "rows", []),
    ("added", "map", [mapping(MENDED), mapping(MENDED, "added", "window")]),
], ids=["mended", "renamed", "removed", "a step added before the window"])
@pytest.mark.parametrize("too_early", [False, True])
def test_a_window_beside_the_step_that_refused_counts_once(weir, first, second, steps, too_early):
    configure(weir, [source("in", "window", "map")], window(), mapping(BROKEN))
    assert weir.feed([envelope("t", {"v": 5})]) == []
    if too_early:
        assert "1 rejected again" in weir.run("retry", "--all").stdout
    configure(weir, [source("in", first, second)], window(), *steps)
    assert retry_then_close(weir) == [{"v": 5}, {"sum": 6}, {"v": 1}]


def test_so_does_one_that_leads_to_that_step(weir):
    for rules in (BROKEN, MENDED):
        configure(weir, [source("in", "window", "map")], window("map"), mapping(rules), sinks=["rows"])
        weir.feed([envelope("t", {"v": 5})] if rules is BROKEN else [])
    assert retry_then_close(weir) == [{"v": 5}, {"sum": 6}, {"v": 1}]


def test_so_does_one_behind_another_source(weir):
    for rules in (BROKEN, MENDED):
        configure(weir, [source("a", "window"), source("b", "map")], window(), mapping(rules))
        weir.feed([envelope("t", {"v": 5})] if rules is BROKEN else [])
    assert retry_then_close(weir) == [{"v": 5}, {"sum": 6}, {"v": 1}]


@pytest.mark.parametrize("kept", [True, False])
def test_a_resent_window_never_takes_the_topic_of_the_message_that_closed_it(weir, kept):
    sinks = [{"file": {"path": "a.jsonl", "topic": "${inputTopic}" if kept else "sums"}}]
    config = {"flows": {"f": {"from": [{"file": {"path": "in.jsonl"}}], "to": sinks,
                              "steps": [{"window": {"every": "1s", "accumulate": SUM}}]}}}
    weir.write("flow.yaml", config)
    weir.run("run", "flow.yaml", "--input", "-",
             stdin=[envelope("kiln", {"v": 1}, at=1), envelope("press", {"v": 2}, at=1000)])
    sinks.append({"file": {"path": "b.jsonl", "topic": "late/${inputTopic}"}, "name": "late"})
    weir.write("flow.yaml", config)
    weir.run("run", "flow.yaml", "--input", "-")
    result = weir.run("resend", "late", status=0 if kept else 1)
    assert kept or "${inputTopic}" in result.stderr
    weir.run("run", "flow.yaml", "--input", "-")
    assert [output["topic"] for output in weir.read("b.jsonl")] == ["late/kiln"] * kept
