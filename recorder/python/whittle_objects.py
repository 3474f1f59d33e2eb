"""Watches the objects that outlive a test, and knows by which names each is reached.

`shop.py` has `PRICES = {"tea": [2]}`, and `till.py` has `TILL = Till(PRICES)`. A test appends to
the list. The list's holder is the dictionary, whose holders are the name `PRICES` and the till. So
the roots of the change are `PRICES` and `TILL`, and a test that uses neither name cannot see it.

A node is the identity of an object that can change, and a root is a file with a name in it. There
are three ways to see a change:

    watched   a dictionary, which reports its writes to the library
    polled    a list or the like, which is compared after all work that can see it
    probed    a tensor, a buffer or a connection, which is asked only by work that reached it
"""

from _weakref import ref
from gc import get_referents

from whittle_kinds import ATOMS, WRAPPERS, Function, class_dict, module_of, own_dict
from whittle_monitor import identity
from whittle_names import qualified_name
from whittle_polled import Polled
from whittle_probes import Probe
from whittle_protocol import CODE_IS_WRITER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Iterable, List, Optional, Set, Tuple, Union

    from whittle_polled import Anchor, Group
    from whittle_probes import Ask
    from whittle_scopes import Scopes

    Key = Tuple[Optional[str], str]  # of a root. With no file, no code names it
    Holder = Union[int, Key]
    Word = Optional[str]  # the name nearest to an object, by which code takes it from its holder

MOST_POLLED_ITEMS = 2048  # a longer list is probed
LOW_HALF = (1 << 32) - 1
weak_offset_of = vars(type)["__weakrefoffset__"].__get__


class Given(dict):  # type: ignore[type-arg]
    """The value of each fixture and parameter. A plain dictionary has no weak references."""


