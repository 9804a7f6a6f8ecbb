"""Node-RED with a running total in a function node. Its totals are floats, and are kept only in memory."""
import json
import subprocess
import sys
from pathlib import Path

from measure import SCRATCH
from workload import READINGS_TOPIC, TOTALS_TOPIC

VERSION = "4.1.18"
HOME = SCRATCH / "node-red"
PACKAGE = HOME / "node_modules" / "node-red"

RUNNING_TOTAL = """
const reading = msg.payload;
const before = context.get(reading.assetId) || {total: 0, stateVersion: 0, lastSequence: 0};
if (reading.sequence <= before.lastSequence) return null;
const state = {total: before.total + reading.value, stateVersion: before.stateVersion + 1,
               lastSequence: reading.sequence};
context.set(reading.assetId, state);
Object.assign(reading, state, {kind: "total", emittedAtMs: Date.now()});
return msg;
"""


def install() -> None:
    manifest = PACKAGE / "package.json"
    if not manifest.exists() or json.loads(manifest.read_text())["version"] != VERSION:
        HOME.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", str(HOME), "--ignore-scripts", "--no-audit",
                        "--no-fund", "--loglevel=error", f"node-red@{VERSION}"],
                       check=True, stdout=sys.stderr)


def prepare(folder: Path, port: int) -> list[str | Path]:
    """Writes its flow and settings, and returns the command. With no editor it listens on no port."""
    nodes: list[dict[str, object]] = [
        {"id": "tab", "type": "tab"},
        {"id": "broker", "type": "mqtt-broker", "broker": "127.0.0.1", "port": port, "clientid": "node-red",
         "cleansession": False},
        {"id": "in", "z": "tab", "type": "mqtt in", "broker": "broker", "topic": READINGS_TOPIC, "qos": "1",
         "datatype": "json", "wires": [["total"]]},
        {"id": "total", "z": "tab", "type": "function", "func": RUNNING_TOTAL, "outputs": 1,
         "wires": [["out"]]},
        {"id": "out", "z": "tab", "type": "mqtt out", "broker": "broker", "topic": TOTALS_TOPIC, "qos": "1",
         "wires": []},
    ]
    # A node without a place in the editor is taken for a configuration node.
    for node in nodes:
        if "z" in node:
            node.update(x=0, y=0)
    settings = {"uiHost": "127.0.0.1", "httpAdminRoot": False, "httpNodeRoot": False, "disableEditor": True,
                "credentialSecret": False}
    (folder / "flows.json").write_text(json.dumps(nodes))
    (folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)};")
    return ["node", PACKAGE / "red.js", "--no-telemetry", "--userDir", folder, "--settings",
            folder / "settings.js", "flows.json"]
