"""Makes a generator of random numbers a setting, for as long as the tests share one seed.

`conftest.py` calls `random.seed(0)`. What a test then draws depends on how many numbers the tests
before it drew. So the generator's state is a value that every test meets, and each test that draws
leaves it changed. That ends once a test seeds it for itself.
"""

import sys
from zlib import crc32

from whittle_bytecode import names_loaded
from whittle_channel import is_stdlib
from whittle_monitor import frame_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Set

    from whittle_library import Library

MODULES = sys.modules


def takes_random(code: "CodeType") -> bool:
    """From another module. A bare `random.seed()` is Python's own."""
    return "random" in names_loaded(code, "LOAD_ATTR", "IMPORT_FROM")


class Seeds:
    def __init__(self, library: "Library", is_shared: "Callable[[], bool]") -> None:
        """`is_shared` tells whether the present work is more than one test's."""
        self.scopes, self.is_shared = library.objects.scopes, is_shared
        self.shared: "Set[str]" = set()
        self.states: "Dict[str, Callable[[], Any]]" = {
            "random": lambda: hash(MODULES["random"].getstate()[1]),
            "numpy": self.numpy_state,
            "torch": self.torch_state,
        }
        for name in self.states:
            library.asked.append(("the random numbers of " + name, self.asking(name)))

    def asking(self, name: str) -> "Callable[[], Any]":
        return lambda: self.states[name]() if name in self.shared else None

    def numpy_state(self) -> "Any":
        _, key, *rest = MODULES["numpy.random"].get_state()
        return crc32(key.tobytes()), *rest

    def torch_state(self) -> "Any":
        torch = MODULES["torch"]
        state = torch.default_generator.get_state()
        offsets = [each.get_offset() for each in torch.cuda.default_generators]
        return self.scopes.native.hash_memory(state.data_ptr(), state.numel()), sum(offsets)

    def add_code(self, code: "CodeType") -> bool:
        """True if it seeds one. NumPy's function is native, so its callers stand for it."""
        file, names = code.co_filename, code.co_names
        if code.co_name == "seed" and is_stdlib(file) and file.endswith("/random.py"):
            self.scopes.on_entry(code, self.seeds_instance, code)
        elif code.co_name == "manual_seed" and file.endswith("/torch/random.py"):
            self.scopes.on_entry(code, self.seeds, "torch")
        elif "seed" in names and ("np" in names or "numpy" in names) and takes_random(code):
            self.scopes.on_entry(code, self.seeds, "numpy")
        else:
            return False
        return True

    def seeds_instance(self, code: "CodeType") -> None:
        frame = frame_of(code)
        if self.scopes.native.variable(frame, "self") is frame.f_globals.get("_inst"):
            self.seeds("random")

    def seeds(self, name: str) -> None:
        (self.shared.add if self.is_shared() else self.shared.discard)(name)
