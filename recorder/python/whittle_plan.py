"""The plan that a job is given, and the tests that a runner leaves out by it.

An item is a runner's object for one test. It has a `nodeid`, which starts with its file and "::",
and a `path`. Its `_obj`, if it has one, is the test's function.
"""

import sys

from whittle_chains import Chains
from whittle_firsts import ALL, ALL_IF_RIVAL, ANY_KEY
from whittle_protocol import LEAVES_FOR_ALL, LEAVES_FOR_ITS_FILE
from whittle_share import file_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable, List, Optional, Set

    from whittle_firsts import First
    from whittle_recorder import Recorder


class Plan:
    """Lines of a word and its text. `whittle run` writes all but the root and the folder."""

    def __init__(self, text: str) -> None:
        lines = dict(line.partition(" ")[::2] for line in text.split("\n"))

        def listed(name: str) -> "List[str]":
            joined = lines.get(name, "")
            return [joined[at : at + 16] for at in range(0, len(joined), 16)]

        def digests(name: str) -> "Set[str]":
            return set(listed(name))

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
        self.writers = digests("writers")
        # For whittle_share.py.
        self.share = [int(word) for word in lines.get("share", "").split()]
        self.own, self.others = digests("own"), digests("others")
        self.everywhere = digests("everywhere")
        self.first, self.last, self.stay = listed("first"), digests("last"), digests("stay")


def function_of(item: "Any") -> "Any":
    return vars(item).get("_obj")


class Choice:
    def __init__(
        self, plan: Plan, items: "List[Any]", digests: "Dict[Any, str]", recorder: "Recorder"
    ) -> None:
        self.firsts, self.chains = recorder.firsts, Chains(recorder.seeds, items, bool(plan.share))
        self.plan, self.items, self.digests = plan, items[:], digests.copy()
        self.places = {item: place for place, item in enumerate(items)}
        self.leaves = plan.leaves
        self.waiting: "Set[Any]" = set()  # left out, and not run since
        self.elsewhere: "Set[Any]" = set()  # that other jobs run, and this one has not
        self.added = 0
        self.widenings = 0
        self.why = ""

    def choose(self, whole_files: "Optional[Set[str]]", of_others: "Set[Any]") -> "List[Any]":
        """The tests that run. Those that leave state run before any that may use it.

        With None for `whole_files`, it runs all but those of other jobs.
        """
        kept: "List[Any]" = []
        files = set()
        words: "Set[str]" = set()  # that a later test with new code mentions
        for item in reversed(self.items):
            digest, file = self.digests[item], file_of(item)
            must_run = whole_files is None or str(item.path) in whole_files
            must_run = must_run or digest not in self.plan.leave_out
            if item in of_others:
                (self.elsewhere if must_run else self.waiting).add(item)
                continue
            leaves = self.leaves.get(digest)
            for_its_file = leaves == LEAVES_FOR_ITS_FILE and file in files
            needed = kept if leaves == LEAVES_FOR_ALL else for_its_file
            needed = needed or (bool(words) and self.firsts.prepares(str(item.nodeid), words))
            needed = needed or self.places[item] in self.chains.needed
            if digest not in self.plan.leave_out:
                words.update(self.firsts.needs(str(item.nodeid), function_of(item)))
            if needed or must_run:
                kept.append(item)
                files.add(file)
                self.chains.keep(self.places[item], self.may_draw(item))
            else:
                self.waiting.add(item)
        return kept[::-1]

    def can_repeat(self, item: "Any") -> bool:
        """True if its runner can run it again, even after it has passed."""
        return False

    def may_draw(self, item: "Any") -> bool:
        """True if it is better given its random numbers beforehand, in case it draws some."""
        if not self.chains.users or not self.is_touched(item):
            return False
        source = self.firsts.source_of(function_of(item))
        return not self.can_repeat(item) or self.chains.is_unknown(source.checksum)

    def is_out(self, item: "Any") -> bool:
        return item in self.waiting or item in self.elsewhere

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

    def may_help(self, item: "Any") -> bool:
        """True if it left a file or a library's setting, without which another test may fail.

        So may any state, which runs first anyway unless another job has the test that leaves it.
        """
        is_writer = bool(self.plan.share) and self.digests[item] in self.plan.writers
        return is_writer or self.firsts.expected.has((str(item.nodeid), "may help"))

    def add_rivals(self, item: "Any", first: "First") -> None:
        """The test did something first, which it did not do so in the recording."""
        firsts, place = self.firsts, self.places.get(item, -1)
        waiting = self.waiting if firsts.had_rivals(first) else ()
        rivals = [each for each in waiting if firsts.is_rival(str(each.nodeid), first)]
        later = [each for each in rivals if self.places[each] > place]
        unlike = [each for each in rivals if firsts.is_unlike(str(each.nodeid), first)]
        if len(later) < len(rivals):
            self.took_place(first, [each for each in unlike if self.places[each] < place])
            if not (first.only_marks and first.key == ANY_KEY):
                return
        if not first.is_new:
            return
        why = "%s came first to %s" % (item.nodeid, first.thing)
        by_patch = first.widens == ALL_IF_RIVAL and later and first.key != ANY_KEY
        if first.widens == ALL or by_patch or set(unlike).intersection(later):
            self.widen(item, False, why)
        self.want(later, why)

    def took_place(self, first: "First", unlike: "List[Any]") -> None:
        """Of earlier tests that were left out, of which these would have filled it otherwise."""

    def follow_chains(self, item: "Any") -> None:
        later = self.chains.after(self.places[item]) if item in self.places else []
        more = self.waiting.intersection(self.items[place] for place in later)
        self.want(more, "%s left other random numbers" % item.nodeid)

    def want(self, items: "Iterable[Any]", why: str) -> None:
        more = set(items)
        if more:
            self.widenings += 1
            self.why = self.why or why
            self.run_after_all(more)

    def run_after_all(self, more: "Set[Any]") -> None:
        """These were left out, and now run in their turn."""
        self.waiting -= more
        self.elsewhere -= more
        self.added += len(more)
