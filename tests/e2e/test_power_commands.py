"""A command on a stopped store has one thread, so every one of its steps can be tried in turn."""
import copy
import errno
import itertools
import random
import subprocess

import pytest

from harness import PATIENCE_S, from_lines, reading, to_json, to_lines, totals_config
from power_disk import RELEASE, SYNC, Disk, fault_plan

ASSETS = ["kiln", "mill", "press"]


def run(disk, *args, stdin="", **trouble):
    done = subprocess.run([RELEASE, *args, "--data", disk.root / "store"], cwd=disk.root.parent, input=stdin,
                          env={**disk.env, **trouble}, capture_output=True, text=True, timeout=PATIENCE_S)
    disk.follow()
    return done


def totals(disk):
    done = run(disk, "inspect", "checkpoints", "--json")
    assert done.returncode == 0, done.stderr
    return {row["assetId"]: row["total"] for row in from_lines(done.stdout)}


def branch(disk, seed):
    """The same disk, with another future."""
    other = copy.deepcopy(disk)
    other.rng = random.Random(seed)
    other.save()
    return other


def cuts_of_a_reset(disk, asset):
    """Yields the totals after a cut at each step, the last time after the reset was confirmed."""
    for step in itertools.count(1):
        trial = branch(disk, step)
        status = run(trial, "reset", asset, POWER_CUT=str(step)).returncode
        assert status in (0, -9)
        trial.cut()
        found = totals(trial)
        assert found[asset] in ([0] if status == 0 else [0, 5])
        yield found
        if status == 0:
            return


@pytest.fixture
def disk(tmp_path):
    disk = Disk(tmp_path.resolve() / "disk", random.Random(0))
    (tmp_path / "flow.yaml").write_text(to_json(totals_config()))
    for asset in ASSETS:
        done = run(disk, "run", "flow.yaml", "--input", "-", "--output", "-",
                   stdin=to_lines([reading(asset, 1, 5)]))
        assert done.returncode == 0, done.stderr
    return disk


def test_a_reset_is_whole_or_absent(disk):
    assert {tuple(found.values()) for found in cuts_of_a_reset(disk, "kiln")} == {(5, 5, 5), (0, 5, 5)}


def test_a_commit_that_failed_and_was_stored_does_not_spoil_the_next(disk):
    """LMDB takes such a commit back, in the page cache. If the next sync fails too, only the disk has it, and
    its pages look free."""
    def reset_kiln(trial, first):  # long, so that its pages are unlike the next commit's
        return run(trial, "reset", "kiln", "--operator", random.Random(0).randbytes(6000).hex(),
                   POWER_FAULT=fault_plan(errno.EIO, SYNC, "data.mdb", first)).returncode

    last_sync = next(step for step in itertools.count(1) if reset_kiln(branch(disk, 0), step) == 0) - 1
    for seed in range(8):
        trial = branch(disk, seed)
        assert reset_kiln(trial, last_sync) == 1
        assert reset_kiln(trial, 1) == 1
        for found in cuts_of_a_reset(trial, "press"):
            assert found["kiln"] in (0, 5) and found["mill"] == 5
