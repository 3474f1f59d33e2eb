"""The plug-in that leaves tests out, and tells the recorder where each test starts and ends."""

import sys
from os.path import relpath

from whittle_guard import failures, guarded
from whittle_process import Run
from whittle_protocol import Word
from whittle_pytest_order import Order
from whittle_pytest_scopes import PytestScopes
from whittle_scopes import give_up
from whittle_share import likeliest_first, tests_of_others

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Generator, List, Optional, Set, Tuple

    from whittle_handover import Test
    from whittle_process import Process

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


def is_dealt_by_another(config: "Any") -> bool:
    """As by pytest-shard or pytest-split. The other jobs then lack this one's tests."""
    return any(
        type(value) is int and value > 1 and any(it in name for it in ("shard", "split", "group"))
        for name, value in vars(config.option).items()
    )


class Session(Run):
    def __init__(self, process: "Process", scopes: PytestScopes) -> None:
        super().__init__(process)
        self.scopes = scopes
        self.place = ""  # of pytest's root folder, from which the tests' ids start
        self.digests: "Dict[Any, str]" = {}  # of the tests that are still to run
        self.fixtures: "Dict[Any, str]" = {}
        self.left_out = self.worker = self.distributed = self.broken = False
        self.outcome = ""
        self.has_report = False  # of the present test
        self.order: "Optional[Order]" = None  # if tests were left out
        self.test: "Optional[Test]" = None
        self.item: "Any" = None  # that is running
        self.nested = False  # it runs in another test's turn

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
        return self.digest_of("%s%s %s" % (self.place, item.nodeid, self.fixtures[key]))

    @hook(tryfirst=True)
    def pytest_sessionstart(self, session: "Any") -> None:
        given = getattr(session.config, "workerinput", None)
        self.worker = given is not None
        self.recorder.handover.any_order = self.recorder.expected.any_order = (
            given is not None and given.get("workercount", 1) > 1
        )
        if given is None:
            self.start()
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
        work = self.scopes.start_collecting(collector)
        result = yield
        self.recorder.end_collecting(work)
        if result.excinfo is None and result.get_result().failed:
            self.process.failed_imports = failed_imports

    @hook()
    def pytest_collectreport(self, report: "Any") -> None:
        self.broken = self.broken or report.failed

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: "Any", config: "Any", items: "List[Any]"
    ) -> "Hook":
        """It comes last, so that it changes no other plug-in's order or shards."""
        yield
        if config.option.collectonly:
            return
        place = relpath(str(config.rootpath), self.process.plan.folder)
        self.place = "" if place == "." else place + "/"
        self.digests = {item: self.digest(item) for item in items}
        self.fixtures.clear()
        plan, collected = self.process.plan, items[:]
        whole_files = self.files_that_run_whole()
        of_others: "Set[Any]" = set()
        if plan.share and not is_dealt_by_another(config):
            of_others = tests_of_others(plan, items, self.digest_of)
            items[:] = likeliest_first(plan, items, self.digest_of)
        elif whole_files is None:
            return
        skipped = [] if whole_files is None else self.drop_skipped(items, of_others)
        order = Order(plan, items, self.digests, self.recorder)
        order.collected = [item for item in collected if item in order.places]
        kept = order.choose(whole_files, of_others)
        gone = [item for item in items if order.is_out(item)]
        for item in gone:
            digest = self.digests.pop(item, "")
            if digest:
                self.note(item, digest, 0, Word.ELSEWHERE if item in of_others else Word.LEFT_OUT)
        if gone or skipped or items != collected:
            config.hook.pytest_deselected(items=gone + skipped)
            self.left_out, self.order = True, order
            order.hook_teardown(session._setupstate)
            items[:] = kept

    def drop_skipped(self, items: "List[Any]", of_others: "Set[Any]") -> "List[Any]":
        """Those whose marks skip them, as in the recording. To say so for thousands takes time."""
        expected, rest, skipped = self.recorder.expected, [], []
        for item in items:
            is_out = item in of_others or self.digests[item] in self.process.plan.leave_out
            words = None if is_out else marked_skip(item)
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

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: "Any", call: "Any") -> "Hook":
        result = yield
        self.has_report = True
        if self.order and item is self.item and result.excinfo is None:
            if self.recorder.scopes.is_runner():
                self.order.doubt(item, result.get_result(), call.excinfo)

    @guarded
    def watch_test(self, item: "Any") -> "Hook":
        if self.process.busy:
            give_up("its tests run side by side in one process")
        self.process.busy, self.outcome, self.seconds = True, "", 0.0
        is_touched = self.order is not None and self.order.is_touched(item)
        self.test, self.has_report = self.scopes.start_test(item, is_touched), False
        yield
        # A plug-in may take a test's turn and run nothing, which then says nothing of the change.
        if self.test is not None and not self.has_report:
            self.test.is_touched = False
        self.process.busy = False
        self.recorder.end_test(self.test)

    @guarded
    def conclude(self, item: "Any", ended_well: bool) -> None:
        test, order = self.test, self.order
        if test is None or failures:
            return
        again = False
        if order is not None:
            self.check_plan(order, item)
            again = order.release(item, test if ended_well else None)
            order.red = order.red or (self.outcome == Word.FAILED and not again)
        if not again:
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
        self.conclude(item, result.excinfo is None)
        order = self.order
        if order is not None and failures:
            order.release(item, None)
            order.widen(item, False, failures[0])
        if order is not None and not self.nested and result.excinfo is None:
            self.nested = True
            try:
                order.run_others(item, nextitem)
            finally:
                self.nested = False

    vars(pytest_runtest_protocol)["pytest_impl"] = {"hookwrapper": True, "tryfirst": True}

    @hook()
    def pytest_runtest_logreport(self, report: "Any") -> None:
        self.seconds += report.duration
        self.has_report = True
        ran = report.when == "call" and (report.passed or hasattr(report, "wasxfail"))
        if report.outcome not in ("passed", "skipped"):
            self.outcome = Word.FAILED
        elif report.skipped and not ran and self.outcome != Word.FAILED:
            self.outcome = Word.SKIPPED
        elif ran and not self.outcome:
            self.outcome = Word.PASSED

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: "Any", request: "Any") -> "Hook":
        left = self.scopes.start_fixture(fixturedef)
        yield
        if left:
            self.scopes.end_fixture(fixturedef, str(request.node.nodeid), left)

    @hook(tryfirst=True)
    def pytest_sessionfinish(self, session: "Any", exitstatus: int) -> None:
        self.print_notes(
            self.order
        )  # only now, since pytest swallows what is written during a test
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
            self.end()


def start(process: "Process") -> "Callable[[Any], None]":
    """Returns what is given each new config of pytest's."""
    scopes = PytestScopes(process.recorder)

    def attach(config: "Any") -> None:
        if not process.busy:  # or it is a test's own pytest
            config.pluginmanager.register(Session(process, scopes), "whittle")

    return attach
