"""Finds what one piece of work has changed among the objects that outlive it.

Work nests. A test patches `shop.LIMIT`, imports `plugin`, which registers itself in `shop.KINDS`,
and then takes the patch back. The import changed `KINDS`, and the test changed nothing.

The library's functions for this are:

    start_writes(types...), watch(dict, kind, about)    true if it is new
    set_floor([floor])   returns the earlier one. take_writes() gives those above it, each as (dict,
                         key, value, how, token before, code, nearest, owner, guard, bits, time);
                         see writers.h
    patches()            the project's that are still there and filled no cache,
                         as (dict, key, value,
                         whether a hook made it)
    see_all_writes(on)   also those to a library that are not the project's doing
    writers()            the code and the bit of each function whose calls were told apart
"""

import sys
from gc import get_referents

from whittle_bytecode import returns_value
from whittle_kinds import Function, Module, are_atoms, counts, describe, describe_key, name_of
from whittle_library import LIBRARY, Library
from whittle_monitor import identity
from whittle_objects import LOW_HALF, Objects
from whittle_protocol import (
    CODE_IS_HOOK,
    DICT_OF_NAMES,
    WRITE_CONFIGURES,
    WRITE_FILLS,
    WRITE_REMOVES,
)
from whittle_scopes import give_up
from whittle_walk import PRIVATE, Walker, results_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Collection, Dict, Iterable, List, Optional, Set, Tuple

    from whittle_fills import Entry
    from whittle_objects import Key
    from whittle_polled import Group
    from whittle_probes import Probe
    from whittle_roots import Root, Roots
    from whittle_scopes import Owner, Scopes

# Python writes these while the project's code is running.
NOTES = frozenset(
    "__%s__" % name
    for name in "annotate_func annotations annotations_cache builtins warningregistry".split()
)
UNDOING = (("undo", "monkeypatch.py"), ("__exit__", "mock.py"))
MOST_FOLLOWED_CHANGES = 1000  # of one list, after which it cannot be seen into
SYS, STREAMS = vars(sys), ("stderr", "stdin", "stdout")
LOGGER_SETTINGS = ("disabled", "filters", "handlers", "level", "propagate")


def is_pythons(table: "Any", key: str, value: "Any") -> bool:
    """One of Python's own notes, or what an import leaves in a package."""
    if not issubclass(type(value), Module):
        return key in NOTES
    name = Module.__getattribute__(value, "__dict__").get("__name__")
    return bool(name == "%s.%s" % (dict.get(table, "__name__"), key))


def is_undoing(code: "Optional[CodeType]") -> bool:
    """To take a patch back may leave a copy of what was inherited."""
    return code is not None and (code.co_name, code.co_filename.rpartition("/")[2]) in UNDOING


def is_set_up_by_instance(value: "Any", nearest: "Optional[CodeType]") -> bool:
    """A library's base class wraps a method for the first instance, as PyTorch's optimisers do.

    Any instance would have caused that, and the wrapper holds nothing but the method.
    """
    if type(value) is not Function or nearest is None or nearest.co_name != "__init__":
        return False
    held = get_referents(*value.__closure__ or ())
    return len(held) == 1 and held[0] is vars(value).get("__wrapped__") and not value.__defaults__


class Change:
    def __init__(self, roots: "Collection[Key]", word: "Optional[str]", node: int = 0) -> None:
        self.roots, self.word, self.node = roots, word, node
        self.code: "Optional[CodeType]" = None  # that made it, if that is known
        self.nearest: "Optional[CodeType]" = None  # the project's innermost function then
        self.owner: "Optional[CodeType]" = None  # the function that can make it again
        self.bits = 0  # of that function's work
        self.time = 0  # when it was made; 0 if that is not known
        self.value: "Optional[str]" = None  # describes the key and what it now holds
        self.key: "Optional[str]" = None  # describes the key alone
        self.entry: "Optional[Entry]" = None  # if it filled one
        self.is_same = False  # an earlier write had left an equal value
        self.is_private = False  # only its owner can take what was stored
        self.is_lazy = False  # a library's function filled in what it went on to return


class Work:
    def __init__(self, groups: "List[Group]", reached: "Set[Root]") -> None:
        self.groups = groups  # that it can see
        self.outer_reached = reached
        self.floor = self.started = 0
        self.settings: "List[Any]" = []
        self.streams = {name: identity(SYS.get(name)) for name in STREAMS}  # as it found them
        self.polled: "Dict[int, Tuple[int, int]]" = {}  # the first and last token of each node
        self.probes: "Set[Probe]" = set()  # beside those of the roots that it reached
        # No test inherits the work behind these, but a pruned run must expect them.
        self.configured: "List[Tuple[str, str]]" = []  # in a library: where, and what
        self.cleared: "List[str]" = []  # the caches that an import had filled
        # By node and name, each attribute that no dictionary holds: its object and its first value.
        self.replaced: "Dict[Tuple[int, str], Tuple[Any, Any]]" = {}


