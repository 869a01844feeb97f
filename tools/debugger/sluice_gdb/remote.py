"""Follows a remote procedure call into its server and back, after Marchi (Polytechnique Montréal, 2014)."""

import re
from dataclasses import dataclass
from typing import Optional

import gdb

from .backtraces import continuation, lines_for
from .frames import frames_from, thread_name, variables_of, visiting, without_brackets
from .travel import Waypoint, announce, breakpoints_off, quietly, run_to


@dataclass(frozen=True)
class Pair:
    client: str
    server: str


@dataclass(frozen=True)
class Call:
    pair: Pair
    client: gdb.InferiorThread
    server: gdb.InferiorThread

    def is_open(self) -> bool:
        return self.client.is_valid() and self.server.is_valid() and is_inside(self.client, self.pair.client)


pairs: list[Pair] = []
calls: list[Call] = []  # a server may be the client of another


def frame_of(function: str) -> Optional[gdb.Frame]:
    """The newest on the selected thread."""
    def is_it(frame: gdb.Frame) -> bool:
        return ("::" + without_brackets(frame.name() or "").partition("()")[0]).endswith("::" + function)
    return next((frame for frame in frames_from(gdb.newest_frame()) if is_it(frame)), None)


def is_inside(thread: gdb.InferiorThread, function: str) -> bool:
    with visiting(thread):
        return frame_of(function) is not None


def request_in(frame: gdb.Frame) -> Optional[str]:
    """The value of the first argument, which both ends of a call have alike but for addresses."""
    try:
        value = next(each for each in variables_of(frame) if each.is_argument and each.name != "this").value(frame)
        if value.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
            value = value.referenced_value()
        return None if value.is_optimized_out else re.sub(r"0x[0-9a-f]+( <[^>]*>)?", "", str(value))
    except (RuntimeError, StopIteration):
        return None


def live_inferiors() -> list[gdb.Inferior]:
    return [each for each in gdb.inferiors() if each.threads()]


def open_call() -> Call:
    calls[:] = [each for each in calls if each.is_open()] if gdb.selected_thread() else []
    if not calls:
        raise gdb.GdbError("No remote call is being followed; 'step-rpc' starts that.")
    return calls[-1]


def reach_client(candidates: list[Pair]) -> Pair:
    """Runs the selected thread to its next remote call, unless it is in one."""
    for pair in candidates:
        if frame_of(pair.client) is not None:
            return pair
    entries = {Waypoint(pair.client, gdb.selected_thread()): pair for pair in candidates}
    return entries[run_to(*entries)]


def reach_server(pair: Pair) -> None:
    client = gdb.selected_thread()
    frame = frame_of(pair.client)
    caller = frame.older() if frame else None
    if frame is None or caller is None:
        raise gdb.GdbError(f"Cannot find the frame of '{pair.client}'.")
    request, way_back = request_in(frame), caller.pc()
    while True:
        client.switch()  # a breakpoint at an address belongs to the selected inferior
        entry = Waypoint(pair.server, is_wanted=lambda: gdb.selected_inferior() != client.inferior)
        if run_to(entry, Waypoint(f"*{way_back:#x}", client)) is not entry:
            announce()
            raise gdb.GdbError(f"'{pair.client}' has returned, and no other inferior has run '{pair.server}' for it.")
        received = request_in(gdb.newest_frame())
        if request is None or received in (None, request) or not is_anothers(received, pair, client):
            return


def is_anothers(request: Optional[str], pair: Pair, client: gdb.InferiorThread) -> bool:
    """Whether another thread waits in a call with this request."""
    for thread in (thread for each in live_inferiors() for thread in each.threads() if thread != client):
        with visiting(thread):
            frame = frame_of(pair.client)
            if frame is not None and request_in(frame) == request:
                return True
    return False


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
        pairs[:] = [each for each in pairs if each.client != words[0]] + [Pair(words[0], words[1])]
        gdb.execute("set schedule-multiple on")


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
        pair = reach_client(own)
        client = gdb.selected_thread()
        reach_server(pair)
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
    StepRpc()
    FinishRpc()
    BacktraceRpc()
