"""Finds the objects that outlive a test, so that a change to one is noticed.

The library watches dictionaries as they are written. Lists, sets and the like are compared after
each test. Nothing here runs a method of the job's own.
"""

import sys
from collections import deque
from gc import get_referents
from opcode import opmap

from whittle_monitor import identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterable, List, Set

MOST_OBJECTS = 50000  # of one walk, nearest first
EVERYBODY = 1  # as an owner
MOST_ITEMS = 64  # a longer list is compared only by its length
Function, Module, Method = type(lambda: 0), type(sys), type((lambda: 0).__get__(0))
SEQUENCES = (list, set, deque)
WRAPPERS = (tuple, frozenset, staticmethod, classmethod, property, Method)
# An object of another library's class is that library's own affair, unless it only holds things.
HOLDERS = frozenset("_thread argparse cachetools collections functools types weakref".split())
# Python writes these while the project's code is running.
NOTES = frozenset(
    "__%s__" % name
    for name in "annotate_func annotations annotations_cache builtins warningregistry".split()
)
ATOMS = frozenset(map(identity, (str, int, float, bool, bytes, type(None))))
class_dict, mro_of = vars(type)["__dict__"].__get__, vars(type)["__mro__"].__get__
attribute, references = object.__getattribute__, sys.getrefcount


def is_nothing(value: "Any") -> bool:
    """What a test leaves when it cleans up."""
    return value is None or (any(type(value) is each for each in (dict, *SEQUENCES)) and not value)


def is_pythons(table: "Any", key: str, value: "Any") -> bool:
    """One of Python's own notes, or what an import leaves in a package."""
    if type(value) is not Module:
        return key in NOTES
    package = dict.get(table, "__name__")
    return type(package) is str and vars(value).get("__name__") == package + "." + key


class Polled:
    """Objects that cannot be watched."""

    def __init__(self, short: "List[Any]", long: "List[Any]") -> None:
        self.short, self.long = short, long
        self.last = self.token()

    def token(self) -> int:
        return hash((*map(identity, get_referents(*self.short)), *map(len, self.long)))

    def changed(self) -> bool:
        changed = self.token() != self.last
        dropped = False
        for objects in self.short, self.long:
            counts = list(map(references, objects))
            if counts and min(counts) <= ALONE:
                objects[:] = [each for each, count in zip(objects, counts) if count > ALONE]
                dropped = True
        if changed or dropped:
            self.last = self.token()
        return changed


only: "List[Any]" = [[]]
ALONE = min(map(references, only))  # the count of an object that nobody else holds


class Walk:
    def __init__(
        self,
        watch: "Callable[..., Any]",
        owner: int,
        modules: "Set[str]",
        is_own: "Callable[[Any], Any]",
    ) -> None:
        self.watch, self.owner, self.modules = watch, owner, modules
        self.is_own = is_own
        self.short: "List[Any]" = []
        self.long: "List[Any]" = []
        self.kinds: "Dict[int, Callable[[Any], Iterable[Any]]]" = {}

    def run(self, roots: "Iterable[Any]") -> "List[Polled]":
        queue = deque(roots)
        seen: "Set[int]" = set()
        while queue and len(seen) < MOST_OBJECTS:
            value = queue.popleft()
            kind = identity(type(value))
            if kind in ATOMS or identity(value) in seen:
                continue
            seen.add(identity(value))
            if kind not in self.kinds:
                self.kinds[kind] = self.way_into(type(value))
            queue.extend(self.kinds[kind](value))
        self.kinds.clear()  # they refer back to this object, which would then live on
        return [Polled(self.short, self.long)] if self.short or self.long else []

    def module_of(self, kind: type) -> str:
        name = class_dict(kind).get("__module__")
        return name if type(name) is str else ""

    def way_into(self, kind: type) -> "Callable[[Any], Iterable[Any]]":
        if kind is Function:
            return self.function
        if kind is Module:
            return self.module
        if issubclass(kind, type):
            return self.a_class
        if issubclass(kind, dict):
            return self.dictionary if kind is dict else self.mapping
        if any(kind is each for each in SEQUENCES):
            return self.sequence
        if issubclass(kind, WRAPPERS):
            return get_referents
        if "cache_clear" in class_dict(kind) and self.module_of(kind) == "functools":
            return self.cache
        for name in map(self.module_of, mro_of(kind)):
            if name in self.modules or name.partition(".")[0] in HOLDERS:
                return self.instance
        return lambda value: ()

    def dictionary(self, value: "Any", cached: "Any" = None) -> "Iterable[Any]":
        if not self.watch(value, self.owner, *([cached] if cached else [])):
            return ()
        pairs = list(dict.items(value))
        items = [item for key, item in pairs if type(key) is not str or not key.startswith("__")]
        # In a small object, a deque beside a table is the order of a cache's keys.
        if (
            len(items) <= MOST_ITEMS
            and any(type(item) is dict for item in items)
            and len(items) == len(pairs)
        ):
            return [item for item in items if type(item) is not deque]
        return items

    def module(self, value: "Any") -> "Iterable[Any]":
        """In another library's, only what the project's code itself assigns is the test's doing."""
        if not self.is_own(vars(value).get("__file__")):
            self.watch(vars(value), EVERYBODY, None)
        return ()

    def mapping(self, value: "Any") -> "Iterable[Any]":
        return [*self.dictionary(value), *self.own_dict(value)]

    def sequence(self, value: "Any") -> "Iterable[Any]":
        (self.short if len(value) <= MOST_ITEMS else self.long).append(value)
        return get_referents(value)

    def a_class(self, value: type) -> "Iterable[Any]":
        if self.module_of(value) not in self.modules:
            return ()
        members = get_referents(class_dict(value))[0]
        return list(members.values()) if self.watch(members, self.owner) else ()

    def own_dict(self, value: "Any") -> "List[Any]":
        for kind in mro_of(type(value)):
            slot = class_dict(kind).get("__dict__")
            if slot is not None and type(slot).__name__.endswith("_descriptor"):
                return [slot.__get__(value)]
        return []

    def instance(self, value: "Any") -> "Iterable[Any]":
        found = self.own_dict(value)
        if not found or issubclass(type(value), SEQUENCES):
            self.short.append(value)
        return found + get_referents(value)

    def function(self, value: "Any") -> "Iterable[Any]":
        own = vars(value)
        if value.__globals__.get("__name__") not in self.modules and "__wrapped__" not in own:
            return ()
        if not self.watch(own, self.owner):
            return ()
        cells = value.__closure__ or ()
        if cells and opmap["STORE_DEREF"] in value.__code__.co_code[::2]:
            self.short.extend(cells)
        return [*own.values(), value.__defaults__, value.__kwdefaults__, *get_referents(*cells)]

    def cache(self, value: "Any") -> "Iterable[Any]":
        own, parts = attribute(value, "__dict__"), get_referents(value)
        inner = own.get("__wrapped__")
        code = inner.__code__ if type(inner) is Function else None
        if type(inner) is Function and inner.__module__ not in self.modules:
            return ()
        table = [part for part in parts if type(part) is dict and part is not own][-1]
        return [*self.dictionary(table, code), inner]
