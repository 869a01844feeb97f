"""Reads the runtime's graphs from a process or a core file, by the table in runtime/src/debugging.cpp."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Optional

import gdb


def address_of(symbol: str) -> Optional[int]:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) &'{symbol}'"))
    except gdb.error:
        return None


def symbol_at(address: int) -> str:
    """The linker's name for an address, demangled; or an empty string."""
    text = gdb.execute(f"info symbol {address:#x}", to_string=True) or ""
    found = re.match(r"(.*?)(?: \+ \d+)? in section ", text)
    return found[1] if found else ""


@dataclass(frozen=True)
class Channel:
    address: int
    producer: int
    consumer: int
    size: int
    capacity: int
    is_closed: bool
    is_abandoned: bool


@dataclass(frozen=True)
class Node:
    address: int
    statement: int
    name: str
    context: int  # 0 for a split, a join or a teleport
    is_join: bool


class Runtime:
    """Of the selected inferior. It must not be kept while that runs."""

    def __init__(self, table: int) -> None:
        self.inferior = gdb.selected_inferior()
        self.word_size = gdb.lookup_type("long").sizeof
        self.layout: dict[str, int] = {}
        while name := self.read(table):
            self.layout[self.text(name)] = self.read(table + self.word_size)
            table += 2 * self.word_size

    @staticmethod
    def find() -> Optional["Runtime"]:
        table = address_of("sluice::detail::Layout::entries")
        return Runtime(table) if table and gdb.selected_thread() else None

    @staticmethod
    def require() -> "Runtime":
        if not gdb.selected_thread():
            raise gdb.GdbError("The program is not being run.")
        runtime = Runtime.find()
        if runtime is None:
            raise gdb.GdbError("This program has no parallel statement, or its symbols are stripped.")
        return runtime

    def read(self, address: int, size: int = 0) -> int:
        return int.from_bytes(self.inferior.read_memory(address, size or self.word_size), "little")

    def write(self, address: int, value: int, size: int = 0) -> None:
        self.inferior.write_memory(address, value.to_bytes(size or self.word_size, "little"))

    def text(self, address: int) -> str:
        return gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string("utf-8", "replace")

    def field(self, owner: int, member: str, size: int = 0) -> int:
        return self.read(owner + self.layout[member], size)

    def has(self, owner: int, member: str, value: str) -> bool:
        """For a member that is an enumeration."""
        return self.field(owner, member, 1) == self.layout[value]

    def linked(self, owner: int, list_member: str, links_member: str) -> Iterator[int]:
        item = self.field(owner + self.layout[list_member], "List.first_")
        while item:
            yield item
            item = self.field(item + self.layout[links_member], "Links.next")

    def pointers(self, owner: int, vector_member: str) -> list[int]:
        begin = owner + self.layout[vector_member] + self.layout["vector.begin"]
        return [self.read(each) for each in range(self.read(begin), self.read(begin + self.word_size), self.word_size)]

    def statements(self) -> Iterator[int]:
        """Those that run as graphs, each before the ones nested in it."""
        pointer = address_of("sluice::detail::the_runtime")
        runtime = self.read(pointer) if pointer else 0
        for watched in self.linked(runtime, "Runtime.watched_", "Watched.links_") if runtime else ():
            graph = watched + self.layout["Watched.links_"] - self.layout["Graph.links_"]
            yield from self.linked(graph, "Graph.statements_", "Statement.links")

    def nodes(self, statement: int) -> list[Node]:
        return [self.node(address, statement) for address in self.pointers(statement, "Statement.nodes")]

    def node(self, address: int, statement: int) -> Node:
        kind = symbol_at(self.read(address)).rpartition("::")[2]
        if kind in ("Split", "Join", "Portal"):
            return Node(address, statement, f"({kind.replace('Portal', 'teleport').lower()})", 0, kind == "Join")
        context = address + self.layout["FilterNode.context_"]
        text = self.field(address, "FilterNode.name_")
        name = self.text(text) if text else "(conversion)"
        if self.field(context, "Context.replica_count", 4) > 1:
            name += f"[{self.field(context, 'Context.replica_index', 4)}]"
        return Node(address, statement, name, context, False)

    def written(self, channel: int) -> int:
        segment = self.field(channel, "Channel.tail_")
        if not segment:
            return 0
        end = min(self.field(channel, "Channel.cursor"), self.field(segment, "Segment.end"))
        element_size = self.field(self.field(channel, "Channel.type_"), "ElementType.size")
        return self.field(segment, "Segment.first", 8) + (end - self.field(segment, "Segment.data")) // element_size

    def channels(self, statement: int) -> list[Channel]:
        """Those that carry elements, and not only an end."""
        return [
            Channel(
                each, self.field(each, "Channel.producer"), self.field(each, "Channel.consumer"),
                self.written(each) - self.field(each, "Channel.released_", 8),
                self.field(each + self.layout["Channel.capacity_"], "Capacity.value_")
                + self.field(each, "Channel.slack_") + self.field(each, "Channel.lent_"),
                bool(self.field(each, "Channel.closed", 1)), bool(self.field(each, "Channel.abandoned", 1)))
            for each in self.pointers(statement, "Statement.channels") if self.field(each, "Channel.type_")
        ]

    def thread_of(self, node: Node) -> Optional[gdb.InferiorThread]:
        worker = self.field(node.address, "Node.runner")
        number = self.field(worker + self.layout["Worker.probe_"], "ThreadProbe.id_") if worker else 0
        return next((thread for thread in self.inferior.threads() if thread.ptid[1] == number), None)

    def context(self) -> int:
        """Of the innermost filter on the selected thread, or 0."""
        address = address_of("sluice::detail::current_context")
        return self.read(address) if address else 0

    def node_of(self, context: int) -> int:
        """0 for a task, and for a chain that is a whole statement."""
        return self.field(self.field(context, "Context.instance"), "Instance.node")

    def origins(self, context: int) -> Iterator[int]:
        """For a filter and each one around it: an address in the stack frame that runs its statement."""
        while context:
            node = self.node_of(context)
            if not node:
                yield self.field(context, "Context.cancellation")
            elif context == node + self.layout["FilterNode.context_"]:
                yield from (each for each in self.statements() if node in self.pointers(each, "Statement.nodes"))
            context = self.field(context, "Context.outer")
