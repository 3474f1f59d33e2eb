"""Hands what a test or a fixture changed to the later tests that reach it.

`test_add` stores a row in `shop.ROWS`. That root then has a scope with the test's work up to the
write. `test_total` reaches the root, and follows that scope. `test_greeting` does not, and owes
nothing to either. What a reader inherits depends on how the write was made:

    a function fills its cache, or a fixture   the work inside those calls. The reader can make the
    stores the same for each test              write by itself, unless it goes around that function
    a library fills in its own object          the work up to the write
    any other                                  the same, and the writer must run before the reader
"""

from whittle_bytecode import returns_value
from whittle_channel import send
from whittle_firsts import ALL, ALL_IF_RIVAL, Firsts
from whittle_library import LIBRARY
from whittle_monitor import identity
from whittle_names import qualified_name
from whittle_protocol import (
    CODE_IS_HOOK,
    CODE_TAKES_DATA,
    LEAVES_FOR_ALL,
    LEAVES_FOR_ITS_FILE,
    LEAVES_NOTHING,
    Record,
    Word,
)
from whittle_roots import Sources
from whittle_scopes import own_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Callable, Collection, Dict, List, Optional, Tuple

    from whittle_changes import Change, Changes, Work
    from whittle_expected import Expected
    from whittle_files import Files
    from whittle_objects import Key
    from whittle_scopes import Owner

WHENEVER = 1 << 63
NO_DIGITS = dict.fromkeys(b"0123456789")


class Test:
    def __init__(self, owner: "Owner", name: str, started: int, is_touched: bool) -> None:
        self.owner, self.name, self.started = owner, name, started
        self.is_touched = is_touched  # by the change, so that it may act otherwise than it did
        self.fixtures = ""  # the names of those that it has
        self.leaves = LEAVES_NOTHING
        self.changed = False  # anything at all, be it a cache
        self.left_state = False  # more than what a cache or a hook holds
        self.sets_up = False  # it left a value that every later test meets
        self.filled = False  # something that other code could take without making it


class Fill(Sources):
    """The work that made one kind of write, which most readers would make by themselves."""

    def __init__(self, word: "Optional[str]", is_needed_by: "Callable[[Test], bool]") -> None:
        super().__init__()
        self.word, self.is_needed_by = word, is_needed_by
        self.is_fixtures = False
        self.tests: "List[Test]" = []  # that made it, and that no reader has needed yet


