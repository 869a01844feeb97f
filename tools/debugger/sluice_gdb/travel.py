"""Runs the program to a place that is found on the way. Stepping along a push and into a server both rest on this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Optional

import gdb

from .frames import describe, place_of, thread_name


class Waypoint(gdb.Breakpoint):
    """Stops only on `thread` if that is given, and only if `is_wanted` agrees."""

    def __init__(self, place: str, thread: Optional[gdb.InferiorThread] = None,
                 is_wanted: Callable[[], bool] = lambda: True) -> None:
        super().__init__(place, internal=True)
        self.silent = True
        self.is_wanted = is_wanted
        self.is_reached = False
        if thread is not None:
            self.thread = thread.global_num

    def stop(self) -> bool:
        self.is_reached = self.is_wanted()
        return self.is_reached


def quietly(command: str) -> None:
    gdb.execute(f"with suppress-cli-notifications on -- {command}", to_string=True)


@contextmanager
def breakpoints_off() -> Iterator[None]:
    """The user's would stop the program on the way, as when the next element comes to the same push."""
    enabled = [each for each in gdb.breakpoints() if each.enabled and not isinstance(each, Waypoint)]
    for each in enabled:
        each.enabled = False
    try:
        yield
    finally:
        for each in enabled:
            if each.is_valid():
                each.enabled = True


def run_to(*waypoints: Waypoint) -> Waypoint:
    """Returns the first that is reached, and deletes all. Fails if the program stops for another reason."""
    events: list[object] = []
    gdb.events.stop.connect(events.append)
    try:
        with breakpoints_off():
            quietly("continue")
        reached = next((each for each in waypoints if each.is_reached), None)
    finally:
        gdb.events.stop.disconnect(events.append)
        for each in waypoints:
            each.delete()
    if reached is not None:
        return reached
    if signal := events and getattr(events[-1], "stop_signal", None):
        announce()
        raise gdb.GdbError(f"The program has received {signal} on the way.")
    raise gdb.GdbError("The program has ended on the way.")


def announce(prefix: str = "") -> None:
    """Says where the selected thread is."""
    frame = gdb.selected_frame()
    print(f"{prefix}{describe(frame).name}{place_of(frame)}, on thread {thread_name(gdb.selected_thread())}")
    place = frame.find_sal()
    if place.symtab:
        source = (gdb.execute("frame", to_string=True) or "").splitlines()
        print(source[-1])
