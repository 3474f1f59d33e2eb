"""The plug-in for `python -m unittest` and unittest.main().

A suite's run() goes through its tests, and sets up each one's module and class as it comes to them.
So this stands in that loop. It hands over an empty suite for a test that is left out, whose class
is then not set up, and gives all that the loop does with any other to that test's scope.

A test that filled a cache or imported a module runs before those that it may have prepared. One
that only left a file or a library's setting is left out, as a helper. A later test then runs in a
suite of its own. If it fails, that is taken back, and the suite gains the helpers and a copy of it.
"""

import sys
from os.path import relpath
from time import perf_counter

from whittle_bookkeeping import before
from whittle_channel import get_frame
from whittle_guard import failures, guarded, wrap
from whittle_monitor import identity
from whittle_plan import Choice
from whittle_process import Run
from whittle_protocol import LEAVES_FOR_ALL, LEAVES_FOR_ITS_FILE, Word
from whittle_scopes import give_up
from whittle_share import tests_of_others

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import (
        Any,
        Callable,
        Dict,
        Generator,
        Iterable,
        Iterator,
        List,
        Optional,
        Set,
        Tuple,
    )

    from whittle_process import Process

MODULES = sys.modules
NO_TESTS = 5
OUTCOMES = {
    "addSuccess": Word.PASSED,
    "addExpectedFailure": Word.PASSED,
    "addError": Word.FAILED,
    "addFailure": Word.FAILED,
    "addUnexpectedSuccess": Word.FAILED,
    "addSubTest": Word.FAILED,  # if it is given an error
    "addSkip": Word.SKIPPED,
}


class Item:
    """It holds no test, since a suite frees each as soon as it has run."""

    def __init__(self, test: "Any", folder: str) -> None:
        self.kind = type(test)
        self.path = str(getattr(MODULES.get(self.kind.__module__), "__file__", ""))
        self.name = str(getattr(test, "_testMethodName", ""))
        self._obj = getattr(self.kind, self.name, None)
        own_id = str(test.id())
        if own_id.startswith(self.kind.__module__ + "."):
            own_id = own_id[len(self.kind.__module__) + 1 :].replace(".", "::", 1)
        self.nodeid = "%s::%s" % (relpath(self.path or folder, folder), own_id)

    def shares_set_up(self) -> bool:
        return "setUpModule" in getattr(MODULES.get(self.kind.__module__), "__dict__", ()) or any(
            "setUpClass" in vars(base) and base.__module__ != "unittest.case"
            for base in self.kind.__mro__
        )


def copy_of(test: "Any") -> "Any":
    """Some kinds of test can run only once."""
    copy = object.__new__(type(test))
    vars(copy).update(vars(test))
    return copy


def take_back_failure(result: "Any", test: "Any") -> None:
    for entries in result.failures, result.errors:
        entries[:] = [it for it in entries if getattr(it[0], "test_case", it[0]) is not test]
    result.testsRun -= 1
    result.shouldStop = False


