"""What every runner inside Python does alike: it checks the plan, and says how its tests ended."""

import sys
from os import write

from whittle_channel import ALL_TESTS, send
from whittle_guard import failures, wrap
from whittle_kinds import describe, name_of
from whittle_monitor import Monitor
from whittle_packages import Packages
from whittle_plan import Plan
from whittle_protocol import LEAVES_NOTHING, Record, Word
from whittle_recorder import Recorder
from whittle_scopes import Scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, List, Optional, Set

    from whittle_plan import Choice


class Process:
    """What the runs of one process share."""

    def __init__(self, native: "Any", monitor: Monitor, plan: Plan) -> None:
        self.native, self.plan = native, plan
        self.busy = False
        self.failed_imports = 0  # of changed modules, with no error to show for it
        self.failure = ""  # the last of them
        packages = Packages(native, plan.root, plan.folder)
        packages.note()
        self.other_packages = packages.difference(plan.installed, plan.reached)
        self.recorder = Recorder(Scopes(native, monitor, plan.root), plan)
        wrap(sys.modules["_frozen_importlib"], "_load_unlocked", self.load)

    def load(self, real: "Any", spec: "Any") -> "Any":
        try:
            return self.recorder.load(real, spec)
        except BaseException as error:
            if self.recorder.scopes.path_of(spec.origin):
                send(Record.LOOKED_UP, Word.FAILED_TO_LOAD, spec.origin)
            if (
                not self.is_expected(spec, error)
                and str(spec.origin).rpartition("/")[2] in self.plan.doubted
            ):
                self.failed_imports += 1
                self.failure = "a changed module, %s, could not be imported" % spec.name
            raise

    def is_expected(self, spec: "Any", error: BaseException) -> bool:
        """Libraries try imports that always fail, and the plan knows a module only by its name."""
        recorder, expected = self.recorder, self.recorder.expected
        path, text = str(spec.origin), describe(error.args)
        if path == recorder.collected and expected.is_assumed((path, "*")):
            return True  # a new file of tests, which only skips itself or fails its own collection
        if text is None:
            return False
        # A test may make the project's own import fail on purpose.
        work = recorder.test.name if recorder.test else str(recorder.collected).rpartition("/")[2]
        text = name_of(type(error)) + text.replace(self.plan.root, "")
        words = spec.name, "fails with", text, work if recorder.scopes.path_of(path) else ""
        expected.note(words)
        return expected.is_foreseen(words)


class Run:
    def __init__(self, process: Process) -> None:
        self.process, self.recorder = process, process.recorder
        self.number = 0  # among the job's
        self.seconds = 0.0  # of the present test
        self.notes: "List[str]" = []
        self.failed_imports = 0  # that were acted on

    def start(self) -> None:
        self.number = self.process.native.count(True)
        send(ALL_TESTS + Record.RUNNER, Word.STARTED, str(self.number))

    def end(self) -> None:
        """Only for a run that has told of all its tests."""
        send(ALL_TESTS + Record.RUNNER, Word.ENDED, str(self.number))

    def digest_of(self, text: str) -> str:
        return str(self.process.native.digest(text.encode("utf-8", "replace").replace(b"\0", b"")))

    def note(
        self, item: "Any", digest: str, scope: int, outcome: str, leaves: int = LEAVES_NOTHING
    ) -> None:
        milliseconds = round(self.seconds * 1000) if scope else 0
        result = "%s %d %s %d %d" % (digest, scope, outcome, milliseconds, leaves)
        send(ALL_TESTS + Record.TEST, result, str(item.nodeid))

    def run_every_test(self, why: str) -> None:
        self.notes.append("running every test, since " + why)
        send(ALL_TESTS + Record.SURPRISE, "*")

    def files_that_run_whole(self) -> "Optional[Set[str]]":
        """By what the collection showed. None if every test runs."""
        plan, expected = self.process.plan, self.recorder.expected
        surprised = [key for keys in expected.surprises for key in keys]
        expected.surprises.clear()
        if self.number > plan.runners or not plan.leave_out:
            return None
        if self.process.failed_imports:
            self.run_every_test(self.process.failure)
            return None
        if self.process.other_packages:
            self.run_every_test(self.process.other_packages)
            return None
        if self.recorder.roots.is_wide(surprised):
            self.run_every_test(expected.why)
            return None
        return {file for file, _ in surprised if file}

    def check_plan(self, choice: "Choice", item: "Any") -> None:
        """The test may have left what the plan did not expect."""
        expected, widenings = self.recorder.expected, choice.widenings
        if self.failed_imports != self.process.failed_imports:
            self.failed_imports = self.process.failed_imports
            choice.widen(item, False, self.process.failure)
        while expected.surprises:
            only_its_file = not self.recorder.roots.is_wide(expected.surprises.pop())
            choice.widen(item, only_its_file, expected.why)
        while self.recorder.firsts.news:
            choice.add_rivals(item, self.recorder.firsts.news.pop())
        choice.follow_chains(item)
        if choice.widenings > widenings:
            send(ALL_TESTS + Record.SURPRISE, str(item.nodeid))

    def print_notes(self, choice: "Optional[Choice]") -> None:
        if failures:
            self.notes.append("neither recording nor leaving out tests, since " + failures[0])
        if choice is not None and choice.added:
            self.notes.append("ran %d more tests, since %s" % (choice.added, choice.why))
        for note in self.notes:
            write(2, ("\nwhittle: %s\n" % note).encode("utf-8", "replace"))


def start(native: "Any", text: str) -> "Optional[Process]":
    """None in a process that a test started, which leaves nothing out."""
    if Monitor.current is None:
        raise RuntimeError("another tool keeps it from watching Python")
    return Process(native, Monitor.current, Plan(text)) if native.become_runner() else None
