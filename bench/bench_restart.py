"""How the time to start grows with the log."""
import statistics
from pathlib import Path

from measure import Figures, Size, compete, parse_size, print_target, wait_for
from store import Service, check_totals, inspect
from workload import ASSETS, Plant, write_weir_config

# A start after a kill replays the log since the last checkpoint, so the kills are spread over the 300,000
# or so readings that lie between two.
KILLS, READINGS_PER_KILL = 12, 25_000
CLEAN, KILLED, WORST = "clean stop, CPU ms", "kill -9, mean CPU ms", "kill -9, worst CPU ms"


def log_end(folder: Path) -> int:
    return int(inspect(folder, "store")[0]["logEnd"])


def run(folder: Path, readings: int) -> Figures:
    config = write_weir_config(folder, {"file": {"path": "unused"}}, {"file": {"path": "/dev/null"}})
    plant = Plant(ASSETS)
    with Service(folder, config) as service:
        service.send(plant.readings(readings))
        service.stop()
    clean = []
    for _ in range(5):
        with Service(folder, config) as service:
            clean.append(service.start_cpu_s * 1e3)
            service.stop()

    starts = []
    for _ in range(KILLS + 1):
        with Service(folder, config) as service:
            starts.append(service)
            end = log_end(folder) + READINGS_PER_KILL
            service.send(plant.readings(READINGS_PER_KILL))
            wait_for(lambda: log_end(folder) >= end, service, "log the readings")
    check_totals(folder, plant)
    killed = [start.start_cpu_s * 1e3 for start in starts[1:]]
    return {CLEAN: statistics.median(clean), KILLED: statistics.mean(killed), WORST: max(killed),
            "kill -9, worst wall ms": max(start.start_wall_s * 1e3 for start in starts[1:])}


def main() -> None:
    size = parse_size(Size(readings=500_000, rounds=3))
    print(f"Restart: {ASSETS:,} assets", flush=True)
    few, many = size.readings, size.readings * 10
    short, long = compete({f"{few:,} readings": lambda folder: run(folder, few),
                           f"{many:,} readings": lambda folder: run(folder, many)},
                          size.rounds).values()
    for figure in CLEAN, KILLED, WORST:
        print_target(f"growth of {figure}", long[figure] / short[figure], 1.5)


if __name__ == "__main__":
    main()
