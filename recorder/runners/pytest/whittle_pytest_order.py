"""Leaves tests out by the plan, and runs them after all where the job shows it to be wrong.

Of the tests a to e, the plan keeps b and e. It may be wrong in three ways:

    b leaves state that the plan did not expect   c and d run before e, as in a full run
    b fills a cache, as d did in the recording    d runs before e
    b fails or is skipped, and a filled a cache   its report is held back. Then a runs, and b again,
    or imported a module                          whose second report is the one that counts

These happen inside b's turn, so they work in an xdist worker too.
"""

import sys

from whittle_firsts import ALL, ALL_IF_RIVAL, ANY_KEY
from whittle_guard import wrap
from whittle_protocol import LEAVES_FOR_ALL, LEAVES_FOR_ITS_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable, List, Optional, Set, Tuple

    from whittle_firsts import First, Firsts

HELD_HOOKS = ("pytest_runtest_logreport", "pytest_runtest_logfinish")


class Plan:
    """Lines of a word and its text. `whittle run` writes all but the root and the folder."""

    def __init__(self, text: str) -> None:
        lines = dict(line.partition(" ")[::2] for line in text.split("\n"))

        def digests(name: str) -> "Set[str]":
            joined = lines.get(name, "")
            return {joined[at : at + 16] for at in range(0, len(joined), 16)}

        self.root = lines["root"]
        self.folder = lines["folder"]  # in which the job started
        self.runners = int(lines.get("runners", sys.maxsize))
        self.doubted = set(lines.get("imports", "").split("/"))
        self.pure = lines.get("pure", "").split()
        self.installed = [set(each.split(",")) for each in lines.get("installed", "").split()]
        self.reached = set(lines.get("reached", "").split())
        self.leave_out = digests("leave_out")
        self.importers, self.fillers = digests("importers"), digests("fillers")
        self.expected, self.assumed = digests("expected"), digests("assumed")
        self.leaves = dict.fromkeys(digests("leave_state_in_file"), LEAVES_FOR_ITS_FILE)
        self.leaves.update(dict.fromkeys(digests("leave_state"), LEAVES_FOR_ALL))


def file_of(item: "Any") -> str:
    return str(item.nodeid).partition("::")[0]


def function_of(item: "Any") -> "Any":
    """pytest has looked it up already, if the test has one."""
    return vars(item).get("_obj")


def raised_by_plug_in(error: "Any") -> bool:
    """Neither by the project nor by one of pytest's marks."""
    entries = [entry for entry in error.traceback if "/_pytest/outcomes" not in str(entry.path)]
    return "/pluggy/" in str(entries[-2].path) and "/_pytest/" not in str(entries[-1].path)


