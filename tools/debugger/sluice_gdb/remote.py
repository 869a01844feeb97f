"""Follows a remote procedure call into its server and back, after Marchi (Polytechnique Montréal, 2014)."""

from dataclasses import dataclass
from typing import Optional

import gdb

from .adapters import ADAPTERS
from .backtraces import continuation, lines_for
from .frames import frames_from, thread_name, visiting
from .pairs import Pair, frame_of, live_inferiors
from .travel import Waypoint, announce, breakpoints_off, quietly, run_to


@dataclass(frozen=True)
class Call:
    pair: Pair
    client: gdb.InferiorThread
    server: gdb.InferiorThread

    def is_open(self) -> bool:
        return self.client.is_valid() and self.server.is_valid() and is_inside(self.client, self.pair.client)


pairs: list[Pair] = []
calls: list[Call] = []  # a server may be the client of another


def is_inside(thread: gdb.InferiorThread, function: str) -> bool:
    with visiting(thread):
        return frame_of(function) is not None


def open_call() -> Call:
    calls[:] = [each for each in calls if each.is_open()] if gdb.selected_thread() else []
    if not calls:
        raise gdb.GdbError("No remote call is being followed; 'step-rpc' starts that.")
    return calls[-1]


def reach_client(functions: list[str]) -> str:
    """Runs the selected thread to its next remote call, unless it is in one."""
    for function in functions:
        if frame_of(function) is not None:
            return function
    entries = {Waypoint(function, gdb.selected_thread()): function for function in functions}
    return entries[run_to(*entries)]


def reach_server(candidates: list[Pair]) -> Pair:
    """They have one client, in which the selected thread is."""
    client, function = gdb.selected_thread(), candidates[0].client
    frame = frame_of(function)
    caller = frame.older() if frame else None
    if frame is None or caller is None:
        raise gdb.GdbError(f"Cannot find the frame of '{function}'.")
    is_served, way_back = candidates[0].recognise(function, frame), caller.pc()
    while True:
        client.switch()  # a breakpoint at an address belongs to the selected inferior
        entries = {Waypoint(pair.server, is_wanted=lambda: gdb.selected_inferior() != client.inferior): pair
                   for pair in candidates}
        reached = run_to(*entries, Waypoint(f"*{way_back:#x}", client))
        if reached not in entries:
            announce()
            servers = " or ".join(f"'{pair.server}'" for pair in candidates)
            raise gdb.GdbError(f"'{function}' has returned, and no other inferior has run {servers} for it.")
        if is_served(gdb.newest_frame()):
            return entries[reached]


def declare(new_pairs: list[Pair]) -> None:
    pairs[:] = [each for each in pairs if each.client not in {pair.client for pair in new_pairs}] + new_pairs
    gdb.execute("set schedule-multiple on")


def attach(process: str) -> None:
    if not process.isdigit():
        raise gdb.GdbError(f"'{process}' is not the number of a process.")
    if any(each.pid == int(process) for each in gdb.inferiors()):
        return
    home, thread = gdb.selected_inferior().num, gdb.selected_thread()
    quietly("add-inferior -no-connection")
    try:
        quietly(f"inferior {max(each.num for each in gdb.inferiors())}")
        quietly(f"attach {process}")
    finally:
        quietly(f"inferior {home}")
        if thread:
            thread.switch()


class RpcPair(gdb.Command):
    """Declare the two ends of a remote call.
Usage: rpc-pair CLIENT_FUNCTION SERVER_FUNCTION [SERVER_PID]
The server must be another inferior: give its PID, or use 'add-inferior'. From now on all inferiors run together.
With no arguments, list the pairs."""

    def __init__(self) -> None:
        super().__init__("rpc-pair", gdb.COMMAND_RUNNING, gdb.COMPLETE_SYMBOL)

    def invoke(self, argument: str, from_tty: bool) -> None:
        words = gdb.string_to_argv(argument)
        if not words:
            print("\n".join(f"{each.client} -> {each.server}" for each in pairs) or "No pairs.")
            return
        if len(words) not in (2, 3):
            raise gdb.GdbError("Usage: rpc-pair CLIENT_FUNCTION SERVER_FUNCTION [SERVER_PID]")
        for process in words[2:]:
            attach(process)
        declare([Pair(words[0], words[1])])


