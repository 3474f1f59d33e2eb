"""Finds the settings that a library keeps outside Python, by the calls that change them.

A test calls `torch.set_num_threads(1)`, which writes no dictionary. But the function is native, is
named like a setter, and has `get_num_threads` beside it. From then on that is asked around all
work, like the settings that whittle_library.py lists. A setter with no such partner only counts as
having configured its library.

Nothing is asked before the project is about to call the setter, since to ask may start a device.
"""

from whittle_kinds import Builtin, Module, describe, members_of, name_of
from whittle_monitor import frame_of, identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, List, Optional, Set, Tuple

    from whittle_changes import Changes

MOST_FRAMES = 3  # between the project's code and the setter
OTHER_SETTERS = frozenset("__set__ __setattr__ field_size_limit putenv signal tzset umask".split())
NO_SETTERS = frozenset("set setattr setdefault setitem setup setUp settings".split())


def is_setter(name: str) -> bool:
    if name in OTHER_SETTERS or name in NO_SETTERS or name.endswith("__"):
        return name in OTHER_SETTERS
    return name.startswith(("set", "enable", "disable")) or "_set" in name


def is_native(function: "Any") -> bool:
    """And no method. pybind11 binds a module's functions to a record of its own."""
    if type(function) is not Builtin:
        return False
    holder = getattr(function, "__self__", None)
    is_free = holder is None or issubclass(type(holder), Module)
    return is_free or name_of(type(holder)).startswith(("PyCapsule", "pybind11_"))


def getters_of(setter: "Any") -> "List[Any]":
    name, members = setter.__name__, members_of(str(setter.__module__))
    names = [
        name.replace(old, new, 1) for old, new in (("set", "get"), ("set_", "is_")) if old in name
    ]
    return list(filter(is_native, map(members.get, names)))


def tells_setting(getter: "Any") -> bool:
    """It takes no argument, and gives the same plain data twice."""
    try:
        return describe(getter()) == (describe(getter()) or "")
    except Exception:
        return False


class Settings:
    def __init__(self, changes: "Changes") -> None:
        self.changes, self.scopes = changes, changes.scopes
        self.names: "Set[str]" = set()  # that any code has mentioned
        self.setters: "Set[str]" = set()  # among those
        # Each native setter, with what may be its getters; None once one of those is asked.
        self.getters: "Dict[int, Tuple[Any, Optional[List[Any]]]]" = {}

    def add_function(self, code: "CodeType") -> None:
        if not self.names.issuperset(code.co_names):
            self.setters.update(filter(is_setter, set(code.co_names) - self.names))
            self.setters -= {"__set__", "__setattr__"}
            self.names.update(code.co_names)
        if not self.setters.isdisjoint(code.co_names):
            self.scopes.monitor.slot.watch(code, "CALL")

    def depth_of_project(self, code: "CodeType") -> "Optional[int]":
        frame = frame_of(code)
        for depth in range(MOST_FRAMES + 1):
            if frame is None or self.scopes.path_of(frame.f_code.co_filename):
                return None if frame is None else depth
            frame = frame.f_back
        return None

    def called(self, code: "CodeType", function: "Any", first: "Any") -> bool:
        """True if the next call at this place matters too."""
        if not (is_native(function) and is_setter(function.__name__)):
            return False
        name, key = function.__name__, identity(function)
        if key not in self.getters:
            self.getters[key] = function, getters_of(function)
        getters = self.getters[key][1]
        by_setter = self.scopes.path_of(code.co_filename) or is_setter(code.co_name)
        if getters is None or not (getters or by_setter):
            return name not in code.co_names  # or it may call another the next time
        depth = self.depth_of_project(code) if self.scopes.is_runner() else None
        if depth is None:
            return True
        getter = next(filter(tells_setting, getters), None)
        self.getters[key] = function, [] if getter is None else None
        if getter is not None:
            self.changes.ask("%s.%s()" % (function.__module__, getter.__name__), getter)
        elif by_setter and depth <= 1:
            place = "%s.%s" % (function.__module__, name)
            self.changes.stack[-1].configured.append((place, str(describe(first))))
        return True
