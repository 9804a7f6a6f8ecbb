"""weir backup, and what restoring one means."""
import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import threading

import pytest
from harness import BINARY, reading, wait_for


def readings(first, last):
    return [reading("kiln", n, 1, at=1000 * n) for n in range(first, last + 1)]


def bulky(first, last):
    """Readings that do not compress."""
    rng = random.Random(first)
    return [reading("kiln", n, 1, padding=rng.randbytes(4000).hex()) for n in range(first, last + 1)]


def leftovers(weir):
    return [path.name for path in weir.folder.glob("copy*")]


def test_a_copy_is_private_and_holds_the_same_history(weir):
    weir.feed([*readings(1, 50), "not json"])
    assert "before offset 53" in weir.run("backup", "copy/").stdout
    assert leftovers(weir) == ["copy"]
    assert stat.S_IMODE((weir.folder / "copy").stat().st_mode) == 0o700
    for view in ("checkpoints", "log", "rejects", "sinks"):
        assert weir.inspect(view, "--data", "copy") == weir.inspect(view) != []
    weir.run("replay", "--verify", "--data", "copy")


def test_a_crashed_store_is_copied_with_its_positions(weir):
    weir.configure()
    weir.write("in.jsonl", readings(1, 20))
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: len(weir.read("out.jsonl")) == 20)
    service.kill()
    weir.run("backup", "copy")
    weir.append("in.jsonl", readings(21, 22))
    service = weir.start("run", "flow.yaml", "--data", "copy")
    wait_for(lambda: len(weir.read("out.jsonl")) >= 22)
    service.stop()
    assert len(weir.inspect("log", "--data", "copy")) == 22
    assert [line["payload"]["total"] for line in weir.read("out.jsonl")] == list(range(1, 23))


def test_copies_are_consistent_while_the_service_writes_and_expires(weir):
    weir.configure(storage={"maxBytes": "8MiB", "linger": "5ms"})
    service = weir.start("run", "flow.yaml", "--input", "-", "--output", "/dev/null")
    feeder = threading.Thread(target=service.send, args=[bulky(1, 2400)])
    feeder.start()
    copies = []
    while feeder.is_alive() and len(copies) < 4 or not copies:
        wait_for(lambda: weir.inspect("store")[0]["logEnd"] > 500 * len(copies) + 200)
        copies.append(f"copy{len(copies)}")
        weir.run("backup", copies[-1])
    feeder.join()
    service.wait()
    assert weir.inspect("store")[0]["logStart"] > 0
    for copy in copies:
        [store] = weir.inspect("store", "--data", copy)
        assert weir.totals("--data", copy) == {"kiln": store["logEnd"] - 2}
    weir.run("replay", "--verify", "--data", copies[-1])


def test_a_stalled_backup_holds_nothing_back(weir):
    weir.configure(storage={"maxBytes": "8MiB", "linger": "5ms"})
    service = weir.start("run", "flow.yaml", "--input", "-", "--output", "/dev/null")
    service.send(bulky(1, 1100))
    with subprocess.Popen([BINARY, "backup", "copy"], cwd=weir.folder, env=weir.env) as backup:
        def is_writing():
            return any(file.stat().st_size > 1 << 20 for file in weir.folder.glob("copy*/data.mdb"))
        while not is_writing() and backup.poll() is None:
            pass
        backup.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, backup.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        feeder = threading.Thread(target=service.send, args=[bulky(1101, 3200)])
        feeder.start()
        wait_for(lambda: not feeder.is_alive() or "stalled" in service.stderr)
        backup.send_signal(signal.SIGCONT)
        feeder.join()
    assert backup.returncode == 0
    service.wait()
    [store] = weir.inspect("store", "--data", "copy")
    assert weir.totals("--data", "copy") == {"kiln": store["logEnd"] - 2}


@pytest.mark.parametrize("name", ["flow.yaml", "weir-data", "link", "."])
def test_nothing_is_overwritten(weir, name):
    weir.feed(readings(1, 2))
    (weir.folder / "link").symlink_to("nowhere")
    before = sorted(weir.folder.rglob("*"))
    assert "exists already" in weir.run("backup", name, status=2).stderr
    assert sorted(weir.folder.rglob("*")) == before


def test_an_empty_folder_is_taken_and_a_missing_parent_is_named(weir):
    weir.feed(readings(1, 2))
    (weir.folder / "copy").mkdir()
    weir.run("backup", "copy")
    assert weir.totals("--data", "copy") == {"kiln": 2}
    assert "does not exist" in weir.run("backup", "usb/copy", status=1).stderr


@pytest.mark.parametrize("room", [4096, 300_000])
def test_a_destination_without_room_leaves_nothing(weir, room):
    weir.feed(bulky(1, 200))
    result = weir.run("backup", "copy", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert f"cannot write copy: files are limited to {room} bytes" in result.stderr
    assert leftovers(weir) == []


def test_damage_is_not_copied(weir):
    weir.feed(bulky(1, 200))
    data = bytearray((weir.data / "data.mdb").read_bytes())
    data[100 * 4096 + 2000] ^= 1
    (weir.data / "data.mdb").write_bytes(data)
    stderr = weir.run("backup", "copy", status=1).stderr
    assert "damaged at offsets" in stderr and "--salvage" in stderr
    assert leftovers(weir) == []


def test_an_old_copy_reads_its_file_again_and_repeats_no_line(weir):
    weir.configure(source={"file": {"path": "in.jsonl"}})
    weir.write("in.jsonl", readings(1, 5))
    weir.run("run", "flow.yaml")
    weir.run("backup", "copy")
    weir.append("in.jsonl", readings(6, 9))
    weir.run("run", "flow.yaml")
    written = weir.read("out.jsonl")
    weir.append("in.jsonl", readings(10, 10))
    weir.run("run", "flow.yaml", "--data", "copy")
    assert weir.read("out.jsonl")[:-1] == written
    assert weir.totals("--data", "copy") == {"kiln": 10}


def test_an_old_copy_gives_no_id_to_a_second_event(weir):
    weir.feed(readings(1, 2))
    weir.run("backup", "copy")
    ids = []
    for data, value in (("weir-data", 5), ("copy", 7)):
        weir.feed([reading("kiln", 3, value)], "--data", data)
        weir.run("reset", "kiln", "--data", data)
        ids += [line["id"] for line in weir.run("replay", "--data", data).lines[2:]]
    assert len(set(ids)) == len(ids) == 4


@pytest.mark.parametrize("whole_folder", [True, False])
def test_restoring_under_a_running_service_stops_it(weir, whole_folder):
    weir.configure()
    weir.write("in.jsonl", readings(1, 2))
    service = weir.start("run", "flow.yaml")
    wait_for(lambda: [sink["pending"] for sink in weir.inspect("sinks") if sink["offset"] >= 4] == [0])
    weir.run("backup", "copy")
    if whole_folder:
        shutil.rmtree(weir.data)
        (weir.folder / "copy").rename(weir.data)
    else:
        (weir.folder / "copy/data.mdb").replace(weir.data / "data.mdb")
    weir.append("in.jsonl", readings(3, 4))
    assert "data.mdb was deleted or replaced" in service.wait(status=1).stderr
    assert len(weir.read("out.jsonl")) == 2
