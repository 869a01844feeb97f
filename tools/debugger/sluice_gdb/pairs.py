"""The two ends of a remote call, and how to tell one call from another."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Optional

import gdb

from .frames import frames_from, variables_of, visiting, without_brackets

# Given the server's frame, whether it serves the call that is followed.
IsServed = Callable[[gdb.Frame], bool]
# Given the client's function and its frame.
Recogniser = Callable[[str, gdb.Frame], IsServed]


def frame_of(function: str) -> Optional[gdb.Frame]:
    """The newest on the selected thread."""
    def is_it(frame: gdb.Frame) -> bool:
        return ("::" + without_brackets(frame.name() or "").partition("()")[0]).endswith("::" + function)
    return next((frame for frame in frames_from(gdb.newest_frame()) if is_it(frame)), None)


def live_inferiors() -> list[gdb.Inferior]:
    return [each for each in gdb.inferiors() if each.threads()]


def argument_of(frame: gdb.Frame, is_wanted: Callable[[str], bool]) -> gdb.Value:
    """The first whose type is wanted. GDB does not list those that have no name, so their places say nothing."""
    arguments = [each for each in variables_of(frame) if each.is_argument and each.name != "this"]
    return [each for each in arguments if is_wanted(str(each.type))][0].value(frame)


def without_addresses(value: gdb.Value) -> str:
    return re.sub(r"0x[0-9a-f]+( <[^>]*>)?", "", str(value))


def by_argument(is_wanted: Callable[[str], bool], spell: Callable[[gdb.Value], str]) -> Recogniser:
    """Goes by an argument that both ends of a call have alike."""
    def request_in(frame: gdb.Frame) -> Optional[str]:
        try:
            value = argument_of(frame, is_wanted)
            if value.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
                value = value.referenced_value()
            return None if value.is_optimized_out else spell(value)
        except (RuntimeError, IndexError):
            return None

    def recognise(function: str, frame: gdb.Frame) -> IsServed:
        client, request = gdb.selected_thread(), request_in(frame)

        def is_anothers(received: Optional[str]) -> bool:
            for thread in (thread for each in live_inferiors() for thread in each.threads() if thread != client):
                with visiting(thread):
                    waiting = frame_of(function)
                    if waiting is not None and request_in(waiting) == received:
                        return True
            return False

        def is_served(server: gdb.Frame) -> bool:
            received = request_in(server)
            return request is None or received in (None, request) or not is_anothers(received)
        return is_served
    return recognise


@dataclass(frozen=True)
class Pair:
    client: str
    server: str
    recognise: Recogniser = by_argument(lambda _: True, without_addresses)
