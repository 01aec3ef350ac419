"""tracewrap's commands for GDB: trace threads, trace stack, trace locks and trace break.

Load it with `source PATH`; `tracewrap config --gdb` prints the path. It learns the runtime's layout
from the program's trace_debug_* symbols, so it needs no debug information and no matching version.
It only reads memory, and so works on a core file as on a live process.
"""

from __future__ import annotations

import functools
import os
import sys
import time
from typing import Callable, Iterator, NamedTuple

import gdb

POINTER_BYTES = 8


def address_of(symbol: str) -> int:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long) &{symbol}"))
    except gdb.error:
        raise gdb.GdbError(
            f"The program has no symbol {symbol}: it was not linked with tracewrap, or is stripped."
        ) from None


def read(address: int, size: int = POINTER_BYTES) -> int:
    return int.from_bytes(gdb.selected_inferior().read_memory(address, size), sys.byteorder)


@functools.lru_cache(maxsize=None)
def constant(name: str) -> int:
    return read(address_of(f"trace_debug_{name}"))


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)


class Struct(NamedTuple):
    """One of the runtime's structures, in the program's memory."""

    tag: str
    address: int

    def place(self, member: str) -> int:
        return self.address + constant(f"offsetof_{self.tag}_{member}")

    def number(self, member: str) -> int:
        return read(self.place(member), constant(f"sizeof_{self.tag}_{member}"))

    def text(self, member: str) -> str:
        pointer = gdb.Value(self.place(member)).cast(gdb.lookup_type("char").pointer())
        return str(pointer.string("utf-8", "replace"))

    def inner(self, member: str, tag: str) -> Struct:
        return Struct(tag, self.place(member))

    def follow(self, member: str, tag: str) -> Struct:
        return Struct(tag, self.number(member))

    def step(self, count: int) -> Struct:
        return Struct(self.tag, self.address + count * constant(f"sizeof_{self.tag}"))


def chain(first: Struct) -> Iterator[Struct]:
    while first.address:
        yield first
        first = first.follow("next", first.tag)


