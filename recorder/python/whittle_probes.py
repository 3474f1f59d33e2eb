"""Asks an object whose data lies outside Python whether it has changed.

A test calls `WEIGHTS.add_(1)`, which writes no dictionary and no list. But the test reached the
name `WEIGHTS`, so at its end the tensor is asked for its version, and that has risen.
"""

import sys
from zlib import crc32

from whittle_kinds import Function, class_dict, mro_of, name_of
from whittle_monitor import identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Optional, Tuple

    Ask = Optional[Callable[[Any], Any]]

MOST_HASHED_BYTES = 1 << 20  # of a tensor
CONSTANTS = frozenset("dtype finfo iinfo layout memory_format qscheme".split())
MODULES = sys.modules


def tensor_state(tensor: "Any", library: "Any") -> "Any":
    """An operation in place raises the version, unless it goes through `.data` or NumPy."""
    native = MODULES["torch._C"]
    with native.DisableTorchFunction():
        base = native.TensorBase if hasattr(native, "TensorBase") else native._TensorBase
        state = [base.requires_grad.__get__(tensor), base.dtype.__get__(tensor)]
        for hooks in "_backward_hooks", "_post_accumulate_grad_hooks":
            if hasattr(base, hooks):
                state.append(len(getattr(base, hooks).__get__(tensor) or ()))
        if not base.is_inference(tensor):
            state.append(base._version.__get__(tensor))
        is_plain = name_of(type(tensor)) in ("Tensor", "Parameter") and native._has_storage(tensor)
        if is_plain and hasattr(native, "_data_address"):
            address, size = native._data_address(tensor), base.untyped_storage(tensor).nbytes()
            is_small = base.is_cpu.__get__(tensor) and size <= MOST_HASHED_BYTES
            state.append(library.hash_memory(address, size) if is_small else address)
        gradient = base.grad.__get__(tensor) if base.is_leaf.__get__(tensor) else None
        return state, gradient is not None and tensor_state(gradient, library)


def buffer_state(value: "Any") -> "Any":
    with memoryview(value) as view:
        return view.shape, crc32(view if view.c_contiguous else view.tobytes())


# How to ask an object of each native class for its state.
ASKING: "Dict[str, Callable[[Any], Any]]" = {
    "BytesIO": lambda value: value.closed or (value.tell(), hash(value.getvalue())),
    "ContextVar": lambda value: identity(value.get(None)),
    "Random": lambda value: hash(MODULES["_random"].Random.getstate(value)),
    "StringIO": lambda value: value.closed or (value.tell(), hash(value.getvalue())),
    "TextIOWrapper": lambda value: value.closed or value.readable() and object(),
    "Tokenizer": lambda value: repr((value.get_vocab_size(), value.truncation, value.padding)),
    "count": repr,
    "repeat": repr,
}


def how_to_probe(kind: type, base: type, library: "Any") -> "Tuple[bool, Ask]":
    """Whether an object with this native base can change, and how to ask it if there is a way."""
    members, name = class_dict(base), name_of(base)
    if name.endswith("TensorBase"):
        return True, lambda tensor: tensor_state(tensor, library)
    if issubclass(base, BaseException):
        return True, lambda error: identity(vars(BaseException)["args"].__get__(error))
    if name in ASKING:
        return True, ASKING[name]
    # What is hashed by its value does not change.
    if members.get("__hash__") is not None or name in CONSTANTS:
        return False, None
    if library.has_buffer(base):
        return True, buffer_state
    acts = any(
        key[:1] != "_" and callable(member) and not issubclass(type(member), (Function, type))
        for each in mro_of(kind)
        for key, member in class_dict(each).items()
    )
    return acts or "__next__" in members or "__setitem__" in members, None


class Probe:
    """It holds no reference, since the job may count them. Objects.changed() finds the object."""

    def __init__(self, value: "Any", node: int, ask: "Ask") -> None:
        self.kind, self.node, self.ask = type(value), node, ask
        self.last = self.state(value)

    def state(self, value: "Any") -> "Any":
        try:
            return None if self.ask is None else self.ask(value)
        except Exception:
            self.ask = None
            return None

    def changed(self, value: "Any") -> bool:
        """With no way to ask, an object has changed whenever a test reached it."""
        before, self.last = self.last, self.state(value)
        return self.ask is None or before != self.last
