"""What audit events tell: who opens a module's source, takes code or names, or changes a file."""

import sys
from os import O_ACCMODE, PathLike, fsdecode, fspath

from whittle_bytecode import only_describes
from whittle_channel import GIVE_UP, caller, is_in_checkout, is_stdlib, send, send_raw
from whittle_monitor import Monitor, note_entered, note_taken, watched
from whittle_protocol import Command, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Optional, Tuple

# These only copy, archive, hash or byte-compile a source. A package's other modules, such as one
# that reads a version from it, are left out.
PACKAGERS = (
    "setuptools._distutils.",
    "setuptools.command.",
    "setuptools._vendor.wheel.",
    "setuptools.archive_util.",
    "wheel.",
    "hatchling.builders.wheel.",
    "hatchling.builders.sdist.",
    "flit_core.wheel.",
    "flit_core.sdist.",
    "poetry.core.masonry.builders.",
    "pdm.backend.wheel.",
    "pdm.backend.sdist.",
    "mesonpy._wheelfile.",
    "scikit_build_core.build.",
)
# These take a function's code only to describe it, or have a hook of their own.
IN_NO_DICTIONARY = ("__bases__", "__class__", "__code__", "__defaults__", "__kwdefaults__")
ONLY_EXAMINE = ("/_pytest/", "/pluggy/", "/triton/", "/coverage/", "/typing_extensions.py")

get_frame = sys._getframe


def text_of(path: "Any") -> str:
    """Empty for a descriptor, and for another class, whose __fspath__ is the job's code."""
    if type(path).__module__.startswith("pathlib") and isinstance(path, PathLike):
        path = fspath(path)
    return fsdecode(path) if type(path) in (str, bytes) else ""


def changing(path: "Any", folder: "Any" = None, makes_folder: bool = False) -> None:
    """`folder` is the descriptor from which the path starts, if there is one."""
    runner = Monitor.current and Monitor.current.runner
    if runner and folder in (None, -1) and text_of(path):
        runner.disk.changing(text_of(path), makes_folder)


def opened(arguments: "Tuple[Any, ...]") -> None:
    path = text_of(arguments[0])
    if type(arguments[2]) is int and arguments[2] & O_ACCMODE:
        changing(path)
    if not path.endswith(".py"):
        return
    frame: "Any" = get_frame(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if not file.startswith("<frozen ") and not is_stdlib(file):
            module = str(frame.f_globals.get("__name__")) + "."
            if module.startswith(PACKAGERS) or "/setuptools/_distutils/" in file:
                send(Command.NEXT_OPEN_IS, Record.PACKED)
            elif module.startswith("coverage."):
                send(Command.NEXT_OPEN_IS, Record.MEASURED)
            return
        frame = frame.f_back


def attribute_taken(arguments: "Tuple[Any, ...]") -> "Optional[bool]":
    """Whoever takes a function's code, as numba does, can run it without entering it.

    True if the library need not report this taker again.
    """
    taker = get_frame(1).f_back
    if arguments[1] != "__code__" or taker is None:
        return None
    file = taker.f_code.co_filename
    if file.startswith("<frozen ") or is_stdlib(file) or any(part in file for part in ONLY_EXAMINE):
        return True
    code = arguments[0].__code__
    if not watched() or not only_describes(taker.f_code, taker.f_lasti):
        note_taken(code)
        return None
    note_entered(code, Record.EXAMINED)
    if Monitor.current is not None and Monitor.current.runner is not None:
        Monitor.current.runner.described(code, file)
    return None


def attribute_set(arguments: "Tuple[Any, ...]") -> None:
    runner = Monitor.current and Monitor.current.runner
    if runner and arguments[1] in IN_NO_DICTIONARY:
        runner.changes.replacing(*arguments[:2])


def renamed(arguments: "Tuple[Any, ...]") -> None:
    """What a library puts in place this way is an entry of its cache, which goes by its inputs."""
    changing(arguments[0], arguments[2])
    changing(arguments[1], arguments[3])
    runner = Monitor.current and Monitor.current.runner
    if runner and is_in_checkout(caller().f_code.co_filename) and arguments[3] == -1:
        send(Record.CREATED, fsdecode(arguments[1]))


def unpickled(arguments: "Tuple[Any, ...]") -> None:
    for name in str(arguments[1]).split("."):
        send(Record.NAME, name)


HANDLERS: "Dict[str, Callable[[Tuple[Any, ...]], Optional[bool]]]" = {
    "open": opened,
    "object.__getattr__": attribute_taken,
    "object.__delattr__": attribute_set,  # as which a function reports that it was given None
    "object.__setattr__": attribute_set,
    "os.mkdir": lambda arguments: changing(arguments[0], arguments[2], True),
    "os.remove": lambda arguments: changing(*arguments),
    "os.rename": renamed,
    "os.rmdir": lambda arguments: changing(*arguments),
    "pickle.find_class": unpickled,
}


def audited(event: str, arguments: "Tuple[Any, ...]") -> "Optional[bool]":
    if event in HANDLERS:
        try:
            return HANDLERS[event](arguments)
        except RecursionError:  # the read counts, and a compiler would overflow too
            pass
        except Exception:
            send_raw(GIVE_UP, 0)
    return None
