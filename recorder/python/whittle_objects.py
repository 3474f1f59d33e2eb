"""Finds the objects that outlive a test, watches them, and knows by which names each is reached.

`shop.py` has `PRICES = {"tea": [2]}`, and `till.py` has `TILL = Till(PRICES)`. A test appends to
the list. The list's holder is the dictionary, whose holders are the name `PRICES` and the till. So
the roots of the change are `PRICES` and `TILL`, and a test that uses neither name cannot see it.

A node is the identity of an object that can change, and a root is a file with a name in it. There
are three ways to see a change:

    watched   a dictionary, which reports its writes to the library
    polled    a list or the like, which is compared after all work that can see it
    probed    a tensor, a buffer or a connection, which is asked only by work that reached it

Nothing here runs a method of the job's own.
"""

import sys
from _weakref import ref
from collections import deque
from gc import get_referents
from opcode import opmap
from zlib import crc32

from whittle_bytecode import returns_value
from whittle_monitor import STANDARD, identity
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
    from typing import Any, Callable, Dict, Iterable, List, Optional, Set, Tuple, Union

    from whittle_scopes import Scopes

    Key = Tuple[Optional[str], str]  # of a root. With no file, no code names it
    Holder = Union[int, Key]
    Word = Optional[str]  # the name nearest to an object, by which code takes it from its holder
    Step = Tuple[Any, Holder, Word]
    Way = Callable[[Any, Holder, Word], Iterable[Step]]

MOST_OBJECTS = 200000  # of one walk; what holds more cannot be seen into
MOST_POLLED_ITEMS = 2048  # a longer list is probed
MOST_NEW_RESULTS = 8  # of a cache, that are followed after a write
MOST_DESCRIBED = 16  # items of a container
MOST_HASHED_BYTES = 1 << 20  # of a tensor
PRIVATE = ""  # the word of what only one function can take, such as a default
Function, Module, Method = type(lambda: 0), type(sys), type((lambda: 0).__get__(0))
Builtin, Slot = type(len), type(object.__init__)
SEQUENCES = (list, set, deque)
VALUES = (str, bytes, int, float, complex, type(None), BaseException, Module, Builtin)
WRAPPERS = (tuple, frozenset, staticmethod, classmethod, property, Method, type(vars(type)))
# The objects of these packages and modules hold nothing that one test hands to another: they are
# the runner's, or constants, or keep caches that go by their inputs.
STATELESS = tuple(
    name + "."
    for name in """_abc _frozen_importlib _frozen_importlib_external _pytest _regex _struct _thread
    _weakref builtins ctypes importlib inspect logging pathlib pluggy pydantic_core re regex
    torch._library torch._ops torch.library triton typing typing_extensions weakref xdist""".split()
)
HOLDERS = frozenset("_local WeakKeyDictionary WeakValueDictionary".split())  # among those
CONSTANTS = frozenset("dtype finfo iinfo layout memory_format qscheme".split())
IS_HEAP_TYPE, CANNOT_BE_MADE = 1 << 9, 1 << 7
class_dict, mro_of = vars(type)["__dict__"].__get__, vars(type)["__mro__"].__get__
flags_of, name_of = vars(type)["__flags__"].__get__, vars(type)["__qualname__"].__get__
attribute = object.__getattribute__
ATOMS = frozenset(map(identity, (str, bytes, int, float, bool, type(None))))
MODULES = sys.modules


def are_atoms(items: "Iterable[Any]") -> bool:
    return ATOMS.issuperset(map(identity, map(type, items)))


def module_of(kind: type) -> str:
    name = class_dict(kind).get("__module__") if flags_of(kind) & IS_HEAP_TYPE else kind.__module__
    return name if type(name) is str else ""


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


def tensor_state(tensor: "Any", library: "Any") -> "Any":
    """An operation in place raises the version, unless it goes through `.data` or NumPy."""
    native = MODULES["torch._C"]
    with native.DisableTorchFunction():
        base = native.TensorBase if hasattr(native, "TensorBase") else native._TensorBase
        state = [base.requires_grad.__get__(tensor), base.dtype.__get__(tensor)]
        if not base.is_inference(tensor):
            state.append(base._version.__get__(tensor))
        is_plain = name_of(type(tensor)) in ("Tensor", "Parameter") and native._has_storage(tensor)
        if is_plain and hasattr(native, "_data_address"):
            address, size = native._data_address(tensor), base.untyped_storage(tensor).nbytes()
            is_small = base.is_cpu.__get__(tensor) and size <= MOST_HASHED_BYTES
            state.append(library.hash_memory(address, size) if is_small else address)
        gradient = base.grad.__get__(tensor) if base.is_leaf.__get__(tensor) else None
        return state, gradient is not None and tensor_state(gradient, library)


