"""`info filters`."""

import re
from collections import defaultdict
from collections.abc import Iterable

import gdb

from .backtraces import frames_above
from .frames import describe, frames_from, place_of, thread_name, visiting, without_brackets
from .runtime import Channel, Kind, Node, Runtime

MOST_NAMES = 4


def whereabouts(thread: gdb.InferiorThread) -> str:
    """The newest frame of a filter on a thread, and what that has called."""
    with visiting(thread) as newest:
        callees: list[str] = []
        for frame in frames_from(newest):
            description = describe(frame)
            if description.filter:
                return f"on thread {thread_name(thread)}{place_of(frame)}{call_chain(callees)}"
            if description.is_runtime and callees:
                break
            callees.append(without_brackets(description.name).replace("<>", "").partition("()")[0].split(" ")[-1])
    return f"on thread {thread_name(thread)}{call_chain(callees)}"


def call_chain(callees: list[str]) -> str:
    """The function that the filter has called, and the innermost one that is not the C library's private one."""
    if not callees:
        return ""
    public = [name for name in callees if not name.startswith(("_", "?", "futex", "lll_"))]
    names = dict.fromkeys(re.sub(r"^_+(GI_+)?(libc_)?", "", name) for name in [callees[-1], *public[:1]])
    return ", in " + " > ".join(names)


class Picture:
    """All graphs at one moment. A nested statement's nodes may be at the ends of its filter's channels."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.statements = {each: runtime.nodes(each) for each in runtime.statements()}
        self.nodes = {node.address: node for nodes in self.statements.values() for node in nodes}
        self.inputs: dict[int, list[Channel]] = defaultdict(list)
        self.outputs: dict[int, list[Channel]] = defaultdict(list)
        for channel in (channel for each in self.statements for channel in runtime.channels(each)):
            self.inputs[channel.consumer].append(channel)
            self.outputs[channel.producer].append(channel)

    def names(self, addresses: Iterable[int]) -> str:
        names = [self.nodes[each].name if each in self.nodes else "(unknown)" for each in dict.fromkeys(addresses)]
        if len(names) > MOST_NAMES:
            return f"{', '.join(names[:MOST_NAMES - 1])} and {len(names) - MOST_NAMES + 1} more"
        return ", ".join(names)

    def readers(self, channels: Iterable[Channel]) -> str:
        return self.names(each.consumer for each in channels)

    def activity(self, node: Node) -> str:
        runtime, address = self.runtime, node.address
        if runtime.has(address, "Node.state", "Node::State::finished"):
            return "has ended"
        if runtime.has(address, "Node.state", "Node::State::ready"):
            return "is ready, and waits for a thread"
        if runtime.field(address, "Node.nested"):
            return "runs a statement of its own"
        if other := runtime.field(address, "Node.guest"):
            return f"is in a push, and runs {self.names([other])} meanwhile"
        if runtime.has(address, "Node.wait", "Node::Wait::room"):
            reader = runtime.field(runtime.field(address, "Node.full_output"), "Channel.consumer")
            return f"waits in a push for room at {self.names([reader])}"
        if runtime.has(address, "Node.wait", "Node::Wait::memory"):
            return "waits in a push for memory, which the elements ahead of it hold"
        if runtime.has(address, "Node.wait", "Node::Wait::demand"):
            return "waits to read more until the filters behind it, one of which may leave, have caught up"
        is_running = runtime.has(address, "Node.state", "Node::State::running")
        if is_running and not runtime.has(address, "Node.wait", "Node::Wait::input"):
            thread = runtime.thread_of(node)
            return f"runs {self.instance_in(node, thread)}{whereabouts(thread)}" if thread else "is starting"
        if runtime.field(address, "Node.holder"):
            return "is held while its stage ends early"
        wait_of = {Kind.SPLIT: self.wait_of_split, Kind.JOIN: self.wait_of_join, Kind.TELEPORT: self.wait_of_teleport}
        return wait_of.get(node.kind, self.wait_of_filter)(address)

    def instance_in(self, node: Node, thread: gdb.InferiorThread) -> str:
        """The one of a shard's many instances that its thread is in."""
        if not node.is_shard:
            return ""
        with visiting(thread):
            context = self.runtime.context()
        is_own = context == node.address + self.runtime.layout["FilterNode.context_"]
        if is_own or not context or self.runtime.node_of(context) != node.address:
            return ""
        return f"instance {self.runtime.replica(context)[0]} "

    def wait_for_input(self, channels: list[Channel]) -> str:
        empty = [each for each in channels if not each.is_closed and not each.is_abandoned and not each.size]
        if not empty:
            return "waits for the others to end"
        writers = self.names(each.producer for each in empty)
        return f"waits for {writers}" if empty[0].is_void else f"waits for input from {writers}"

    def wait_of_filter(self, node: int) -> str:
        if any(each.size for each in self.inputs[node]):
            return f"waits for room at {self.readers(each for each in self.outputs[node] if not each.is_teleported)}"
        return self.wait_for_input(self.inputs[node])

    def wait_of_split(self, node: int) -> str:
        if not any(each.size for each in self.inputs[node]):
            return self.wait_for_input(self.inputs[node])
        # A split that deals whole batches waits for no lane in particular, but for one that is empty.
        full_lane = self.runtime.field(node, "Split.full_lane_")
        lanes = [each for each in self.outputs[node] if (each.address == full_lane if full_lane else each.size)]
        return f"waits for room at {self.readers(lanes)}" if lanes else "waits for its join to take earlier results"

    def wait_of_join(self, node: int) -> str:
        awaited, held = self.runtime.field(node, "Join.awaited_"), self.runtime.held_results(node)
        turn = [each for each in self.inputs[node] if each.address == awaited]
        has_results = held or any(each.size for each in self.inputs[node])
        full = [each for each in self.outputs[node] if each.size >= each.capacity]
        wait = self.wait_for_input(turn or self.inputs[node])
        if has_results and full and not turn:
            wait = f"waits for room at {self.readers(full)}"
        return f"{wait}, and holds {held} later {'result' if held == 1 else 'results'}" if held else wait

    def wait_of_teleport(self, node: int) -> str:
        if any(each.size for each in self.inputs[node]) and any(each.size for each in self.outputs[node]):
            return f"waits for room at {self.readers(self.outputs[node])}"
        ordinary = self.names(
            each.producer for each in self.inputs[node] if not each.is_teleported and not each.is_closed)
        return f"waits for input from {ordinary + ' or ' if ordinary else ''}its senders"

    def rows(self, statement: int) -> list[tuple[str, ...]]:
        return [
            (node.name, fullness(self.inputs[node.address]), fullness(self.outputs[node.address]), self.activity(node))
            for node in self.statements[statement]
        ]


