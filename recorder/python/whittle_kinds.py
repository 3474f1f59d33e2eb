"""Tells what kind of thing an object is, without running a method of the job's own."""

import sys
from collections import deque

from whittle_monitor import identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Optional, Tuple

MODULES = sys.modules
MOST_DESCRIBED = 16  # items of a container
Function, Module, Method = type(lambda: 0), type(sys), type((lambda: 0).__get__(0))
Builtin, Slot = type(len), type(object.__init__)
SEQUENCES = (list, set, deque)
WRAPPERS = (tuple, frozenset, staticmethod, classmethod, property, Method, type(vars(type)))
IS_HEAP_TYPE, CANNOT_BE_MADE = 1 << 9, 1 << 7
class_dict, mro_of = vars(type)["__dict__"].__get__, vars(type)["__mro__"].__get__
flags_of, name_of = vars(type)["__flags__"].__get__, vars(type)["__qualname__"].__get__
ATOMS = frozenset(map(identity, (str, bytes, int, float, bool, type(None))))


def are_atoms(items: "Iterable[Any]") -> bool:
    return ATOMS.issuperset(map(identity, map(type, items)))


def module_of(kind: type) -> str:
    name = class_dict(kind).get("__module__") if flags_of(kind) & IS_HEAP_TYPE else kind.__module__
    return name if type(name) is str else ""


def members_of(name: str) -> "Any":
    """Of a module; none if it is not loaded."""
    module = MODULES.get(name)
    return Module.__getattribute__(module, "__dict__") if issubclass(type(module), Module) else {}


def defines(kind: type, name: str) -> bool:
    return any(class_dict(base).get(name) is not None for base in mro_of(kind)[:-1])


def native_base(kind: type) -> "Optional[type]":
    """The nearest class whose objects keep data where Python cannot look."""
    bases: "Tuple[type, ...]" = mro_of(kind)[:-1]
    for base in bases:
        flags = flags_of(base)
        if not flags & IS_HEAP_TYPE or flags & CANNOT_BE_MADE:
            return base
        members = class_dict(base)
        if type(members.get("__new__")) is Builtin or type(members.get("__init__")) is Slot:
            return base
    return None


def own_dict(value: "Any") -> "Any":
    for kind in mro_of(type(value)):
        slot = class_dict(kind).get("__dict__")
        if slot is not None and type(slot).__name__.endswith("_descriptor"):
            return slot.__get__(value)
    return None


def counts(name: "Any", value: "Any") -> bool:
    """Python and libraries keep notes of their own under special names."""
    if type(name) is str and name.startswith("__"):
        return not name.endswith("__") or issubclass(type(value), (Function, *WRAPPERS[2:6]))
    return True


def describe_key(key: "Any") -> "Optional[str]":
    """A table takes 1, 1.0 and True for the same key."""

    def plain(part: "Any") -> "Any":
        kind = type(part)
        if kind is tuple and len(part) <= MOST_DESCRIBED:
            return tuple(map(plain, part))
        return int(part) if kind is bool or (kind is float and part.is_integer()) else part

    return describe(plain(key))


def describe(value: "Any", depth: int = 3) -> "Optional[str]":
    """The same text for the same data in any process; None for what is too large or is not data."""
    kind = type(value)
    if identity(kind) in ATOMS:
        return None if kind is int and value.bit_length() > 999 else repr(value)
    if issubclass(kind, type):
        return None if "<locals>" in name_of(value) else module_of(value) + "." + name_of(value)
    if kind is Function:
        return None if value.__closure__ else "%s.%s" % (value.__module__, value.__qualname__)
    if module_of(kind) == "torch" and name_of(kind) in ("dtype", "device", "Size"):
        return repr(value)
    if depth == 0:
        return None
    if kind is tuple or kind is list:
        parts = value
    elif kind is dict:
        parts = list(value.items())
    elif (
        native_base(kind) is None and own_dict(value) is not None and not defines(kind, "__slots__")
    ):
        parts = [kind, own_dict(value)]
    else:
        return None
    texts = (
        [describe(part, depth - 1) for part in parts] if len(parts) <= MOST_DESCRIBED else [None]
    )
    return None if None in texts else "%s%s" % (name_of(kind), texts)
