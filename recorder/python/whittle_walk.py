"""Goes through all that an object holds, and gives each part that can change to Objects.

For `TILL = Till(PRICES)` it finds the till's dictionary of attributes, then `PRICES` and the class,
then each list among the prices. There is one way into each kind of object, and it gives the further
steps. Nothing here runs a method of the job's own.
"""

from _weakref import ref
from gc import get_referents
from opcode import opmap
from types import CellType

from whittle_bytecode import returns_value
from whittle_kinds import (
    ATOMS,
    SEQUENCES,
    WRAPPERS,
    Builtin,
    Function,
    Module,
    are_atoms,
    class_dict,
    counts,
    defines,
    module_of,
    mro_of,
    name_of,
    native_base,
    own_dict,
)
from whittle_monitor import STANDARD, identity
from whittle_probes import how_to_probe
from whittle_protocol import (
    CODE_IS_CACHED,
    CODE_IS_WRITER,
    DICT_OF_CACHE,
    DICT_OF_ENTRIES,
    DICT_OF_NAMES,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Iterable, List, Set, Tuple

    from whittle_objects import Holder, Objects, Word
    from whittle_polled import Group

    Step = Tuple[Any, Holder, Word]
    Way = Callable[[Any, Holder, Word], Iterable[Step]]

MOST_OBJECTS = 200000  # of one walk; what holds more cannot be seen into
MOST_NEW_RESULTS = 8  # of a cache, that are followed after a write
PRIVATE = ""  # the word of what only one function can take, such as a default
VALUES = (str, bytes, int, float, complex, type(None), Module, Builtin)
# The objects of these packages and modules hold nothing that one test hands to another: they are
# the runner's, or constants, or keep caches that go by their inputs.
STATELESS = tuple(
    name + "."
    for name in """_abc _frozen_importlib _frozen_importlib_external _pytest _regex _struct _thread
    _weakref builtins ctypes importlib inspect logging pathlib pluggy pydantic_core re regex
    torch._library torch._ops torch.library triton typing typing_extensions weakref xdist""".split()
)
HOLDERS = frozenset("_local WeakKeyDictionary WeakValueDictionary".split())  # among those
attribute = object.__getattribute__


def is_empty(value: "Any") -> bool:
    return value is None or (any(type(value) is each for each in SEQUENCES) and not value)


def results_in(cache: "Any", table: "Any", written: "Any") -> "List[Any]":
    """Those that a write may have added. An lru_cache with a limit keeps them in a list."""
    parts = get_referents(cache) if cache.cache_parameters()["maxsize"] is not None else None
    if parts is None:
        return list(table.values()) if written is table else [written]
    # It gives its class, and then each key and result, followed by the class of the links.
    results = parts[2 : 3 * len(table) : 3]
    return results if written is table else results[-MOST_NEW_RESULTS:]


class Walker:
    def __init__(self, objects: "Objects") -> None:
        self.objects, self.scopes, self.native = objects, objects.scopes, objects.native
        self.ways: "Dict[int, Tuple[Way, type]]" = {}

    def walk(self, value: "Any", holder: "Holder", word: "Word", group: "Group") -> None:
        if identity(type(value)) in ATOMS:
            return
        self.objects.group, first = group, holder
        pending: "List[Step]" = [(value, holder, word)]
        passed: "Set[Tuple[int, Holder]]" = set()
        while pending:
            value, holder, word = pending.pop()
            kind = identity(type(value))
            if kind in ATOMS or (identity(value), holder) in passed:
                continue
            if len(passed) == MOST_OBJECTS:
                self.objects.cannot_see(first, word)
                return
            passed.add((identity(value), holder))
            way = self.ways.get(kind) or self.learn(type(value))
            pending += way[0](value, holder, word)

    def learn(self, kind: type) -> "Tuple[Way, type]":
        way = self.way_into(kind), kind
        if "<locals>" not in name_of(kind):  # the job may check that such a class is freed
            self.objects.walked_kinds.add(identity(kind))
            self.ways[identity(kind)] = way
        return way

    def way_into(self, kind: type) -> "Way":
        module, name = module_of(kind), name_of(kind)
        if kind is Function:
            return self.function
        if issubclass(kind, type):
            return self.a_class
        if kind is dict:
            return self.dictionary
        if any(kind is each for each in SEQUENCES):
            return self.sequence
        if issubclass(kind, WRAPPERS) or (module, name) == ("functools", "partial"):
            return self.wrapper
        if (module, name) == ("functools", "_lru_cache_wrapper"):
            return self.cache
        if any(name_of(base) == "Logger" and module_of(base) == "logging" for base in mro_of(kind)):
            return self.logger
        if (module, name.rpartition(".")[2]) == ("torch.jit", "ScriptFunction"):
            return self.script
        is_error = issubclass(kind, BaseException)
        suspends = defines(kind, "__next__") or defines(kind, "__await__")
        if (module + ".").startswith(STATELESS) and name not in HOLDERS and not suspends:
            return self.instance if name == "bytearray" or is_error else lambda *_: ()
        return (lambda *_: ()) if issubclass(kind, VALUES) else self.instance

    def wrapper(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        return [(part, holder, word) for part in get_referents(value)]

    def dictionary(self, table: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        if not self.objects.watch(table, DICT_OF_ENTRIES, holder, word):
            return ()
        return self.entries(table)

    def entries(self, table: "Any") -> "List[Step]":
        node, parts = identity(table), [*dict.keys(table), *dict.values(table)]
        return (
            [] if are_atoms(parts) else [(part, node, self.objects.words[node]) for part in parts]
        )

    def names(self, table: "Any", holder: "Holder", word: "Word") -> "List[Step]":
        if table is None or not self.objects.watch(table, DICT_OF_NAMES, holder, word):
            return []
        node = identity(table)
        self.objects.namespaces.add(node)
        return [(value, node, name) for name, value in list(table.items()) if counts(name, value)]

    def sequence(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        if not self.objects.poll(value, holder, word):
            return ()
        items, node = get_referents(value), identity(value)
        return () if are_atoms(items) else [(item, node, word) for item in items]

    def a_class(self, value: type, holder: "Holder", word: "Word") -> "Iterable[Step]":
        if module_of(value) not in self.objects.own_modules:
            return ()
        members = get_referents(class_dict(value))[0]
        steps = self.names(members, holder, word)
        return steps + [(base, identity(members), word) for base in mro_of(value)[1:-1]]

    def function(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        own, code = vars(value), value.__code__
        if not self.objects.is_own(value):
            # functools.singledispatch shows its table as `registry`.
            wraps = self.objects.is_own(own.get("__wrapped__")) and "registry" in own
            names = ("__wrapped__", "registry") if wraps else ("__wrapped__",)
            return [(own[name], holder, word) for name in names if name in own]
        node = identity(own)
        if not self.objects.watch(own, DICT_OF_NAMES, holder, word):
            return ()
        self.objects.namespaces.add(node)
        self.objects.functions[node] = ref(value)
        self.objects.link(identity(code), node, word, identity(code) not in self.objects.holders)
        # pytest's marks hold the parameters, which each test reaches for itself.
        steps: "List[Step]" = [(part, node, n) for n, part in own.items() if n != "pytestmark"]
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        steps += [(part, node, PRIVATE) for part in defaults]
        if value.__kwdefaults__:
            self.objects.watch(value.__kwdefaults__, DICT_OF_ENTRIES, node, "__kwdefaults__")
        rebinds = opmap["STORE_DEREF"] in code.co_code[::2]
        for name, cell in zip(code.co_freevars, value.__closure__ or ()):
            content = get_referents(cell) if name != "__class__" else []
            if rebinds and content:
                self.objects.poll(cell, node, PRIVATE)
            for part in content:
                if "__wrapped__" in own and is_empty(part) and returns_value(code):
                    self.memo(cell if part is None else part, node, code)
                steps.append((part, identity(cell) if rebinds else node, PRIVATE))
        return steps

    def memo(self, store: "Any", holder: int, code: "CodeType") -> None:
        if type(store) is not dict and (
            type(store) in SEQUENCES or type(store) is CellType and self.objects.polled.has(store)
        ):
            self.objects.poll(store, holder, PRIVATE)
            self.objects.memos[identity(store)] = code
            self.scopes.flag(code, CODE_IS_WRITER)

    def cache(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        own, parts = attribute(value, "__dict__"), get_referents(value)
        inner = own.get("__wrapped__")
        while type(inner) is Function and not self.objects.is_own(inner):
            inner = vars(inner).get("__wrapped__")
        if inner is None or not self.objects.is_own(inner):
            return ()
        table = [part for part in parts if type(part) is dict and part is not own][-1]
        node = identity(table)
        is_new = bool(self.native.watch(table, DICT_OF_CACHE, inner.__code__))
        if not self.objects.link(node, holder, word, is_new):
            return ()
        self.objects.caches[node], self.objects.cache_of[identity(inner.__code__)] = (
            ref(value),
            node,
        )
        self.scopes.flag(inner.__code__, CODE_IS_CACHED)
        self.scopes.monitor.slot.watch(inner.__code__, "PY_RETURN")
        return [(part, node, word) for part in (inner, *results_in(value, table, table))]

    def logger(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        """Its level and its handlers count, whoever holds it. What they were told does not."""
        own = vars(value)
        if not self.objects.watch(own, DICT_OF_NAMES, holder, word):
            return ()
        self.objects.loggers[identity(own)] = "the logger %s" % own.get("name")
        for name in "handlers", "filters":
            if type(own.get(name)) is list:
                self.objects.poll(own[name], identity(own), name)
                self.objects.loggers[identity(own[name])] = "the %s of the logger %s" % (
                    name,
                    own.get("name"),
                )
                self.objects.shallow.add(identity(own[name]))
        self.objects.shallow.add(identity(own))
        self.objects.namespaces.add(identity(own))
        return ()

    def script(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        """A TorchScript function can change only its arguments and the objects in its graph."""
        graph = value.inlined_graph  # its nodes do not keep it alive
        kinds = " ".join(str(it.output().type()) for it in graph.findAllNodes("prim::Constant"))
        if "Tensor" in kinds or "__torch__" in kinds:
            return self.instance(value, holder, word)
        return self.names(own_dict(value), holder, word)

    def instance(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        kind = type(value)
        table, base = own_dict(value), native_base(kind)
        steps = self.names(table, holder, word)
        # All the rest hangs below the object's dictionary, if it has one.
        inside: "Holder" = holder if table is None else identity(table)
        steps.append((kind, inside, word))
        if issubclass(kind, dict):
            return [*steps, *self.dictionary(value, inside, word)]
        if issubclass(kind, SEQUENCES) or (base is None and defines(kind, "__slots__")):
            return [*steps, *self.sequence(value, inside, word)]
        if defines(kind, "__call__"):
            steps += self.callable(value, table, inside, word)
        if base is not None and not defines(base, "__get__") and not defines(base, "__name__"):
            can_change, ask = how_to_probe(kind, base, self.native)
            if can_change:
                self.objects.probe(value, holder, word, ask)
        return steps

    def callable(self, value: "Any", table: "Any", holder: "Holder", word: "Word") -> "List[Step]":
        """A library's object that holds one of the project's functions may run it only once."""
        parts = [part for part in get_referents(value) if self.objects.is_own(part)]
        module = module_of(type(value))
        if module not in self.objects.own_modules and module.partition(".")[0] not in STANDARD:
            for function in parts + list(filter(self.objects.is_own, (table or {}).values())):
                self.objects.trace(function.__code__)
        return [(part, holder, word) for part in parts]
