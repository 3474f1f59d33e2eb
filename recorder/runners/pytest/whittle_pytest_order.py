"""Leaves tests out by the plan, and runs them after all where the job shows it to be wrong.

Of the tests a to e, the plan keeps b and e. It may be wrong in three ways:

    b leaves state that the plan did not expect   c and d run before e, as in a full run
    b fills a cache, as d did in the recording    d runs before e
    b fails or is skipped, and a filled a cache   its report is held back. Then a runs, and b again,
    or imported a module                          whose second report is the one that counts

These happen inside b's turn, so they work in an xdist worker too.
"""

import sys

from whittle_guard import wrap
from whittle_plan import Choice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Optional, Set, Tuple

    from whittle_firsts import Firsts
    from whittle_plan import Plan

HELD_HOOKS = ("pytest_runtest_logreport", "pytest_runtest_logfinish")


def raised_by_plug_in(error: "Any") -> bool:
    """Neither by the project nor by one of pytest's marks."""
    entries = [entry for entry in error.traceback if "/_pytest/outcomes" not in str(entry.path)]
    return "/pluggy/" in str(entries[-2].path) and "/_pytest/" not in str(entries[-1].path)


class Order(Choice):
    def __init__(
        self, plan: "Plan", items: "List[Any]", digests: "Dict[Any, str]", firsts: "Firsts"
    ) -> None:
        super().__init__(plan, items, digests, firsts)
        self.collected = self.items  # in the order that they would have had without whittle
        self.wanted: "List[Any]" = []  # those of them that now run in their turn
        self.preparing: "List[Any]" = []  # for the present test
        self.held: "List[Tuple[Any, ...]]" = []
        self.real_hook: "Any" = None
        self.red = False  # a failure stands, so no other need be tried again

    def run_after_all(self, more: "Set[Any]") -> None:
        self.wanted = sorted(more.union(self.wanted), key=self.places.__getitem__)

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
        earlier = [
            each
            for each in self.collected[: self.collected.index(item)]
            if self.is_out(each) or self.places[each] > self.places[item]
        ]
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
                or self.may_help(each)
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
        if self.is_out(item):
            self.waiting.discard(item)
            self.elsewhere.discard(item)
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
