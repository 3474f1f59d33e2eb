"""Says which of a runner's work is whose: a test's, a file's, a fixture's, or everybody's."""

import atexit
import sys
from opcode import opmap

from whittle_bookkeeping import HOOKS, PLUG_INS, before
from whittle_changes import Change, Changes
from whittle_channel import ALL_TESTS, caller, safely, send
from whittle_compilers import Compilers
from whittle_expected import Expected
from whittle_files import Files
from whittle_guard import stand_aside, wrap
from whittle_handover import Handover, Test
from whittle_kinds import ATOMS, Function, Method
from whittle_library import LIBRARY
from whittle_monitor import DISABLE, identity, is_pytests
from whittle_names import is_in_function
from whittle_plan import function_of
from whittle_protocol import CODE_IS_HOOK, Command, Record, Word
from whittle_roots import Roots
from whittle_scopes import FORMATTERS, Owner, Scopes, imports_modules, texts_of
from whittle_seeds import Seeds
from whittle_settings import Settings
from whittle_statements import Statements

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Iterable, List, Optional, Set, Tuple

    from whittle_objects import Key
    from whittle_plan import Plan

MODULES = sys.modules
MEASURING = frozenset("getctime getmtime getsize st_ctime st_mtime st_mtime_ns st_size".split())


def imported_words(code: "CodeType") -> "List[str]":
    """Any name may be a module's where the code imports, and so may a part of a dotted string."""
    texts = texts_of(code)
    words = [text for text in texts if "." in text.strip(".") and " " not in text]
    if imports_modules(code):
        words += code.co_names + texts
    return list(set(".".join(words).split("."))) if words else []


def event(handler: "Callable[..., Any]") -> "Callable[..., Any]":
    """For sys.monitoring, which would raise a handler's error in the job's own code."""

    def safe(*args: "Any") -> "Any":
        try:
            return handler(*args)
        except RecursionError:
            return None  # the job is about to overflow anyway
        except Exception as error:
            stand_aside(handler.__name__, error)
            return DISABLE

    return safe