def ask(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def symbol_at(address: int) -> str:
    answer = ask(f"info symbol {address:#x}")
    if answer.startswith("No symbol"):
        return f"{address:#x}"
    return answer.partition(" in section ")[0].rpartition(" + ")[0] or answer.partition(" in ")[0]


def demangled(symbol: str) -> str:
    """An inline hook gives its function's symbol, since its address may be in another function."""
    try:
        return ask(f"demangle -l c++ -- {symbol}").strip() if symbol.startswith("_Z") else symbol
    except gdb.error:
        return symbol


def call_site(return_address: int) -> str:
    line = gdb.find_pc_line(return_address - 1)
    where = f" ({os.path.basename(line.symtab.filename)}:{line.line})" if line.symtab else ""
    return symbol_at(return_address - 1) + where


def label_of(path: int) -> Struct:
    return Struct("row", path).follow("owner", "label")


def chains(tag: str, buckets: int, count: int) -> Iterator[Struct]:
    for bucket in range(count):
        yield from chain(Struct(tag, read(buckets + bucket * POINTER_BYTES)))


def describe_primary(link: Struct) -> str:
    """An OpenMP worker's first frame stands for the whole path that opened its region."""
    labels = chains("label", constant("labels"), constant("label_buckets"))
    by_id = {label.number("id"): label for label in labels}
    names: list[str] = []
    while link.number("kind") == constant("continued_kind"):
        frame = by_id[link.number("address") & 0xFFFFFFFF]  # its callers are in the high half
        names.insert(0, describe(frame))
        link = by_id.get(link.number("context"), frame)
    return " > ".join(names)


def describe(label: Struct) -> str:
    kind, address = label.number("kind"), label.number("address")
    if kind == constant("continued_kind"):
        return describe_primary(label)
    if kind == constant("function_kind"):
        return demangled(label.text("name")) or symbol_at(address)
    if kind == constant("region_kind"):
        return f'region "{label.text("name")}"'
    if kind == constant("lock_variable_kind"):
        return symbol_at(address)
    return label.text("name") + (f" from {call_site(address)}" if address else "")


class Thread:
    def __init__(self, state: Struct) -> None:
        self.state = state
        self.number = state.number("number")
        self.record = state.follow("record", "thread_record")

    def title(self) -> str:
        name, tid = self.record.text("name"), self.record.number("tid")
        known = [each.num for each in gdb.selected_inferior().threads() if each.ptid[1] == tid]
        title = f"thread {self.number}" + (f' "{name}"' if name else "")
        return title + (f" (GDB's {known[0]})" if known else "")

    def paths(self) -> list[int]:
        """Its open frames, from the outermost in."""
        frame, top = self.state.follow("frames", "frame"), self.state.number("top")
        paths = []
        while frame.address < top:
            frame = frame.step(1)
            paths.append(frame.number("path"))
        return [path for path in paths if not label_of(path).number("retired")]

    def held_locks(self) -> Iterator[tuple[int, Struct]]:
        held = self.state.inner("holding", "holding").follow("held", "held_record")
        for index in range(constant("held_slots") if held.address else 0):
            slot = held.inner("slots", "held").step(index)
            if slot.number("lock"):
                yield slot.number("lock"), slot.follow("row", "row")

    def awaited_lock(self) -> Iterator[tuple[int, Struct]]:
        table, paths = self.state.inner("locks", "table"), self.paths()
        for row in chains("row", table.number("buckets"), table.number("mask") + 1):
            lock_row = Struct("lock_row", row.address)
            path = row.follow("owner", "path_row")
            # A wait for a critical section that was expected to be free has no frame yet.
            is_open = path.address in paths or path.number("entered")
            if lock_row.number("waiting_since") and is_open:
                yield lock_row.number("awaited"), row


def threads() -> list[Thread]:
    states = chain(Struct("thread", read(constant("threads"))))
    found = [Thread(each) for each in states if each.number("in_use") and each.number("record")]
    if not found:
        raise gdb.GdbError("Nothing is being recorded: the program has not started, or is off.")
    running = [each for each in found if not each.record.number("end")]
    return sorted(running, key=lambda each: each.number)


def current_thread() -> Thread:
    for thread in threads():
        if thread.record.number("tid") == gdb.selected_thread().ptid[1]:
            return thread
    raise gdb.GdbError("tracewrap has not seen this thread.")


def stopwatch() -> Callable[[int], str]:
    """Gives the time since a path was entered: up to now, or in a core, the last sign of life."""
    header = Struct("header", read(constant("header")))
    start = header.inner("start", "clock_pair")
    latest = header.inner("latest", "clock_pair").step(header.number("latest_index"))
    first_tick = start.number("ticks")
    ticks = max(1, latest.number("ticks") - first_tick)
    tick_ns = (latest.number("ns") - start.number("ns")) / ticks
    last_tick = max([latest.number("ticks")] + [each.record.number("last") for each in threads()])
    now_ns = (last_tick - first_tick) * tick_ns
    if "core dump file" not in ask("info target"):
        now_ns = time.time_ns() - header.number("start_unix_ns")

    def elapsed(path: int) -> str:
        entered = Struct("path_row", path).number("entered")
        seconds = max(0, now_ns - (entered - first_tick) * tick_ns) / 1e9
        return f"{seconds:9.3f} s" if entered else f"{'-':>11}"

    return elapsed


def say(line: str) -> None:
    gdb.write(printable(line) + "\n")


def show_threads(_: str) -> None:
    elapsed = stopwatch()
    for thread in threads():
        paths = thread.paths()
        say(thread.title())
        if paths:
            say(f"{elapsed(paths[-1])}  " + " > ".join(describe(label_of(each)) for each in paths))


def show_stack(_: str) -> None:
    elapsed, thread = stopwatch(), current_thread()
    say(thread.title())
    for depth, path in enumerate(reversed(thread.paths())):
        say(f"#{depth:<3}{elapsed(path)}  {describe(label_of(path))}")


def show_locks(_: str) -> None:
    lines: dict[int, list[str]] = {}
    for verb, locks in ("held by", Thread.held_locks), ("awaited by", Thread.awaited_lock):
        for thread in threads():
            for address, row in locks(thread):
                lock = Struct("label", read(row.place("key") + POINTER_BYTES))
                if lock.text("name") == "semaphore" and locks is Thread.held_locks:
                    continue  # whoever took one need not be the one to post it
                call = describe(label_of(row.number("owner")))
                lines.setdefault(address, [f"{describe(lock)} at {address:#x}"])
                lines[address].append(f"  {verb} {thread.title()}: {call}")
    for line in sum(lines.values(), []) or ["No lock is held or waited for."]:
        say(line)


class RegionBreakpoint(gdb.Breakpoint):
    def __init__(self, region: str) -> None:
        super().__init__("trace_bp_region_begin")
        self.region = region

    def stop(self) -> bool:
        constant.cache_clear()
        top = current_thread().state.follow("top", "frame")
        if label_of(top.number("path")).text("name") != self.region:
            return False
        say(f'Entering region "{self.region}".')
        return True


def break_at_region(argument: str) -> None:
    region = argument.strip()
    if len(region) > 1 and region[0] == region[-1] == '"':
        region = region[1:-1]
    if not region:
        raise gdb.GdbError("Name the region: trace break REGION")
    address_of("trace_bp_region_begin")
    if not gdb.selected_inferior().pid:
        gdb.execute("set environment TRACE_DEBUG enabled")
    elif not read(constant("enabled"), 1):
        raise gdb.GdbError("That works only if the program runs with TRACE_DEBUG=enabled.")
    RegionBreakpoint(region)


ACTIONS: dict[str, Callable[[str], None]] = {
    "threads": show_threads,
    "stack": show_stack,
    "locks": show_locks,
    "break": break_at_region,
}


class Trace(gdb.Command):
    """Ask tracewrap's runtime about the program.

    trace threads       where each thread stands, and for how long it has been there
    trace stack         this thread's functions, regions and OpenMP constructs, with time so far
    trace locks         each lock that is held or waited for, and by whom
    trace break REGION  stop whenever a region of that name begins

    GDB's own tracepoint command is still there as `tp`."""

    def __init__(self) -> None:
        super().__init__("trace", gdb.COMMAND_STATUS)

    def complete(self, text: str, word: str) -> list[str]:
        return [name for name in ACTIONS if name.startswith(text)]

    def invoke(self, argument: str, from_tty: bool) -> None:
        name, _, rest = argument.strip().partition(" ")
        if name.lower() not in ACTIONS:
            raise gdb.GdbError("trace takes threads, stack, locks or break REGION.")
        constant.cache_clear()
        try:
            ACTIONS[name.lower()](rest)
        except gdb.MemoryError as error:
            raise gdb.GdbError(
                f"{error}. A core file needs the run's files where they were written, unless the "
                "program ran with TRACE_DEBUG=enabled."
            ) from None


Trace()
