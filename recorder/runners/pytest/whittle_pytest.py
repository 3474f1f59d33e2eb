"""The plug-in that leaves tests out, and tells the recorder where each test starts and ends."""

import sys
from os import write
from os.path import relpath

from whittle_channel import ALL_TESTS, send
from whittle_guard import failures, guarded, wrap
from whittle_monitor import Monitor
from whittle_protocol import LEAVES_NOTHING, Record, Word
from whittle_pytest_order import Order, Plan
from whittle_pytest_packages import Packages
from whittle_pytest_scopes import Recorder
from whittle_scopes import Scopes, give_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Generator, List, Optional, Tuple

    from whittle_handover import Test

    Hook = Generator[None, Any, None]

NO_TESTS = 5


def hook(**options: bool) -> "Callable[[Any], Any]":
    """What pytest.hookimpl does, for a module that cannot import pytest. It guards the hook."""

    def mark(function: "Any") -> "Any":
        safe: "Any" = guarded(function)
        safe.pytest_impl = {"hookwrapper": False, "optionalhook": False, **options}
        return safe

    return mark


def marked_skip(item: "Any") -> "Optional[Tuple[str, str]]":
    """The words that stand for a test whose marks skip it; None for any other."""
    for mark in item.iter_markers():
        if mark.name == "skip" or (mark.name == "skipif" and any(it is True for it in mark.args)):
            return str(item.nodeid).partition("[")[0], "is skipped by a mark"
    return None


class Process:
    """What the sessions of one process share."""

    def __init__(self, native: "Any", monitor: Monitor, plan: Plan) -> None:
        self.native, self.plan = native, plan
        self.busy = False
        self.failed_imports = 0  # of changed modules, with no error to show for it
        packages = Packages(native, plan.root, plan.folder)
        packages.note()
        self.other_packages = packages.difference(plan.installed, plan.reached)
        self.recorder = Recorder(Scopes(native, monitor, plan.root), plan)
        wrap(sys.modules["_frozen_importlib"], "_load_unlocked", self.load)

    def load(self, real: "Any", spec: "Any") -> "Any":
        try:
            return self.recorder.load(real, spec)
        except BaseException:
            self.failed_imports += str(spec.origin).rpartition("/")[2] in self.plan.doubted
            raise

    def attach(self, config: "Any") -> None:
        if not self.busy:  # or it is a test's own pytest
            config.pluginmanager.register(Session(self), "whittle")


