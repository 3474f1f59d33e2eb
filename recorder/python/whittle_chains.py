"""Gives each test of a pruned run the random numbers that it gets in a full one.

The tests a, b, c and d draw from the seed that a sets; see whittle_seeds.py. The plan keeps c.

    before c    a and b run
    after c     d runs, if c has left the generator otherwise than in the recording
    b is gone   c runs, whatever the plan says

A test with new code is taken to draw. An old one that starts to shows that only as it runs. Its
runner then puts the generator back, runs the rest of the chain, and runs the test again.
"""

from bisect import bisect_left

from whittle_share import file_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Set, Tuple

    from whittle_seeds import Generator, Seeds


class Chains:
    def __init__(self, seeds: "Seeds", items: "List[Any]", is_dealt: bool) -> None:
        """Tests go by their places. `is_dealt`: to several jobs, so that no order is fixed."""
        self.seeds, self.items, self.is_dealt = seeds, items[:], is_dealt
        self.users: "Dict[Generator, List[int]]" = {}  # in order
        self.drawers: "Dict[Generator, Set[int]]" = {}  # those that have no seed of their own
        self.needed: "Set[int]" = set()
        # Whose numbers go back to a seed by way of the recorded tests.
        self.in_line: "Set[Tuple[Generator, int]]" = set()
        has = seeds.expected.has
        for generator in seeds.watched():
            users, drawers = self.users[generator], self.drawers[generator] = [], set()
            name, last = generator.name, ""
            for place, item in enumerate(items):
                test = str(item.nodeid)
                if not has((test, "uses", name)):
                    continue
                if has((test, "draws from", name)):
                    drawers.add(place)
                    if not (is_dealt or has((test, "draws from", name, last))):
                        self.needed.add(place)
                users.append(place)
                last = test

    def is_unknown(self, code: int) -> bool:
        """True unless a test with this checksum, or every test, did without others' numbers."""
        return any(self.drawers.values()) and not self.seeds.expected.has(("no draws", str(code)))

    def keep(self, place: int, may_draw: bool) -> None:
        """`may_draw`: it must get its numbers even if it did not draw in the recording."""
        for generator, users in self.users.items():
            at = bisect_left(users, place)
            is_user = users[at : at + 1] == [place]
            if place in self.drawers[generator] or (may_draw and not is_user):
                earlier = users[:at][-1:]
                self.needed.update(it for it in earlier if self.are_linked(generator, it, place))

    def are_linked(self, generator: "Generator", earlier: int, later: int) -> bool:
        """Where files are dealt and put in a new order, most only happen to follow each other."""
        first, second = self.items[earlier], self.items[later]
        if not self.is_dealt or file_of(first) == file_of(second):
            return True
        link = str(second.nodeid), "draws from", generator.name, str(first.nodeid)
        return self.seeds.expected.has(link)

    def lacking(self, place: int, is_out: "Callable[[int], bool]") -> "Dict[Generator, List[int]]":
        """Of each generator that the running test has drawn from, the chain's left-out end."""
        found = {}
        for generator, users in self.users.items():
            start = end = bisect_left(users, place)
            while start > 0 and is_out(users[start - 1]):
                if not self.are_linked(
                    generator, users[start - 1], users[start] if start < end else place
                ):
                    break
                start -= 1
                if users[start] not in self.drawers[generator]:
                    break
            if start < end and generator.has_drawn():
                found[generator] = users[start:end]
        return found

    def as_collected(self, place: int, collected: "List[Any]") -> "Dict[Generator, List[int]]":
        """Like lacking(), for a job with another order: the whole chain, as a full run has it."""
        ranks = {item: rank for rank, item in enumerate(collected)}
        found = {}
        for generator, users in self.users.items():
            earlier = sorted((ranks[self.items[at]], at) for at in users)
            del earlier[bisect_left(earlier, (ranks[self.items[place]], 0)) :]
            chain: "List[int]" = []
            while earlier and (not chain or chain[0] in self.drawers[generator]):
                chain.insert(0, earlier.pop()[1])
            if not chain or not generator.has_drawn():
                continue
            left = str(self.items[chain[-1]].nodeid), "leaves", generator.name
            if not self.seeds.expected.has((*left, str(generator.first[0]))):
                found[generator] = chain
        return found

    def after(self, place: int) -> "List[int]":
        """The test has run. These later ones will now get other numbers than in the recording."""
        shifted: "List[int]" = []
        for generator, users in self.users.items():
            drew, drawers = self.seeds.uses.get(generator), self.drawers[generator]
            at = bisect_left(users, place)
            users[at : bisect_left(users, place + 1)] = [] if drew is None else [place]
            (drawers.add if drew else drawers.discard)(place)
            # A dealt test that found other numbers leaves others too, whatever the change is.
            if self.is_dealt and drew:
                earlier = [it for it in users[:at][-1:] if (generator, it) in self.in_line]
                if not (earlier and self.are_linked(generator, earlier[0], place)):
                    continue
            self.in_line.add((generator, place))
            if generator in self.seeds.shifted:
                at += drew is not None
                later = drawers.intersection(users[at : at + 1])
                shifted += [it for it in later if self.are_linked(generator, place, it)]
        return shifted
