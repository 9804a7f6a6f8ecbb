"""MQTT to MQTT at QoS 1 through Mosquitto on loopback, against Node-RED."""
import shutil
import socket
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import node_red
from measure import CPU, WEIR, Figures, Process, Size, compete, parse_size, print_target, wait_for
from workload import FLOAT_TOLERANCE, READINGS_TOPIC, TOTALS_TOPIC, Workload, generate, write_weir_config

MEMORY = "peak anonymous MB"

# mosquitto_pub stops early if its 16-bit packet ids wrap.
LINES_A_PUBLISHER = 50_000

Prepare = Callable[[Path, int], list[str | Path]]


def prepare_weir(folder: Path, port: int) -> list[str | Path]:
    url = f"mqtt://127.0.0.1:{port}"
    config = write_weir_config(folder, {"mqtt": {"url": url, "topics": [READINGS_TOPIC]}},
                               {"mqtt": {"url": url, "topic": TOTALS_TOPIC}})
    return [WEIR, "run", config, "--data", "data"]


def start_broker(folder: Path) -> tuple[Process, int]:
    """With no limit on its queue, since by default it drops what a slow client has not taken."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\nset_tcp_nodelay true\n"
        "log_dest stderr\nlog_type error\nlog_type information\nlog_type subscribe\n")
    program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
    return Process(folder, "mosquitto", [program, "-c", "mosquitto.conf"]), port


def client(program: str, port: int, topic: str) -> list[str]:
    return [program, "-h", "127.0.0.1", "-p", str(port), "--nodelay", "-q", "1", "-t", topic]


def publish(folder: Path, port: int, lines: list[str], contestant: Process) -> None:
    part = folder / "part.jsonl"
    command = [*client("mosquitto_pub", port, READINGS_TOPIC), "-l"]
    for start in range(0, len(lines), LINES_A_PUBLISHER):
        part.write_text("".join(lines[start:start + LINES_A_PUBLISHER]))
        with Process(folder, "publisher", command, part) as pub:
            wait_for(lambda: pub.child.poll() is not None, contestant, "be sent its readings")
            pub.wait()


def run(folder: Path, name: str, prepare: Prepare, workload: Workload, tolerance: Decimal) -> Figures:
    count = len(workload.lines)
    broker, port = start_broker(folder)
    with broker:
        wait_for(lambda: "running" in broker.stderr.read_text(), broker, "start")
        collect = [*client("mosquitto_sub", port, TOTALS_TOPIC), "-C", str(count)]
        command = prepare(folder, port)
        with Process(folder, "subscriber", collect) as sub, Process(folder, name, command) as peer:
            wait_for(lambda: TOTALS_TOPIC + "\n" in broker.stderr.read_text(), sub, "subscribe")
            wait_for(lambda: READINGS_TOPIC + "\n" in broker.stderr.read_text(), peer, "subscribe")
            started = time.monotonic()
            publish(folder, port, workload.lines, peer)
            wait_for(lambda: sub.child.poll() is not None, peer, "publish every total", 120 + count / 500)
            wall_s = time.monotonic() - started
            peer.sample()
            peer.child.terminate()
            cpu_s = peer.wait()
    workload.check(name, sub.stdout, tolerance)
    return {CPU: cpu_s * 1e6 / count, "wall µs/reading": wall_s * 1e6 / count,
            MEMORY: peer.peak_anonymous_bytes / 1e6}


def main() -> None:
    # Enough for each asset to fill its memory of 256 readings.
    size = parse_size(Size(readings=300_000, rounds=3))
    node_red.install()
    workload = generate(size.readings)
    print(f"MQTT to MQTT: {workload.describe()}; Node-RED {node_red.VERSION}", flush=True)
    results = compete({
        "weir": lambda folder: run(folder, "weir", prepare_weir, workload, Decimal(0)),
        "Node-RED": lambda folder: run(folder, "Node-RED", node_red.prepare, workload, FLOAT_TOLERANCE),
    }, size.rounds)
    print_target("weir's share of the CPU", results["weir"][CPU] / results["Node-RED"][CPU], 1 / 3)
    print_target("weir's memory in MB", results["weir"][MEMORY], 32)


if __name__ == "__main__":
    main()
