"""A store that cannot be opened says which file is at fault."""
import os
import subprocess

import pytest
from harness import BINARY, reading

# Without these capabilities, root obeys a file's mode like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@pytest.mark.parametrize("name, mode, command, cause", [
    ("lock.mdb", 0o400, "verify", "no permission to write lock.mdb, which a reader needs too"),
    ("lock.mdb", 0o400, "inspect checkpoints", "no permission to write lock.mdb"),
    ("data.mdb", 0o400, "reset kiln", "no permission to write data.mdb"),
    ("data.mark", 0o400, "reset kiln", "no permission to write data.mark"),
    ("data.mark", 0o000, "inspect checkpoints", "no permission to read data.mark"),
])
def test_a_forbidden_file_is_named(weir, name, mode, command, cause):
    weir.feed([reading("kiln", 1, 1)])
    weir.run("backup", "copy")
    (weir.folder / "copy" / name).chmod(mode)
    result = subprocess.run([*UNPRIVILEGED, BINARY, *command.split(), "--data", "copy"], cwd=weir.folder,
                            capture_output=True, text=True, timeout=30)
    assert result.returncode == 1 and cause in result.stderr


def test_a_file_in_place_of_the_folder_is_no_matter_of_permission(weir):
    weir.feed([reading("kiln", 1, 1)])
    weir.run("backup", "copy")
    result = weir.run("verify", "--data", "copy/data.mdb", status=1)
    assert "is a file; name the store's folder" in result.stderr