class Session(Run):
    def __init__(self, process: "Process") -> None:
        super().__init__(process)
        self.items: "Dict[int, List[Item]]" = {}  # by the test's identity, for each of its turns
        self.digests: "Dict[Item, str]" = {}  # of the tests that are still to run
        self.choice: "Optional[Choice]" = None
        self.of_others: "Set[Item]" = set()  # that are dealt to other jobs
        self.outcome = ""
        self.test: "Any" = None  # that is running
        self.result: "Any" = None  # that was told how it ended
        self.helpers: "List[Tuple[Item, Any]]" = []  # that were left out so far
        self.turn: "Optional[Tuple[Any, Any]]" = None  # the present test's own suite, and its copy
        self.broken = self.red = False

    @guarded
    def choose(self, tests: "Iterable[Any]", may_leave_out: bool) -> None:
        plan = self.process.plan
        repeats: "Dict[str, int]" = {}
        for test in tests:
            item = Item(test, plan.folder)
            self.items.setdefault(identity(test), []).append(item)
            repeats[item.nodeid] = repeats.get(item.nodeid, 0) + 1
            self.digests[item] = self.digest_of(
                "unittest %s %d" % (item.nodeid, repeats[item.nodeid])
            )
            # It stands for a module that could not be loaded, whose tests are unknown.
            self.broken = self.broken or item.kind.__name__ == "_FailedTest"
        whole_files = self.files_that_run_whole()
        self.of_others = tests_of_others(plan, list(self.digests), self.digest_of)
        if (whole_files is None and not self.of_others) or not may_leave_out:
            return
        choice = Choice(plan, list(self.digests), self.digests, self.recorder)
        choice.leaves = dict.fromkeys(plan.fillers, LEAVES_FOR_ITS_FILE)
        choice.leaves.update(plan.leaves, **dict.fromkeys(plan.importers, LEAVES_FOR_ALL))
        # A set-up that several tests share cannot be tried again.
        if any(choice.is_touched(item) and item.shares_set_up() for item in self.digests):
            for item in filter(choice.may_help, self.digests):
                choice.leaves[self.digests[item]] = LEAVES_FOR_ALL
        # Nor can one that passed only because its patch met a cold cache.
        source_of = self.recorder.firsts.source_of
        if any(choice.is_touched(item) and source_of(item._obj).patches for item in self.digests):
            choice.leaves.update(dict.fromkeys(plan.fillers, LEAVES_FOR_ALL))
        # What a library's class runs, such as a doctest, is not defined where its id says.
        path_of = self.recorder.scopes.path_of
        if whole_files is not None:
            whole_files |= {item.path for item in self.digests if not path_of(item.path)}
        choice.choose(whole_files, self.of_others)
        self.choice = choice

    def take_turns(self, tests: "Iterator[Any]") -> "Iterator[Any]":
        for test in tests:
            turns = self.items.get(identity(test))
            if not turns or failures or not self.recorder.scopes.is_runner():
                yield test
            elif self.choice is not None and self.choice.is_out(turns[0]):
                item = turns.pop(0)
                outcome = Word.ELSEWHERE if item in self.of_others else Word.LEFT_OUT
                self.note(item, self.digests.pop(item), 0, outcome)
                self.helpers += [(item, test)] if self.choice.may_help(item) else []
                yield MODULES["unittest.suite"].TestSuite()
            elif self.helpers and self.turn is None and not self.red:
                self.turn = MODULES["unittest.suite"].TestSuite([test]), copy_of(test)
                yield self.turn[0]
                self.turn = None
            else:
                watching = self.watch_test(turns.pop(0), test)
                next(watching)
                yield test
                next(watching, None)

    @guarded
    def watch_test(self, item: Item, case: "Any") -> "Generator[None, Any, None]":
        recorder, choice = self.recorder, self.choice
        self.process.busy, self.test, self.outcome = True, case, ""
        test = recorder.start_test(item, choice is not None and choice.is_touched(item))
        holders = recorder.holders(item.path, item.kind, item.kind.__qualname__)
        recorder.reach_definition(holders, item.name)
        for name in "setUp", "tearDown":
            recorder.flag_hook(getattr(item.kind, name, None))
        started = perf_counter()
        yield
        self.process.busy, self.test, self.seconds = False, None, perf_counter() - started
        recorder.end_test(test)
        if choice is not None:
            self.check_plan(choice, item)
        # A test that changed something might pass only because it ran before.
        if self.outcome == Word.FAILED and not test.changed and self.try_again(item, case):
            return
        self.red = self.red or self.outcome == Word.FAILED
        outcome = self.outcome or Word.SKIPPED
        self.note(item, self.digests.pop(item), test.owner.scope, outcome, test.leaves)

    def try_again(self, item: Item, case: "Any") -> bool:
        if self.turn is None or self.choice is None or not self.helpers or self.broken:
            return False
        (suite, copy), helpers, self.helpers = self.turn, self.helpers, []
        take_back_failure(self.result, case)
        self.choice.want([each for each, _ in helpers], item.nodeid + " did not pass without them")
        for each, test in (*helpers, (item, copy)):
            self.items.setdefault(identity(test), []).insert(0, each)
            self.digests[each] = self.choice.digests[each]
            suite.addTest(test)
        return True

    def finish(self, ended_well: bool) -> bool:
        """True if it left tests out."""
        choice = self.choice
        left_out = (choice.waiting | choice.elsewhere).difference(self.digests) if choice else ()
        if left_out and choice:
            self.notes.append("left out %d of %d tests" % (len(left_out), len(choice.items)))
        self.print_notes(choice)
        for item, digest in self.digests.items():
            self.note(item, digest, 0, Word.UNREACHED)
        if ended_well and not (self.broken or self.process.busy or failures):
            self.end()
        return bool(left_out)


