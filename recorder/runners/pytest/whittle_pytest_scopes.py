"""Says which of pytest's work is whose: a test's, a file's, a fixture's, or everybody's."""

import sys
from _thread import get_ident

from whittle_bookkeeping import before
from whittle_channel import ALL_TESTS, send
from whittle_guard import wrap
from whittle_monitor import identity
from whittle_protocol import Command, Record
from whittle_scopes import Owner, Scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Optional, Set, Tuple

MODULES = sys.modules


class Recorder:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.files: "Dict[str, Owner]" = {}
        self.fixtures: "Dict[int, Owner]" = {}  # by identity, since some have no hash
        self.classes: "Dict[Any, List[Tuple[str, str]]]" = {}
        self.collected: "Optional[str]" = None  # the test file that is being imported
        self.shared: "Set[str]" = set()  # the files that were imported for everybody
        self.testing = False
        scopes.monitor.aside = self.aside
        fixtures = MODULES["_pytest.fixtures"]
        plug_ins = MODULES["_pytest.config"].PytestPluginManager
        self.file_kind = MODULES["_pytest.nodes"].File
        for owner, name, around in (
            (fixtures.FixtureRequest, "_get_active_fixturedef", self.use_fixture),
            (fixtures.FixtureDef, "finish", self.finish_fixture),
            (plug_ins, "_set_initial_conftests", self.look),
            (plug_ins, "_importconftest", self.import_conftest),
        ):
            getattr(owner, name)  # a pytest without it is not understood
            wrap(owner, name, around)
        before(MODULES["_frozen_importlib"], "_gcd_import", self.import_by_name)

    def aside(self, *message: str) -> None:
        """pytest looks into a module to find tests. Each test says by itself what was found."""
        if self.testing or get_ident() != self.scopes.thread:
            send(*message)
        else:
            self.scopes.within(self.scopes.folders, send, *message)

    def look(self, real: "Any", *args: "Any", **named: "Any") -> "Any":
        if self.testing:
            return real(*args, **named)
        return self.scopes.within(self.scopes.folders, lambda: real(*args, **named))

    def import_conftest(self, real: "Any", *args: "Any", **named: "Any") -> "Any":
        """With --import-mode=importlib, it would pass for a hook that runs during the search."""
        if self.scopes.current is not self.scopes.folders:
            return real(*args, **named)
        return self.scopes.within(self.scopes.everybody, lambda: real(*args, **named))

    def file(self, path: str) -> Owner:
        if path not in self.files:
            self.files[path] = Owner(self.scopes.new_scope())
        return self.files[path]

    def import_by_name(self, name: "Any", *rest: "Any") -> None:
        self.scopes.reach_modules(str(name).split("."))

    def importer(self, spec: "Any") -> "Optional[Owner]":
        """Whose work an import is; None for another project's module."""
        scopes, path = self.scopes, spec.origin
        if not scopes.path_of(path):
            return None
        name = path.rpartition("/")[2]
        is_test = path == self.collected or name.startswith("test_") or name.endswith("_test.py")
        if get_ident() != scopes.thread:
            send(ALL_TESTS + Command.OWN_IMPORT, path)
            send(ALL_TESTS + Record.FOLLOWS, str(scopes.current.scope))
            return scopes.current
        if self.testing:
            owner = Owner(scopes.new_scope(), wide=True)
            scopes.within(owner, send, Command.OWN_IMPORT, path)
            if is_test:
                scopes.within(owner, send, Record.COLLECTED, path)
        elif is_test and self.collected and scopes.current is not scopes.everybody:
            owner = self.file(path)
            owner.wide = path != self.collected
            scopes.within(owner, send, Record.COLLECTED, path)
        else:
            if is_test:
                send(ALL_TESTS + Record.COLLECTED, path)
            self.shared.add(path)
            return scopes.everybody
        scopes.by_name.setdefault(spec.name.rpartition(".")[2], []).append(owner)
        scopes.reach(owner)
        return owner

    def load(self, real: "Any", spec: "Any") -> "Any":
        scopes = self.scopes
        owner = self.importer(spec)
        if owner is None:
            return real(spec)
        module = real(spec) if owner is scopes.current else scopes.within(owner, real, spec)
        scopes.keep_watch(module, self.files.get(spec.origin, scopes.everybody))
        return module

    def start_collecting(self, collector: "Any") -> "Tuple[Any, Owner]":
        file = collector.getparent(self.file_kind)
        if file is None:
            return collector, self.scopes.switch(self.scopes.folders)
        # A module of doctests is the library's, which other tests import too.
        self.collected = "" if type(file).__name__.startswith("Doctest") else str(file.path)
        left = self.scopes.switch(self.file(str(file.path)))
        if self.collected:
            whose = ALL_TESTS if self.collected in self.shared else ""
            send(whose + Record.COLLECTED, self.collected)
        return collector, left

    def end_collecting(self, work: "Tuple[Any, Owner]") -> None:
        collector, left = work
        if isinstance(collector, self.file_kind):
            # With --import-mode=importlib, pytest loads it by itself.
            self.scopes.keep_watch(vars(collector).get("_obj"), self.scopes.current)
            self.scopes.end_round(self.scopes.current, False)
        self.collected = None
        self.scopes.switch(left)

    def holders(self, item: "Any") -> "List[Tuple[str, str]]":
        """The file and prefix of each place where the test's name could be defined."""
        kind = getattr(item, "cls", None)
        if kind is None:
            return [(str(item.path), "")]
        if kind not in self.classes:
            self.classes[kind] = [(str(item.path), item.parent.name + ".")]
            for base in kind.__mro__:
                file = getattr(MODULES.get(base.__module__), "__file__", None)
                if self.scopes.path_of(file):
                    self.classes[kind].append((str(file), base.__qualname__ + "."))
        return self.classes[kind]

    def start_test(self, item: "Any") -> Owner:
        scopes, test = self.scopes, Owner(self.scopes.new_scope())
        self.testing = True
        scopes.switch(test)
        scopes.reach(self.file(str(item.path)))
        scopes.note_threads()
        # A test need not enter anything of its own name, or of its class.
        for file, prefix in self.holders(item) if hasattr(item, "originalname") else ():
            send(Record.PYTHON, prefix + str(item.originalname), file)
        return test

    def end_test(self, test: Owner) -> int:
        self.testing = False
        return self.scopes.end_round(test, True)

    def start_fixture(self, definition: "Any") -> "Optional[Owner]":
        if definition.scope == "function":
            return None
        owner = Owner(self.scopes.new_scope(), wide=definition.scope not in ("class", "module"))
        self.fixtures[identity(definition)] = owner
        self.scopes.reach(owner)
        return self.scopes.switch(owner)

    def end_fixture(self, definition: "Any", left: Owner) -> None:
        self.scopes.walk((definition.cached_result or ())[:1], self.scopes.switch(left))

    def use_fixture(self, real: "Any", *args: "Any") -> "Any":
        definition = real(*args)
        if identity(definition) in self.fixtures:
            self.scopes.reach(self.fixtures[identity(definition)])
        return definition

    def finish_fixture(self, real: "Any", definition: "Any", request: "Any") -> "Any":
        owner = self.fixtures.pop(identity(definition), None)
        if owner is None:
            return real(definition, request)
        owner.polled = []  # so that we keep none of it alive
        return self.scopes.within(owner, real, definition, request)
