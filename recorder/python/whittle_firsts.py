"""Finds the left-out tests for which it matters who is the first to do something.

`test_warns` expects the warning that `old()` gives only once. A pull request makes `new()` call
`old()`. The plan runs `test_new`, which comes earlier, and leaves `test_warns` out. But `test_new`
now fills the cache that `test_warns` filled in the recording, so that one runs too.

It can go the other way. A test patches a variable and calls a cached function, which passes only
while the cache is cold. If a left-out test would have filled it otherwise, the fill is taken back,
that test runs, and this one runs again. An import cannot be taken back. So a test that patched and
used a module runs after the test that imported it, and one whose own code is new runs after those
that prepared anything which it mentions.

All of this is kept as digests; see whittle_expected.py.
"""

from opcode import opmap
from zlib import crc32

from whittle_bytecode import returns_value
from whittle_channel import get_frame
from whittle_fills import PATCHED, SEES_CIRCUMSTANCES, Fills, take_back
from whittle_kinds import ATOMS, Function, Method
from whittle_library import LIBRARY
from whittle_monitor import identity
from whittle_names import qualified_name
from whittle_protocol import CODE_IS_HOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Iterable, List, Optional, Sequence, Set, Tuple

    from whittle_changes import Change, Changes
    from whittle_expected import Expected
    from whittle_handover import Test
    from whittle_objects import Key
    from whittle_scopes import Owner

MOST_KEYS = 4  # of one cache in one test, that are told apart
ANY_KEY = "?"
# What else must run once a test is newly the first: the test that was; also all after it; or all
# the later tests, even if none was.
RIVAL, ALL_IF_RIVAL, ALL = range(3)
# A test that has one of these words or fixtures may see what a function says only the first time.
LISTENERS = frozenset(
    """assertLogs assertWarns assertWarnsRegex capfd caplog capsys catch_warnings deprecated_call
    recwarn warns""".split()
)


def parts_of(code: "CodeType") -> "List[Any]":
    """Its instructions, names and constants, with those of the functions inside it."""
    parts = [code.co_code, *code.co_names, *code.co_varnames]
    for each in code.co_consts:
        if type(each) is type(code):
            parts += parts_of(each)
        elif identity(type(each)) in ATOMS:
            parts.append(each if type(each) is not int else hex(each))
    return parts


class Source:
    """What a test's own function shows."""

    def __init__(self, function: "Any") -> None:
        parts: "List[Any]" = []
        patched = False
        function = function.__func__ if type(function) is Method else function
        while type(function) is Function and len(parts) < 1 << 16:
            parts += parts_of(function.__code__)
            patched = patched or "patchings" in vars(function)
            function = vars(function).get("__wrapped__")
        texts = [part for part in parts if type(part) is str and " " not in part]
        self.checksum = crc32(ascii(parts).encode())
        self.words = {*".".join(texts).split("."), *(text.rpartition("/")[2] for text in texts)}
        self.patches = patched or any(
            "patch" in word or "mock" in word or word == "environ" for word in self.words
        )
        self.prepared: "Optional[List[str]]" = None  # those of its words that the recording had


class First:
    def __init__(self, thing: str, key: str, widens: int) -> None:
        self.thing, self.key, self.widens = thing, key, widens
        self.only_marks = False  # so that another's unknown key says nothing of this one
        self.is_new = False  # the change may have made this test the first
        self.owner: "Optional[CodeType]" = None  # the function, if it filled a cache
        self.is_patched = False
        self.likenesses: "List[str]" = []  # another's fill that has one of these is as good


