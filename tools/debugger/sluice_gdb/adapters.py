"""Finds the pairs of D-Bus (sd-bus) and gRPC in the programs' debug information."""

import re
from collections.abc import Callable
from typing import Optional

import gdb

from .frames import visiting, without_brackets
from .pairs import IsServed, Pair, argument_of, by_argument, live_inferiors


def declarations(query: str) -> list[str]:
    """Those that `info functions` lists in any running inferior."""
    found: list[str] = []
    for inferior in live_inferiors():
        with visiting(inferior.threads()[0]):
            listing = gdb.execute(f"info functions -q -n {query}", to_string=True) or ""
        found += re.findall(r"^\d*:?\t(.*);$", listing.replace("(anonymous namespace)::", ""), re.MULTILINE)
    return sorted(set(found))


def name_in(declaration: str) -> str:
    return without_brackets(declaration).partition("()")[0].split()[-1].lstrip("*&")


def unique_names_near(address: int, size: int) -> list[str]:
    """The names of connections, such as :1.42, that an object points to. sd-bus keeps its layout to itself."""
    names, inferior = [], gdb.selected_inferior()
    for pointer in memoryview(bytes(inferior.read_memory(address, size))).cast("P"):
        try:
            text = bytes(inferior.read_memory(pointer, 24))
        except (gdb.error, OverflowError, ValueError):
            continue
        if name := re.match(rb"(:\d+\.\d+)\0", text):
            names.append(name[1].decode())
    return names


def bus_on_entry(frame: gdb.Frame) -> Optional[int]:
    """The first argument of a function with no debug information, as long as it has only just begun."""
    offset = re.search(r" \+ (\d+) in section", gdb.execute(f"info symbol {int(frame.pc())}", to_string=True) or "")
    if frame.level() > 0 or (offset and int(offset[1]) > 8):
        return None
    return int(frame.read_register("x0" if "aarch64" in frame.architecture().name() else "rdi"))


def by_sender(function: str, frame: gdb.Frame) -> IsServed:
    """A connection that waits for a reply has only that one call under way."""
    client, bus = gdb.selected_thread(), bus_on_entry(frame)

    def is_served(server: gdb.Frame) -> bool:
        # A new connection gets its name only during its first call.
        with visiting(client):
            own = unique_names_near(bus, 512)[:1] if bus else []
        try:
            senders = unique_names_near(int(argument_of(server, lambda kind: "sd_bus_message" in kind)), 256)
        except (gdb.error, IndexError):  # it has no name, or is optimised out
            return True
        return not bus or not senders or bool(own and own[0] in senders)
    return is_served


def pairs_of_sd_bus() -> list[Pair]:
    handlers = declarations("-t '^int (sd_bus_message [*], void [*], sd_bus_error [*])$'")
    return [Pair(client, name_in(handler), by_sender)
            for client in ("sd_bus_call_method", "sd_bus_call_methodv", "sd_bus_call") for handler in handlers]


def spell_message(value: gdb.Value) -> str:
    """The numbers and strings of a protocol buffer, and of those in it. Its other members differ between the ends."""
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_PTR:
        is_message = kind.target().strip_typedefs().code == gdb.TYPE_CODE_STRUCT and int(value) != 0
        return spell_message(value.dereference()) if is_message else ""
    if kind.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        return str(value)
    if (kind.name or "").endswith("::ArenaStringPtr"):
        # The low bits are a tag. A std::string starts with the address of its text, in libstdc++.
        address = int(value["tagged_ptr_"]["ptr_"]) & ~3
        return gdb.parse_and_eval(f"*(const char**){address}").string(errors="replace")
    if (kind.name or "").startswith("google::"):
        return ""
    own = [each for each in kind.fields() if hasattr(each, "bitpos") and not each.is_base_class
           and (each.name in (None, "_impl_") or re.fullmatch(r"[^_].*_", each.name or ""))]
    return " ".join(spell_message(value[each]) for each in own if kind.code != gdb.TYPE_CODE_UNION
                    or each.name == "_impl_")


def pairs_of_grpc() -> list[Pair]:
    """The blocking calls with one request and one reply."""
    def method_and_request(declaration: str) -> tuple[str, str]:
        request = declaration.partition("(")[2].split(", ")[1:2]
        return name_in(declaration).rpartition("::")[2], re.sub(r" ?const|[&*]| ", "", "".join(request))

    stubs = [each for each in declarations(r"::Stub::\w*(grpc::ClientContext\*") if each.startswith("grpc::Status ")]
    handlers = [each for each in declarations(r"::\w*(grpc::\(Callback\)\?ServerContext\*") if "<" not in name_in(each)]
    by_request = by_argument(lambda kind: kind.startswith("const "), spell_message)
    return [Pair(name_in(stub), name_in(handler), by_request) for stub in stubs for handler in handlers
            if method_and_request(stub) == method_and_request(handler)]


ADAPTERS: dict[str, Callable[[], list[Pair]]] = {"grpc": pairs_of_grpc, "sd-bus": pairs_of_sd_bus}