def fullness(channels: list[Channel]) -> str:
    """What goes through a teleport is counted apart, since only the budget bounds it."""
    ordinary = [each for each in channels if not each.is_void and not each.is_teleported]
    teleported = [each.size for each in channels if each.is_teleported]
    parts = [f"+{sum(teleported)}"] if teleported else []
    if ordinary and all(each.is_closed and not each.size or each.is_abandoned for each in ordinary):
        parts.insert(0, "ended")
    elif ordinary:
        parts.insert(0, f"{sum(each.size for each in ordinary)}/{sum(each.capacity for each in ordinary)}")
    return " ".join(parts) or "-"


def amount(size: int) -> str:
    for unit, scale in ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"


def title_of(statement: int) -> str:
    for thread in gdb.selected_inferior().threads():
        with visiting(thread):
            for frame in frames_above(statement) or ():
                if not (description := describe(frame)).is_runtime:
                    return f"Statement in {description.name}{place_of(frame)}, on thread {thread_name(thread)}:"
    return "Statement:"


def graphless(runtime: Runtime) -> list[str]:
    """Tasks, and chains and loops that are a whole statement, are known only by the threads that run them."""
    lines = []
    for thread in sorted(runtime.inferior.threads(), key=lambda each: each.num):
        with visiting(thread) as newest:
            context = runtime.context()
            if not context or runtime.node_of(context):
                continue
            name = next((each.filter for each in map(describe, frames_from(newest)) if each.filter), "(unnamed)")
        index, count = runtime.replica(context)
        lines.append(f"  {name}{f'[{index}]' if count > 1 else ''}  runs {whereabouts(thread)}")
    return ["Tasks and inlined statements:", *lines] if lines else []


class InfoFilters(gdb.Command):
    """Show each filter instance, what it does or waits for, and how full its channels are.
INPUT and OUTPUT give the elements in a channel and its capacity; for a split or a join, those of all its lanes.
'+N' is what waits in a teleport.
Nothing is run, so this works in a hung process and in a core file, also without debug information."""

    def __init__(self) -> None:
        super().__init__("info filters", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError("'info filters' takes no arguments.")
        runtime = Runtime.require()
        picture = Picture(runtime)
        lines = []
        for statement in picture.statements:
            rows = [("INSTANCE", "INPUT", "OUTPUT", "STATE"), *picture.rows(statement)]
            widths = [max(map(len, column)) for column in zip(*rows)]
            lines.append(title_of(statement))
            lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
            if (budget := runtime.own_budget(statement)).is_exceeded:
                lines.append(f"  Its elements hold {amount(budget.used)}, and its budget is {amount(budget.limit)}.")
        print("\n".join(lines + graphless(runtime)) or "No parallel statement is running.")


def install() -> None:
    InfoFilters()
