"""How the Python part sends messages to the recorder's library.

Every part binds what it calls when it loads, since the job may mock any of it later.
"""

import os
import sys
from _thread import get_ident

from whittle_protocol import IGNORE_LOOKS, IGNORE_OPENS, Command, Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict

IGNORE_ALL = IGNORE_LOOKS | IGNORE_OPENS
ALL_TESTS = Command.FOR_ALL_TESTS  # goes before a kind of record

# Hooks call this themselves where one more frame may overflow the stack.
send_raw = os.access
START = Word.MESSAGE_PREFIX
GIVE_UP = START + Record.UNWATCHED + "/"  # every module counts whole

get_frame = sys._getframe
_bits: "Dict[int, int]" = {}
_passed: "Dict[str, bool]" = {}  # by caller(), for each file
_stdlib = os.path.dirname(os.__file__) + "/"


def send(kind: str, *parts: str) -> None:
    """The library answers this call itself; it never reaches the kernel."""
    try:
        send_raw(START + kind + "\t".join(parts), 0)
    except ValueError:  # no file has such a name
        pass


def library() -> "Any":
    """The library's own functions, as a module; None if this interpreter cannot have them."""
    send(Command.INSTALL_FUNCTIONS)
    functions = vars(sys).pop("_whittle", None)
    if functions is None:
        return None
    native = type(sys)("native")
    vars(native).update(functions)
    return native


def safely(function: "Callable[..., Any]", *args: "Any") -> "Any":
    try:
        return function(*args)
    except Exception:
        send_raw(GIVE_UP, 0)
        return None


def ignore(bits: int) -> None:
    _bits[get_ident()] = bits
    send_raw("%s%s%c" % (START, Command.SET_ACTIVITY, ord("0") + bits), 0)


def ignoring(*call: "Any", **named: "Any") -> "Any":
    """Takes some bits, a function and its arguments."""
    function: "Callable[..., Any]" = call[1]
    before = _bits.get(get_ident(), 0)
    ignore(call[0] | before)
    try:
        return function(*call[2:], **named)
    finally:
        ignore(before)


def is_stdlib(path: str) -> bool:
    return (path + "/").startswith(_stdlib) and "-packages" not in path


def is_in_checkout(path: str) -> bool:
    """A guess from the path alone."""
    return path[:1] != "<" and "-packages/" not in path and not is_stdlib(path)


def caller(depth: int = 1) -> "Any":
    """The nearest frame that is neither ours nor the standard library's.

    Each step out makes an object of a frame, so a hot hook says how many it knows to be such.
    """
    frame: "Any" = get_frame(depth)
    while True:
        file = frame.f_code.co_filename
        if file not in _passed:
            _passed[file] = file[:1] == "<" or is_stdlib(file)
        if not _passed[file] or frame.f_back is None:
            break
        frame = frame.f_back
    return frame
