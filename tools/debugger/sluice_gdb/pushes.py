"""`step-push`. runtime/src/channel/debugging.hpp is its other half."""

import re

import gdb

from .frames import describe, frames_from
from .runtime import Runtime, address_of, symbol_at
from .travel import Waypoint, announce, breakpoints_off, quietly, run_to

ACTION = "sluice::detail::enter_action"
SENDER = "sluice::detail::followed_sender"
NOWHERE = 2**64 - 1
NEEDS_FLAGS = "'step-push' needs a program that is built with -g -O0."


def mark_next_push(runtime: Runtime) -> None:
    context = runtime.context()
    if not context:
        raise gdb.GdbError("This thread is not in a filter; stop at a 'push' first.")
    if any("sluice::detail::ChainRun<" in symbol_at(int(frame.pc())) for frame in frames_from(gdb.newest_frame())):
        raise gdb.GdbError(f"This filter is inlined with its neighbours. {NEEDS_FLAGS}")
    instance = runtime.field(context, "Context.instance")
    # With no teleport remembered, the next send calls the runtime, which looks at SENDER.
    runtime.write(instance + runtime.layout["Instance.teleport"], 0)
    if output := runtime.field(instance, "Instance.outlet"):
        runtime.write(output + runtime.layout["Channel.followed"], runtime.written(output), 8)
    if sender := address_of(SENDER):
        runtime.write(sender, context)


def clear_marks(runtime: Runtime) -> None:
    """A broadcast leaves one in each lane."""
    for statement in runtime.statements():
        for channel in runtime.channel_addresses(statement):
            runtime.write(channel + runtime.layout["Channel.followed"], NOWHERE, 8)
    if sender := address_of(SENDER):
        runtime.write(sender, 0)


def reach_first_statement() -> None:
    """Compilers put some book-keeping before it, on the line of a brace. That has no call and no jump."""
    frame = gdb.selected_frame()
    start = int(frame.pc())
    brace = frame.find_sal().line
    lines = []
    for instruction in frame.architecture().disassemble(start, count=8):
        lines.append(gdb.find_pc_line(int(str(instruction["addr"]))).line)
        if re.match(r"(j|call|ret|b|cb|tb)", str(instruction["asm"])):
            break
    if later := [line for line in lines if line > brace]:
        for _ in range(lines.index(min(later))):
            quietly("stepi")


class StepPush(gdb.Command):
    """Run until the next element that this filter pushes enters its consumer's work block, and stop there.
It follows that very element through splits, joins and teleports, to whichever thread and replica takes it; of a
broadcast, the first copy. Your breakpoints are off on the way. The program must be built with -g -O0."""

    def __init__(self) -> None:
        super().__init__("step-push", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError("'step-push' takes no arguments.")
        runtime = Runtime.require()
        if gdb.selected_inferior().connection.type == "core":  # type: ignore[attr-defined]
            raise gdb.GdbError("A core file cannot run.")
        if address_of(f"{ACTION}()") is None:
            raise gdb.GdbError(NEEDS_FLAGS)
        mark_next_push(runtime)
        arrival = Waypoint("sluice_element_arrives")
        try:
            has_arrived = run_to(arrival, Waypoint("sluice_element_is_lost")) is arrival
        finally:
            if remaining := Runtime.find():
                clear_marks(remaining)
        if not has_arrived:
            raise gdb.GdbError("The statement is ending: the filter pushed no more, or the element was dropped.")
        run_to(Waypoint(ACTION, gdb.selected_thread()))
        with breakpoints_off():
            while describe(gdb.newest_frame()).is_runtime:
                quietly("finish")
            reach_first_statement()
        announce("The element enters ")


def install() -> None:
    StepPush()
