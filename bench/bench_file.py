"""File to file, against Python with sqlite3."""
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from measure import (BENCH, CPU, WEIR, Figures, Process, Size, compete, parse_size, print_target,
                     scratch_folder)
from workload import FLOAT_TOLERANCE, READINGS_TOPIC, TOTALS_TOPIC, Workload, generate, write_weir_config

STORED = "bytes stored/reading"


def run(folder: Path, name: str, command: Sequence[str | Path], count: int) -> Figures:
    started = time.monotonic()
    with Process(folder, name, command) as process:
        cpu_s = process.wait()
    return {CPU: cpu_s * 1e6 / count, "wall µs/reading": (time.monotonic() - started) * 1e6 / count}


def run_weir(folder: Path, readings: Path, workload: Workload) -> Figures:
    count = len(workload.lines)
    config = write_weir_config(folder, {"file": {"path": str(readings), "topic": READINGS_TOPIC}},
                               {"file": {"path": "out.jsonl", "topic": TOTALS_TOPIC}})
    figures = run(folder, "weir", [WEIR, "run", config, "--data", "data"], count)
    workload.check("weir", folder / "out.jsonl")
    # The store's file is allocated ahead, so its size would not show what the readings take.
    store = subprocess.check_output([WEIR, "inspect", "store", "--json", "--data", folder / "data"])
    return {**figures, STORED: json.loads(store)["usedBytes"] / count}


def run_sqlite(folder: Path, readings: Path, workload: Workload) -> Figures:
    count = len(workload.lines)
    script = BENCH / "sqlite_totals.py"
    figures = run(folder, "sqlite", [sys.executable, script, "totals.db", readings, "out.jsonl"], count)
    workload.check("sqlite", folder / "out.jsonl", FLOAT_TOLERANCE)
    return {**figures, STORED: (folder / "totals.db").stat().st_size / count}


def main() -> None:
    size = parse_size(Size(readings=1_000_000, rounds=5))
    workload = generate(size.readings)
    print(f"File to file: {workload.describe()}", flush=True)
    with scratch_folder() as shared:
        readings = shared / "readings.jsonl"
        readings.write_text("".join(workload.lines))
        results = compete({"weir": lambda folder: run_weir(folder, readings, workload),
                           "Python + sqlite3": lambda folder: run_sqlite(folder, readings, workload)},
                          size.rounds)
    print_target("weir's share of the CPU", results["weir"][CPU] / results["Python + sqlite3"][CPU], 1 / 4)


if __name__ == "__main__":
    main()
