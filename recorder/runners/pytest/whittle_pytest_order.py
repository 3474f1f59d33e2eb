"""Leaves tests out by the plan, and runs them after all where the job shows it to be wrong.

Of the tests a to e, the plan keeps b and e. It may be wrong in four ways:

    b leaves state that the plan did not expect   c and d run before e, as in a full run
    b fills a cache, as d did in the recording    d runs before e
    b fails or is skipped, and a filled a cache   its report is held back. Then a runs, and b again,
    or imported a module                          whose second report is the one that counts
    b fills a cache otherwise than a did, or      the same, even if b passed, once its fill or the
    draws random numbers from a's seed            generator has been put back

These happen inside b's turn, so they work in an xdist worker too.
"""

import sys

from whittle_channel import safely
from whittle_guard import wrap
from whittle_plan import Choice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional, Set, Tuple

    from whittle_firsts import First
    from whittle_handover import Test
    from whittle_plan import Plan
    from whittle_recorder import Recorder
    from whittle_seeds import Generator

HELD_HOOKS = ("pytest_runtest_logreport", "pytest_runtest_logfinish")


def raised_by_plug_in(error: "Any") -> bool:
    """Neither by the project nor by one of pytest's marks."""
    entries = [entry for entry in error.traceback if "/_pytest/outcomes" not in str(entry.path)]
    if len(entries) < 2:  # pytest raises unittest's skips anew
        return False
    return "/pluggy/" in str(entries[-2].path) and "/_pytest/" not in str(entries[-1].path)