class Recorder:
    def __init__(self, scopes: Scopes, plan: "Plan") -> None:
        self.scopes, self.native = scopes, scopes.native
        self.roots = Roots(scopes)
        self.changes = Changes(scopes, self.roots)
        self.expected = Expected(self.roots, plan)
        self.handover = Handover(self.changes, self.expected)
        self.compilers = Compilers(self.changes)
        self.firsts, self.disk = self.handover.firsts, Files(scopes)
        self.seeds = Seeds(self.changes.library, self.expected, lambda: self.in_library)
        self.settings = Settings(self.changes)
        self.statements = Statements(
            self.changes, self.compilers, self.expected, plan.doubted, plan.pure
        )
        self.sought = self.roots.reach_in
        self.taken, self.described = self.compilers.taken, self.compilers.described
        self.files: "Dict[str, Owner]" = {}
        self.fixtures: "Dict[Any, Owner]" = {}  # those that several tests share
        self.classes: "Dict[Any, List[Tuple[str, str]]]" = {}
        self.by_name: "Dict[str, List[Owner]]" = {}  # modules that were not imported for everybody
        self.collected: "Optional[str]" = None  # the test file that is being imported
        self.shared: "Set[str]" = set()  # the files that were imported for everybody
        self.loading: "Optional[str]" = None  # the file whose code the import system runs next
        self.in_library = False  # another project's module is being imported
        self.test: "Optional[Test]" = None
        self.imported = self.after_test = self.reads_output = self.counts_looks = False
        before(MODULES["_frozen_importlib"], "_gcd_import", self.import_by_name)
        HOOKS["logging"] = self.hook_logging
        if "logging" in MODULES:
            self.hook_logging(MODULES["logging"])
        self.watch()
        atexit.register(safely, self.let_go)

    def let_go(self) -> None:
        """Of the job's modules, classes and functions, each of which keeps some globals alive.

        Python would otherwise empty those before it frees what they hold, and a `__del__` would
        find its module's names gone.
        """
        self.changes.let_go()
        for held in self.classes, self.firsts.sources, self.firsts.entries, PLUG_INS:
            held.clear()
        for generator in self.seeds.generators.values():
            generator.first = None

    def hook_logging(self, logging: "Any") -> None:
        for logger in (logging.root, *logging.root.manager.loggerDict.values()):
            self.changes.add_logger(logger)

        def add(real: "Any", manager: "Any", logger: "Any") -> None:
            real(manager, logger)
            self.changes.add_logger(logger)

        wrap(logging.Manager, "_fixupParents", add)

    def watch(self) -> None:
        scopes = self.scopes
        for module in list(MODULES.values()):
            if type(module) is type(sys) and scopes.path_of(vars(module).get("__file__")):
                self.changes.add_module(vars(module), vars(module)["__file__"])
        self.changes.look_for_modules()
        scopes.on_first_entry, scopes.monitor.runner = self.first_entry, self
        scopes.monitor.slot.hand_over(LINE=event(self.statements.line))
        scopes.start(event(self.left))

    def first_entry(self, code: "CodeType", is_own: bool) -> bool:
        seeds = self.seeds.add_code(code)
        if is_in_function(code):
            self.settings.add_function(code)
        if not is_own:
            return self.compilers.add_code(code) or seeds
        if code.co_name == "<module>":
            self.start_module(code)
        else:
            self.statements.add_code(code, is_in_function(code))
        if is_in_function(code):
            self.roots.add_function(code)
            self.firsts.add_function(code)
        if not MEASURING.isdisjoint(code.co_names):
            self.scopes.on_entry(code, self.count_looks, True)
        if words := imported_words(code):
            self.scopes.on_entry(code, self.reach_modules, words)
        return True

    def count_looks(self, counts: bool) -> None:
        """pytest looks at every module only to find tests. The project may want a size or a date,
        and its looks cannot be told from those. So all count, until its file has been collected.
        """
        if counts != self.counts_looks and self.test is None and "_pytest.runner" in MODULES:
            self.counts_looks = counts
            send(Command.END_COLLECTING if counts else Command.BEGIN_COLLECTING)

    def is_client(self, code: "CodeType", package: str) -> bool:
        """It is another project's code that imports this one, and spells what it takes."""
        if package not in self.changes.objects.own_modules or self.scopes.path_of(code.co_filename):
            return False
        return ("*",) not in code.co_consts and opmap["STORE_GLOBAL"] not in code.co_code[::2]

    def called(self, code: "CodeType", offset: int, function: "Any", first: "Any") -> "Any":
        answer = self.statements.called(code, offset, function, first)
        sets = self.seeds.called(function) or self.settings.called(code, function, first)
        return None if sets else answer

    def start_module(self, code: "CodeType") -> None:
        """Whoever runs a module by other means than its first import depends on all of it."""
        file, scopes = code.co_filename, self.scopes
        # With --import-mode=importlib, pytest loads its files by itself.
        is_first = file == self.loading or (self.test is None and not self.statements.stack)
        self.loading = None
        if not (is_first and scopes.is_runner() and self.statements.start(code)):
            send(Command.OWN_IMPORT, file)

    def left(self, code: "CodeType", value: "Any") -> None:
        if self.compilers.returned(code):
            return
        if not is_in_function(code):
            self.statements.returned(code)
        elif self.test is not None and self.scopes.is_runner():
            self.firsts.fills.returned(code, value)
            self.changes.watch_cached(code, value)
            if not self.handover.is_hook(code):
                self.firsts.add_callers(code)

    def aside(self, *message: str) -> None:
        """A runner looks into a module to find tests. Each test says by itself what was found."""
        if self.test is not None or not self.scopes.is_runner():
            send(*message)
        else:
            self.scopes.within(self.scopes.folders, send, *message)

    def within(self, owner: Owner, function: "Callable[..., Any]", *args: "Any") -> "Any":
        """An import that fails never returns, and so is ended here."""

        def run() -> "Any":
            depth = len(self.statements.stack)
            try:
                return function(*args)
            finally:
                self.statements.close(depth)

        return self.scopes.within(owner, run)

    def look(self, real: "Any", *args: "Any", **named: "Any") -> "Any":
        if self.test is not None:
            return real(*args, **named)
        return self.within(self.scopes.folders, lambda: real(*args, **named))

    def for_everybody(self, real: "Any", *args: "Any", **named: "Any") -> "Any":
        """For the project's code that runs during the search for tests, and may affect any."""
        if self.scopes.current is not self.scopes.folders:
            return real(*args, **named)
        return self.within(self.scopes.everybody, lambda: real(*args, **named))

    def file(self, path: str) -> Owner:
        if path not in self.files:
            self.files[path] = Owner(self.scopes.new_scope())
            self.scopes.within(self.files[path], send, Record.ABOUT, "", "the collection of a file")
        return self.files[path]

    def import_by_name(self, name: "Any", *rest: "Any") -> None:
        self.reach_modules(str(name).split("."))

    def reach_modules(self, names: "Iterable[str]") -> None:
        for name in names:
            for owner in self.by_name.get(name, ()):
                owner.wide = owner.wide or owner is not self.scopes.current
                self.scopes.reach(owner)
                if self.test is not None:
                    self.firsts.uses_import(self.test, owner)

    def importer(self, spec: "Any") -> Owner:
        """Whose work it is to import one of the project's modules."""
        scopes, path = self.scopes, spec.origin
        name = path.rpartition("/")[2]
        is_test = path == self.collected or name.startswith("test_") or name.endswith("_test.py")
        if self.test is not None:
            owner = Owner(scopes.new_scope(), wide=True)
            scopes.within(self.test.owner, send, Record.FIRST_IMPORT, path)
            scopes.within(self.test.owner, self.firsts.imported, self.test, spec.name, owner)
            if is_test:
                scopes.within(owner, send, Record.COLLECTED, path)
        elif is_test and self.collected and scopes.current is not scopes.everybody:
            owner = self.roots.owners[path] = self.file(path)
            owner.wide = path != self.collected
            scopes.within(owner, send, Record.COLLECTED, path)
        else:
            if is_test:
                send(ALL_TESTS + Record.COLLECTED, path)
            self.shared.add(path)
            return scopes.everybody
        self.by_name.setdefault(spec.name.rpartition(".")[2], []).append(owner)
        scopes.reach(owner)
        return owner

    def load(self, real: "Any", spec: "Any") -> "Any":
        scopes, is_own = self.scopes, self.scopes.path_of(spec.origin)
        if not scopes.is_runner():
            if is_own and scopes.thread != 0:  # another thread's, which any test may then use
                send(ALL_TESTS + Command.OWN_IMPORT, spec.origin)
                send(ALL_TESTS + Record.FOLLOWS, str(self.native.scope()))
            return real(spec)
        self.imported = self.imported or not is_pytests(caller().f_code)
        outer, self.in_library = self.in_library, not is_own
        try:
            if is_own:
                owner = self.importer(spec)
                self.loading = spec.origin
                return self.within(owner, real, spec)
            return real(spec) if outer else self.load_library(real, spec)
        finally:
            self.in_library = outer

    def load_library(self, real: "Any", spec: "Any") -> "Any":
        """What it changes is there for whoever imports it, and is not the importer's doing."""
        self.changes.begin()
        try:
            return real(spec)
        finally:
            self.changes.so_far(of_tests=False)
            self.changes.end()
            self.changes.look_for_modules()

    def start_collecting(self, path: "Optional[str]", is_test_file: bool = True) -> Owner:
        """With no path, it is the search of a folder."""
        self.after_test = False
        self.count_looks(False)
        if path is None:
            return self.scopes.switch(self.scopes.folders)
        self.collected = path if is_test_file else ""
        left = self.scopes.switch(self.file(path))
        if self.collected:
            whose = ALL_TESTS if self.collected in self.shared else ""
            send(whose + Record.COLLECTED, self.collected)
            if not whose:
                self.roots.owners[self.collected] = self.scopes.current
        return left

    def end_collecting(self, left: Owner) -> None:
        self.statements.close(0)
        self.count_looks(False)
        if self.collected is not None and self.test is None:
            self.scopes.note_processes()
            self.handover.of_collection(self.changes.writes(), self.scopes.current)
            self.native.end_interval()
        self.collected = None
        self.scopes.switch(left)

    def holders(self, path: str, kind: "Any", name: str) -> "List[Tuple[str, str]]":
        """The file and prefix of each place where a test of this class, or none, may be defined."""
        if kind is None:
            return [(path, "")]
        if kind not in self.classes:
            self.classes[kind] = [(path, name + ".")]
            for base in kind.__mro__:
                file = getattr(MODULES.get(base.__module__), "__file__", None)
                if self.scopes.path_of(file):
                    self.classes[kind].append((str(file), base.__qualname__ + "."))
        return self.classes[kind]

    def key_of(self, owner: Owner) -> "Key":
        """Of what a fixture gives, and of a process that it keeps."""
        key = None, "what a fixture holds (%d)" % owner.scope
        self.roots.owners[key] = owner
        return key

    def start_test(
        self,
        item: "Any",
        is_touched: bool,
        fixtures: "Iterable[str]" = (),
        parameters: "Iterable[Any]" = (),
    ) -> Test:
        scopes, file = self.scopes, self.file(str(item.path))
        owner = Owner(scopes.new_scope())
        self.native.end_interval()
        scopes.switch(owner)
        scopes.reach(file)
        shared = [value for value in parameters if identity(type(value)) not in ATOMS]
        keys: "List[Key]" = [(None, "a parameter (%d)" % identity(value)) for value in shared]
        for key, value in zip(keys, shared):
            if self.roots.owners.setdefault(key, file) is not file:
                self.roots.owners[key] = scopes.everybody
            self.changes.add_value(value, key, file)
        self.seeds.start()
        work = self.changes.begin(scopes.visible_to(owner), self.after_test)
        test = self.test = Test(owner, str(item.nodeid), work.started, is_touched)
        test.fixtures = " ".join(sorted(fixtures))
        self.firsts.start(test, function_of(item))
        self.disk.start(owner)
        self.compilers.names.clear()
        self.statements.late, self.statements.left_late, self.imported = set(), False, False
        scopes.note_threads()
        for key in (LIBRARY, self.key_of(file), *keys):
            self.roots.reach_key(key)
        return test

    def reach_definition(self, holders: "List[Tuple[str, str]]", name: str) -> None:
        """A test need not enter anything of its own name, or of its class."""
        for path, prefix in holders:
            send(Record.PYTHON, prefix + name, path)
            self.roots.reach_key((path, (prefix + name).partition(".")[0]))

    def end_test(self, test: Test) -> None:
        visible = self.scopes.visible_to(test.owner)
        self.scopes.note_threads()
        self.compilers.finish()
        servers = self.scopes.note_processes()
        changes = self.changes.so_far(visible)
        # It may have told any server that it can see.
        for owner in visible[2:]:
            if owner.scope in servers:
                changes.append(Change([self.key_of(owner)], "a server"))
        self.handover.follow_fills(test)
        self.handover.of_test(changes, test)
        self.handover.of_side_effects(self.changes.stack[-1], self.disk, test)
        self.firsts.words |= self.compilers.names
        self.firsts.finish(test)
        self.seeds.finish(test.name, self.firsts.checksum)
        if self.statements.left_late:
            test.leaves = self.handover.extent([LIBRARY])
        if self.imported:
            send(Record.TRAIT, Word.IMPORTED)
        if FORMATTERS and self.reads_output:
            send(Record.TRAIT, Word.LINE_NUMBER)
        if test.sets_up:
            send(Record.TRAIT, Word.SETS_UP)
        if test.filled:
            send(Record.TRAIT, Word.FILLED)
        self.changes.end()
        self.test = self.statements.late = None
        self.after_test = True
        self.scopes.switch(self.scopes.everybody)

    def start_fixture(self, key: "Any", name: str, wide: bool) -> Owner:
        """Of one that several tests share."""
        assert self.test is not None
        owner = self.fixtures[key] = Owner(self.scopes.new_scope(), wide)
        self.scopes.reach(owner)
        self.changes.begin(self.scopes.visible_to(self.test.owner))
        left = self.scopes.switch(owner)
        send(Record.ABOUT, "", "the fixture " + name)
        return left

    def end_fixture(self, name: str, place: str, values: "Iterable[Any]", left: Owner) -> None:
        owner = self.scopes.current
        assert self.test is not None
        self.compilers.finish()
        changes = self.changes.so_far(self.scopes.visible_to(self.test.owner))
        self.handover.of_fixture(changes, owner, name, place, self.test)
        self.changes.end()
        for value in values:
            self.changes.add_value(value, self.key_of(owner), owner)
        self.scopes.switch(left)

    def use_fixture(self, key: "Any") -> None:
        if key in self.fixtures:
            self.scopes.reach(self.fixtures[key])
            self.roots.reach_key(self.key_of(self.fixtures[key]))

    def flag_hook(self, function: "Any") -> None:
        """It runs for each test that has it, as a fixture of one test does."""
        function = function.__func__ if type(function) is Method else function
        if type(function) is Function and not self.handover.is_hook(function.__code__):
            self.scopes.flag(function.__code__, CODE_IS_HOOK)

    def finish_fixture(self, key: "Any", real: "Any", *args: "Any") -> "Any":
        owner, test = self.fixtures.pop(key, None), self.test
        if owner is None or not self.scopes.is_runner():
            return real(*args)
        self.after_test = False
        visible = self.scopes.visible_to(test.owner) if test else []
        self.changes.begin(visible)
        self.native.see_all_writes(True)
        try:
            return self.within(owner, real, *args)
        finally:
            self.native.see_all_writes(False)
            self.changes.undoes_fixture = True
            rest = self.handover.of_teardown(self.changes.so_far(visible, False), owner)
            self.changes.undoes_fixture = False
            self.changes.end()
            self.changes.forget(owner, self.key_of(owner))
            for change in rest:
                if change.nearest is not None or LIBRARY not in change.roots:
                    self.handover.leave(change, owner.scope)