class Order:
    def __init__(
        self, plan: Plan, items: "List[Any]", digests: "Dict[Any, str]", firsts: "Firsts"
    ) -> None:
        self.firsts = firsts
        self.plan, self.items, self.digests = plan, items[:], digests.copy()
        self.places = {item: place for place, item in enumerate(items)}
        self.waiting: "Set[Any]" = set()  # left out, and not run since
        self.wanted: "List[Any]" = []  # those of them that now run in their turn
        self.preparing: "List[Any]" = []  # for the present test
        self.held: "List[Tuple[Any, ...]]" = []
        self.real_hook: "Any" = None
        self.red = False  # a failure stands, so no other need be tried again
        self.added = 0
        self.why = ""

    def choose(self, whole_files: "Set[str]") -> "List[Any]":
        """The tests that run. Those that leave state run before any that may use it."""
        kept: "List[Any]" = []
        files = set()
        words: "Set[str]" = set()  # that a later test with new code mentions
        for item in reversed(self.items):
            digest, file = self.digests[item], file_of(item)
            leaves = self.plan.leaves.get(digest)
            for_its_file = leaves == LEAVES_FOR_ITS_FILE and file in files
            needed = kept if leaves == LEAVES_FOR_ALL else for_its_file
            needed = needed or (bool(words) and self.firsts.prepares(str(item.nodeid), words))
            if digest not in self.plan.leave_out:
                words.update(self.firsts.needs(str(item.nodeid), function_of(item)))
            if needed or digest not in self.plan.leave_out or str(item.path) in whole_files:
                kept.append(item)
                files.add(file)
            else:
                self.waiting.add(item)
        return kept[::-1]

    def is_touched(self, item: "Any") -> bool:
        """False if it runs only for another test's sake."""
        return self.digests.get(item) not in self.plan.leave_out

    def widen(self, item: "Any", only_its_file: bool, why: str) -> None:
        later = self.items[self.places.get(item, -1) + 1 :]
        more = {
            each
            for each in self.waiting.intersection(later)
            if not only_its_file or each.path == item.path
        }
        self.want(more, why)

    def want(self, items: "Iterable[Any]", why: str) -> None:
        self.wanted = sorted({*items, *self.wanted}, key=self.places.__getitem__)
        if self.wanted:
            self.why = self.why or why

    def add_rivals(self, item: "Any", first: "First") -> None:
        """The test did something first, which it did not in the recording."""
        place, waiting = (
            self.places.get(item, -1),
            self.waiting if self.firsts.had_rivals(first) else (),
        )
        rivals = [each for each in waiting if self.firsts.is_rival(str(each.nodeid), first)]
        later = [each for each in rivals if self.places[each] > place]
        # It only took the place of a test that was left out.
        if len(later) < len(rivals) and not (first.only_marks and first.key == ANY_KEY):
            return
        why = "%s came first to %s" % (item.nodeid, first.thing)
        if first.widens == ALL or (first.widens == ALL_IF_RIVAL and later and first.key != ANY_KEY):
            self.widen(item, False, why)
        self.want(later, why)

    def next_after(self, kept: "Any") -> "Any":
        """`kept` is the next test that pytest itself will start, or None."""
        if self.wanted and (kept is None or self.places[self.wanted[0]] < self.places.get(kept, 0)):
            return self.wanted[0]
        return kept

    def hook_teardown(self) -> None:
        """A fixture of the file must outlive a test until it is known whether a neighbour runs."""

        def teardown(real: "Any", state: "Any", following: "Any") -> None:
            item = list(state.stack)[-1] if state.stack else None
            neighbour = (
                self.items[self.places[item] + 1 : self.places[item] + 2]
                if item in self.places
                else []
            )
            real(state, neighbour[0] if neighbour and neighbour[0] in self.waiting else following)

        wrap(sys.modules["_pytest.runner"].SetupState, "teardown_exact", teardown)

    def finish_teardown(self, item: "Any", following: "Any") -> None:
        """An error is the item's, as it would have been."""
        state, runner = item.session._setupstate, sys.modules["_pytest.runner"]
        call = runner.CallInfo.from_call(
            lambda: state.teardown_exact(following), "teardown", (KeyboardInterrupt,)
        )
        if call.excinfo is not None:
            hooks = item.ihook
            hooks.pytest_runtest_logreport(
                report=hooks.pytest_runtest_makereport(item=item, call=call)
            )

    def doubt(self, item: "Any", report: "Any", error: "Any") -> None:
        """Holds back the report if left-out tests could have changed it."""
        if self.real_hook or self.red or item not in self.places or report.when == "teardown":
            return
        if report.passed or hasattr(report, "wasxfail") or error is None:
            return
        earlier = [each for each in self.items[: self.places[item]] if each in self.waiting]
        if report.skipped:
            self.preparing = earlier if raised_by_plug_in(error) else []
        else:
            missing = getattr(error.value, "obj", None) if error.type is AttributeError else None
            lacks_module = isinstance(missing, type(sys)) or issubclass(error.type, ImportError)
            self.preparing = [
                each
                for each in earlier
                if (self.digests[each] in self.plan.fillers and each.path == item.path)
                or (self.digests[each] in self.plan.importers and lacks_module)
                or self.firsts.expected.has((str(each.nodeid), "may help"))
            ]
        if self.preparing:
            manager = item.config.pluginmanager
            self.real_hook, manager._inner_hookexec = manager._inner_hookexec, self.hold

    def hold(self, name: str, *call: "Any") -> "Any":
        if name not in HELD_HOOKS:
            return self.real_hook(name, *call)
        self.held.append((name, *call))
        return []

    def release(self, item: "Any", may_repeat: bool) -> "Optional[List[Any]]":
        """Returns the tests that run before it runs again; or None, once it has been reported."""
        if self.real_hook is None:
            return None
        held, real_hook = self.held, self.real_hook
        item.config.pluginmanager._inner_hookexec, self.real_hook, self.held = real_hook, None, []
        if may_repeat:
            self.why = self.why or "%s did not pass without them" % item.nodeid
            return self.preparing
        for call in held:
            real_hook(*call)
        return None

    def run(self, item: "Any", following: "Any", host: "Any") -> None:
        """In the turn of `host`. A worker checks that each report is of the test in its list."""
        session = item.session
        if session.shouldfail or session.shouldstop:
            return
        if item in self.waiting:
            self.waiting.remove(item)
            self.added += 1
            session.testscollected += 1
        self.finish_teardown(host, item)
        place = session.items.index(host)
        session.items[place] = item
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        finally:
            session.items[place] = host

    def run_others(self, item: "Any", kept: "Any", preparing: "Optional[List[Any]]") -> None:
        """After the turn of `item`, and before that of `kept`."""
        again = [] if preparing is None else [*preparing, item]
        for each, following in zip(again, [*again[1:], self.next_after(kept)]):
            self.run(each, following, item)
        while self.next_after(kept) is not kept:
            each = self.wanted.pop(0)
            if each in self.waiting:
                self.run(each, self.next_after(kept), item)
        self.finish_teardown(item, None if item.session.shouldfail else kept)