class Firsts:
    def __init__(self, expected: "Expected", changes: "Changes") -> None:
        self.expected, self.scopes, self.fills = expected, expected.roots.scopes, Fills(changes)
        self.importers: "Dict[Owner, Tuple[str, List[str]]]" = {}  # a test, and its patches
        self.filled_by: "Dict[Key, Set[str]]" = {}  # the tests that filled a cache behind a root
        self.sources: "Dict[int, Tuple[Source, Any]]" = {}
        self.prepared: "Set[str]" = set()  # by this run's tests so far
        self.news: "List[First]" = []  # that the recording lacks, for the plug-in to act on
        # Of the present test.
        self.keys: "Dict[str, Set[str]]" = {}
        self.words: "Set[str]" = set()
        self.derivers: "List[CodeType]" = []
        self.fillers: "Set[int]" = set()
        self.patches = self.listens = False
        self.checksum = 0
        self.entries: "List[Change]" = []  # that it filled

    def source_of(self, function: "Any") -> Source:
        function = function.__func__ if type(function) is Method else function
        if identity(function) not in self.sources:
            self.sources[identity(function)] = Source(function), function
        return self.sources[identity(function)][0]

    def start(self, test: "Test", function: "Any") -> None:
        source = self.source_of(function)
        self.keys, self.words, self.derivers, self.patches = {}, set(), [], source.patches
        self.fillers.clear()
        self.fills.start()
        self.entries, self.checksum = [], source.checksum
        self.listens = not LISTENERS.isdisjoint(source.words)
        if not self.prepared.isdisjoint(source.words) or self.prepared_for(source):
            self.expected.note((test.name, "code", str(source.checksum)))

    def prepared_for(self, source: Source) -> "List[str]":
        if source.prepared is None:
            source.prepared = [it for it in source.words if self.expected.has(("prepared", it))]
        return source.prepared

    def needs(self, name: str, function: "Any") -> "Sequence[str]":
        """The words whose preparers must run before this test."""
        source = self.source_of(function)
        words, has = self.prepared_for(source), self.expected.has
        words = [] if not words or has((name, "code", str(source.checksum))) else words
        return [*words, name] if has((name, "needs others")) else words

    def prepares(self, name: str, words: "Iterable[str]") -> bool:
        has = self.expected.has
        return has((name, "prepares")) and any(has((name, "prepares", word)) for word in words)

    def imported(self, test: "Test", module: str, work: "Owner") -> None:
        self.importers[work] = test.name, self.fills.patches()
        self.made(test, "the import of " + module, "")
        self.words.add(module.rpartition(".")[2])
        self.add_callers(None)

    def uses_import(self, test: "Test", work: "Owner") -> None:
        """The module is there already. Imported under this test's patch, it might be another."""
        importer, patches = self.importers.get(work, (test.name, []))
        if importer != test.name and (self.patches or self.fills.patches() != patches):
            self.runs_after(test, importer)

    def runs_after(self, test: "Test", earlier: str) -> None:
        self.expected.note((test.name, "needs others"))
        self.expected.note((earlier, "prepares", test.name))

    def add_callers(self, filler: "Optional[CodeType]") -> None:
        """Something is being filled. A new test may get here through any function on the stack."""
        if identity(filler) in self.fillers:
            return
        self.fillers.add(identity(filler))
        frame: "Any" = get_frame(1)
        while frame is not None and "/_pytest/" not in frame.f_code.co_filename:
            name = frame.f_code.co_name
            if self.scopes.path_of(frame.f_code.co_filename) and not name.startswith(("<", "test")):
                self.words.add(
                    qualified_name(frame.f_code).partition(".")[0] if name[:2] == "__" else name
                )
            frame = frame.f_back

    def made(self, test: "Test", thing: str, key: "Optional[str]", widens: int = RIVAL) -> None:
        first = self.add(test, thing, key, max(widens, ALL_IF_RIVAL if self.patches else RIVAL))
        if first is not None and first.is_new:
            self.news.append(first)

    def add(self, test: "Test", thing: str, key: "Optional[str]", widens: int) -> "Optional[First]":
        """None if the test has been noted for that key."""
        keys = self.keys.setdefault(thing, set())
        key = ANY_KEY if key is None or (len(keys) >= MOST_KEYS and key not in keys) else key
        if key in keys:
            return None
        keys.add(key)
        for words in (thing,), (test.name, thing), (test.name, thing, key):
            self.expected.note(("first", *words))
        first = First(thing, key, widens)
        first.is_new = test.is_touched and not self.expected.has(("first", test.name, thing, key))
        return first

    def filled(self, test: "Test", change: "Change", owner: "CodeType") -> None:
        self.words.update((owner.co_name, str(change.word)))
        self.entries.append(change)
        for key in change.roots:
            self.filled_by.setdefault(key, set()).add(test.name)
        # Which of the functions on the stack owns it may depend on the way there.
        thing = "%s of %s" % (change.word, qualified_name(change.nearest or owner))
        first = self.add(test, thing, change.key, RIVAL)
        if first is None:
            return
        first.owner, first.only_marks = owner, not returns_value(owner)
        around = self.fills.circumstances(owner, None if first.key == ANY_KEY else first.key)
        # What a test's own patch holds is seldom plain data, so no other test's is like it.
        first.is_patched = self.patches or PATCHED in around
        around += [test.name] if first.is_patched or not SEES_CIRCUMSTANCES else []
        result = self.fills.result(owner)
        first.likenesses = ["gave " + result] if result else []
        first.likenesses += ["under %s" % around] if SEES_CIRCUMSTANCES or not result else []
        for likeness in first.likenesses:
            self.expected.note(("first", test.name, first.thing, first.key, likeness))
        if self.expected.writes and not self.is_like(test.name, first):
            # The tests that found its entry inherited only the work inside that function.
            if test.is_touched and not first.is_new and self.is_unlike(test.name, first):
                first.is_new, first.widens = True, ALL
            self.news.append(first)

    def may_have_filled(self) -> bool:
        """The present test, so far."""
        flags_of = self.scopes.flags_of
        return any(not flags_of(code) & CODE_IS_HOOK for code, _ in self.scopes.native.writers())

    def is_like(self, name: str, first: First) -> bool:
        """True if that test filled the entry as well in the recording."""
        words = "first", name, first.thing, first.key
        return any(self.expected.has((*words, likeness)) for likeness in first.likenesses)

    def is_unlike(self, name: str, first: First) -> bool:
        """Under xdist, only a patch counts, since it is chance which test comes first."""
        is_chance = self.expected.any_order and not first.is_patched
        return first.owner is not None and not is_chance and not self.is_like(name, first)

    def take_back(self, owners: "Iterable[Optional[CodeType]]") -> None:
        """The present test's fills by these functions, and all that only keep a result.

        A function that sets something up and marks that as done may not bear a second run.
        """
        chosen = {identity(each) for each in owners}
        take_back(
            each.entry
            for each in self.entries
            if each.entry
            and each.owner
            and (identity(each.owner) in chosen or returns_value(each.owner))
        )

    def had_rivals(self, first: First) -> bool:
        return self.expected.has(("first", first.thing))

    def is_rival(self, name: str, first: First) -> bool:
        """True if that test may have done the same in the recording."""
        has, words = self.expected.has, ("first", name, first.thing)
        return has(words) and (
            first.key == ANY_KEY or has((*words, first.key)) or has((*words, ANY_KEY))
        )

    def add_function(self, code: "CodeType") -> None:
        if opmap["LOAD_BUILD_CLASS"] in code.co_code[::2]:
            self.scopes.on_entry(code, lambda code: self.derivers.append(code), code)

    def listed(self, base: str) -> None:
        """Its subclasses include those that earlier tests have made inside their functions."""
        self.expected.note(("listed", base))

    def finish(self, test: "Test") -> None:
        expected = self.expected
        if self.patches and test.left_state:  # it could not run again, had it met a cold cache
            for root in list(expected.roots.reached):
                for filler in self.filled_by.get(root.key, ()):
                    self.runs_after(test, filler)
        for code in self.derivers:
            words = test.name, "the subclasses in " + qualified_name(code), *sorted(code.co_names)
            expected.note(words)
            if test.is_touched and any(expected.has(("listed", name)) for name in code.co_names):
                expected.check(words, [LIBRARY])
        for word in self.words:
            expected.note((test.name, "prepares"))
            expected.note((test.name, "prepares", word))
            expected.note(("prepared", word))
        self.prepared |= self.words
