"""Keeps a breakpoint on the first line of a work block out of the code that is generated for that line."""

from typing import Any

import gdb


def starts_action(address: int) -> bool:
    """Whether the code before it is the mark that generated.hpp puts there."""
    source = gdb.find_pc_line(address - 1).symtab
    return bool(source and source.filename.endswith("sluice/generated.hpp"))


def trim(point: Any) -> None:
    """At the other places the element is not yet there, or is left over from the action before."""
    places = [each for each in getattr(point, "locations", ()) if each.source and each.source[0].endswith("pp")]
    inside = {each.address: each.source for each in places if starts_action(each.address)}
    for each in places:
        if each.enabled and each.address not in inside and each.source in inside.values():
            each.enabled = False


def install() -> None:
    gdb.events.breakpoint_created.connect(trim)
    gdb.events.breakpoint_modified.connect(trim)
