"""What audit events tell: who opens a module's source, takes code or names, or renames a file."""

import sys
from os import PathLike, fsdecode, fspath

from whittle_bytecode import only_describes
from whittle_channel import GIVE_UP, caller, is_in_checkout, is_stdlib, send, send_raw
from whittle_monitor import Monitor, note_entered, note_taken, watched
from whittle_protocol import Command, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Tuple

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
ONLY_EXAMINE = ("/_pytest/", "/pluggy/", "/triton/", "/coverage/", "/typing_extensions.py")

get_frame = sys._getframe


def opened(arguments: "Tuple[Any, ...]") -> None:
    path = arguments[0]
    if type(path) is not str:
        # Another class's __fspath__ is the job's code.
        if not (type(path).__module__.startswith("pathlib") and isinstance(path, PathLike)):
            return
        path = fspath(path)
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


def attribute_taken(arguments: "Tuple[Any, ...]") -> None:
    """Whoever takes a function's code, as numba does, can run it without entering it."""
    if arguments[1] != "__code__":
        return
    taker = get_frame(1).f_back
    if taker is None:
        return
    file = taker.f_code.co_filename
    if file.startswith("<frozen ") or is_stdlib(file) or any(part in file for part in ONLY_EXAMINE):
        return
    code = arguments[0].__code__
    if not watched() or not only_describes(taker.f_code, taker.f_lasti):
        return note_taken(code)
    note_entered(code, Record.EXAMINED)
    if Monitor.current is not None and Monitor.current.runner is not None:
        Monitor.current.runner.described(code, file)


def renamed(arguments: "Tuple[Any, ...]") -> None:
    """What a library puts in place this way is an entry of its cache, which goes by its inputs."""
    runner = Monitor.current and Monitor.current.runner
    if runner and is_in_checkout(caller().f_code.co_filename) and arguments[3] == -1:
        send(Record.CREATED, fsdecode(arguments[1]))


def unpickled(arguments: "Tuple[Any, ...]") -> None:
    for name in str(arguments[1]).split("."):
        send(Record.NAME, name)


HANDLERS: "Dict[str, Callable[[Tuple[Any, ...]], None]]" = {
    "open": opened,
    "object.__getattr__": attribute_taken,
    "os.rename": renamed,
    "pickle.find_class": unpickled,
}


def audited(event: str, arguments: "Tuple[Any, ...]") -> None:
    if event in HANDLERS:
        try:
            HANDLERS[event](arguments)
        except RecursionError:  # the read counts, and a compiler would overflow too
            pass
        except Exception:
            send_raw(GIVE_UP, 0)
