"""Finds the structures in a sound LMDB file, so that tests can damage them on purpose."""
import struct
from collections import defaultdict

META_BYTES = 152
TRANSACTION_AT = 144
BRANCH, OVERFLOWS, TABLE = 1, 1, 2
NO_PAGE = 2 ** 64 - 1


class Layout:
    """`regions` maps a kind of structure to its ranges of bytes. `values` maps a table to its
    (key, range of the value, place of its overflow page's number or None), in key order."""

    def __init__(self, data):
        self.data = data
        self.page_bytes = self.number("I", 40)
        self.older_meta, self.meta = sorted((0, self.page_bytes),
                                            key=lambda at: self.number("Q", at + TRANSACTION_AT))
        self.regions = defaultdict(list, meta=[range(at, at + META_BYTES) for at in (0, self.page_bytes)])
        self.values = defaultdict(list)
        self.walk_tree("free", self.meta + 40)
        self.walk_tree("main", self.meta + 88)

    def number(self, kind, at):
        return struct.unpack_from(kind, self.data, at)[0]

    def walk_tree(self, table, at):
        if (root := self.number("Q", at + 40)) != NO_PAGE:
            self.walk_page(table, root * self.page_bytes)

    def walk_page(self, table, page):
        kind, slots_end = struct.unpack_from("HH", self.data, page + 10)
        self.regions["page header"].append(range(page, page + 16))
        self.regions["slots"].append(range(page + 16, page + slots_end))
        for slot in range(page + 16, page + slots_end, 2):
            node = page + self.number("H", slot)
            size, node_kind, key_size = struct.unpack_from("IHH", self.data, node)
            value = node + 8 + key_size
            self.regions["branch node" if kind == BRANCH else f"{table} node"].append(range(node, value))
            key = self.data[node + 8:value]
            if kind == BRANCH:
                self.walk_page(table, size * self.page_bytes)
            elif node_kind == TABLE:
                self.regions["table"].append(range(value, value + size))
                self.walk_tree(key.decode(), value)
            else:
                self.add_value(table, key, value, size, node_kind == OVERFLOWS)

    def add_value(self, table, key, at, size, overflows):
        pointer = at if overflows else None
        if overflows:
            page = self.number("Q", at) * self.page_bytes
            self.regions["overflow pointer"].append(range(at, at + 2))
            self.regions["overflow header"].append(range(page, page + 16))
            at = page + 16
        self.regions[f"{table} value"].append(range(at, at + size))
        self.values[table].append((key, range(at, at + size), pointer))
