"""Enrich, filter and map, file to file, against the running total and against a small dataset."""
import json
import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench_file import run, run_weir
from measure import CPU, WEIR, Figures, Size, compete, parse_size, print_target, scratch_folder
from workload import READINGS_TOPIC, generate

SMALL, LARGE = 100, 100_000

DATASETS = [{"key": "assets", "inputs": ["$source.assetId", "$context.id"], "expression": "$1 == $2"}]
FILTER = [{"inputs": ["value", "$context(assets).limit"], "expression": "$1 > $2"}]
MAP = [{"inputs": ["*"], "output": "*"},
       {"inputs": ["value", "$context(assets).factor"], "expression": "$1 * $2", "output": "value"},
       {"inputs": ["value"], "expression": 'if($1 > 50, "high", "normal")', "output": "load"},
       {"inputs": ["$context(assets).site"], "output": "asset.site"},
       {"inputs": ["epoch"], "output": ""}]


@dataclass
class Plant:
    """Every row is some readings' asset, in random order, so that a large dataset misses the CPU's caches."""
    folder: Path
    rows: dict[str, dict[str, Any]]
    count: int

    def expected(self) -> Iterator[dict[str, Any]]:
        with open(self.folder / "readings.jsonl") as lines:
            for reading in map(json.loads, lines):
                row, value = self.rows[reading["assetId"]], reading["value"]
                del reading["epoch"]
                if value <= row["limit"]:
                    yield {**reading, "value": value * row["factor"],
                           "load": "high" if value > 50 else "normal", "asset": {"site": row["site"]}}

    def check(self, outputs: Path) -> None:
        with open(outputs) as lines:
            for line, expected in zip(lines, self.expected(), strict=True):
                output = json.loads(line)
                if output.get("payload", output) != expected:
                    raise SystemExit(f"weir wrote {line}in place of {expected}")


def build_plant(folder: Path, row_count: int, count: int) -> Plant:
    rng = random.Random(1)
    names = [f"meter-{number:06}" for number in range(row_count)]
    rows = {name: {"id": name, "site": f"hall-{rng.randrange(40)}", "factor": rng.randrange(900, 1100) / 1000,
                   "limit": rng.randrange(96, 100), "model": "EM-340"} for name in names}
    (folder / "datasets").mkdir(parents=True)
    with open(folder / "datasets" / "assets.jsonl", "w") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows.values())
    with open(folder / "readings.jsonl", "w") as lines:
        for number in range(count):
            lines.write(f'{{"kind":"reading","assetId":"{rng.choice(names)}",'
                        f'"messageId":"{uuid.UUID(int=rng.getrandbits(128), version=4)}",'
                        f'"sequence":{number // 1000 + 1},"epoch":0,'
                        f'"value":{rng.randrange(100_000) / 1000:.3f},"units":"kWh"}}\n')
    return Plant(folder, rows, count)


def run_flow(plant: Plant, dialect: str, folder: Path) -> Figures:
    steps = [{step: {"datasets": DATASETS, "dialect": dialect, "rules": rules}}
             for step, rules in {"drop": FILTER, "map": MAP}.items()]
    flow = {"from": [{"file": {"path": str(plant.folder / "readings.jsonl"), "topic": READINGS_TOPIC}}],
            "steps": steps,
            "to": [{"file": {"path": "out.jsonl", "topic": "factory/clean"}}]}
    (folder / "flow.yaml").write_text(json.dumps({"flows": {"clean": flow}}))
    command: list[str | Path] = [WEIR, "run", "flow.yaml", "--data", "data",
                                 "--datasets", plant.folder / "datasets"]
    cpu = run(folder, "weir", command, plant.count)[CPU]
    plant.check(folder / "out.jsonl")
    return {CPU: cpu}


def main() -> None:
    size = parse_size(Size(readings=1_000_000, rounds=5))
    workload = generate(size.readings)
    print(f"Enrich, filter and five map rules: {size.readings:,} readings", flush=True)
    with scratch_folder() as shared:
        readings = shared / "readings.jsonl"
        readings.write_text("".join(workload.lines))
        small, large = (build_plant(shared / str(rows), rows, size.readings) for rows in (SMALL, LARGE))
        results = compete({"running total": lambda folder: {CPU: run_weir(folder, readings, workload)[CPU]},
                           "100 rows": partial(run_flow, small, "graph"),
                           "100,000 rows": partial(run_flow, large, "graph"),
                           "the same, classic": partial(run_flow, large, "classic")}, size.rounds)
    cpu = {name: figures[CPU] for name, figures in results.items()}
    print_target("100,000 rows against the running total", cpu["100,000 rows"] / cpu["running total"], 2)
    print_target("the same, classic", cpu["the same, classic"] / cpu["running total"], 2)
    print_target("100,000 rows against 100", cpu["100,000 rows"] / cpu["100 rows"], 1.5)


if __name__ == "__main__":
    main()
