"""Finds the left-out tests for which it matters who is the first to do something.

`test_warns` expects the warning that `old()` gives only once. A pull request makes `new()` call
`old()`. The plan runs `test_new`, which comes earlier, and leaves `test_warns` out. But `test_new`
now fills the cache that `test_warns` filled in the recording, so that one runs too.

It can go the other way. A new test patches a variable and calls a cached function, which passes
only while the cache is cold. The job cannot take that back. So a test whose own code is new runs
after the left-out tests that prepared anything which it mentions.

All of this is kept as digests; see whittle_expected.py.
"""

from opcode import opmap
from zlib import crc32

from whittle_channel import get_frame
from whittle_kinds import ATOMS, Function, Method
from whittle_library import LIBRARY
from whittle_monitor import identity
from whittle_names import qualified_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Dict, Iterable, List, Optional, Sequence, Set, Tuple

    from whittle_expected import Expected
    from whittle_handover import Test

MOST_KEYS = 4  # of one cache in one test, that are told apart
ANY_KEY = "?"
# What else must run once a test is newly the first: the test that was; also all after it; or all
# the later tests, even if none was.
RIVAL, ALL_IF_RIVAL, ALL = range(3)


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
    def __init__(self, thing: str, key: str, widens: int, only_marks: bool) -> None:
        self.thing, self.key, self.widens = thing, key, widens
        self.only_marks = only_marks  # so that another's unknown key says nothing of this one


class Firsts:
    def __init__(self, expected: "Expected") -> None:
        self.expected, self.scopes = expected, expected.roots.scopes
        self.sources: "Dict[int, Tuple[Source, Any]]" = {}
        self.prepared: "Set[str]" = set()  # by this run's tests so far
        self.news: "List[First]" = []  # that the recording lacks, for the plug-in to act on
        # Of the present test.
        self.keys: "Dict[str, Set[str]]" = {}
        self.words: "Set[str]" = set()
        self.derivers: "List[CodeType]" = []
        self.fillers: "Set[int]" = set()
        self.patches = False

    def source_of(self, function: "Any") -> Source:
        function = function.__func__ if type(function) is Method else function
        if identity(function) not in self.sources:
            self.sources[identity(function)] = Source(function), function
        return self.sources[identity(function)][0]

    def start(self, test: "Test", function: "Any") -> None:
        source = self.source_of(function)
        self.keys, self.words, self.derivers, self.patches = {}, set(), [], source.patches
        self.fillers.clear()
        if not self.prepared.isdisjoint(source.words) or self.prepared_for(source):
            self.expected.note((test.name, "code", str(source.checksum)))

    def prepared_for(self, source: Source) -> "List[str]":
        if source.prepared is None:
            source.prepared = [it for it in source.words if self.expected.has(("prepared", it))]
        return source.prepared

    def needs(self, name: str, function: "Any") -> "Sequence[str]":
        """The words whose preparers must run before this test."""
        source = self.source_of(function)
        words = self.prepared_for(source)
        return () if not words or self.expected.has((name, "code", str(source.checksum))) else words

    def prepares(self, name: str, words: "Iterable[str]") -> bool:
        has = self.expected.has
        return has((name, "prepares")) and any(has((name, "prepares", word)) for word in words)

    def imported(self, test: "Test", module: str) -> None:
        self.made(test, "the import of " + module, "")
        self.words.add(module.rpartition(".")[2])
        self.add_callers(None)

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

    def made(
        self,
        test: "Test",
        thing: str,
        key: "Optional[str]",
        widens: int = RIVAL,
        marks: bool = False,
    ) -> None:
        keys = self.keys.setdefault(thing, set())
        key = ANY_KEY if key is None or (len(keys) >= MOST_KEYS and key not in keys) else key
        if key in keys:
            return
        keys.add(key)
        for words in (thing,), (test.name, thing), (test.name, thing, key):
            self.expected.note(("first", *words))
        if test.is_touched and not self.expected.has(("first", test.name, thing, key)):
            widens = max(widens, ALL_IF_RIVAL if self.patches else RIVAL)
            self.news.append(First(thing, key, widens, marks))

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
