"""Backtraces that name filters, hide the runtime, and go on into the statement that started the graph."""

from collections.abc import Callable, Iterable, Iterator
from operator import methodcaller
from typing import Any, Optional, TypeVar

import gdb
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]

from .frames import Description, describe, frames_from, place_of, thread_name, visiting
from .runtime import Runtime

Item = TypeVar("Item")


class NamedFrame(FrameDecorator):  # type: ignore[misc]
    def __init__(self, base: Any, description: Description) -> None:
        super().__init__(base)
        self.description = description

    def function(self) -> str:
        return self.description.name

    def frame_args(self) -> list[Any]:
        return self.users(super().frame_args())

    def frame_locals(self) -> list[Any]:
        return self.users(super().frame_locals())

    def users(self, variables: Optional[list[Any]]) -> list[Any]:
        return [each for each in variables or () if not self.description.filter or is_users(each.symbol().name)]


def is_users(variable: str) -> bool:
    return not variable.startswith(("sluice_", "__", "_Coro_")) and variable not in ("this", "frame_ptr")


def shown(items: Iterable[Item], frame_of: Callable[[Item], gdb.Frame]) -> Iterator[tuple[Item, Description]]:
    """Without the runtime's frames, and those that only start one of its threads."""
    previous = Description("")
    for item in items:
        description = describe(frame_of(item))
        if previous.is_runtime and description.name == "start_thread":
            return
        is_ramp = description == previous and description.name.endswith("[filter]")  # a coroutine starts in two frames
        if not description.is_runtime and not is_ramp:
            yield item, description
        previous = description


class FrameFilter:
    name = "sluice"
    priority = 100
    enabled = True

    def filter(self, frames: Iterable[Any]) -> Iterator[Any]:
        for decorator, description in shown(frames, methodcaller("inferior_frame")):
            yield NamedFrame(decorator, description)


def stack_pointer(frame: gdb.Frame) -> int:
    return int(frame.read_register("sp"))


def lines_for(frames: Iterable[gdb.Frame]) -> list[str]:
    """With the levels that the command `frame` takes."""
    return [f"#{frame.level():<2} {each.name} (){place_of(frame)}" for frame, each in shown(frames, lambda each: each)]


def frames_above(address: int) -> Optional[list[gdb.Frame]]:
    """The selected thread's frames that are older than the one with this address, if that is on its stack."""
    frames = list(frames_from(gdb.newest_frame()))
    if not stack_pointer(frames[0]) <= address < stack_pointer(frames[-1]):
        return None
    return [frame for frame in frames if stack_pointer(frame) > address]


def continuation() -> list[str]:
    """The frames on other threads that have started the selected thread's filter."""
    runtime = Runtime.find()
    lines: list[str] = []
    known = [gdb.selected_thread()]
    for origin in list(runtime.origins(runtime.context())) if runtime else ():
        for thread in known + list(gdb.selected_inferior().threads()):
            with visiting(thread):
                frames = frames_above(origin)
                if frames is not None and thread not in known:
                    lines += [f"in a parallel statement that thread {thread_name(thread)} runs:", *lines_for(frames)]
                    known.append(thread)
            if frames is not None:
                break
    return lines


class Continuation(gdb.Command):
    """Show the frames that have started this thread's filter from another thread. 'backtrace' does this by itself."""

    def __init__(self) -> None:
        super().__init__("backtrace-statement", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        for line in continuation():
            print(line)


def install() -> None:
    gdb.frame_filters[FrameFilter.name] = FrameFilter()  # type: ignore[attr-defined]
    Continuation()
    gdb.execute("define hookpost-backtrace\nbacktrace-statement\nend")
    gdb.execute("skip -gfile */sluice/detail/*.hpp", to_string=True)
    gdb.execute("skip -gfile */sluice/generated.hpp", to_string=True)