class RpcAdapter(gdb.Command):
    """Declare all remote calls of a protocol, as the programs' debug information shows them.
Usage: rpc-adapter sd-bus|grpc [SERVER_PID]
Client and server must be running. Otherwise it is like 'rpc-pair'."""

    def __init__(self) -> None:
        super().__init__("rpc-adapter", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        words = gdb.string_to_argv(argument)
        if len(words) not in (1, 2) or words[0] not in ADAPTERS:
            raise gdb.GdbError("Usage: rpc-adapter sd-bus|grpc [SERVER_PID]")
        if not gdb.selected_thread():
            raise gdb.GdbError("The program is not being run.")
        for process in words[1:]:
            attach(process)
        found = ADAPTERS[words[0]]()
        if not found:
            raise gdb.GdbError(f"Found no calls of {words[0]}; give the server's PID, and build both ends with -g.")
        declare(found)
        print(f"The calls lead to {', '.join(sorted({pair.server for pair in found}))}.")


def has_function(inferior: gdb.Inferior, function: str) -> bool:
    with visiting(inferior.threads()[0]):
        try:
            gdb.parse_and_eval(f"&'{function}'")
        except gdb.error as error:
            return "No symbol" not in str(error)
    return True


class StepRpc(gdb.Command):
    """Run to this thread's next remote call, unless it is in one, and stop in the server's function.
Your breakpoints are off on the way. Calls from several threads are told apart by their first argument."""

    def __init__(self) -> None:
        super().__init__("step-rpc", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not pairs:
            raise gdb.GdbError("Declare the call first: rpc-pair CLIENT_FUNCTION SERVER_FUNCTION [SERVER_PID]")
        if not gdb.selected_thread():
            raise gdb.GdbError("The program is not being run.")
        own = [pair for pair in pairs if has_function(gdb.selected_inferior(), pair.client)]
        if not own:
            raise gdb.GdbError(f"This inferior has no function '{pairs[-1].client}'.")
        others = [each for each in live_inferiors() if each != gdb.selected_inferior()]
        if not any(has_function(each, pair.server) for each in others for pair in own):
            raise gdb.GdbError(f"No other running inferior has '{own[-1].server}'; give 'rpc-pair' the server's PID.")
        function = reach_client(list(dict.fromkeys(pair.client for pair in own)))
        client = gdb.selected_thread()
        pair = reach_server([pair for pair in own if pair.client == function])
        calls.append(Call(pair, client, gdb.selected_thread()))
        announce("The call enters ")


class FinishRpc(gdb.Command):
    """Run until the remote call that 'step-rpc' has followed returns in its client."""

    def __init__(self) -> None:
        super().__init__("finish-rpc", gdb.COMMAND_RUNNING)

    def invoke(self, argument: str, from_tty: bool) -> None:
        call = open_call()
        call.client.switch()
        frame = frame_of(call.pair.client)
        assert frame is not None
        frame.select()
        with breakpoints_off():
            gdb.execute("finish")


class BacktraceRpc(gdb.Command):
    """Show the server's stack and its client's as one, without the frames that carry the call."""

    def __init__(self) -> None:
        super().__init__("backtrace-rpc", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        lines = []
        thread, start = open_call().server, None
        for call in reversed(calls):
            if call.server == thread:
                lines += part_of_stack(thread, start, call.pair.server)
                thread, start = call.client, call.pair.client
        print("\n".join(lines + part_of_stack(thread, start, None)))


def part_of_stack(thread: gdb.InferiorThread, newest: Optional[str], oldest: Optional[str]) -> list[str]:
    """From the frame of one function to that of another, or else from end to end."""
    with visiting(thread) as top:
        last = frame_of(oldest) if oldest else None
        frames = frames_from(frame_of(newest) if newest else top)
        lines = lines_for(each for each in frames if last is None or each.level() <= last.level())
        title = f"{'called from' if newest else 'in'} process {thread.inferior.pid}, thread {thread_name(thread)}:"
        return [title, *lines, *([] if oldest else continuation())]


def install() -> None:
    RpcPair()
    RpcAdapter()
    StepRpc()
    FinishRpc()
    BacktraceRpc()
