"""The first thing a new user runs."""
import os
import re
import subprocess

from harness import BINARY, PATIENCE_S, ROOT, assert_no_sanitizer_report


def quickstart(folder, **env):
    return subprocess.run([ROOT / "tools" / "quickstart"], cwd=folder, capture_output=True, text=True,
                          env={**os.environ, "WEIR": str(BINARY), "TMPDIR": str(folder), **env},
                          timeout=2 * PATIENCE_S)


def test_shows_the_main_job_and_leaves_nothing_behind(tmp_path):
    for _ in range(2):
        done = quickstart(tmp_path, WEIR_DATA=str(tmp_path / "production"))
        assert_no_sanitizer_report(done.stdout + done.stderr)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        story = re.findall(r'^("total":.*|\$ kill -9|\$ weir \w+)', done.stdout, re.MULTILINE)
        assert story == [
            "$ weir run", '"total":2.5', '"total":4', "$ kill -9", "$ weir run", "$ weir inspect",
            "$ weir reset", '"total":3', "$ weir inspect", "$ weir replay"]
        assert re.findall(r"^energy +runningTotal +kiln +(\S+)", done.stdout, re.MULTILINE) == ["4", "3"]
        assert re.search(r"^verified: .* 4 outputs, .* 0 differences", done.stdout, re.MULTILINE)
        assert list(tmp_path.iterdir()) == []


def test_fails_at_once_when_weir_does(tmp_path):
    done = quickstart(tmp_path, WEIR="/bin/false")
    assert done.returncode == 1
    assert "the service ended early" in done.stderr
    assert list(tmp_path.iterdir()) == []