class Changes:
    def __init__(self, scopes: "Scopes", roots: "Roots") -> None:
        self.scopes, self.native, self.roots = scopes, scopes.native, roots
        if not self.native.start_writes(str, bytes, int, float, bool, dict, list):
            give_up("there is no memory to watch its state")
        self.objects = Objects(scopes, lambda key, probes: roots.at(key).probes.update(probes))
        self.walker = Walker(self.objects)
        self.walk = self.walker.walk
        self.library = Library(self.objects)
        self.modules: "Dict[int, str]" = {}  # the file of each of the project's namespaces
        self.groups: "Dict[Owner, Group]" = {}
        self.only_filled: "Dict[int, bool]" = {}  # of each table that was written to
        # For each word, the functions that fill or empty its cache.
        self.keepers: "Dict[Optional[str], Set[int]]" = {}
        self.values: "Dict[Tuple[int, Any], int]" = {}  # the last that each entry was given
        self.undoes_fixture = False
        self.filled_at_import: "Set[int]" = set()  # the nodes of caches
        self.stack = [Work([], set())]

    def add_module(self, names: "Dict[str, Any]", file: str) -> None:
        self.objects.own_modules.add(str(names.get("__name__")))
        if self.native.watch(names, DICT_OF_NAMES, None):
            self.modules[identity(names)] = file
            self.objects.module_nodes[file] = identity(names)
            self.add_globals(names, list(names), file)

    def add_globals(self, table: "Dict[str, Any]", names: "List[Any]", file: str) -> None:
        for name in names:
            if type(name) is str and counts(name, table.get(name)):
                self.add_value(table.get(name), (file, name), self.roots.owners.get(file))

    def add_value(self, value: "Any", key: "Key", owner: "Optional[Owner]") -> None:
        """`owner` is None if any test may see it."""
        if owner is not None and owner not in self.groups:
            self.groups[owner] = {}
        group = self.objects.wide if owner is None else self.groups[owner]
        if key[0] is None:
            self.objects.given[key] = value
        self.walk(value, key, key[1] if key[0] is not None else None, group)

    def forget(self, fixture: "Owner", key: "Key") -> None:
        """It has ended, and nothing of it must be kept alive."""
        for node in list(self.groups.pop(fixture, {}).values()):
            self.objects.drop(node)
        self.roots.all.pop(key, None)
        self.objects.given.pop(key, None)

    def let_go(self) -> None:
        objects, library = self.objects, self.library
        for held in (
            library.modules,
            library.asked,
            library.variables.texts,
            self.walker.ways,
            objects.given,
        ):
            held.clear()
        for probe in objects.probes.values():
            probe.kind, probe.last = object, None
        for work in self.stack:
            work.settings = []

    def watch_cached(self, code: "CodeType", given: "Any") -> None:
        """`given` is the result of a function under lru_cache, or else the write that it made."""
        objects = self.objects
        node = objects.cache_of.get(identity(code))
        if node is None:
            table, key, value = given
            self.dict_change(table, key, value, False)
        else:
            value, objects.is_early = given, True
            self.walk(value, node, objects.words[node], objects.groups.get(node, objects.wide))
            objects.is_early = False
        self.stack[-1].probes |= objects.probes_in(value)

    def replacing(self, value: "Any", name: str) -> None:
        """As with a function's `__defaults__`, which it keeps in no dictionary."""
        node = self.objects.node_of(value) if self.scopes.is_runner() else None
        if node is not None:
            first = value, object.__getattribute__(value, name)
            self.stack[-1].replaced.setdefault((node, name), first)

    def add_logger(self, logger: "Any") -> None:
        if self.scopes.is_runner():
            self.walk(logger, 0, None, self.objects.wide)

    def look_for_modules(self) -> None:
        """The work at hand may go on to change the settings of one that is new."""
        self.library.look_for_modules()
        if len(self.stack[-1].settings) < len(self.library.asked):
            now = self.library.settings()
            for work in self.stack:
                work.settings += now[len(work.settings) :]

    def ask(self, name: str, getter: "Callable[[], Any]") -> None:
        self.library.asked.append((name, getter))
        self.look_for_modules()

    def new_settings(self) -> "List[str]":
        """Those that differ from what the outermost work found."""
        found = zip(self.library.asked, self.stack[:2][-1].settings, self.library.settings())
        return ["%s: %s" % (name, describe(now)) for (name, _), was, now in found if was != now]

    def groups_of(self, owners: "Iterable[Owner]") -> "List[Group]":
        return [self.groups[owner] for owner in owners if owner in self.groups]

    def begin(self, visible: "Iterable[Owner]" = (), after_test: bool = False) -> Work:
        """`after_test`: nothing but the runner has run since the last work ended."""
        outer = self.stack[-1]
        work = Work([self.objects.wide, *self.groups_of(visible)], self.roots.reached)
        if len(self.stack) == 1:
            self.writes()  # what no test, fixture or import did is there for every test
        if not after_test:
            self.poll(outer if len(self.stack) > 1 else Work([], set()), work.groups)
        work.settings, work.started = self.library.settings(), self.native.now()
        work.floor = self.native.set_floor()
        self.roots.reached = set()
        self.stack.append(work)
        return work

    def poll(self, work: Work, groups: "Iterable[Group]") -> None:
        for group in (*groups, self.library.tables):
            for node, before, after in self.objects.compare(group):
                work.polled[node] = work.polled.get(node, (before, after))[0], after

    def so_far(self, visible: "Iterable[Owner]" = (), of_tests: bool = True) -> "List[Change]":
        """What the innermost work has changed since this was last asked."""
        work = self.stack[-1]
        changes = self.writes()
        self.poll(
            work, {identity(each): each for each in work.groups + self.groups_of(visible)}.values()
        )
        polled, work.polled = work.polled, {}
        for node, (before, after) in polled.items():
            value = self.objects.polled.at(node)
            if before != after and value is not None:
                changes += self.polled_change(value, before & LOW_HALF, after & LOW_HALF)
        now = self.library.settings()
        for at in [at for at, value in enumerate(work.settings) if value != now[at]]:
            changes.append(Change([LIBRARY], self.library.asked[at][0]))
            changes[-1].value = describe(now[at]) or (repr(now[at]) if at > 1 else None)
            for each in self.stack:
                if at < len(each.settings):
                    each.settings[at] = now[at]
        replaced, work.replaced = work.replaced, {}
        for (node, name), (value, first) in replaced.items():
            if object.__getattribute__(value, name) is not first:
                changes.append(self.change_of(node))
        return changes + self.probed(of_tests) + self.traced()

    def end(self) -> None:
        work = self.stack.pop()
        self.native.set_floor(work.floor)
        self.roots.reached = work.outer_reached

    def probed(self, also_opaque: bool) -> "List[Change]":
        work = self.stack[-1]
        probes, work.probes = work.probes, set()
        for root in list(self.roots.reached):  # another thread may add to it
            probes |= root.probes
        asked = [probe for probe in probes if also_opaque or probe.ask is not None]
        changes = [(probe, self.change_of(probe.node)) for probe in self.objects.changed(asked)]
        for probe, change in changes:
            change.word = "%s (a %s)" % (change.word or "an object", name_of(probe.kind))
        return [change for _, change in changes]

    def change_of(self, node: int, key: "Any" = None) -> Change:
        """Nearly every function logs, so a logger's settings count as what any test may meet."""
        if node in self.objects.loggers and (key is None or key in LOGGER_SETTINGS):
            return Change([LIBRARY], self.objects.loggers[node], node)
        return Change(self.objects.roots_of(node), self.objects.words.get(node), node)

    def polled_change(self, value: "Any", before: int, after: int) -> "List[Change]":
        objects, node = self.objects, identity(value)
        if objects.polled.groups[node] is self.library.tables:
            is_hook = after > before and self.library.holds_hook(value)
            return [Change([LIBRARY], self.library.names.get(node))] if is_hook else []
        change = self.change_of(node)
        if node in objects.loggers:
            change.value = describe([type(item) for item in value])
        items = value[before:] if type(value) is list and after > before else get_referents(value)
        if are_atoms(items) or node in objects.shallow:
            return [change]
        if node in objects.memos:
            change.owner, change.is_private = objects.memos[node], True
            change.bits = sum(bit for code, bit in self.native.writers() if code is change.owner)
            return [change] if change.bits else []
        # To compare all that a thousand tests have added would take ever longer.
        objects.times_changed[node] = times = objects.times_changed.get(node, 0) + 1
        if times == MOST_FOLLOWED_CHANGES:
            objects.cannot_see(node, change.word)
        for item in items if times < MOST_FOLLOWED_CHANGES else ():
            self.walk(item, node, change.word, objects.groups.get(node, objects.wide))
        return [change]

    def is_note(self, table: "Any", key: "Any", value: "Any") -> bool:
        """A write that is neither the project's nor of any use to it."""
        if type(key) is not str:
            return False
        if table is SYS and key in STREAMS:
            # The runner's capture swaps them too, so the write was not seen undone.
            return self.stack[-1].streams[key] == identity(SYS.get(key))
        return is_pythons(table, key, value)

    def writes(self) -> "List[Change]":
        changes = []
        for table, key, value, how, before, *writer in self.native.take_writes():
            if self.is_note(table, key, value):
                continue
            code, node = writer[0], identity(table)
            if how == WRITE_CONFIGURES:
                what = "%s = %s" % (describe(key), describe(value))
                self.stack[-1].configured.append((self.library.names.get(node, "a library"), what))
                continue
            if how == WRITE_REMOVES and node in self.objects.caches:
                if node in self.filled_at_import:
                    self.stack[-1].cleared.append("the cache of %s" % self.objects.words[node])
                continue
            by_library = code is not None and not self.scopes.path_of(code.co_filename)
            change = self.dict_change(table, key, value, by_library)
            if change is None or (is_undoing(code) and not self.undoes_fixture):
                continue
            if by_library and is_set_up_by_instance(value, writer[1]):
                continue
            if by_library and "/triton/" in code.co_filename:
                continue  # a tuner of the project's may derive from Triton's, which takes notes
            if code is None or code.co_name != "<module>" or change.node not in self.modules:
                self.compare_value(change, key, value if how != WRITE_REMOVES else Ellipsis)
            change.code, change.nearest, change.owner, guard, change.bits, change.time = writer
            if change.owner is not None and not self.can_repeat(change, guard):
                change.owner, change.bits = None, 0
            if by_library and how == WRITE_FILLS and LIBRARY not in change.roots:
                change.is_lazy = returns_value(code) and not self.objects.is_definition(value)
            if change.owner is not None and value is not table and key is not None:
                change.entry = (table, key, before) if how == WRITE_FILLS else None
                change.key = describe_key(key)
            if self.keeps_cache(change, how):
                keepers = self.keepers.setdefault(change.word, set())
                keepers.update(map(identity, (change.owner, change.nearest, guard)))
                if how == WRITE_REMOVES:
                    continue  # whoever misses the entry makes it again
            changes.append(change)
        return changes

    def compare_value(self, change: Change, key: "Any", value: "Any") -> None:
        if change.is_private:
            return
        text = "nothing" if value is Ellipsis else describe(value, 4)
        place = change.node, None if key is None else describe(key)
        before = self.values.pop(place, None)
        if place[1] is not None and text is not None:
            change.value = "%s = %s" % (place[1], text)
            change.is_same = before == hash(text)
            self.values[place] = hash(text)

    def can_repeat(self, change: Change, guard: "Optional[CodeType]") -> bool:
        """False for an owner that sets a variable whatever it held, or one that libraries read."""
        owner = change.owner
        assert owner is not None
        if self.scopes.flags_of(owner) & CODE_IS_HOOK or change.is_private:
            return True
        if LIBRARY in change.roots or guard is not None or returns_value(owner):
            return LIBRARY not in change.roots
        return self.roots.takes(owner, str(change.word), owner.co_filename)

    def keeps_cache(self, change: Change, how: int) -> bool:
        place = hash((change.node, change.word))
        if how != WRITE_REMOVES:
            filled = change.owner is not None or change.is_lazy
            self.only_filled[place] = filled and self.only_filled.get(place, True)
            return filled
        return self.only_filled.get(place, False)

    def dict_change(
        self, table: "Any", key: "Any", value: "Any", by_library: bool
    ) -> "Optional[Change]":
        """Starts to watch the value too. That is the table itself if many keys were written."""
        objects, node = self.objects, identity(table)
        if node in self.modules:
            file, names = self.modules[node], list(table) if value is table else [key]
            self.add_globals(table, names, file)
            return Change([(file, name) for name in names if type(name) is str], key, node)
        if node not in objects.holders:
            is_counter = by_library and type(value) is int
            name = "%s.%s" % (self.library.names.get(node), key if type(key) is str else "")
            return None if is_counter else Change([LIBRARY], name, node)
        is_name = node in objects.namespaces and type(key) is str
        word = key if is_name else objects.words[node]
        if node in objects.caches:
            values = results_in(objects.caches[node](), table, value)
        else:
            values = [*dict.keys(table), *dict.values(table)] if value is table else [value]
        if node not in objects.shallow and (not is_name or counts(key, value)):
            for each in values:
                self.walk(each, node, word, objects.groups.get(node, objects.wide))
        if node in objects.loggers and key == "parent":
            return None  # it changes when a logger between the two is made
        change = self.change_of(node, key)
        change.word = "%s[%s]" % (change.word, describe(key)) if LIBRARY in change.roots else word
        change.is_private = node in objects.caches or word == PRIVATE
        return change

    def traced(self) -> "List[Change]":
        """A library may have kept the result of each of these calls."""
        changes = []
        for code, bit in self.native.writers() if self.objects.traced else ():
            if identity(code) in self.objects.traced:
                change = Change(self.objects.roots_of_function(code), code.co_name)
                change.owner, change.bits, change.is_private = code, bit, True
                changes.append(change)
        return changes