def buffer_state(value: "Any") -> "Any":
    with memoryview(value) as view:
        return view.shape, crc32(view if view.c_contiguous else view.tobytes())


# How to ask an object of each native class for its state.
ASKING: "Dict[str, Callable[[Any], Any]]" = {
    "BytesIO": lambda value: value.closed or (value.tell(), hash(value.getvalue())),
    "ContextVar": lambda value: identity(value.get(None)),
    "Random": lambda value: hash(MODULES["_random"].Random.getstate(value)),
    "StringIO": lambda value: value.closed or (value.tell(), hash(value.getvalue())),
    "TextIOWrapper": lambda value: value.closed or value.readable() and object(),
    "Tokenizer": lambda value: repr((value.get_vocab_size(), value.truncation, value.padding)),
    "count": repr,
    "repeat": repr,
}


class Probe:
    """It holds no reference, since the job may count them. Objects.changed() finds the object."""

    def __init__(self, value: "Any", node: int, ask: "Optional[Callable[[Any], Any]]") -> None:
        self.kind, self.node, self.ask = type(value), node, ask
        self.last = self.state(value)

    def state(self, value: "Any") -> "Any":
        try:
            return None if self.ask is None else self.ask(value)
        except Exception:
            self.ask = None
            return None

    def changed(self, value: "Any") -> bool:
        """With no way to ask, an object has changed whenever a test reached it."""
        before, self.last = self.last, self.state(value)
        return self.ask is None or before != self.last


class Polled:
    """native.compare(objects, tokens, only_size) brings the tokens up to date.

    It gives the index and both tokens of each object that changed; and the same token twice for one
    that nobody else holds any more. The low half of a token is the number of items.
    """

    def __init__(self, native: "Any", only_size: bool = False) -> None:
        self.native, self.only_size = native, only_size
        self.objects: "List[Any]" = []
        self.tokens = bytearray()

    def add(self, value: "Any") -> None:
        self.objects.append(value)
        self.tokens += self.native.token(value, self.only_size).to_bytes(8, sys.byteorder)

    def clear(self, drop: "Callable[[Any], None]") -> None:
        while self.objects:
            drop(self.objects.pop())
        self.tokens.clear()

    def compare(self, drop: "Callable[[Any], None]") -> "List[Tuple[Any, int, int]]":
        changes = []
        for index, before, after in self.native.compare(self.objects, self.tokens, self.only_size):
            if before != after:
                changes.append((self.objects[index], before, after))
            else:
                drop(self.objects[index])
                self.objects[index] = None
        return changes


