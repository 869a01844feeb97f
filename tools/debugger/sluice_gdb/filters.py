"""`info filters`."""

import re
from collections.abc import Iterable

import gdb

from .backtraces import frames_above
from .frames import describe, frames_from, place_of, thread_name, visiting, without_brackets
from .runtime import Channel, Node, Runtime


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
        self.inputs: dict[int, list[Channel]] = {}
        self.outputs: dict[int, list[Channel]] = {}
        for channel in (channel for each in self.statements for channel in runtime.channels(each)):
            self.inputs.setdefault(channel.consumer, []).append(channel)
            self.outputs.setdefault(channel.producer, []).append(channel)

    def names(self, addresses: Iterable[int]) -> str:
        return ", ".join(self.nodes[each].name if each in self.nodes else "its senders" for each in addresses)

    def activity(self, node: Node) -> str:
        runtime, address = self.runtime, node.address
        if runtime.has(address, "Node.state", "Node::State::finished"):
            return "has ended"
        if runtime.has(address, "Node.state", "Node::State::ready"):
            return "is ready, and waits for a thread"
        if runtime.field(address, "Node.nested"):
            return "runs a statement of its own"
        if other := runtime.field(address, "Node.carrying"):
            return f"is in a push, and runs {self.names([other])} meanwhile"
        if runtime.has(address, "Node.wait", "Node::Wait::room"):
            return f"waits in a push for room at {self.names(each.consumer for each in self.outputs.get(address, []))}"
        if runtime.has(address, "Node.wait", "Node::Wait::demand"):
            return "waits to read more until the filters behind it, one of which may leave, have caught up"
        is_running = runtime.has(address, "Node.state", "Node::State::running")
        if is_running and not runtime.has(address, "Node.wait", "Node::Wait::input"):
            thread = runtime.thread_of(node)
            return f"runs {whereabouts(thread)}" if thread else "is starting"
        return "is held while its stage ends early" if runtime.field(address, "Node.holder") else self.wait_of(node)

    def wait_of(self, node: Node) -> str:
        inputs, outputs = self.inputs.get(node.address, []), self.outputs.get(node.address, [])
        awaited = self.runtime.field(node.address, "Join.awaited_") if node.is_join else 0
        turn = [each for each in inputs if each.address == awaited]
        full = [each.consumer for each in outputs if each.size >= each.capacity]
        if any(each.size for each in inputs) and not turn and (full or len(inputs) == 1):
            return f"waits for room at {self.names(full or (each.consumer for each in outputs))}"
        empty = [each.producer for each in turn or inputs if not each.is_closed and not each.size]
        return f"waits for input from {self.names(empty)}" if empty else "waits for the others to end"

    def rows(self, statement: int) -> list[tuple[str, ...]]:
        return [
            (node.name, fullness(self.inputs.get(node.address, [])), fullness(self.outputs.get(node.address, [])),
             self.activity(node))
            for node in self.statements[statement]
        ]


def fullness(channels: list[Channel]) -> str:
    if not channels:
        return "-"
    has_ended = all(each.is_closed and not each.size or each.is_abandoned for each in channels)
    return "ended" if has_ended else f"{sum(each.size for each in channels)}/{sum(each.capacity for each in channels)}"


def title_of(statement: int) -> str:
    for thread in gdb.selected_inferior().threads():
        with visiting(thread):
            for frame in frames_above(statement) or ():
                if not (description := describe(frame)).is_runtime:
                    return f"Statement in {description.name}{place_of(frame)}, on thread {thread_name(thread)}:"
    return "Statement:"


def graphless(runtime: Runtime) -> list[str]:
    """Tasks, and chains that are a whole statement, are known only by the threads that run them."""
    lines = []
    for thread in sorted(runtime.inferior.threads(), key=lambda each: each.num):
        with visiting(thread) as newest:
            context = runtime.context()
            if not context or runtime.node_of(context):
                continue
            name = next((each.filter for each in map(describe, frames_from(newest)) if each.filter), "(unnamed)")
        lines.append(f"  {name}  runs {whereabouts(thread)}")
    return ["Tasks and inlined statements:", *lines] if lines else []


class InfoFilters(gdb.Command):
    """Show each filter instance, what it does or waits for, and how full its channels are.
INPUT and OUTPUT give the elements in a channel and its capacity; for a split or a join, those of all its lanes.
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
        print("\n".join(lines + graphless(runtime)) or "No parallel statement is running.")


def install() -> None:
    InfoFilters()
