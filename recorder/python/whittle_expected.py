"""Checks each write against the plan, which assumed that changed code leaves what it left before.

A pull request turns `options = dict(DEFAULTS)` into `options = DEFAULTS`. The plan runs the one
test that enters this function, and leaves out the tests that read `DEFAULTS`. Then that test
changes `DEFAULTS`, which it did not in the recording. That is a surprise, and the others run too.

A write is known by the digest of a few words, such as the test's name and the variable's. Each is
recorded, and comes back in later plans as expected. A plan also lists the names that it took for
changed, whose readers run anyway.

Every test meets an environment variable, so to inherit the work behind one would run them all. The
digest of such a write has its value too, and the plan takes it to stay the same.
"""

from whittle_channel import send
from whittle_library import LIBRARY
from whittle_protocol import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Collection, List, Optional, Sequence, Set

    from whittle_objects import Key
    from whittle_roots import Roots


class Expected:
    def __init__(self, roots: "Roots", plan: "Any") -> None:
        self.roots, self.is_checked = roots, bool(plan.leave_out)
        self.writes: "Set[str]" = plan.expected
        self.assumed: "Set[str]" = plan.assumed
        self.any_order = False  # as under xdist, where any test may be the first to make a write
        self.why = ""  # of the first surprise
        self.surprises: "List[Collection[Key]]" = []  # the roots of each

    def digest(self, *words: "Any") -> str:
        text = " ".join(map(str, words)).encode("utf-8", "replace").replace(b"\0", b"")
        return str(self.roots.scopes.native.digest(text))

    def has(self, words: "Sequence[Optional[str]]") -> bool:
        return bool(self.writes) and self.digest(*words) in self.writes

    def is_foreseen(self, words: "Sequence[Optional[str]]") -> bool:
        # An earlier push may have passed its tests without this write.
        return self.has(words) and not self.has(("lost", self.digest(*words)))

    def note(self, words: "Sequence[Optional[str]]", module: str = "") -> None:
        send(Record.EXPECTED, self.digest(*words), module)

    def is_assumed(self, key: "Key") -> bool:
        """The plan has paths from the repository's root, and the file may be an installed copy."""
        parts = (key[0] or "").split("/")
        paths = ["/".join(parts[at:]) for at in range(1, len(parts))]
        return any(
            self.digest(path, name) in self.assumed for path in paths for name in (key[1], "*")
        )

    def check(self, words: "Sequence[Optional[str]]", roots: "Collection[Key]") -> None:
        if not self.is_checked or self.is_foreseen(words):
            return
        unforeseen = [key for key in roots if not self.is_assumed(key)]
        if unforeseen:
            self.surprises.append(unforeseen)
            self.why = self.why or "%s changed %s" % (words[0], words[1] or unforeseen[0][1])

    def write(self, words: "Sequence[Optional[str]]", roots: "Collection[Key]") -> None:
        self.note(words)
        self.check(words, roots)

    def write_of_test(
        self, test: str, words: "Sequence[Optional[str]]", roots: "Collection[Key]"
    ) -> None:
        self.note(words)
        self.note((test, *words))
        if not (self.any_order and self.has(words)):
            self.check((test, *words), roots)

    def values(self, work: str, values: "List[str]", checked: bool, module: str = "") -> None:
        """Nobody inherits the work behind these, so changed work must leave just the same."""
        whole = work, "what every test meets", *sorted(values)
        if values:
            self.note(whole, module)
            self.note((work, "leaves values"), module)
        for value in values if not module else ():
            self.note((value,))
        if self.any_order and not module:
            if checked and not all(self.has((value,)) for value in values):
                self.check(whole, [LIBRARY])
        elif checked and (values or self.has((work, "leaves values"))):
            self.check(whole, [LIBRARY])
