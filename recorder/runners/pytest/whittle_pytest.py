"""The plug-in that leaves tests out, and tells the recorder where each test starts and ends."""

import sys
from os import write
from os.path import relpath

from whittle_channel import ALL_TESTS, send
from whittle_guard import failures, guarded, wrap
from whittle_monitor import Monitor
from whittle_protocol import LEAVES_FOR_ALL, LEAVES_FOR_ITS_FILE, LEAVES_NOTHING, Record, Word
from whittle_pytest_scopes import Recorder
from whittle_scopes import Scopes, give_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Generator, List, Optional, Set

    Hook = Generator[None, Any, None]

NO_TESTS = 5
ANY_TEST = 8  # a scope for when nothing is recorded, by which a child knows that a test started it


def hook(**options: bool) -> "Callable[[Any], Any]":
    """What pytest.hookimpl does, for a module that cannot import pytest. It guards the hook."""

    def mark(function: "Any") -> "Any":
        safe: "Any" = guarded(function)
        safe.pytest_impl = {"hookwrapper": False, "optionalhook": False, **options}
        return safe

    return mark


class Plan:
    """Lines of a word and its text. `whittle run` writes all but the root and the folder."""

    def __init__(self, text: str) -> None:
        lines = dict(line.partition(" ")[::2] for line in text.split("\n"))

        def digests(name: str) -> "Set[str]":
            joined = lines.get(name, "")
            return {joined[at : at + 16] for at in range(0, len(joined), 16)}

        self.root = lines.get("root")
        self.folder = lines["folder"]  # in which the job started
        self.runners = int(lines.get("runners", sys.maxsize))
        self.doubted = set(lines.get("imports", "").split("/"))
        self.leave_out = digests("leave_out")
        self.leaves = dict.fromkeys(digests("leave_state_in_file"), LEAVES_FOR_ITS_FILE)
        self.leaves.update(dict.fromkeys(digests("leave_state"), LEAVES_FOR_ALL))


class Process:
    """What the sessions of one process share."""

    def __init__(self, native: "Any", plan: Plan) -> None:
        self.native, self.plan = native, plan
        self.busy = False
        self.failed_imports = 0  # of changed modules, with no error to show for it
        self.recorder: "Optional[Recorder]" = None
        if plan.root is not None and Monitor.current is not None:
            self.recorder = Recorder(Scopes(native, Monitor.current, plan.root))
        wrap(sys.modules["_frozen_importlib"], "_load_unlocked", self.load)

    def load(self, real: "Any", spec: "Any") -> "Any":
        try:
            return real(spec) if self.recorder is None else self.recorder.load(real, spec)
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
        work = self.recorder and self.recorder.start_collecting(collector)
        result = yield
        if self.recorder and work:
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
        if self.recorder:
            self.recorder.scopes.take_stock()
        if config.option.collectonly:
            return
        place = relpath(str(config.rootpath), self.process.plan.folder)
        self.place = "" if place == "." else place + "/"
        self.digests = {item: self.digest(item) for item in items}
        self.fixtures.clear()
        plan = self.process.plan
        if self.number > plan.runners or self.process.failed_imports:
            return
        kept: "List[Any]" = []
        gone, files = [], set()
        for item in reversed(items):
            digest, file = self.digests[item], item.nodeid.partition("::")[0]
            leaves = plan.leaves.get(digest)
            for_its_file = leaves == LEAVES_FOR_ITS_FILE and file in files
            needed = kept if leaves == LEAVES_FOR_ALL else for_its_file
            if needed or digest not in plan.leave_out:
                kept.append(item)
                files.add(file)
            else:
                gone.append(item)
        for item in gone:
            digest = self.digests.pop(item, "")
            if self.recorder and digest:
                self.note(item, digest, 0, Word.LEFT_OUT)
        if gone:
            config.hook.pytest_deselected(items=gone[::-1])
            self.left_out = True
            items[:] = kept[::-1]

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: "Any") -> "Hook":
        if self.process.busy:
            give_up("its tests run side by side in one process")
        self.process.busy, self.outcome, self.seconds = True, "", 0.0
        test = self.recorder and self.recorder.start_test(item)
        if not self.recorder:
            self.process.native.enter(ANY_TEST)
        result = yield
        self.process.busy = False
        if not self.recorder:
            self.process.native.enter(0)
            self.process.native.end_round()
        if self.recorder and test:
            leaves = self.recorder.end_test(test)
            outcome = self.outcome if self.outcome and result.excinfo is None else Word.SKIPPED
            self.note(
                item, self.digests.pop(item, "") or self.digest(item), test.scope, outcome, leaves
            )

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
    def pytest_fixture_setup(self, fixturedef: "Any") -> "Hook":
        left = self.recorder and self.recorder.start_fixture(fixturedef)
        yield
        if self.recorder and left:
            self.recorder.end_fixture(fixturedef, left)

    @hook(tryfirst=True)
    def pytest_sessionfinish(self, session: "Any", exitstatus: int) -> None:
        if failures:  # only now, since pytest swallows what is written during a test
            write(2, ("whittle: standing aside, since %s\n" % failures[0]).encode())
        if self.worker:
            session.config.workeroutput["whittle"] = self.left_out
            return
        if exitstatus == NO_TESTS and self.left_out:
            session.exitstatus = 0
        for item, digest in self.digests.items() if self.recorder else ():
            self.note(item, digest, 0, Word.UNREACHED)
        # Nobody says which tests a worker never got.
        cut_short = self.distributed and exitstatus == 1 and session.config.option.maxfail
        if exitstatus in (0, 1, NO_TESTS) and not (self.broken or cut_short or failures):
            send(ALL_TESTS + Record.RUNNER, Word.ENDED, str(self.number))


def start(native: "Any", text: str) -> "Optional[Process]":
    """None in a process that a test started, which leaves nothing out."""
    return Process(native, Plan(text)) if native.become_runner() else None