class Objects:
    def __init__(self, scopes: "Scopes", on_probes: "Callable[[Key, Set[Probe]], None]") -> None:
        self.scopes, self.native, self.on_probes = scopes, scopes.native, on_probes
        self.holders: "Dict[int, Set[Holder]]" = {}
        self.words: "Dict[int, Word]" = {}
        self.held: "Dict[int, Any]" = {}  # the nodes that are polled
        self.given: "Dict[Key, Any]" = {}  # the value of each fixture and parameter
        self.module_nodes: "Dict[Optional[str], int]" = {}  # by file
        self.functions: "Dict[int, Callable[[], Any]]" = {}  # weakly, by their nodes
        self.cache_of: "Dict[int, int]" = {}  # the table of each code under lru_cache
        self.unseen: "List[object]" = []  # each stands for what was too large to walk
        self.namespaces: "Set[int]" = set()  # whose keys are attributes
        self.shallow: "Set[int]" = set()  # whose contents are not followed
        self.loggers: "Dict[int, str]" = {}  # what each of their nodes is called
        self.roots: "Dict[int, Set[Key]]" = {}  # a cache
        self.probes: "Dict[int, Probe]" = {}
        self.probes_below: "Dict[int, Set[Probe]]" = {}
        self.ways: "Dict[int, Tuple[Way, type]]" = {}
        self.own_modules: "Set[str]" = set()
        self.wide = self.group = Polled(self.native)  # `group` takes what a walk finds
        self.groups: "Dict[int, Polled]" = {}  # of each node that only some tests can see
        self.caches: "Dict[int, Any]" = {}  # the lru_cache of each table
        # The wrapper that keeps its function's results in each of these nodes.
        self.memos: "Dict[int, CodeType]" = {}
        # The functions whose results a library may keep, so that it enters them only once.
        self.traced: "Dict[int, CodeType]" = {}

    def walk(self, value: "Any", holder: "Holder", word: "Word", group: Polled) -> None:
        if identity(type(value)) in ATOMS:
            return
        self.group, first = group, holder
        pending: "List[Step]" = [(value, holder, word)]
        passed: "Set[Tuple[int, Holder]]" = set()
        while pending:
            value, holder, word = pending.pop()
            kind = identity(type(value))
            if kind in ATOMS or (identity(value), holder) in passed:
                continue
            if len(passed) == MOST_OBJECTS:
                self.unseen.append(object())
                self.probe(self.unseen[-1], first, word, None)
                return
            passed.add((identity(value), holder))
            way = self.ways.get(kind) or self.learn(type(value))
            pending += way[0](value, holder, word)

    def roots_of(self, node: int) -> "Set[Key]":
        if node not in self.roots:
            nodes, found = [node], set()
            seen = {node}
            for each in nodes:
                for holder in self.holders.get(each, ()):
                    if type(holder) is tuple:
                        found.add(holder)
                    elif type(holder) is int and holder not in seen:
                        seen.add(holder)
                        nodes.append(holder)
            self.roots[node] = found
        return self.roots[node]

    def roots_of_function(self, code: "CodeType") -> "Set[Key]":
        outermost = code.co_filename, code.co_qualname.partition(".")[0]
        return self.roots_of(identity(code)) | {outermost}

    def node_of(self, value: "Any") -> "Optional[int]":
        """None for an object that is not known, and so belongs to the work at hand."""
        if identity(type(value)) in ATOMS:
            return None
        if issubclass(type(value), type):
            node = identity(get_referents(class_dict(value))[0])
        elif identity(value) in self.holders or identity(type(value)) not in self.ways:
            node = identity(value)
        else:
            node = identity(own_dict(value))
        return node if node in self.holders else None

    def link(self, node: int, holder: "Holder", word: "Word", is_new: bool) -> bool:
        if is_new:
            self.holders[node], self.words[node] = {holder}, word
            self.loggers.pop(node, None)
            for table in self.roots, self.probes_below, self.groups, self.memos, self.caches:
                table.pop(node, None)  # of an object that had this address
            self.namespaces.discard(node)
            self.shallow.discard(node)
            if self.group is not self.wide:
                self.groups[node] = self.group
        elif node in self.holders and holder not in self.holders[node]:
            self.holders[node].add(holder)
            self.roots.clear()
            if node in self.probes_below:
                self.raise_probes(holder, self.probes_below[node])
        return is_new

    def raise_probes(self, holder: "Holder", probes: "Set[Probe]") -> None:
        pending = [holder]
        while pending:
            holder = pending.pop()
            if isinstance(holder, tuple):
                self.on_probes(holder, probes)
            elif not probes <= self.probes_below.setdefault(holder, set()):
                self.probes_below[holder] |= probes
                pending += self.holders.get(holder, ())

    def drop(self, value: "Any") -> None:
        self.held.pop(identity(value), None)
        self.holders.pop(identity(value), None)

    def watch(self, table: "Any", kind: int, holder: "Holder", word: "Word") -> bool:
        return self.link(identity(table), holder, word, bool(self.native.watch(table, kind, word)))

    def poll(self, value: "Any", holder: "Holder", word: "Word") -> bool:
        is_new = identity(value) not in self.held
        if is_new:
            self.held[identity(value)] = value
            self.group.add(value)
        return self.link(identity(value), holder, word, is_new)

    def probe(self, value: "Any", holder: "Holder", word: "Word", ask: "Any") -> bool:
        node = identity(value)
        known = self.probes.get(node)
        # Another object may have had this address.
        is_new = known is None or known.kind is not type(value) or not self.still_holds(known)
        if not self.link(node, holder, word, is_new):
            return False
        self.probes[node] = Probe(value, node, ask)
        self.raise_probes(node, {self.probes[node]})
        return True

    def still_holds(self, probe: Probe) -> bool:
        return self.find(probe, {}) is not None

    def ask_tensor(self, tensor: "Any") -> "Any":
        return tensor_state(tensor, self.native)

    def parts_of(self, holder: "Holder") -> "Dict[int, Any]":
        """What it holds now, also through tuples and the like, by identity."""
        if isinstance(holder, tuple):
            names = self.native.dict_at(self.module_nodes.get(holder[0], 0)) or {}
            parts = [self.given[holder] if holder in self.given else names.get(holder[1])]
        else:
            whole = self.native.dict_at(holder)
            whole = self.held.get(holder) if whole is None else whole
            parts = get_referents(self.caches.get(holder, whole))
            if holder in self.functions:
                parts += get_referents(*get_referents(self.functions[holder]()))
        found: "Dict[int, Any]" = {}
        for part in parts:
            if identity(part) not in found:
                found[identity(part)] = part
                parts += get_referents(part) if issubclass(type(part), WRAPPERS) else ()
        return found

    def find(self, probe: Probe, parts: "Dict[Holder, Dict[int, Any]]") -> "Any":
        """None once it is gone. `parts` is a cache."""
        for holder in self.holders.get(probe.node, ()):
            if holder not in parts:
                parts[holder] = self.parts_of(holder)
            value = parts[holder].get(probe.node)
            if type(value) is probe.kind:
                return value
        return None

    def changed(self, probes: "Iterable[Probe]") -> "List[Probe]":
        parts: "Dict[Holder, Dict[int, Any]]" = {}
        found = []
        for probe in probes:
            if self.probes.get(probe.node) is probe:
                value = probe if probe.kind is object else self.find(probe, parts)
                if value is not None and probe.changed(value):
                    found.append(probe)
        return found

    def probes_in(self, value: "Any") -> "Set[Probe]":
        parts = value if type(value) is tuple else (value,)
        nodes = filter(None, map(self.node_of, parts))
        return {probe for node in nodes for probe in self.probes_below.get(node, ())}

    def is_definition(self, value: "Any") -> bool:
        """Of the project's. A library that stores one registers it, and caches nothing."""
        is_class = issubclass(type(value), type)
        return module_of(value) in self.own_modules if is_class else self.is_own(value)

    def trace(self, code: "CodeType") -> None:
        self.traced[identity(code)] = code
        self.scopes.flag(code, CODE_IS_WRITER)

    def is_own(self, function: "Any") -> bool:
        return type(function) is Function and bool(
            self.scopes.path_of(function.__code__.co_filename)
        )

    def learn(self, kind: type) -> "Tuple[Way, type]":
        way = self.way_into(kind), kind
        if "<locals>" not in name_of(kind):  # the job may check that such a class is freed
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
        suspends = defines(kind, "__next__") or defines(kind, "__await__")
        if (module + ".").startswith(STATELESS) and name not in HOLDERS and not suspends:
            return self.instance if name == "bytearray" else lambda *_: ()
        return (lambda *_: ()) if issubclass(kind, VALUES) else self.instance

    def wrapper(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        return [(part, holder, word) for part in get_referents(value)]

    def dictionary(self, table: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        if not self.watch(table, DICT_OF_ENTRIES, holder, word):
            return ()
        return self.entries(table)

    def entries(self, table: "Any") -> "List[Step]":
        node, parts = identity(table), [*dict.keys(table), *dict.values(table)]
        return [] if are_atoms(parts) else [(part, node, self.words[node]) for part in parts]

    def names(self, table: "Any", holder: "Holder", word: "Word") -> "List[Step]":
        if table is None or not self.watch(table, DICT_OF_NAMES, holder, word):
            return []
        node = identity(table)
        self.namespaces.add(node)
        return [(value, node, name) for name, value in list(table.items()) if counts(name, value)]

    def sequence(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        items = get_referents(value) if identity(value) not in self.held else ()
        if len(items) > MOST_POLLED_ITEMS or identity(value) in self.probes:
            is_new = self.probe(value, holder, word, lambda it: self.native.token(it, False))
        else:
            is_new = self.poll(value, holder, word)
        node = identity(value)
        return [(item, node, word) for item in items] if is_new and not are_atoms(items) else ()

    def a_class(self, value: type, holder: "Holder", word: "Word") -> "Iterable[Step]":
        if module_of(value) not in self.own_modules:
            return ()
        members = get_referents(class_dict(value))[0]
        steps = self.names(members, holder, word)
        return steps + [(base, identity(members), word) for base in mro_of(value)[1:-1]]

    def function(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        own, code = vars(value), value.__code__
        if not self.is_own(value):
            # functools.singledispatch shows its table as `registry`.
            wraps = self.is_own(own.get("__wrapped__")) and "registry" in own
            names = ("__wrapped__", "registry") if wraps else ("__wrapped__",)
            return [(own[name], holder, word) for name in names if name in own]
        node = identity(own)
        if not self.watch(own, DICT_OF_NAMES, holder, word):
            return ()
        self.namespaces.add(node)
        self.functions[node] = ref(value)
        self.link(identity(code), node, word, identity(code) not in self.holders)
        # pytest's marks hold the parameters, which each test reaches for itself.
        steps: "List[Step]" = [(part, node, n) for n, part in own.items() if n != "pytestmark"]
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        steps += [(part, node, PRIVATE) for part in defaults]
        rebinds = opmap["STORE_DEREF"] in code.co_code[::2]
        for name, cell in zip(code.co_freevars, value.__closure__ or ()):
            content = get_referents(cell) if name != "__class__" else []
            if rebinds and content:
                self.poll(cell, node, PRIVATE)
            for part in content:
                if "__wrapped__" in own and is_empty(part) and returns_value(code):
                    self.memo(cell if part is None else part, node, code)
                steps.append((part, identity(cell) if rebinds else node, PRIVATE))
        return steps

    def memo(self, store: "Any", holder: int, code: "CodeType") -> None:
        if type(store) is not dict and (type(store) in SEQUENCES or identity(store) in self.held):
            self.poll(store, holder, PRIVATE)
            self.memos[identity(store)] = code
            self.scopes.flag(code, CODE_IS_WRITER)

    def cache(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        own, parts = attribute(value, "__dict__"), get_referents(value)
        inner = own.get("__wrapped__")
        while type(inner) is Function and not self.is_own(inner):
            inner = vars(inner).get("__wrapped__")
        if inner is None or not self.is_own(inner):
            return ()
        table = [part for part in parts if type(part) is dict and part is not own][-1]
        node = identity(table)
        is_new = bool(self.native.watch(table, DICT_OF_CACHE, inner.__code__))
        if not self.link(node, holder, word, is_new):
            return ()
        self.caches[node], self.cache_of[identity(inner.__code__)] = value, node
        self.scopes.flag(inner.__code__, CODE_IS_CACHED)
        self.scopes.monitor.slot.watch(inner.__code__, "PY_RETURN")
        return [(part, node, word) for part in (inner, *results_in(value, table, table))]

    def logger(self, value: "Any", holder: "Holder", word: "Word") -> "Iterable[Step]":
        """Its level and its handlers count, whoever holds it. What they were told does not."""
        own = vars(value)
        if not self.watch(own, DICT_OF_NAMES, holder, word):
            return ()
        self.loggers[identity(own)] = "the logger %s" % own.get("name")
        for name in "handlers", "filters":
            if type(own.get(name)) is list:
                self.poll(own[name], identity(own), name)
                self.loggers[identity(own[name])] = "the %s of the logger %s" % (
                    name,
                    own.get("name"),
                )
                self.shallow.add(identity(own[name]))
        self.shallow.add(identity(own))
        self.namespaces.add(identity(own))
        return ()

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
            self.native_object(value, base, holder, word)
        return steps

    def callable(self, value: "Any", table: "Any", holder: "Holder", word: "Word") -> "List[Step]":
        """A library's object that holds one of the project's functions may run it only once."""
        parts = [part for part in get_referents(value) if self.is_own(part)]
        module = module_of(type(value))
        if module not in self.own_modules and module.partition(".")[0] not in STANDARD:
            for function in parts + list(filter(self.is_own, (table or {}).values())):
                self.trace(function.__code__)
        return [(part, holder, word) for part in parts]

    def native_object(self, value: "Any", base: type, holder: "Holder", word: "Word") -> None:
        members = class_dict(base)
        is_tensor = name_of(base).endswith("TensorBase")
        ask = self.ask_tensor if is_tensor else ASKING.get(name_of(base))
        # What is hashed by its value does not change.
        if ask is None and (members.get("__hash__") is not None or name_of(base) in CONSTANTS):
            return
        if ask is None and defines(base, "__buffer__"):
            ask = buffer_state
        acts = any(
            name[:1] != "_" and callable(member) and not issubclass(type(member), (Function, type))
            for kind in mro_of(type(value))
            for name, member in class_dict(kind).items()
        )
        if ask is not None or acts or "__next__" in members or "__setitem__" in members:
            self.probe(value, holder, word, ask)


def counts(name: "Any", value: "Any") -> bool:
    """Python and libraries keep notes of their own under special names."""
    if type(name) is str and name.startswith("__"):
        return not name.endswith("__") or issubclass(type(value), (Function, *WRAPPERS[2:6]))
    return True


def describe(value: "Any", depth: int = 3) -> "Optional[str]":
    """The same text for the same data in any process; None for what is too large or is not data."""
    kind = type(value)
    if identity(kind) in ATOMS:
        return None if kind is int and value.bit_length() > 999 else repr(value)
    if issubclass(kind, type):
        return None if "<locals>" in name_of(value) else module_of(value) + "." + name_of(value)
    if kind is Function:
        return None if value.__closure__ else "%s.%s" % (value.__module__, value.__qualname__)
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
