"""Reads the runtime's graphs from a process or a core file, by the table in runtime/src/entry/debugging.cpp."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Optional

import gdb

# These are in runtime/src/channel/channel.cpp and budget.hpp.
ALLOCATION_OVERHEAD = 16
LEAST_CAPACITY_OVER_BUDGET = 2
SMALL_SHARES = 16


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
class Budget:
    used: int
    limit: int
    is_stated: bool

    @property
    def is_exceeded(self) -> bool:
        return self.used >= self.limit


@dataclass(frozen=True)
class Channel:
    address: int
    producer: int  # 0 for the queue that a teleport's senders share, and for the channel of one that has ended
    consumer: int
    size: int
    capacity: int
    is_void: bool
    is_closed: bool
    is_abandoned: bool
    is_teleported: bool


class Kind(Enum):
    """Each value is how the names of the runtime's classes of that kind end."""

    FILTER = "Node"
    SPLIT = "Split"
    JOIN = "Join"
    TELEPORT = "TeleportMerge"


@dataclass(frozen=True)
class Node:
    address: int
    name: str
    kind: Kind
    is_shard: bool = False


class Runtime:
    """Of the selected inferior. It must not be kept while that runs."""

    def __init__(self, table: int) -> None:
        self.inferior = gdb.selected_inferior()
        self.word_size = gdb.lookup_type("long").sizeof
        self.layout: dict[str, int] = {}
        self.symbols: dict[int, str] = {}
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

    def symbol(self, address: int) -> str:
        """Thousands of nodes can have the same one, and GDB is slow to find it."""
        if address not in self.symbols:
            self.symbols[address] = symbol_at(address)
        return self.symbols[address]

    def class_of(self, node: int) -> str:
        found = re.search(r"sluice::detail::(\w+)", self.symbol(self.read(node)))
        return found[1] if found else ""

    def nodes(self, statement: int) -> list[Node]:
        return [self.node(address) for address in self.pointers(statement, "Statement.nodes")]

    def node(self, address: int) -> Node:
        kind = next((each for each in Kind if self.class_of(address).endswith(each.value)), None)
        if kind is None:
            raise gdb.GdbError("The program's nodes cannot be told apart; some of its symbols may be stripped.")
        if kind is not Kind.FILTER:
            return Node(address, f"({kind.name.lower()})", kind)
        text = self.field(address, "FilterNode.name_")
        name = self.text(text) if text else "(conversion)"
        index, count = self.replica(address + self.layout["FilterNode.context_"])
        start = self.field(address + self.layout["FilterNode.setup_"], "FilterSetup.start")
        if self.symbol(start).startswith("sluice::detail::Shards::"):
            return Node(address, f"{name}[{index} mod {count}]", kind, is_shard=True)
        return Node(address, f"{name}[{index}]" if count > 1 else name, kind)

    def replica(self, context: int) -> tuple[int, int]:
        """Its number, and how many there are."""
        return self.field(context, "Context.replica_index", 4), self.field(context, "Context.replica_count", 4)

    def held_results(self, join: int) -> int:
        """Those that it has taken out of its lanes before their turn."""
        if self.class_of(join) != "ReorderJoin":
            return 0
        buffer = self.field(join, "Join.region_") + self.layout["Region.reorder_buffer"]
        return self.field(buffer, "ReorderBuffer.held_")

    def own_budget(self, statement: int) -> Budget:
        """As Budget::used() has it."""
        budget = statement + self.layout["Statement.own_budget"]
        suspected = min(self.field(budget, "Budget.suspected_"), self.field(budget, "Budget.growth_"))
        return Budget(self.field(budget, "Budget.known_") + suspected, self.field(budget, "Budget.limit_"),
                      bool(self.field(budget, "Budget.is_stated_", 1)))

    def budget(self, statement: int) -> Budget:
        """A nested statement that states none draws on that of the one around it."""
        own, parent = self.own_budget(statement), self.field(statement, "Statement.parent")
        outer = self.statement_of(parent) if parent and not own.is_stated else 0
        return self.budget(outer) if outer else own

    def statement_of(self, node: int) -> int:
        """0 if there is no such node."""
        return next((each for each in self.statements() if node in self.pointers(each, "Statement.nodes")), 0)

    def written(self, channel: int) -> int:
        return min(self.field(channel, "Channel.written", 8), self.field(channel, "Channel.backed_", 8))

    def capacity(self, channel: int, budget: Budget) -> int:
        """As Channel::capacity() has it."""
        usual = self.field(channel + self.layout["Channel.capacity_"], "Capacity.value_")
        element = self.field(channel, "Channel.type_")
        if element and budget.is_exceeded and (budget.is_stated or not self.field(channel, "Channel.is_capped_", 1)):
            heap = self.field(channel, "Channel.heap_each_")
            owned = heap + (ALLOCATION_OVERHEAD if heap else 0) + self.field(channel, "Channel.suspected_each_")
            weight = self.field(element, "ElementType.size") + owned
            usual = min(usual, max(LEAST_CAPACITY_OVER_BUDGET, budget.limit // SMALL_SHARES // weight))
        return usual + self.field(channel, "Channel.slack_") + self.field(channel, "Channel.lent_")

    def channel_addresses(self, statement: int) -> Iterator[int]:
        """A teleport owns the channels of its senders."""
        yield from self.pointers(statement, "Statement.channels")
        for node in self.pointers(statement, "Statement.nodes"):
            if self.class_of(node) == Kind.TELEPORT.value:
                yield from self.pointers(node, "TeleportMerge.sides_")

    def channels(self, statement: int) -> list[Channel]:
        budget = self.budget(statement)
        return [self.channel(each, budget) for each in self.channel_addresses(statement)]

    def channel(self, address: int, budget: Budget) -> Channel:
        producer = self.field(address, "Channel.producer")
        return Channel(
            address, producer, self.field(address, "Channel.consumer"),
            size=max(0, self.written(address) - self.field(address, "Channel.released_", 8)),
            capacity=self.capacity(address, budget),
            is_void=not self.field(address, "Channel.type_"),
            is_closed=bool(self.field(address, "Channel.closed", 1)),
            is_abandoned=bool(self.field(address, "Channel.abandoned", 1)),
            is_teleported=not producer or bool(self.field(address, "Channel.is_side", 1)))

    def thread_of(self, node: Node) -> Optional[gdb.InferiorThread]:
        worker = self.field(node.address, "Node.runner")
        number = self.field(worker + self.layout["Worker.probe_"], "ThreadProbe.id_") if worker else 0
        return next((thread for thread in self.inferior.threads() if thread.ptid[1] == number), None)

    def context(self) -> int:
        """Of the innermost filter on the selected thread, or 0."""
        address = address_of("sluice::detail::current_context")
        return self.read(address) if address else 0

    def node_of(self, context: int) -> int:
        """0 for a task, and for a chain or a loop that is a whole statement.

        The instances in a shard do not know its node, but like all that a node runs they share its cancellation.
        """
        node = self.field(context, "Context.cancellation") - self.layout["FilterNode.cancellation_"]
        return node if self.statement_of(node) else 0

    def origins(self, context: int) -> Iterator[int]:
        """For a filter and each one around it: an address in the stack frame that runs its statement."""
        while context:
            if node := self.node_of(context):
                yield self.statement_of(node)
            else:
                yield self.field(context, "Context.origin") or self.field(context, "Context.cancellation")
            context = self.field(context, "Context.outer")
