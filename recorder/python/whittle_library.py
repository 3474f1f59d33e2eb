"""Sees what the project changes in Python itself or in another project, which any test may meet.

Libraries write their own caches and counters all the time, and no test depends on that. So this
looks only for what says how they behave from now on:

    os.environ["DEBUG"] = "1"                the environment, the working folder, sys.path
    torch.nn.Module.forward = ...            a store into a module or a class
    vendor.set_backend("slow")               a variable that a function replaces when it is called
    register_module_forward_hook(twice)      a function of the project's in a table that was empty
    torch.set_default_dtype(torch.float64)   a setting that is kept outside Python
    yaml.add_representer(tuple, as_list)     any table or object that its setter writes to
"""

import os
import sys
from _contextvars import ContextVar, copy_context
from collections import OrderedDict
from gc import get_referents

from whittle_kinds import (
    SEQUENCES,
    Method,
    Module,
    class_dict,
    describe,
    module_of,
    own_dict,
)
from whittle_monitor import identity
from whittle_protocol import DICT_IN_LIBRARY, DICT_OF_ENTRIES, DICT_OF_LIBRARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple

    from whittle_objects import Key, Objects
    from whittle_polled import Group

LIBRARY: "Key" = (None, "what all tests see")
MODULES, working_folder, recursion_limit = sys.modules, os.getcwd, sys.getrecursionlimit
# For each module, its functions that tell a setting.
SETTINGS: "Dict[str, Tuple[str, ...]]" = {
    "_socket": ("getdefaulttimeout",),
    "gc": ("isenabled",),
    "numpy": ("geterr",),
    "torch._C": (
        "get_default_dtype",
        "is_anomaly_enabled",
        "is_autocast_enabled",
        "is_grad_enabled",
        "_get_cudnn_benchmark",
        "_get_cudnn_deterministic",
        "_get_cudnn_enabled",
        "_get_deterministic_algorithms",
        "_len_torch_dispatch_stack",
        "_len_torch_function_stack",
    ),
}


def lacks_loop(events: "Dict[str, Any]") -> bool:
    """After `asyncio.run`, `get_event_loop` no longer makes one."""
    local = getattr(events["_event_loop_policy"], "_local", None)
    loop = getattr(local, "_loop", None)
    return bool(getattr(local, "_set_called", False) if loop is None else loop.is_closed())


class Variables:
    """The libraries' context variables, as NumPy's options for printing are kept in."""

    def __init__(self) -> None:
        self.known: "Set[int]" = set()
        self.texts: "Dict[int, Tuple[Any, Optional[str]]]" = {}  # the last value of each

    def __call__(self) -> "List[str]":
        found = []
        for variable, value in copy_context().items():
            key = identity(variable)
            if key in self.known:
                if key not in self.texts or self.texts[key][0] is not value:
                    text = describe(value)
                    self.texts[key] = text and value, text
                found += (
                    ["%s = %s" % (variable.name, self.texts[key][1])] if self.texts[key][1] else []
                )
        return sorted(found)


class Library:
    def __init__(self, objects: "Objects") -> None:
        self.objects, self.native = objects, objects.native
        self.modules: "Dict[str, Any]" = {}
        self.names: "Dict[int, str]" = {}  # of each watched module and class, and each empty table
        self.tables: "Group" = {}  # that were empty, and are compared by their sizes
        self.variables = Variables()
        self.asked: "List[Tuple[str, Callable[[], Any]]]" = [
            ("the working folder", working_folder),
            ("sys.path", lambda: set(sys.path)),  # pytest keeps moving a folder to its front
            ("the recursion limit", recursion_limit),
            ("sys.argv", lambda: tuple(sys.argv)),
            ("logging.disable()", lambda: MODULES["logging"].root.manager.disable),
            ("a context variable", self.variables),
        ]
        self.watch(MODULES, "sys.modules")
        environment = vars(os.environ).get("_data")
        if environment is not None:
            objects.watch(environment, DICT_OF_ENTRIES, LIBRARY, "os.environ")
            objects.shallow.add(identity(environment))

    def look_for_modules(self) -> None:
        if len(MODULES) == len(self.modules):
            return
        known, self.modules = self.modules, dict(MODULES)
        for name, module in self.modules.items():
            if known.get(name) is not module and issubclass(type(module), Module):
                self.add_module(str(name), Module.__getattribute__(module, "__dict__"))

    def add_module(self, name: str, members: "Dict[str, Any]") -> None:
        # pytest puts the filters of warnings back after each test.
        if name.endswith("warnings") or self.objects.scopes.path_of(members.get("__file__")):
            return
        if not self.watch(members, name):
            return
        for function in SETTINGS.get(name, ()):
            if function in members:
                self.asked.append(("%s.%s()" % (name, function), members[function]))
        if name == "decimal":
            self.asked.append(("decimal's precision", lambda: members["getcontext"]().prec))
        if name == "asyncio.events":
            self.asked.append(("asyncio's event loop", lambda: lacks_loop(members)))
        if name == "torch._C":
            self.add_precision(members)
        for key, value in list(members.items()):
            kind = type(value)
            if issubclass(kind, type):
                if module_of(value) == name:
                    self.add_class(value, "%s.%s" % (name, key))
                continue
            if kind is ContextVar:
                self.variables.known.add(identity(value))
            if kind is dict or (module_of(kind) == name):
                self.watch(
                    value if kind is dict else own_dict(value),
                    "%s.%s" % (name, key),
                    DICT_IN_LIBRARY,
                )
            if kind is dict or kind is list or kind is OrderedDict:
                if not value and not self.objects.polled.has(value):
                    self.names[identity(value)] = "%s.%s" % (name, key)
                    self.objects.polled.add(value, self.tables, only_size=True)
                    self.objects.polled.anchor(identity(value), [(identity(members), 0, None)])

    def add_class(self, kind: type, name: str) -> None:
        members = get_referents(class_dict(kind))[0]
        self.watch(members, name)
        for key, value in list(members.items()):
            if type(value) is dict and type(key) is str and key[:1] != "_":
                self.watch(value, "%s.%s" % (name, key), DICT_IN_LIBRARY)

    def add_precision(self, members: "Dict[str, Any]") -> None:
        """Where there is the newer function, the older one warns."""
        newer, older = "_get_fp32_precision_getter", "_get_float32_matmul_precision"
        ask = (lambda: members[newer]("cuda", "matmul")) if newer in members else members.get(older)
        if ask is not None:
            self.asked.append(("the precision of matrix products", ask))

    def watch(self, members: "Any", name: str, kind: int = DICT_OF_LIBRARY) -> bool:
        is_new = issubclass(type(members), dict) and bool(self.native.watch(members, kind, None))
        if is_new:
            self.names[identity(members)] = name
        return is_new

    def settings(self) -> "List[Any]":
        found = []
        for _, ask in self.asked:
            try:
                found.append(ask())
            except Exception:
                found.append(None)
        return found

    def holds_hook(self, table: "Any") -> bool:
        """An entry under a name or a class matters only to those who ask for that."""
        if not table:
            return False
        key = None if issubclass(type(table), SEQUENCES) else next(reversed(table))
        if issubclass(type(key), (str, type, tuple)) or callable(key):
            return False
        last = table[-1] if key is None else next(reversed(table.values()))
        return self.objects.is_own(last.__func__ if type(last) is Method else last) or (
            callable(last) and module_of(type(last)) in self.objects.own_modules
        )