class Order(Choice):
    def __init__(
        self, plan: "Plan", items: "List[Any]", digests: "Dict[Any, str]", recorder: "Recorder"
    ) -> None:
        super().__init__(plan, items, digests, recorder)
        self.collected = self.items  # in the order that they would have had without whittle
        self.wanted: "List[Any]" = []  # those of them that now run in their turn
        self.again: "List[Any]" = []  # a test that runs again, after those that prepare it
        self.is_last_try = False  # one of those is running
        self.rewinders: "Dict[Any, List[Callable[[], None]]]" = {}  # to call before each of those
        # Of the present test.
        self.preparing: "List[Any]" = []  # that may make it pass
        self.taken: "List[Tuple[First, List[Any]]]" = []  # as took_place() was told
        self.lacking: "Dict[Generator, List[int]]" = {}  # as Chains gives it
        self.held: "List[Tuple[Any, ...]]" = []
        self.real_hook: "Any" = None
        self.red = False  # a failure stands, so no other need be tried again

    def can_repeat(self, item: "Any") -> bool:
        """A doctest has lost its globals by then."""
        return hasattr(item, "originalname")

    def run_after_all(self, more: "Set[Any]") -> None:
        self.wanted = sorted(more.union(self.wanted), key=self.places.__getitem__)

    def next_after(self, kept: "Any") -> "Any":
        """`kept` is the next test that pytest itself will start, or None."""
        if self.wanted and (kept is None or self.places[self.wanted[0]] < self.places.get(kept, 0)):
            return self.wanted[0]
        return kept

    def hook_teardown(self, state: "Any") -> None:
        """A fixture of the file must outlive a test until it is known whether a neighbour runs."""

        def teardown(real: "Any", following: "Any") -> None:
            item = list(state.stack)[-1] if state.stack else None
            neighbour = (
                self.items[self.places[item] + 1 : self.places[item] + 2]
                if item in self.places
                else []
            )
            real(neighbour[0] if neighbour and neighbour[0] in self.waiting else following)

        wrap(state, "teardown_exact", teardown)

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
        if self.real_hook or self.red or self.is_last_try or item not in self.places:
            return
        if report.when == "teardown" or (report.when == "setup" and report.passed):
            return
        passed = report.passed or hasattr(report, "wasxfail") or error is None
        if passed and not self.can_repeat(item):
            return
        self.preparing = [] if passed else self.could_prepare(item, report, error)
        # Where tests are dealt to jobs, one gets its usual numbers only once it has failed.
        place = self.places[item]
        if self.plan.share and not passed:
            self.lacking = self.chains.as_collected(place, self.collected)
        else:
            self.lacking = self.chains.lacking(place, lambda at: self.items[at] in self.waiting)
        if self.preparing or self.lacking or self.firsts.may_have_filled():
            manager = item.config.pluginmanager
            self.real_hook, manager._inner_hookexec = manager._inner_hookexec, self.hold

    def could_prepare(self, item: "Any", report: "Any", error: "Any") -> "List[Any]":
        earlier = [
            each
            for each in self.collected[: self.collected.index(item)]
            if self.is_out(each) or self.places[each] > self.places[item]
        ]
        if report.skipped:
            return earlier if raised_by_plug_in(error) else []
        missing = getattr(error.value, "obj", None) if error.type is AttributeError else None
        lacks_module = isinstance(missing, type(sys)) or issubclass(error.type, ImportError)
        return [
            each
            for each in earlier
            if (self.digests[each] in self.plan.fillers and each.path == item.path)
            or (self.digests[each] in self.plan.importers and lacks_module)
            or self.may_help(each)
        ]

    def took_place(self, first: "First", unlike: "List[Any]") -> None:
        self.taken.append((first, unlike))

    def hold(self, name: str, *call: "Any") -> "Any":
        if name not in HELD_HOOKS:
            return self.real_hook(name, *call)
        self.held.append((name, *call))
        return []

    def release(self, item: "Any", test: "Optional[Test]") -> bool:
        """True if it is to run again, or else it is reported. `test` is None if it must not."""
        taken, self.taken = self.taken, []
        if self.real_hook is None:
            return False
        held, real_hook = self.held, self.real_hook
        item.config.pluginmanager._inner_hookexec, self.real_hook, self.held = real_hook, None, []
        # A test that left something might pass only because it ran before.
        if test is not None and not test.left_state and self.prepare(item, test, taken):
            return True
        for call in held:
            real_hook(*call)
        return False

    def prepare(self, item: "Any", test: "Test", taken: "List[Tuple[First, List[Any]]]") -> bool:
        firsts = self.firsts
        others = {each for _, unlike in taken for each in unlike}
        # What a function says only once, it would have said to the earlier test.
        heard = firsts.listens and 0 < len(taken) == sum(map(len, firsts.keys.values()))
        if others or (self.lacking and (firsts.patches or firsts.listens)):
            firsts.take_back(first.owner for first, unlike in taken if unlike)
        elif not (heard or self.lacking or (self.preparing and not test.changed)):
            return False
        others.update(self.preparing)
        for generator in self.chains.users:
            chain = [self.items[at] for at in self.lacking.get(generator, ())]
            others.update(chain)
            if chain or self.chains.seeds.uses.get(generator):
                self.rewinders.setdefault([*chain, item][0], []).append(generator.rewinder())
        self.again = [*(each for each in self.collected if each in others), item]
        self.why = self.why or "%s %s without them" % (
            item.nodeid,
            "did not pass" if self.preparing else "ran otherwise",
        )
        return True

    def run(self, item: "Any", following: "Any", host: "Any") -> None:
        """In the turn of `host`. A worker checks that each report is of the test in its list."""
        session = item.session
        if session.shouldfail or session.shouldstop:
            return
        if self.is_out(item):
            self.waiting.discard(item)
            self.elsewhere.discard(item)
            self.added += 1
            session.testscollected += 1
        self.finish_teardown(host, item)
        for rewind in self.rewinders.pop(item, ()):
            safely(rewind)
        place = session.items.index(host)
        session.items[place] = item
        try:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        finally:
            session.items[place] = host

    def run_others(self, item: "Any", kept: "Any") -> None:
        """After the turn of `item`, and before that of `kept`."""
        while self.again or self.next_after(kept) is not kept:
            self.is_last_try = bool(self.again)
            each = (self.again or self.wanted).pop(0)
            if self.is_last_try or each in self.waiting:
                self.run(each, self.again[0] if self.again else self.next_after(kept), item)
        self.is_last_try = False
        self.finish_teardown(item, None if item.session.shouldfail else kept)
