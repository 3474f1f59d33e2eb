"""Finds the tests that draw random numbers from a seed which other work has set.

`test_a` calls `torch.manual_seed(0)`. `test_b` and `test_c` then draw without a seed of their own,
so in every full run they get the same numbers. The three are a chain. `test_c` gets its numbers
only after the other two, and if an edit makes `test_b` draw one more, `test_c` gets others.

So each test of a chain is recorded with the one before it, and with the state in which it left the
generator. whittle_chains.py acts on that. What an import leaves in a generator is compared as any
setting is.
"""

import sys
from zlib import crc32

from whittle_channel import is_stdlib, send
from whittle_kinds import members_of
from whittle_monitor import frame_of
from whittle_protocol import Record, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, List, Optional

    from whittle_expected import Expected
    from whittle_library import Library

MODULES = sys.modules


class Generator:
    """Python's own. Each library has one that all its callers share."""

    name = "random"

    def __init__(self, native: "Any") -> None:
        self.native = native
        self.is_watched = False  # it has been seeded, in this run or in the recording
        self.last: "Optional[str]" = None  # the test that used it; "" for an import that seeded it
        self.chain, self.place = "", 0  # its first test, and the number of tests since
        # Of the present test.
        self.first: "Any" = None  # the state that it found
        self.drew: "Optional[bool]" = None  # from that state; None until it sets another
        self.seeds = self.restores = False

    def take(self) -> "Any":
        return MODULES["random"].getstate()

    def put(self, state: "Any") -> None:
        MODULES["random"].setstate(state)

    def sum_of(self, state: "Any") -> "Any":
        return hash(state[1]), state[2]

    def state(self) -> "Any":
        """None while the library is not loaded."""
        try:
            state = self.take()
            return self.sum_of(state), state
        except Exception:
            return None

    def has_moved(self, state: "Any") -> bool:
        return state is not None and self.first is not None and state[0] != self.first[0]

    def has_drawn(self) -> bool:
        return self.has_moved(self.state()) if self.drew is None else self.drew

    def rewinder(self) -> "Callable[[], None]":
        """It makes the generator as the present test found it."""
        first, was = self.first, (self.last, self.chain, self.place)

        def rewind() -> None:
            self.put(first[1])
            self.last, self.chain, self.place = was

        return rewind


class NumpyGenerator(Generator):
    name = "numpy"

    def take(self) -> "Any":
        return MODULES["numpy.random"].get_state()

    def put(self, state: "Any") -> None:
        MODULES["numpy.random"].set_state(state)

    def sum_of(self, state: "Any") -> "Any":
        return crc32(state[1].tobytes()), *state[2:]


class TorchGenerator(Generator):
    name = "torch"

    def take(self) -> "Any":
        torch = MODULES["torch"]
        offsets = [each.get_offset() for each in torch.cuda.default_generators]
        return torch.default_generator.get_state(), offsets

    def put(self, state: "Any") -> None:
        torch = MODULES["torch"]
        torch.default_generator.set_state(state[0])
        for each, offset in zip(torch.cuda.default_generators, state[1]):
            each.set_offset(offset)

    def sum_of(self, state: "Any") -> "Any":
        # A mode that the job has left on must not hear of this.
        with MODULES["torch._C"].DisableTorchFunction():
            return self.native.hash_memory(state[0].data_ptr(), state[0].numel()), sum(state[1])