class Session:
    def __init__(self, process: Process) -> None:
        self.process, self.recorder = process, process.recorder
        self.number = 0
        self.place = ""  # of pytest's root folder, from which the tests' ids start
        self.digests: "Dict[Any, str]" = {}  # of the tests that are still to run
        self.fixtures: "Dict[Any, str]" = {}
        self.left_out = self.worker = self.distributed = self.broken = False
        self.outcome, self.seconds = "", 0.0
        self.order: "Optional[Order]" = None  # if tests were left out
        self.preparing: "Optional[List[Any]]" = None  # the tests after which it runs again
        self.notes: "List[str]" = []
        self.test: "Optional[Test]" = None
        self.item: "Any" = None  # that is running
        self.nested = False  # it runs in another test's turn
        self.failed_imports = 0  # that were acted on

    def digest(self, item: "Any") -> str:
        """A test with other fixtures than it had, or under another root folder, is a new test."""
        info = getattr(item, "_fixtureinfo", None)
        key = None if info is None else object.__hash__(info)
        if key not in self.fixtures:
            closure = info.name2fixturedefs if info is not None else {}
            self.fixtures[key] = " ".join(
                "%s:%s" % (name, getattr(each.func, "__module__", ""))
                for name in sorted(closure)
                for each in closure[name]
            )
        text = "%s%s %s" % (self.place, item.nodeid, self.fixtures[key])
        return str(self.process.native.digest(text.encode("utf-8", "replace").replace(b"\0", b"")))

    def note(
        self, item: "Any", digest: str, scope: int, outcome: str, leaves: int = LEAVES_NOTHING
    ) -> None:
        milliseconds = round(self.seconds * 1000) if scope else 0
        result = "%s %d %s %d %d" % (digest, scope, outcome, milliseconds, leaves)
        send(ALL_TESTS + Record.TEST, result, str(item.nodeid))

    @hook(tryfirst=True)
    def pytest_sessionstart(self, session: "Any") -> None:
        given = getattr(session.config, "workerinput", None)
        self.worker = given is not None
        self.recorder.handover.any_order = self.recorder.expected.any_order = (
            given is not None and given.get("workercount", 1) > 1
        )
        if given is None:
            self.number = self.process.native.count(True)
            send(ALL_TESTS + Record.RUNNER, Word.STARTED, str(self.number))
        else:
            self.number = given.get("whittle", sys.maxsize)

    @hook(optionalhook=True)
    def pytest_configure_node(self, node: "Any") -> None:
        self.distributed = True
        node.workerinput["whittle"] = self.number

    @hook(optionalhook=True)
    def pytest_testnodedown(self, node: "Any", error: "Any") -> None:
        self.broken = self.broken or error is not None
        self.left_out = self.left_out or getattr(node, "workeroutput", {}).get("whittle", False)

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: "Any") -> "Hook":
        failed_imports = self.process.failed_imports
        work = self.recorder.start_collecting(collector)
        result = yield
        self.recorder.end_collecting(work)
        if result.excinfo is None and result.get_result().failed:
            self.process.failed_imports = failed_imports

    @hook()
    def pytest_collectreport(self, report: "Any") -> None:
        self.broken = self.broken or report.failed

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: "Any", items: "List[Any]") -> "Hook":
        """It comes last, so that it changes no other plug-in's order or shards."""
        yield
        if config.option.collectonly:
            return
        place = relpath(str(config.rootpath), self.process.plan.folder)
        self.place = "" if place == "." else place + "/"
        self.digests = {item: self.digest(item) for item in items}
        self.fixtures.clear()
        plan, expected = self.process.plan, self.recorder.expected
        surprised = [key for keys in expected.surprises for key in keys]
        expected.surprises.clear()
        if self.number > plan.runners or self.process.failed_imports or not plan.leave_out:
            return
        if self.process.other_packages:
            self.notes.append("running every test, since " + self.process.other_packages)
            return
        if self.recorder.roots.is_wide(surprised):
            self.notes.append("running every test, since " + expected.why)
            return
        skipped = self.drop_skipped(items)
        order = Order(plan, items, self.digests, self.recorder.firsts)
        kept = order.choose({file for file, _ in surprised if file})
        gone = [item for item in items if item in order.waiting]
        for item in gone:
            digest = self.digests.pop(item, "")
            if digest:
                self.note(item, digest, 0, Word.LEFT_OUT)
        if gone or skipped:
            config.hook.pytest_deselected(items=gone + skipped)
            self.left_out, self.order = True, order
            order.hook_teardown()
            items[:] = kept

    def drop_skipped(self, items: "List[Any]") -> "List[Any]":
        """Those whose marks skip them, as in the recording. To say so for thousands takes time."""
        expected, rest, skipped = self.recorder.expected, [], []
        for item in items:
            words = None if self.digests[item] in self.process.plan.leave_out else marked_skip(item)
            if words is None or not expected.has(words):
                rest.append(item)
                continue
            expected.note(words)
            self.note(item, self.digests[item], 0, Word.SKIPPED)
            skipped.append(item)
        for item in skipped:
            self.digests.pop(item, None)
        items[:] = rest
        return skipped

    def check_plan(self, order: Order, item: "Any") -> None:
        """The test may have left what the plan did not expect."""
        expected = self.recorder.expected
        if self.failed_imports != self.process.failed_imports:
            self.failed_imports = self.process.failed_imports
            order.widen(item, False, "a changed module could not be imported")
        while expected.surprises:
            only_its_file = not self.recorder.roots.is_wide(expected.surprises.pop())
            order.widen(item, only_its_file, expected.why)
        while self.recorder.firsts.news:
            order.add_rivals(item, self.recorder.firsts.news.pop())

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: "Any", call: "Any") -> "Hook":
        result = yield
        if self.order and item is self.item and not self.nested and result.excinfo is None:
            if self.recorder.scopes.is_runner():
                self.order.doubt(item, result.get_result(), call.excinfo)

    @guarded
    def watch_test(self, item: "Any") -> "Hook":
        if self.process.busy:
            give_up("its tests run side by side in one process")
        self.process.busy, self.outcome, self.seconds = True, "", 0.0
        is_touched = self.order is not None and self.order.is_touched(item)
        self.test = self.recorder.start_test(item, str(item.nodeid), is_touched)
        yield
        self.process.busy = False
        self.recorder.end_test(self.test)

    @guarded
    def conclude(self, item: "Any", ended_well: bool) -> None:
        test, order = self.test, self.order
        if test is None or failures:
            return
        if order is not None:
            self.check_plan(order, item)
            # A test that changed something might pass only because it ran before.
            self.preparing = order.release(item, ended_well and not test.changed)
            order.red = order.red or self.outcome == Word.FAILED
        if self.preparing is None:
            outcome = self.outcome if self.outcome and ended_well else Word.SKIPPED
            digest = self.digests.pop(item, "") or self.digest(item)
            self.note(item, digest, test.owner.scope, outcome, test.leaves)
            words = marked_skip(item) if self.outcome == Word.SKIPPED else None
            if words is not None:
                self.recorder.expected.note(words)

    def pytest_runtest_protocol(self, item: "Any", nextitem: "Any") -> "Hook":
        """Not guarded as a whole, since after an error of ours it must run the other tests."""
        self.item, self.test = item, None
        watching = self.watch_test(item)
        next(watching)
        result = yield
        next(watching, None)
        self.preparing = None
        self.conclude(item, result.excinfo is None)
        order, preparing = self.order, self.preparing
        if order is not None and failures:
            order.release(item, False)
            order.widen(item, False, failures[0])
        if order is not None and not self.nested and result.excinfo is None:
            self.nested = True
            try:
                order.run_others(item, nextitem, preparing)
            finally:
                self.nested = False

    vars(pytest_runtest_protocol)["pytest_impl"] = {"hookwrapper": True, "tryfirst": True}

    @hook()
    def pytest_runtest_logreport(self, report: "Any") -> None:
        self.seconds += report.duration
        ran = report.when == "call" and (report.passed or hasattr(report, "wasxfail"))
        if report.outcome not in ("passed", "skipped"):
            self.outcome = Word.FAILED
        elif report.skipped and not ran and self.outcome != Word.FAILED:
            self.outcome = Word.SKIPPED
        elif ran and not self.outcome:
            self.outcome = Word.PASSED

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: "Any", request: "Any") -> "Hook":
        left = self.recorder.start_fixture(fixturedef)
        yield
        if left:
            self.recorder.end_fixture(fixturedef, str(request.node.nodeid), left)

    @hook(tryfirst=True)
    def pytest_sessionfinish(self, session: "Any", exitstatus: int) -> None:
        if failures:
            self.notes.append("standing aside, since " + failures[0])
        if self.order is not None and self.order.added:
            self.notes.append("ran %d more tests, since %s" % (self.order.added, self.order.why))
        for note in self.notes:  # only now, since pytest swallows what is written during a test
            write(2, ("\nwhittle: %s\n" % note).encode("utf-8", "replace"))
        if self.worker:
            session.config.workeroutput["whittle"] = self.left_out
            return
        if exitstatus == NO_TESTS and self.left_out:
            session.exitstatus = 0
        for item, digest in self.digests.items():
            self.note(item, digest, 0, Word.UNREACHED)
        # Nobody says which tests a worker never got.
        cut_short = self.distributed and exitstatus == 1 and session.config.option.maxfail
        if exitstatus in (0, 1, NO_TESTS) and not (self.broken or cut_short or failures):
            send(ALL_TESTS + Record.RUNNER, Word.ENDED, str(self.number))


def start(native: "Any", text: str) -> "Optional[Process]":
    """None in a process that a test started, which leaves nothing out."""
    if Monitor.current is None:
        raise RuntimeError("sys.monitoring has no free slot")
    return Process(native, Monitor.current, Plan(text)) if native.become_runner() else None
