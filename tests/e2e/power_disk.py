"""A disk behind a page cache, which follows the trace of tests/power/shim.h.

It promises no more than POSIX does, and that a sector is written whole or not at all. Until it is synced,
each sector, each file's size and each change to a folder is on its own: it may reach the disk or not,
whatever became of those before it. Syncing a file does not sync its name.
"""
import os
import shutil
from pathlib import Path

from harness import BINARY

RELEASE = Path(os.environ.get("WEIR_RELEASE", BINARY)).resolve()
SHIM = Path(os.environ.get("WEIR_POWER_SHIM", BINARY.parent / "power_shim.so")).resolve()
GROW, OVERWRITE, SYNC = 1, 2, 4

PAGE, SECTOR = 4096, 512
BLANK = bytes(PAGE)


def fault_plan(code, calls, part="", first=1, last=2**62, percent=100, seed=0):
    """A value for POWER_FAULT."""
    return f"{code} {calls} {first} {last} {percent} {seed} {part}"


class File:
    def __init__(self):
        self.cached, self.stored = {}, {}  # pages by number
        self.dirty = {}  # every version of a page since it was last written back
        self.sizes = [0]  # the durable one, then every one since
        self.last_write = range(0)

    def content(self):
        size = self.sizes[-1]
        return b"".join(self.cached.get(number, BLANK) for number in range(-(-size // PAGE)))[:size]

    def write(self, offset, data):
        end = offset + len(data)
        self.last_write = range(offset // PAGE, -(-end // PAGE))
        for number in self.last_write:
            start, old = number * PAGE, self.cached.get(number, BLANK)
            low, high = max(offset, start), min(end, start + PAGE)
            self.cached[number] = old[:low - start] + data[low - offset:high - offset] + old[high - start:]
            self.dirty.setdefault(number, []).append(self.cached[number])
        if end > self.sizes[-1]:
            self.sizes.append(end)

    def resize(self, size):
        if size < self.sizes[-1]:
            self.write(size, bytes(self.sizes[-1] - size))
        self.sizes.append(size)

    def sync(self, rng, failed, numbers=None):
        """As on Linux, a page that could not be written is marked clean: it stays readable, and no later
        sync writes it unless it is changed again."""
        share = rng.choice([0, 0.5, 1]) if failed else 1
        for number in list(self.dirty) if numbers is None else numbers:
            if self.dirty.pop(number, None) and rng.random() < share:
                self.stored[number] = self.cached[number]
        if not failed and numbers is None:
            self.sizes = self.sizes[-1:]

    def evict(self, rng):
        for number in self.cached:
            if number not in self.dirty and rng.random() < 0.5:
                self.cached[number] = self.stored.get(number, BLANK)

    def cut(self, rng):
        share, unit = rng.choice([0, 0.2, 0.5, 0.8, 1]), rng.choice([SECTOR, PAGE])
        for number, versions in self.dirty.items():
            old = self.stored.get(number, BLANK)
            self.stored[number] = b"".join(
                (rng.choice(versions) if rng.random() < share else old)[at:at + unit]
                for at in range(0, PAGE, unit))
        size = rng.choice(self.sizes)
        if size > self.sizes[0] and rng.random() < 0.3:  # a long write grows the file page by page
            size = max(self.sizes[0], rng.randrange(size) // PAGE * PAGE)
        self.stored = {number: page[:size - number * PAGE].ljust(PAGE, b"\0")
                       for number, page in self.stored.items() if number * PAGE < size}
        self.cached, self.dirty, self.sizes = dict(self.stored), {}, [size]

    def save(self, path):
        path.write_bytes(self.content())


class Folder:
    def __init__(self):
        self.cached, self.stored = {}, {}  # by name; None for one that was removed
        self.changes = []  # each is atomic

    def change(self, names):
        self.cached.update(names)
        self.changes.append(names)

    def children(self):
        return {name: node for name, node in self.cached.items() if node}

    def sync(self, rng, failed):
        if not failed:
            self.stored, self.changes = dict(self.cached), []

    def evict(self, rng):
        for node in self.children().values():
            node.evict(rng)

    def cut(self, rng):
        for names in self.changes:
            if rng.random() < 0.5:
                self.stored.update(names)
        self.cached, self.changes = dict(self.stored), []
        for node in self.children().values():
            node.cut(rng)

    def save(self, path):
        path.mkdir()
        for name, node in self.children().items():
            node.save(path / name)


class Disk:
    """Stands for the folder `root`, which it creates."""

    def __init__(self, root, rng):
        self.root, self.rng = root, rng
        self.trace = root.with_name("trace")
        self.top = Folder()
        self.top.save(root)
        self.env = {"LD_PRELOAD": str(SHIM), "POWER_ROOT": str(root), "POWER_TRACE": str(self.trace)}

    def add_folder(self, path):
        """One that was there long before."""
        self._name(path, Folder()).save(path)
        self.find(path.parent).sync(self.rng, failed=False)

    def find(self, path):
        node = self.top
        for name in Path(path).relative_to(self.root).parts:
            node = node and node.cached.get(name)
        return node

    def _name(self, path, node):
        self.find(os.path.dirname(path)).change({os.path.basename(path): node})
        return node

    def _rename(self, old, new):
        node = self.find(old)
        if os.path.dirname(old) == os.path.dirname(new):
            self.find(os.path.dirname(old)).change({os.path.basename(old): None, os.path.basename(new): node})
        else:
            self._name(old, None)
            self._name(new, node)

    def _records(self):
        with open(self.trace, "rb") as trace:
            while (line := trace.readline()).endswith(b"\n"):
                verb, inode, number, size = line.decode().split()
                if len(data := trace.read(int(size))) == int(size):
                    yield verb, inode, int(number), data
        self.trace.unlink()

    def follow(self):
        """Takes in what processes have done since the last call. Returns how many of their calls failed."""
        nodes, faults = {}, 0
        for verb, inode, number, data in self._records():
            if verb == "open":
                nodes[inode] = self.find(data.decode()) or self._name(data.decode(), File())
            elif verb == "write":
                nodes[inode].write(number, data)
            elif verb == "resize":
                nodes[inode].resize(number)
            elif verb == "sync":
                nodes[inode].sync(self.rng, number != 0)
            elif verb == "flush":
                nodes[inode].sync(self.rng, number != 0, nodes[inode].last_write)
            elif verb in ("mkdir", "unlink"):
                self._name(data.decode(), Folder() if verb == "mkdir" else None)
            elif verb == "rename":
                self._rename(*data.decode().split("\n"))
            elif verb == "link":
                old, new = data.decode().split("\n")
                self._name(new, self.find(old))
            else:
                assert verb == "fault"
                faults += 1
        return faults

    def assert_complete(self):
        """No call went past the shim. LMDB changes its table of readers in memory, and never relies on it."""
        for path in self.root.rglob("*"):
            if path.is_file() and path.name != "lock.mdb":
                node = self.find(path)
                assert node and node.content() == path.read_bytes(), f"the trace misses a change to {path}"

    def save(self):
        shutil.rmtree(self.root)
        self.top.save(self.root)

    def evict(self):
        """The kernel forgets some clean pages, which shows what a failed sync lost."""
        self.top.evict(self.rng)
        self.save()

    def cut(self):
        self.top.cut(self.rng)
        self.save()
