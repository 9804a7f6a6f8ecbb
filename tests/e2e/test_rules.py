"""The examples in docs/rules.md run, and random maps agree with a slow and literal model of that page."""
import copy
import random
import re
import textwrap
from pathlib import Path

import pytest
from harness import envelope, from_json

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "rules.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.S)
ENDS = "flows:\n  f:\n    from: [file: {path: in}]\n    to: [file: {path: out}]\n    steps:\n"


def test_every_example_is_found():
    assert len(EXAMPLES) == PAGE.count("```yaml") > 0


@pytest.mark.parametrize("steps, table", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_page_shows_what_weir_does(weir, steps, table):
    weir.write("flow.yaml", ENDS + textwrap.indent(steps, " " * 6))
    weir.write("datasets/assets.jsonl", re.findall(r"has the row `(.*?)`", PAGE))
    payloads, results = zip(*(re.split(r" +-> +", line) for line in table.splitlines()))
    outputs = weir.feed([envelope("t", from_json(payload)) for payload in payloads])
    assert [output["payload"] for output in outputs] == [from_json(r) for r in results if r.startswith("{")]
    assert [re.sub(r"^line .*?: ", "", reject["detail"]) for reject in weir.inspect("rejects")] == [
        result.removeprefix("rejected: ") for result in results if result.startswith("rejected: ")]


MISSING = object()
KEYS = "abc"


def get(value, path):
    for key in path:
        value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
    return value


def put(root, path, value):
    for key in path[:-1]:
        if not isinstance(root.get(key), dict):
            root[key] = {}
        root = root[key]
    root[path[-1]] = copy.deepcopy(value)


def paths(value, start=()):
    for key, member in value.items() if isinstance(value, dict) else ():
        yield (*start, key)
        yield from paths(member, (*start, key))


def fill(pattern, capture):
    return tuple(key for segment in pattern for key in (capture if segment == "*" else [segment]))


def captures(pattern, payload):
    star = pattern.index("*")
    for path in paths(payload):
        capture = path[star:len(path) - (len(pattern) - star - 1)]
        if len(path) >= len(pattern) and fill(pattern, capture) == path:
            yield capture


def is_leaf(value):
    return not isinstance(value, dict) or not value


def covers(parents, path):
    return any(path[:len(parent)] == parent for parent in parents)


def instances(inputs, payload):
    """Each as (capture, the paths that it reads)."""
    patterns = [path for path in inputs if "*" in path]
    for capture in captures(patterns[0], payload) if patterns else [()]:
        values = [get(payload, fill(pattern, capture)) for pattern in patterns]
        if MISSING not in values and all(map(is_leaf, values[:1])):
            yield capture, [fill(path, capture) for path in inputs]


def classic_map(rules, payload):
    removed = [fill(path, capture) for inputs, output in rules if not output for path in inputs
               for capture in (captures(path, payload) if "*" in path else [()])]
    survivors = []
    for number, (inputs, output) in reversed(list(enumerate(rules))):
        for capture, reads in instances(inputs, payload) if output else ():
            is_removed = any("*" in path and covers(removed, read) for path, read in zip(inputs, reads))
            is_specialised = any(later > number and rank < len(capture) and all(covers(its, r) for r in reads)
                                 for later, rank, its, _ in survivors)
            if not is_removed and not is_specialised and get(payload, reads[0]) is not MISSING:
                survivors.append((number, len(capture), reads, fill(output, capture)))
    result = {}
    for _, _, reads, target in sorted(survivors, key=lambda survivor: (-survivor[1], survivor[0])):
        put(result, target, get(payload, reads[0]))
    return result


def graph_map(rules, payload):
    """None for a reject."""
    result = {}
    for inputs, output in rules:
        for path in () if output else inputs:
            if isinstance(parent := get(result, path[:-1]), dict):
                parent.pop(path[-1], None)
        for capture, reads in sorted(instances(inputs, payload), key=lambda i: -len(i[0])) if output else ():
            if get(payload, reads[0]) is MISSING:
                return None
            put(result, fill(output, capture), get(payload, reads[0]))
    return result


def random_payload(rng, depth=3):
    return {key: random_payload(rng, depth - 1) if depth > 1 and rng.random() < 0.6 else rng.randrange(1000)
            for key in rng.sample(KEYS, rng.choice([0, 2, 3, 3, 3]))}


def random_path(rng, wild):
    path = rng.choices(KEYS, k=rng.choice([0, 0, 1, 1, 2] if wild else [1, 1, 2, 3]))
    if wild:
        path.insert(rng.randint(0, len(path)), "*")
    return tuple(path)


def random_rule(rng, wild, may_remove):
    inputs = [random_path(rng, wild)] + [random_path(rng, wild and rng.random() < 0.6)
                                         for _ in range(rng.choice([0, 0, 1, 2]))]
    rng.shuffle(inputs)
    return inputs, () if may_remove and rng.random() < 0.25 else random_path(rng, wild)


@pytest.mark.parametrize("dialect, model", [("classic", classic_map), ("graph", graph_map)])
def test_random_maps_agree_with_the_model(weir, dialect, model):
    rng = random.Random(1)
    flows, inputs, expected = {}, [], {}
    for number in range(200):
        rules = [random_rule(rng, i == 0 or (dialect == "classic" and rng.random() < 0.5), may_remove=i > 0)
                 for i in range(rng.randint(1, 5))]
        written = [{"inputs": list(map(".".join, paths)), "output": ".".join(out)} for paths, out in rules]
        flows[f"f{number}"] = {"from": [{"mqtt": {"url": "mqtt://localhost", "topics": [f"{number}/#"]}}],
                               "steps": [{"map": {"dialect": dialect, "rules": written}}],
                               "to": [{"file": {"path": f"out{number}"}}]}
        for i in range(10):
            inputs.append(envelope(f"{number}/{i}", random_payload(rng)))
            expected[f"{number}/{i}"] = model(rules, inputs[-1]["payload"])
    weir.write("flow.yaml", {"flows": flows})
    outputs = {output["topic"]: output["payload"] for output in weir.feed(inputs)}
    assert sum(map(bool, outputs.values())) > len(inputs) / 4
    for message in inputs:
        flow = flows["f" + message["topic"].split("/")[0]]
        assert outputs.get(message["topic"]) == expected[message["topic"]], (flow["steps"], message)