class Handover:
    def __init__(self, changes: "Changes", expected: "Expected") -> None:
        self.changes, self.expected, self.firsts = changes, expected, Firsts(expected, changes)
        self.scopes, self.roots, self.native = changes.scopes, changes.roots, changes.native
        # Under xdist, it is chance whether a test of another file runs before one in its process.
        self.any_order = False
        self.shared: "Dict[Tuple[int, int], int]" = {}

    def scope_of(self, about: str, bits: int, until: int = WHENEVER) -> int:
        def share() -> None:
            self.native.share(bits, until)
            send(Record.ABOUT, Word.COPY, about)

        if (bits, until) not in self.shared:
            self.shared[bits, until] = self.scopes.scope_with(share)
        return self.shared[bits, until]

    def leave(self, change: "Change", scope: int) -> None:
        for key in change.roots:
            self.roots.at(key).add(scope)

    def extent(self, keys: "Collection[Key]") -> int:
        if not keys:
            return LEAVES_NOTHING
        is_wide = self.roots.is_wide(keys) and not self.any_order
        return LEAVES_FOR_ALL if is_wide else LEAVES_FOR_ITS_FILE

    def is_hook(self, code: "CodeType") -> bool:
        return bool(self.scopes.flags_of(code) & CODE_IS_HOOK)

    def repeatable(self, changes: "List[Change]", test: "Optional[Test]") -> "List[Change]":
        """Hands on those that a reader can make again, and returns the others."""
        self.shared.clear()
        others = []
        for change in changes:
            owner = change.owner
            if owner is None or (change.word is None and not self.is_hook(owner)):
                others.append(change)
                continue
            self.leave(change, self.scope_of("what %s keeps" % qualified_name(owner), change.bits))
            if test is not None and not change.is_private:
                self.add_fill(change, owner, test)
            if test is not None and change.node and not self.is_hook(owner):
                self.firsts.filled(test, change, owner)
        return others

    def of_collection(self, changes: "List[Change]", file: "Owner") -> None:
        """It comes before any test, in every run."""
        for change in self.repeatable(changes, None):
            self.leave(change, file.scope)

    def of_test(self, changes: "List[Change]", test: Test) -> None:
        test.changed = test.changed or bool(changes)
        others = self.repeatable(changes, test)
        test.left_state = test.left_state or any(not change.is_lazy for change in others)
        checked = [it for it in others if it.is_same or (it.value and LIBRARY in it.roots)]
        values = ["%s: %s" % (change.word, change.value) for change in checked]
        self.expected.values(test.name, values, test.is_touched)
        if not all(change.is_same for change in checked):
            test.leaves, test.sets_up = self.extent([LIBRARY]), True
        others = [change for change in others if change not in checked]
        last = max((change.time for change in others), default=0)
        for change in others:
            about = "%s as %s left it" % (change.word or "an object", test.name)
            scope = self.scope_of(about, 0, last if change.time else WHENEVER)
            self.leave(change, scope)
            test.filled = test.filled or change.is_lazy
            if not change.is_lazy:
                writer = qualified_name(change.nearest) if change.nearest else ""
                self.expected.write_of_test(test.name, (change.word, writer), change.roots)
                test.leaves = max(test.leaves, self.extent(change.roots))
                if change.roots and LIBRARY not in change.roots:  # which every test reaches
                    send(Record.NEEDED, str(self.extent(change.roots)), str(scope))

    def of_side_effects(self, work: "Work", disk: "Files", test: Test) -> None:
        """These tie no test to another until a pruned run finds one new, or fails without it."""
        for place, what in work.configured:
            self.firsts.made(test, place, what, ALL)
        files = disk.finish()
        # Another hook may add to a known log, and a known hook may name its file at random.
        for hook, name in disk.by_hooks:
            log = "a hook", "the file " + name.translate(NO_DIGITS)
            self.expected.write(log if self.expected.has(log) else (hook, "a file"), [LIBRARY])
            self.expected.note(log)
            self.expected.note((hook, "a file"))
        # A name often has the time in it.
        names = ["the file " + name.translate(NO_DIGITS) for name in files]
        for name in names + work.cleared:
            self.expected.write_of_test(test.name, (name,), [LIBRARY])
        self.firsts.words.update(files)
        if files or work.configured:
            test.changed = test.left_state = True
            self.expected.note((test.name, "may help"))
        if test.is_touched and self.expected.has((test.name, "set up for others")):
            self.expected.check((test.name, "its fixtures", test.fixtures), [LIBRARY])

    def of_fixture(
        self, changes: "List[Change]", fixture: "Owner", name: str, place: str, test: Test
    ) -> None:
        """`place` is the id of the file, class or session for which it was set up."""

        def lacks_it(reader: Test) -> bool:
            return fixture not in self.scopes.visible_to(reader.owner)

        for change in self.repeatable(changes, test):
            if change.is_lazy:
                self.leave(change, fixture.scope)
                continue
            self.expected.write((name, change.word), change.roots)
            if change.roots:
                self.firsts.made(test, "the fixture " + name, place, ALL_IF_RIVAL)
            for key in change.roots:
                fill = self.roots.at(key).fills[change.word, fixture] = Fill(change.word, lacks_it)
                fill.is_fixtures = True
                fill.add(fixture.scope)
                fill.tests.append(test)

    def of_teardown(self, changes: "List[Change]", fixture: "Owner") -> "List[Change]":
        """Returns those that do not take back what the set-up did."""
        rest = []
        for change in changes:
            roots = [self.roots.all[key] for key in change.roots if key in self.roots.all]
            if not [root for root in roots if root.fills.pop((change.word, fixture), None)]:
                rest.append(change)
        return rest

    def add_fill(self, change: "Change", owner: "CodeType", test: Test) -> None:
        word, used = change.word, self.native.used_since
        file = change.nearest.co_filename if change.nearest else ""
        self.expected.write((word, qualified_name(owner), "fills"), change.roots)
        test.filled = test.filled or not self.is_hook(owner)
        if self.expected.has(("needed", word)):
            self.expected.write((test.name, word), change.roots)

        # With no argument to go by, one call makes all that the function ever stores.
        makes_all = not own_flags(owner) & CODE_TAKES_DATA or not returns_value(owner)

        def skips_hook(reader: Test) -> bool:
            return not used(owner, reader.started)

        def goes_around(reader: Test) -> bool:
            if makes_all and used(owner, reader.started):
                return False
            return word is not None and any(
                used(code, reader.started)
                and identity(code) not in self.changes.keepers[word]
                and self.roots.takes(code, word, file)
                for code in self.roots.mentioners.get(word, ())
            )

        is_hook = self.is_hook(owner)
        for key in change.roots:
            fills = self.roots.at(key).fills
            if (word, identity(owner)) not in fills:
                fills[word, identity(owner)] = Fill(word, skips_hook if is_hook else goes_around)
            fill = fills[word, identity(owner)]
            if is_hook:  # the last to run it has left what there is
                fill.scopes, fill.tests = [], []
            if test not in fill.tests[-1:]:
                about = "%s as %s left it" % (word or "an object", test.name)
                fill.add(self.scope_of(about, 0, change.time) if is_hook else test.owner.scope)
                fill.tests.append(test)

    def follow_fills(self, reader: Test) -> None:
        """It may have used what earlier tests stored, with no means to make that."""
        for root in list(self.roots.reached):
            for fill in root.fills.values():
                if not fill.is_needed_by(reader):
                    continue
                fill.follow(self.scopes)
                for test in fill.tests:
                    send(Record.NEEDED, str(self.extent([root.key])), str(test.owner.scope))
                    self.expected.note((test.name, fill.word))
                    self.expected.note(("needed", fill.word))
                    if fill.is_fixtures:
                        self.expected.note((test.name, "set up for others"))
                        self.expected.note((test.name, "its fixtures", test.fixtures))
                fill.tests.clear()
