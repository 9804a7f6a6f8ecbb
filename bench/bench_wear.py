"""What weir writes to its disk in a day: measured over a short span, and scaled."""
import re
import time
from pathlib import Path

from measure import Figures, Size, compete, parse_size, print_target
from store import Service, check_totals, inspect
from workload import ASSETS, Plant, write_weir_config

SPAN_S = 20
DAY_S = 86_400
PAGE_BYTES = 4096  # a commit's write to LMDB's meta page is short, and costs a whole one
WRITTEN = "MB written/day"


def counters(service: Service) -> tuple[int, int, int]:
    """The bytes that it has written to its store, its commits, and its log's bytes."""
    found = re.search(r"^wchar: (\d+)", Path(f"/proc/{service.child.pid}/io").read_text(), re.M)
    assert found
    [store] = inspect(service.folder, "store")
    written = int(found[1]) - (service.folder / "out.jsonl").stat().st_size
    return written + store["commits"] * PAGE_BYTES, store["commits"], store["logBytesWritten"]


def run(folder: Path, history: int, rate: int, linger: str | None = None) -> Figures:
    config = write_weir_config(folder, {"file": {"path": "unused"}}, {"file": {"path": "out.jsonl"}},
                               {"linger": linger} if linger else {})
    plant = Plant(ASSETS)
    with Service(folder, config) as service:
        service.send(plant.readings(history))
        service.stop()

    with Service(folder, config) as service:
        time.sleep(2)  # for the cursor's first move
        before, started = counters(service), time.monotonic()
        for n in range(rate * SPAN_S):
            time.sleep(max(started + n / rate - time.monotonic(), 0))
            service.send(plant.readings(1))
        time.sleep(max(started + SPAN_S - time.monotonic(), 0))
        written, commits, log = ((after - then) * DAY_S / SPAN_S
                                 for then, after in zip(before, counters(service)))
        service.stop()
    check_totals(folder, plant)
    # The span is too short to meet a checkpoint. One is written for three times its size in log.
    return {WRITTEN: (written + log / 3) / 1e6, "of which log, MB": log / 1e6, "commits/day": commits}


def main() -> None:
    size = parse_size(Size(readings=300_000, rounds=1))
    print(f"Wear: {SPAN_S} s at each rate, scaled to a day, on a store of {size.readings:,} readings",
          flush=True)
    results = compete({"0/s": lambda folder: run(folder, size.readings, 0),
                       "1/s": lambda folder: run(folder, size.readings, 1),
                       "100/s": lambda folder: run(folder, size.readings, 100),
                       "100/s, linger 1s": lambda folder: run(folder, size.readings, 100, "1s")}, size.rounds)
    print_target("MB written a day while idle", results["0/s"][WRITTEN], 0)


if __name__ == "__main__":
    main()