class PlugIn:
    def __init__(self, process: "Process") -> None:
        self.process, self.recorder = process, process.recorder
        self.session: "Optional[Session]" = None
        self.program: "Any" = None
        self.suite = MODULES["unittest.suite"]
        self.loop = self.suite.TestSuite.run.__code__
        loader, suite = MODULES["unittest.loader"].TestLoader, self.suite.TestSuite
        for owner, name, around in (
            (MODULES["unittest.main"].TestProgram, "runTests", self.run),
            (MODULES["_frozen_importlib"], "_load_unlocked", self.load),
            (loader, "discover", self.recorder.look),
            (loader, "loadTestsFromModule", self.recorder.for_everybody),
            (self.suite.BaseTestSuite, "__iter__", self.go_through),
            (suite, "_handleModuleFixture", self.set_up_module),
            (suite, "_handleClassSetUp", self.set_up_class),
            (suite, "_tearDownPreviousClass", self.tear_down_class),
            (suite, "_handleModuleTearDown", self.tear_down_module),
        ):
            getattr(owner, name)  # a unittest without it is not understood
            wrap(owner, name, around)
        before(suite, "_createClassOrModuleLevelException", self.note_fixtures_error)
        for name in OUTCOMES:
            before(MODULES["unittest.result"].TestResult, name, self.noting(name))

    def attach(self, program: "Any") -> None:
        if not self.process.busy and self.recorder.scopes.is_runner():  # or it is a test's own
            self.program, self.session = program, Session(self.process)
            self.session.start()

    def load(self, real: "Any", spec: "Any") -> "Any":
        """A module that the loader itself imports is a file of tests, unless it is a package."""
        recorder, frame = self.recorder, get_frame(1)
        if self.session is None or recorder.test is not None or not recorder.scopes.is_runner():
            return real(spec)
        while frame.f_back is not None and frame.f_code.co_filename.startswith("<frozen "):
            frame = frame.f_back
        if not frame.f_code.co_filename.endswith("/unittest/loader.py"):
            return real(spec)
        if spec.submodule_search_locations is not None or not recorder.scopes.path_of(spec.origin):
            return recorder.for_everybody(real, spec)
        left = recorder.start_collecting(spec.origin)
        try:
            return real(spec)
        finally:
            recorder.end_collecting(left)

    def tests_in(self, suite: "Any") -> "Iterator[Any]":
        for each in vars(suite)["_tests"] if isinstance(suite, self.suite.TestSuite) else ():
            if isinstance(each, MODULES["unittest.case"].TestCase):
                yield each
            else:
                yield from self.tests_in(each)

    def run(self, real: "Any", program: "Any") -> None:
        session = self.session
        if session is None or program is not self.program:
            real(program)
            return
        # A script that goes on after the run may count its tests.
        session.choose(self.tests_in(program.test), bool(program.exit))
        ending: "Optional[BaseException]" = None
        try:
            real(program)
        except BaseException as error:
            ending = error
        self.session = self.program = None
        left_out = session.finish(ending is None or type(ending) is SystemExit)
        # unittest gives that status even if a fixture failed.
        if left_out and getattr(ending, "code", None) == NO_TESTS:
            raise SystemExit(int(not program.result.wasSuccessful()))
        if ending is not None:
            raise ending

    def go_through(self, real: "Any", suite: "Any") -> "Any":
        frame = get_frame(1).f_back  # past the wrapper
        if self.session is None or frame is None or frame.f_code is not self.loop:
            return real(suite)
        if self.process.busy:  # it is a test's own suite
            return real(suite)
        if not self.recorder.scopes.is_runner():
            give_up("its tests run side by side")
        return self.session.take_turns(real(suite))

    def has_turn(self, test: "Any") -> bool:
        return self.session is not None and test is self.session.test and test is not None

    def set_up(self, key: "Any", name: str, real: "Any", *args: "Any") -> None:
        """`args` are the suite, the test and the result."""
        recorder = self.recorder
        if key in recorder.fixtures or not self.has_turn(args[1]):
            real(*args)
        else:
            left = recorder.start_fixture(key, name, False)
            try:
                real(*args)
            finally:
                recorder.end_fixture(name, "", (), left)
        recorder.use_fixture(key)

    def set_up_module(self, real: "Any", suite: "Any", test: "Any", result: "Any") -> None:
        name = type(test).__module__
        self.set_up(name, name + ".setUpModule", real, suite, test, result)

    def set_up_class(self, real: "Any", suite: "Any", test: "Any", result: "Any") -> None:
        name = type(test).__qualname__ + ".setUpClass"
        self.set_up(identity(type(test)), name, real, suite, test, result)

    def tear_down_class(self, real: "Any", suite: "Any", test: "Any", result: "Any") -> None:
        previous = getattr(result, "_previousTestClass", None)
        key = None if previous is type(test) else identity(previous)
        self.recorder.finish_fixture(key, real, suite, test, result)

    def tear_down_module(self, real: "Any", suite: "Any", result: "Any") -> None:
        self.recorder.finish_fixture(suite._get_previous_module(result), real, suite, result)

    def note_fixtures_error(self, suite: "Any", result: "Any", error: "Any", *_: "Any") -> None:
        """The tests of a class have passed before its teardown fails."""
        if self.session is not None and not isinstance(error, MODULES["unittest.case"].SkipTest):
            self.session.broken = True

    def noting(self, method: str) -> "Callable[..., None]":
        def note(result: "Any", test: "Any" = None, *details: "Any") -> None:
            test = getattr(test, "test_case", test) if method == "addSkip" else test
            if self.session is None or not self.has_turn(test):
                return
            if method != "addSubTest" or details[-1] is not None:
                if self.session.outcome in ("", Word.PASSED):
                    self.session.outcome, self.session.result = OUTCOMES[method], result

        return note


def start(process: "Process") -> "Callable[[Any], None]":
    """Returns what is given each new TestProgram."""
    return PlugIn(process).attach
