"""How the Python part speaks to the recorder's library."""

import _thread
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict

IGNORE_LOOKS, IGNORE_ALL = 1, 2

_access = os.access
_levels: "Dict[int, int]" = {}
_stdlib = os.path.dirname(os.__file__) + "/"


def tell(message: str) -> None:
    """The library answers this call itself; it never reaches the kernel."""
    try:
        _access("\1whittle" + message, 0)
    except ValueError:  # no file has such a name
        pass


def ignore(level: int) -> None:
    _levels[_thread.get_ident()] = level
    tell("q%d" % level)


def ignoring(*call: "Any", **named: "Any") -> "Any":
    """Takes a level, a function and its arguments."""
    function: "Callable[..., Any]" = call[1]
    before = _levels.get(_thread.get_ident(), 0)
    ignore(max(call[0], before))
    try:
        return function(*call[2:], **named)
    finally:
        ignore(before)


def is_stdlib(path: str) -> bool:
    return (path + "/").startswith(_stdlib) and "-packages" not in path
