"""Dataflow resources and native wiring, as they run. The unit tests hold the tables of bad documents."""
import pytest

from harness import ROOT, envelope

BODY = {"mode": "Enabled", "operations": [
    {"operationType": "Source", "sourceSettings": {"endpointRef": "default", "assetRef": "kiln"}},
    {"operationType": "BuiltInTransformation", "builtInTransformationSettings": {
        "map": [{"inputs": ["heat"], "output": "hot", "expression": "cToF($1)"},
                {"inputs": [], "output": "$metadata.user_property.unit", "expression": '"F"'}],
        "filter": [{"inputs": ["heat"], "expression": "$1 < 0"}]}},
    {"operationType": "Destination", "destinationSettings": {
        "endpointRef": "default", "dataDestination": "clean/${inputTopic.3}", "headers": [
            {"actionType": "AddIfNotPresent", "key": "unit", "value": "K"},
            {"actionType": "AddOrReplace", "key": "site", "value": "north"},
            {"actionType": "Remove", "key": "trace"}]}}]}
KILN = "azure-iot-operations/data/kiln"

SPELLINGS = {
    "kilns.json": BODY,
    "manifest.yaml": {"apiVersion": "connectivity.iotoperations.azure.com/v1", "kind": "Dataflow",
                      "metadata": {"name": "kilns"}, "spec": {**BODY, "profileRef": "default"}, "status": {}},
    "shown.json": {"name": "kilns", "id": "/x", "type": "microsoft.iotoperations/instances/dataflows",
                   "extendedLocation": {"name": "x"}, "systemData": {},
                   "properties": {**BODY, "provisioningState": "Succeeded", "requestDiskPersistence": None}},
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_dataflow_runs_in_each_spelling(weir, name):
    weir.write(name, SPELLINGS[name])
    messages = [envelope(KILN, {"heat": heat}, userProperties={"site": "south", "trace": "1"})
                for heat in (-1, 100, True)]
    [output] = weir.feed(messages, config=name)
    assert (output["topic"], output["payload"]) == ("clean/kiln", {"hot": 212})
    assert output["userProperties"] == {"site": "north", "unit": "F"}
    assert [(reject["flow"], reject["step"]) for reject in weir.inspect("rejects")] == [("kilns", "drop")]


def test_a_disabled_dataflow_takes_nothing(weir):
    weir.write("flow.yaml", {**BODY, "mode": "disabled"})
    assert "disabled" in weir.run("check", "--flows-only", "flow.yaml").stdout


def test_the_example_sorts_readings_and_delivers_its_rejects(weir):
    weir.write("flow.yaml", (ROOT / "docs/examples/sorting.yaml").read_text())
    weir.write("readings.jsonl", [envelope("kilns/a", {"heat": heat}) for heat in (950, -1, 20, True)])
    weir.run("run", "flow.yaml")
    [alarm], [rest], [reject] = (weir.read(f"{name}.jsonl") for name in ("alarms", "normal", "rejects"))
    assert (alarm["payload"], alarm["userProperties"]) == ({"fahrenheit": 1742}, {"site": "north"})
    assert rest["payload"] == {"heat": 20} and reject["payload"] == {"heat": True}
    assert {key: reject["userProperties"][f"weir-{key}"] for key in ("step", "reason", "topic")} == {
        "step": "kilns/drop", "reason": "ruleFailed", "topic": "kilns/a"}


def test_misfits_take_the_false_port_and_every_edge_gets_a_copy(weir):
    def node(name, kind, **settings):
        return {"name": name, "nodeType": kind, f"{kind.lower()}Settings": settings}

    rules = '{"branch": {"inputs": ["heat"], "expression": "$1 > 900"}, "validateSchema": true}'
    edges = [("in", "hot"), ("hot.output.true", "alarms"), ("hot.output.true", "join"), ("join", "alarms"),
             ("hot.output.false", "rest")]
    weir.write("schemas/reading.json", {"type": "object", "properties": {"heat": {"type": "integer"}}})
    weir.write("flow.yaml", {
        "nodes": [node("in", "Source", endpointRef="e", dataSources=["in"]),
                  node("hot", "Graph", artifact="a/graph-dataflow-branch:1.1.0",
                       configuration=[{"key": "rules", "value": rules}]),
                  node("join", "Graph", artifact="a/graph-dataflow-concatenate:1.0.0"),
                  *(node(name, "Destination", endpointRef="e", dataDestination=name)
                    for name in ("alarms", "rest"))],
        "nodeConnections": [{"from": {"name": start, "schema": {"schemaRef": "aio-sr://n/reading:1"}},
                             "to": {"name": end}} for start, end in edges]})
    outputs = weir.feed([envelope("in", {"heat": heat}) for heat in (950, 20, 950.5)])
    assert [output["topic"] for output in outputs] == ["alarms", "alarms", "rest", "rest"]


def test_kafka_needs_no_cluster_where_it_is_replaced(weir):
    weir.write("flow.yaml", {"flows": {"f": {
        "from": {"kafka": {"brokers": "127.0.0.1:1", "topics": ["in"], "group": "g"}},
        "to": {"kafka": {"brokers": "127.0.0.1:1", "topic": "out", "key": "${payload.a}"}}}}})
    assert [output["topic"] for output in weir.feed([envelope("in", 1)])] == ["out"]


@pytest.mark.parametrize("flags", [[], ["--input", "-"]], ids=["live", "replaced"])
def test_a_password_that_a_step_refers_to_never_reaches_the_store(weir, flags):
    weir.write("flow.yaml", {"flows": {"f": {
        "from": {"mqtt": {"url": "mqtt://127.0.0.1:1", "topics": "a", "password": "${env:WORD}"}},
        "steps": {"keep": {"inputs": ["pin"], "expression": '$1 == "${env:WORD}"'}},
        "to": {"file": {"path": "-"}}}}})
    said = weir.run("run", "flow.yaml", *flags, env={"WORD": "hunter2"}, status=2).stderr
    assert "the log would hold it" in said and "hunter2" not in said and not weir.data.exists()