class Objects:
    def __init__(self, scopes: "Scopes", on_probes: "Callable[[Key, Set[Probe]], None]") -> None:
        self.scopes, self.native, self.on_probes = scopes, scopes.native, on_probes
        self.holders: "Dict[int, Set[Holder]]" = {}
        self.words: "Dict[int, Word]" = {}
        self.polled = Polled(self.native)
        self.times_changed: "Dict[int, int]" = {}  # of each polled node
        self.given: "Dict[Key, Any]" = Given()
        self.is_early = False  # what is being walked is about to be stored in its holder
        self.module_nodes: "Dict[Optional[str], int]" = {}  # by file
        self.functions: "Dict[int, Callable[[], Any]]" = {}  # weakly, by their nodes
        self.cache_of: "Dict[int, int]" = {}  # the table of each code under lru_cache
        self.unseen: "List[object]" = []  # each stands for what could not be followed
        self.namespaces: "Set[int]" = set()  # whose keys are attributes
        self.shallow: "Set[int]" = set()  # whose contents are not followed
        self.loggers: "Dict[int, str]" = {}  # what each of their nodes is called
        self.roots: "Dict[int, Set[Key]]" = {}  # a cache
        self.probes: "Dict[int, Probe]" = {}
        self.probes_below: "Dict[int, Set[Probe]]" = {}
        self.walked_kinds: "Set[int]" = set()
        self.own_modules: "Set[str]" = set()
        self.wide: "Group" = {}
        self.group = self.wide  # it takes what a walk finds
        self.groups: "Dict[int, Group]" = {}  # of each node that only some tests can see
        self.caches: "Dict[int, Callable[[], Any]]" = {}  # weakly, the lru_cache of each table
        # The wrapper that keeps its function's results in each of these nodes.
        self.memos: "Dict[int, CodeType]" = {}
        # The functions whose results a library may keep, so that it enters them only once.
        self.traced: "Dict[int, CodeType]" = {}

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
        outermost = code.co_filename, qualified_name(code).partition(".")[0]
        return self.roots_of(identity(code)) | {outermost}

    def node_of(self, value: "Any") -> "Optional[int]":
        """None for an object that is not known, and so belongs to the work at hand."""
        if identity(type(value)) in ATOMS:
            return None
        if issubclass(type(value), type):
            node = identity(get_referents(class_dict(value))[0])
        elif identity(value) in self.holders or identity(type(value)) not in self.walked_kinds:
            node = identity(value)
        else:
            node = identity(own_dict(value))
        return node if node in self.holders else None

    def link(self, node: int, holder: "Holder", word: "Word", is_new: bool) -> bool:
        if is_new:
            self.holders[node], self.words[node] = {holder}, word
            self.loggers.pop(node, None)
            self.times_changed.pop(node, None)
            for table in self.roots, self.probes_below, self.groups, self.memos, self.caches:
                table.pop(node, None)  # of an object that had this address
            if self.polled.at(node) is None:
                self.polled.remove(node)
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

    def drop(self, node: int) -> None:
        self.polled.remove(node)
        if self.native.dict_at(node) is None:
            self.holders.pop(node, None)

    def watch(self, table: "Any", kind: int, holder: "Holder", word: "Word") -> bool:
        return self.link(identity(table), holder, word, bool(self.native.watch(table, kind, word)))

    def anchors(self, holder: "Holder") -> "Iterable[Anchor]":
        if isinstance(holder, tuple):
            file = self.module_nodes.get(holder[0], 0)
            return [(0, 0, ref(self.given))] if holder in self.given else [(file, 0, None)]
        if holder in self.polled.rows and self.native.dict_at(holder) is None:
            return [(0, self.polled.rows[holder], None)]
        whole = self.caches.get(holder) or self.functions.get(holder)
        return [(holder, 0, None)] if whole is None else [(holder, 0, None), (0, 0, whole)]

    def find_again(self, node: int) -> bool:
        """Its anchor has let go of it, but another holder may not have."""
        holders = self.holders.get(node, ())
        return any(self.polled.anchor(node, self.anchors(holder)) for holder in holders)

    def poll(self, value: "Any", holder: "Holder", word: "Word") -> bool:
        node, polled = identity(value), self.polled
        if node in polled.rows and node in self.holders:
            if polled.has(value) or (self.find_again(node) and polled.has(value)):
                return self.link(node, holder, word, False)
        is_long = self.native.token(value) & LOW_HALF > MOST_POLLED_ITEMS
        self.link(node, holder, word, True)
        polled.add(value, {} if is_long else self.group)
        anchors = [(0, 0, ref(value))] if weak_offset_of(type(value)) else self.anchors(holder)
        if not polled.anchor(node, anchors) and not self.is_early:
            self.drop(node)
            self.cannot_see(holder, word)
            return False
        if is_long:
            self.add_probe(value, self.native.token)
        return True

    def cannot_see(self, holder: "Holder", word: "Word") -> None:
        self.unseen.append(object())
        self.probe(self.unseen[-1], holder, word, None)

    def compare(self, group: "Group") -> "List[Tuple[int, int, int]]":
        """The node and both tokens of each that has changed."""
        changes = []
        for node, before, after in self.native.compare(group):
            if before != after:
                changes.append((node, before, after))
            elif self.polled.at(node) is not None or self.find_again(node):
                changes += self.native.compare({self.polled.rows[node]: node})
            else:
                self.drop(node)
        return changes

    def probe(self, value: "Any", holder: "Holder", word: "Word", ask: "Ask") -> bool:
        node = identity(value)
        known = self.probes.get(node)
        # Another object may have had this address.
        is_new = known is None or known.kind is not type(value) or not self.still_holds(known)
        if not self.link(node, holder, word, is_new):
            return False
        self.add_probe(value, ask)
        return True

    def add_probe(self, value: "Any", ask: "Ask") -> None:
        node = identity(value)
        self.probes[node] = Probe(value, node, ask)
        self.raise_probes(node, {self.probes[node]})

    def still_holds(self, probe: Probe) -> bool:
        return self.find(probe, {}) is not None

    def parts_of(self, holder: "Holder") -> "Dict[int, Any]":
        """What it holds now, also through tuples and the like, by identity."""
        if isinstance(holder, tuple):
            names = self.native.dict_at(self.module_nodes.get(holder[0], 0)) or {}
            parts = [self.given[holder] if holder in self.given else names.get(holder[1])]
        else:
            whole = self.native.dict_at(holder)
            whole = self.polled.at(holder) if whole is None else whole
            parts = get_referents(self.caches[holder]() if holder in self.caches else whole)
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
        if probe.kind is type(self.polled.at(probe.node)):
            return self.polled.at(probe.node)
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
