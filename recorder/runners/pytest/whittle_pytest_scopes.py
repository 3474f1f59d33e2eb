"""Tells the Recorder which of pytest's work is a file's, a test's or a fixture's."""

import sys

from whittle_guard import after, wrap
from whittle_monitor import identity
from whittle_recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Optional

    from whittle_handover import Test
    from whittle_scopes import Owner

MODULES = sys.modules
CAPTURING = frozenset(("capfd", "capfdbinary", "caplog", "capsys", "capsysbinary"))


class PytestScopes:
    """A fixture goes by its definition's identity, since some have no hash."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.file_kind = MODULES["_pytest.nodes"].File
        fixtures = MODULES["_pytest.fixtures"]
        plug_ins = MODULES["_pytest.config"].PytestPluginManager
        for owner, name, around in (
            (fixtures.FixtureDef, "finish", self.finish_fixture),
            (plug_ins, "_set_initial_conftests", recorder.look),
            # With --import-mode=importlib, it would pass for a hook that runs during the search.
            (plug_ins, "_importconftest", recorder.for_everybody),
        ):
            getattr(owner, name)  # a pytest without it is not understood
            wrap(owner, name, around)
        after(fixtures.FixtureRequest, "_get_active_fixturedef", self.use_fixture)

    def start_collecting(self, collector: "Any") -> "Owner":
        file = collector.getparent(self.file_kind)
        # To pytest 7, each package that it searches is a file of tests, even the library's own.
        if isinstance(file, MODULES["_pytest.python"].Package):
            file = None
        # A module of doctests is the library's, which other tests import too.
        is_test_file = not type(file).__name__.startswith("Doctest")
        return self.recorder.start_collecting(
            None if file is None else str(file.path), is_test_file
        )

    def start_test(self, item: "Any", is_touched: bool) -> "Test":
        recorder = self.recorder
        parameters = getattr(getattr(item, "callspec", None), "params", {}).values()
        fixtures = getattr(item, "fixturenames", ())
        test = recorder.start_test(item, is_touched, fixtures, parameters)
        recorder.reads_output = not CAPTURING.isdisjoint(fixtures)
        if hasattr(item, "originalname"):
            holders = recorder.holders(str(item.path), getattr(item, "cls", None), item.parent.name)
            recorder.reach_definition(holders, str(item.originalname))
        return test

    def start_fixture(self, definition: "Any") -> "Optional[Owner]":
        recorder = self.recorder
        if definition.scope == "function" or not recorder.test or not recorder.scopes.is_runner():
            recorder.flag_hook(definition.func)
            return None
        wide = definition.scope not in ("class", "module")
        return recorder.start_fixture(identity(definition), definition.argname, wide)

    def end_fixture(self, definition: "Any", place: str, left: "Owner") -> None:
        self.recorder.end_fixture(
            definition.argname, place, (definition.cached_result or ())[:1], left
        )

    def use_fixture(self, definition: "Any") -> None:
        if identity(definition) in self.recorder.fixtures:
            self.recorder.use_fixture(identity(definition))

    def finish_fixture(self, real: "Any", definition: "Any", request: "Any") -> "Any":
        return self.recorder.finish_fixture(identity(definition), real, definition, request)
