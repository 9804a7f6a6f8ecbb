"""The readings that every contestant gets, and the check of what it made of them."""
import json
import random
import uuid
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

ASSETS = 1000
READINGS_TOPIC = "factory/total-readings"
TOTALS_TOPIC = "factory/totals"

# For peers that add in floating point.
FLOAT_TOLERANCE = Decimal("1e-6")


@dataclass
class Workload:
    lines: list[str]
    totals: dict[str, Decimal]  # after each reading, by its messageId

    def describe(self) -> str:
        size = sum(map(len, self.lines)) / len(self.lines)
        return f"{len(self.lines):,} readings of {size:.0f} bytes, {ASSETS:,} assets"

    def check(self, name: str, outputs: Path, tolerance: Decimal = Decimal(0)) -> None:
        """Exits unless every reading has exactly one output, bare or in an envelope, with the right total."""
        missing = dict(self.totals)
        with open(outputs) as lines:
            for line in lines:
                output = json.loads(line, parse_float=Decimal)
                output = output.get("payload", output)
                expected = missing.pop(output["messageId"], None)
                if expected is None or abs(output["total"] - expected) > tolerance:
                    raise SystemExit(f"{name} wrote a repeated or wrong total (expected {expected}): {line}")
        if missing:
            raise SystemExit(f"{name} left out {len(missing):,} outputs")


def generate(count: int) -> Workload:
    rng = random.Random(1)
    workload = Workload([], {})
    state: dict[str, tuple[int, Decimal]] = {}
    for _ in range(count):
        asset = f"meter-{rng.randrange(ASSETS):04}"
        message_id = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        value = Decimal(rng.randrange(100_000)).scaleb(-3)
        sequence, total = state.get(asset, (0, Decimal(0)))
        state[asset] = sequence + 1, total + value
        workload.totals[message_id] = total + value
        workload.lines.append(f'{{"kind":"reading","assetId":"{asset}","messageId":"{message_id}",'
                              f'"sequence":{sequence + 1},"epoch":0,"value":{value},"units":"kWh"}}\n')
    return workload


def write_weir_config(folder: Path, source: object, sink: object) -> Path:
    """A running total with every other setting at its default."""
    flow = {"from": [source], "steps": [{"runningTotal": {"readings": READINGS_TOPIC}}], "to": [sink]}
    path = folder / "flow.yaml"
    path.write_text(json.dumps({"flows": {"energy": flow}}))
    return path
