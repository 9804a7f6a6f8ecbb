"""Datasets: from files, changed live, and as a replay sees them."""
import base64
import random
import re
import shlex
import shutil

import pytest

from harness import ROOT, envelope, to_lines, wait_for
from test_salvage import piece_key, salvage, spoil

FILE = "datasets/meters.jsonl"


def configure(weir, name="flow.yaml", key="meters", **storage):
    weir.write(name, {"storage": {"linger": "5ms", **storage}, "flows": {"f": {
        "from": [{"file": {"path": "in.jsonl", "follow": True}}],
        "steps": [{"map": {
            "datasets": [{"key": f"{key} as m", "inputs": ["id", "$context.id"], "expression": "$1 == $2"}],
            "rules": [{"inputs": ["$context(m).line"], "output": "line"}]}}],
        "to": [{"file": {"path": "out.jsonl"}}]}}})


def rows(line):
    return [{"id": 1, "line": line}]


def noise(seed, size):
    return base64.b64encode(random.Random(seed).randbytes(size * 3 // 4)).decode()


def ask(weir, status=0):
    return weir.run("run", "flow.yaml", "--input", "-", "--output", "-", stdin=[envelope("t", {"id": 1})],
                    status=status)


def lines_of(outputs):
    return [output["payload"].get("line") for output in outputs]


def put(weir, content, *args, key="meters", status=0):
    return weir.run("dataset", "put", key, "-", *args, stdin=content, status=status)


def versions(weir):
    return [row for row in weir.inspect("log", "--all") if row["topic"] == "$weir/dataset"]


@pytest.fixture
def plant(weir):
    configure(weir)
    weir.write(FILE, rows("a"))
    return weir


def test_live_changes_survive_a_crash_and_replay_as_they_ran(plant):
    def deliver(*ids):
        count = len(plant.read("out.jsonl")) + len(ids)
        plant.append("in.jsonl", [envelope("t", {"id": number}) for number in ids])
        wait_for(lambda: len(plant.read("out.jsonl")) == count)

    service = plant.start("run", "flow.yaml")
    deliver(1, 2)
    large = [{"id": number, "line": f"b{number}"} for number in range(30000)]
    done = put(plant, large, "--json").lines[0]
    assert done.items() >= {"changed": True, "rows": 30000, "used": True}.items()
    assert put(plant, large, "--json").lines == [{**done, "changed": False}]
    assert "stdin:2: not JSON" in put(plant, [{"id": 1}, "{oops}"], status=2).stderr
    deliver(1, 29999)
    service.kill()

    service = plant.start("run", "flow.yaml")
    assert f'30000 rows, as put at offset {done["offset"]}' in service.stderr
    deliver(2)
    put(plant, "[]")
    deliver(1)
    service.stop()
    assert lines_of(plant.read("out.jsonl")) == ["a", None, "b1", "b29999", "b2", None]

    shutil.rmtree(plant.folder / "datasets")
    assert plant.run("replay").lines == plant.read("out.jsonl")
    assert "6 inputs" in plant.run("replay", "--verify").stdout
    assert plant.run("dataset", "get", "meters", "--at", done["offset"]).lines == large
    assert plant.run("dataset", "get", "meters", "--at", done["offset"] - 1).lines == rows("a")
    shown = [row["payload"] for row in plant.inspect("log") if row["topic"] == "$weir/dataset"]
    assert shown == [{"key": "meters", "rows": 30000, "bytes": len(to_lines(large))},
                     {"key": "meters", "rows": 0, "bytes": 0}]


def test_a_file_is_logged_only_when_it_has_changed(plant):
    assert "1 row from datasets/meters.jsonl" in ask(plant).stderr
    put(plant, rows("b"))
    plant.write(FILE, '\ufeff\r\n{ "id": 1, "line": "a" }')
    assert lines_of(ask(plant).lines) == ["b"] and len(versions(plant)) == 2

    plant.write(FILE, rows("c"))
    changed = ask(plant)
    assert lines_of(changed.lines) == ["c"] and "replaces the version that was put" in changed.stderr
    plant.write(FILE, '{"id": 1, "li')
    broken = ask(plant)
    assert lines_of(broken.lines) == ["c"] and "meters.jsonl:1: not JSON" in broken.stderr
    plant.write(FILE, "\n")
    assert lines_of(ask(plant).lines) == ["c"]
    (plant.folder / FILE).unlink()
    assert lines_of(ask(plant).lines) == ["c"] and len(versions(plant)) == 3
    plant.run("check", "flow.yaml")
    listed = plant.run("dataset", "list", "--json").lines
    assert [(row["key"], row["rows"], row["origin"]) for row in listed] == [("meters", 1, "file")]


@pytest.mark.parametrize("content, message", [
    (None, "there is no file datasets/meters.jsonl"),
    ('{"id":1}\n\n{"id":}\n', "meters.jsonl:3: not JSON"),
    ('{"id":1}\n7\n', "meters.jsonl:2: a row must be an object, not a number"),
    ('{\r\n"id":1\r\n}', "meters.jsonl:1: a row must be on one line"),
    ('[\n{"id":1},\n{"id":2}\n', "meters.jsonl:4: the array of rows is not closed"),
    ('[\n{"id":1}\n{"id":2}\n]', "meters.jsonl:3: not JSON"),
    ('{"id":1}'.encode("utf-16"), "UTF-16"),
    ('{"id":"%s"}' % ("x" * (1 << 20)), "meters.jsonl:1: a row is over the limit"),
], ids=lambda value: str(value)[:20])
def test_a_bad_file_is_a_load_error(weir, content, message):
    configure(weir)
    if content is not None:
        weir.write(FILE, content)
    assert message in ask(weir, status=2).stderr and not weir.data.exists()


def test_a_key_that_neither_the_folder_nor_the_store_has_changes_nothing(plant):
    ask(plant)
    before = plant.inspect("log", "--all")
    plant.write("secret.jsonl", rows("s"))
    configure(plant, key="../secret")
    assert "names no file inside datasets" in ask(plant, status=2).stderr
    assert "names no file inside datasets" in plant.run("check", "flow.yaml", status=2).stderr
    assert plant.inspect("log", "--all") == before


def test_rows_can_come_before_the_first_run(weir):
    configure(weir)
    put(weir, rows("a"), status=1)
    assert "stdin:1: it is empty" in put(weir, "", status=2).stderr
    array = '\ufeff[\r\n {\r\n  "id": 1,\r\n  "line": "a]\\"},"\r\n },\r\n {"id": 1.50}\r\n]'
    assert "created a new store" in put(weir, array, "--data", "weir-data").stderr
    assert weir.run("dataset", "get", "meters").stdout == '{"id":1,"line":"a]\\"},"}\n{"id":1.50}\n'
    assert lines_of(ask(weir).lines) == ['a]"},']
    weir.run("replay", "--verify")


def test_only_a_dataset_that_nothing_reads_can_be_deleted(plant):
    ask(plant)
    assert "no step" in put(plant, rows("b"), key="spare").stderr
    assert 'step "f/map" reads' in plant.run("dataset", "delete", "meters", status=1).stderr
    assert "is deleted" in plant.run("dataset", "delete", "spare").stdout
    assert "there is no dataset" in plant.run("dataset", "get", "spare", status=1).stderr
    plant.run("replay", "--verify")


def test_a_trial_sees_the_logged_rows_unless_it_is_given_others(plant):
    def trial(*args, key="meters"):
        configure(plant, "trial.yaml", key)
        return lines_of(plant.run("replay", "--config", "trial.yaml", *args).lines)

    ask(plant)
    put(plant, rows("b"))
    put(plant, rows("late"), key="later")
    ask(plant)
    for name in (FILE, "datasets/later.jsonl", "datasets/new.jsonl"):
        plant.write(name, rows("file"))
    assert trial() == ["a", "b"]
    assert trial(key="later") == ["late", "late"]
    assert trial(key="new") == trial("--datasets", "datasets") == ["file", "file"]
    assert trial("--datasets", ".") == ["a", "b"]


def test_rows_outlive_their_record_and_keep_to_the_budget(plant):
    configure(plant, maxBytes="2MiB")
    ask(plant)
    put(plant, rows("b"))
    refused = put(plant, [{"id": noise(0, 300000)}], status=2)
    assert "over an eighth of storage.maxBytes" in refused.stderr
    plant.feed([envelope("t", {"id": 1, "note": noise(n, 8000)}) for n in range(600)])
    assert versions(plant) == []
    assert lines_of(ask(plant).lines) == ["b"]
    plant.run("replay", "--verify")
    assert set(lines_of(plant.run("replay", "--config", "flow.yaml").lines)) == {"b"}


def test_a_full_store_refuses_a_put_and_carries_on(plant):
    configure(plant, maxBytes="2MiB")
    (plant.folder / "out.jsonl").symlink_to("/dev/full")
    plant.write("in.jsonl", [envelope("t", {"id": 1, "note": noise(n, 8000)}) for n in range(600)])
    service = plant.start("run", "flow.yaml")
    service.wait_for_line("Sources are paused")
    assert "the log is full" in put(plant, rows("b"), status=1).stderr
    assert plant.run("dataset", "get", "meters").lines == rows("a")
    service.kill()


@pytest.mark.parametrize("checkpoint_too", [False, True])
def test_a_salvage_counts_no_record_under_rows_that_it_did_not_meet(plant, checkpoint_too):
    service = plant.start("run", "flow.yaml")
    offset = put(plant, rows("b"), "--json").lines[0]["offset"]
    plant.append("in.jsonl", [envelope("t", {"id": 1})])
    wait_for(lambda: plant.read("out.jsonl"))
    service.kill()
    spoil(plant, piece_key(offset + 1))
    if checkpoint_too:
        spoil(plant, piece_key(3))  # each checkpoint has two pages
    said = salvage(plant)
    assert (f"lost: the configuration for offsets {offset + 1}" in said) == checkpoint_too, said
    assert plant.run("dataset", "get", "meters").lines == rows("a" if checkpoint_too else "b")


def test_the_manuals_examples_print_what_it_shows(weir):
    manual = (ROOT / "docs/datasets.md").read_text()
    shutil.copytree(ROOT / "docs/examples/datasets", weir.folder, dirs_exist_ok=True)
    assert (weir.folder / "flow.yaml").read_text() in manual
    for words, shown in re.findall(r"^\$ weir (.*)\n((?:[^$`].*\n)*)", manual, re.M):
        assert weir.run(*shlex.split(words)).stdout == shown, words
    assert weir.read("out.jsonl")[0]["payload"] == {"meter": "kiln", "kwh": 1.5}
