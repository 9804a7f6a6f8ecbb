"""`weir test`: the conformance cases, and the runner's own judgement."""
from pathlib import Path

import pytest

from harness import envelope, reading, totals_config

ROOT = Path(__file__).resolve().parents[2]
PASS_THROUGH = {"flows": {"f": {"from": [{"mqtt": {"topics": "a"}}], "to": [{"mqtt": {"topic": "a"}}]}}}


def write_case(weir, inputs, expected, config=PASS_THROUGH, folder="case"):
    weir.write(f"{folder}/flow.yaml", config)
    weir.write(f"{folder}/input.jsonl", inputs)
    weir.write(f"{folder}/expected.jsonl", expected)


@pytest.mark.parametrize("flags", [[], ["--restart"]], ids=["straight", "restart"])
@pytest.mark.parametrize("folder", ["tests/conformance", "docs/examples/azure"])
def test_every_case_passes(weir, folder, flags):
    count = len(list((ROOT / folder).rglob("expected.jsonl")))
    result = weir.run("test", ROOT / folder, *flags, status=None)
    assert (result.status, result.stdout.splitlines()[-1]) == (0, f"{count} passed, 0 failed"), result.stdout


@pytest.mark.parametrize("actual, expected, passes", [
    ('{"a":1,"b":[22,"\\u00e9"]}', '{"b":[22.0,"é"],"a":1}', True),
    ("0.30000000000000004", "0.3", True),
    ("1.0000000000000001e21", "1e21", True),
    ("9007199254740993", "9007199254740993.0", True),
    ("0.3", "0.30001", False),
    ("10000000000", "10000000001", False),
    ("9007199254740993", "9007199254740992.0", False),
    ("9007199254740993.5", "9007199254740993.25", False),
    ("1e999", "2e999", False),
    ("[1,2]", "[2,1]", False),
    ('{"a":1,"b":null}', '{"a":1}', False),
    ('{"a":1}', '{"b":1}', False),
    ('"1"', "1", False),
    ("true", "false", False),
])
def test_payloads_compare_as_values(weir, actual, expected, passes):
    write_case(weir, *([f'{{"topic":"a","payload":{payload}}}'] for payload in (actual, expected)))
    weir.run("test", "case", status=0 if passes else 1)


@pytest.mark.parametrize("members, passes", [
    ({}, True),
    ({"userProperties": {"y": "2", "x": "1"}, "contentType": "t"}, True),
    ({"userProperties": {"x": "1"}}, False),
    ({"userProperties": {}}, False),
    ({"contentType": "u"}, False),
    ({"retain": True}, False),
    ({"topic": "b"}, False),
])
def test_other_members_compare_where_they_are_expected(weir, members, passes):
    message = envelope("a", 1, userProperties={"x": "1", "y": "2"}, contentType="t")
    write_case(weir, [message], [{**envelope("a", 1), **members}])
    weir.run("test", "case", status=0 if passes else 1)


def test_failures_show_both_sides_and_the_rest_still_run(weir):
    one, two = envelope("a", 1), envelope("a", 2)
    write_case(weir, [one], [two], folder="cases/differs")
    write_case(weir, [one, two], [one], folder="cases/more/extra")
    write_case(weir, [one], [one, two], folder="cases/more/missing")
    write_case(weir, [one, "{"], [one], folder="cases/broken")
    write_case(weir, [], [], config="flow: {}", folder="cases/misconfigured")
    write_case(weir, [envelope("unrouted", 1), one], [one], folder="cases/right")
    (weir.folder / "cases/circle").symlink_to(".")
    said = weir.run("test", "cases", status=1).stdout
    assert 'expected: {"topic":"a","payload":2}\n    actual:   {"topic":"a","payload":1}' in said
    assert "expected: nothing" in said and "actual:   nothing" in said
    assert "cases/broken/input.jsonl:2: " in said and "cases/misconfigured/flow.yaml:1:1: " in said
    assert said.endswith("ok   cases/right\n1 passed, 5 failed\n")


def test_rejects_must_be_declared(weir):
    write_case(weir, [reading("kiln", 1, 2)], [], totals_config(newAssets="reject"))
    said = weir.run("test", "case", status=1).stdout
    assert "rejects: expected 0, actual 1" in said and "uninitializedAsset" in said
    weir.write("case/case.json", {"rejected": 1})
    weir.run("test", "case")


def test_a_case_saved_on_windows_passes(weir):
    lines = '\ufeff{"topic":"a","payload":1}\r\n \r\n\r\n{"topic":"a","payload":2}'
    write_case(weir, lines, lines)
    weir.run("test", "case")


def test_no_case_is_bad_usage(weir):
    weir.write("empty/notes.txt", "")
    assert "there is no case in empty" in weir.run("test", "empty", status=2).stderr
    assert "cannot read absent" in weir.run("test", "absent", status=2).stderr
