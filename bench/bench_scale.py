"""How cost grows with the number of assets."""
from pathlib import Path

from measure import CPU, WEIR, Figures, Process, Size, compete, parse_size, print_target, scratch_folder
from store import check_totals, inspect
from workload import READINGS_TOPIC, Plant, write_weir_config

FEW, MANY = 1000, 1_000_000
MEMORY, RESIDENT, CHECKPOINTS = "peak anonymous MB", "peak resident MB", "checkpoint B/log B"


def run(folder: Path, readings: Path, plant: Plant) -> Figures:
    config = write_weir_config(folder, {"file": {"path": str(readings), "topic": READINGS_TOPIC}},
                               {"file": {"path": "/dev/null"}})
    with Process(folder, "weir", [WEIR, "run", config, "--data", "data"]) as process:
        process.watch()
        cpu_s = process.wait()
    check_totals(folder, plant)
    [store] = inspect(folder, "store")
    return {CPU: cpu_s * 1e6 / plant.sent, MEMORY: process.peak_anonymous_bytes / 1e6,
            RESIDENT: process.peak_resident_bytes / 1e6,
            CHECKPOINTS: store["checkpointBytesWritten"] / store["logBytesWritten"]}


def main() -> None:
    size = parse_size(Size(readings=5_000_000, rounds=3))
    print(f"Many assets: {size.readings:,} readings, file to /dev/null", flush=True)
    with scratch_folder() as shared:
        few, many = Plant(FEW), Plant(MANY)
        for plant in few, many:
            with open(shared / str(plant.assets), "wb") as file:
                file.writelines(plant.readings(size.readings))
        results = compete({f"{FEW:,} assets": lambda folder: run(folder, shared / str(FEW), few),
                           f"{MANY:,} assets": lambda folder: run(folder, shared / str(MANY), many)},
                          size.rounds)
    small, large = results.values()
    print_target("growth of CPU per reading", large[CPU] / small[CPU], 3)
    print_target("memory in MB, mapped pages of the store included", large[RESIDENT], 400)
    print_target("checkpoint bytes per log byte", max(small[CHECKPOINTS], large[CHECKPOINTS]), 1)


if __name__ == "__main__":
    main()
