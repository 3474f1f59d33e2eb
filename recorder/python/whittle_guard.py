"""Keeps an error in one of whittle's hooks from reaching the job.

The hooks sit inside other people's libraries, in versions that nobody has tried. Say one looks up
a fixture in a table, and an older pytest gives it one that has no hash. The test must still get
its fixture. So every hook goes through this module, which tells the hook's own errors from those
of the function that it wraps. After one of its own, whittle stands aside: the hooks do nothing
more, no test is left out, and the recording tells neither tests nor functions apart.
"""

from whittle_channel import GIVE_UP, send, send_raw
from whittle_protocol import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Generator, List

    Function = Callable[..., Any]

GENERATOR = 0x20  # in a function's flags
failures: "List[str]" = []


def stand_aside(name: str, error: BaseException) -> None:
    if failures:
        return
    failures.append("its hook in %s failed with %s" % (name, type(error).__name__))
    send_raw(GIVE_UP, 0)
    send(Record.NO_TESTS, failures[0])


def look_like(wrapper: "Function", real: "Any", name: str) -> "Function":
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(wrapper, attribute, getattr(real, attribute, name))
    vars(wrapper)["__wrapped__"] = real
    return wrapper


def wrap(owner: "Any", name: str, around: "Function") -> None:
    """`around` gets the real function, then the arguments. The real one is called only once."""
    real = getattr(owner, name, None)
    if real is None:
        return

    def wrapper(*args: "Any", **named: "Any") -> "Any":
        if failures:
            return real(*args, **named)
        ending: "Dict[str, Any]" = {}

        def call(*given: "Any", **given_by_name: "Any") -> "Any":
            try:
                ending["value"] = real(*given, **given_by_name)
            except BaseException as error:
                ending["error"] = error
                raise
            return ending["value"]

        try:
            try:
                return around(call, *args, **named)
            except Exception as error:
                # At the stack's end, the job would have overflowed a moment later.
                if error is ending.get("error") or isinstance(error, RecursionError):
                    raise
                stand_aside(name, error)
            if "error" in ending:
                raise ending["error"]
            return ending["value"] if ending else real(*args, **named)
        finally:
            ending.clear()  # an error's traceback leads back here

    setattr(owner, name, look_like(wrapper, real, name))


def after(owner: "Any", name: str, note: "Function") -> None:
    """Costs less than wrap(), for a hook that needs only the result."""
    real = getattr(owner, name)

    def wrapper(*args: "Any", **named: "Any") -> "Any":
        result = real(*args, **named)
        try:
            if not failures:
                note(result)
        except Exception as error:
            stand_aside(name, error)
        return result

    setattr(owner, name, look_like(wrapper, real, name))


def guarded(hook: "Function") -> "Function":
    """For a hook that is called by itself. A generator must yield once."""

    def attempt(step: "Function", *args: "Any") -> None:
        try:
            step(*args)
        except StopIteration:
            pass
        except Exception as error:
            stand_aside(hook.__name__, error)

    def plain(*args: "Any") -> None:
        attempt(hook, *args)

    def in_two_parts(*args: "Any") -> "Generator[None, Any, None]":
        parts = hook(*args)
        if not failures:
            attempt(next, parts)
        outcome = yield
        if not failures:
            attempt(parts.send, outcome)

    return look_like(in_two_parts if hook.__code__.co_flags & GENERATOR else plain, hook, "")