class Seeds:
    def __init__(
        self, library: "Library", expected: "Expected", in_library: "Callable[[], bool]"
    ) -> None:
        self.scopes, self.expected, self.in_library = library.objects.scopes, expected, in_library
        kinds = Generator, NumpyGenerator, TorchGenerator
        self.generators = {kind.name: kind(self.scopes.native) for kind in kinds}
        self.in_test = self.after_test = False
        # How the last test used each: None if not at all, or else whether it drew what it found.
        self.uses: "Dict[Generator, Optional[bool]]" = {}
        self.shifted: "List[Generator]" = []  # that it left otherwise than in the recording
        for each in self.generators.values():
            each.is_watched = expected.has(("the seed of", each.name))
            library.asked.append(("the random numbers of " + each.name, self.asking(each)))

    def asking(self, generator: Generator) -> "Callable[[], Any]":
        def ask() -> "Any":
            is_asked = generator.last == "" and not (self.in_test or self.after_test)
            return (generator.state() or [None])[0] if is_asked else None

        return ask

    def watched(self) -> "List[Generator]":
        """Under xdist, it is chance which tests have drawn from a worker's generator."""
        generators = () if self.expected.any_order else self.generators.values()
        return [each for each in generators if each.is_watched]

    def add_code(self, code: "CodeType") -> bool:
        """True if it sets the state of one."""
        file, name, names = code.co_filename, code.co_name, code.co_names
        if name in ("seed", "setstate") and is_stdlib(file) and file.endswith("/random.py"):
            self.scopes.on_entry(code, self.sets_instance, code)
        elif name in ("manual_seed", "set_rng_state") and file.endswith("/torch/random.py"):
            self.scopes.on_entry(code, lambda name: self.sets("torch", name), name)
        else:
            # NumPy's functions are native, so only their calls show.
            if ("seed" in names or "set_state" in names) and not is_stdlib(file):
                self.scopes.monitor.slot.watch(code, "CALL")
            return False
        return True

    def called(self, function: "Any") -> bool:
        """True if the next call at this place matters too."""
        members = members_of("numpy.random")
        for name in "seed", "set_state":
            if name in members and function is members[name]:
                self.sets("numpy", name)
                return True
        return False

    def sets_instance(self, code: "CodeType") -> None:
        frame = frame_of(code)
        if self.scopes.native.variable(frame, "self") is frame.f_globals.get("_inst"):
            self.sets("random", code.co_name)

    def sets(self, name: str, function: str) -> None:
        generator, seeds = self.generators[name], function.endswith("seed")
        if self.in_library() or not self.scopes.is_runner():
            return
        generator.is_watched = generator.is_watched or seeds
        if self.in_test:
            generator.first = generator.first or generator.state()
            generator.drew = generator.has_drawn()
            generator.seeds = generator.seeds or seeds
            generator.restores = generator.restores or not seeds
        elif seeds:
            generator.last = generator.chain = ""

    def start(self) -> None:
        self.in_test = True
        for each in self.generators.values():
            each.first, each.drew, each.seeds, each.restores = None, None, False, False
        for each in self.watched():
            each.first = each.state()

    def finish(self, test: str, code: int) -> None:
        """`code` is the checksum of the test's function."""
        self.in_test, self.after_test, self.uses, self.shifted = False, True, {}, []
        for each in self.watched():
            state, name = each.state(), each.name
            drew = each.has_moved(state) if each.drew is None else each.drew
            # As `torch.random.fork_rng` does, it may have put back what it found.
            moved = each.has_moved(state) or (each.seeds and not each.restores)
            self.uses[each] = drew if state is not None and (drew or moved) else None
            left = test, "leaves", name, str(state and state[0])
            if self.uses[each] is None:
                self.shifted += [each] if self.expected.has((test, "uses", name)) else []
                continue
            self.shifted += [] if self.expected.has(left) else [each]
            if each.last is None and not (moved and each.seeds):
                continue  # its numbers were chance
            if drew and each.last is not None:
                self.expected.note((test, "draws from", name))
                self.expected.note((test, "draws from", name, each.last))
                each.place += 1
            else:
                each.chain, each.place = self.expected.digest(test, name), 0
            for words in ("the seed of", name), (test, "uses", name), left:
                self.expected.note(words)
            send(Record.TRAIT, "%s %s %07d" % (Word.DRAWS, each.chain or name, each.place))
            each.last = test
        if self.uses and not any(self.uses.values()):
            self.expected.note(("no draws", str(code)))
