"""Takes the place of a Slot on CPython 3.10 and 3.11, which have no sys.monitoring.

The library gives the same events there; events.h says how. Its functions for this are:

    start_events(DISABLE, MISSING, lost, TypeError)   false if another tool evaluates the frames
    hand_over(event, callback), watch_code(code, bits)   by the places in EVENTS
    restart_events()

`lost` is called once if events may have been missed, and none comes after that.
"""

from whittle_guard import stand_aside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, List

EVENTS = ("PY_START", "PY_RETURN", "RAISE", "CALL", "LINE")
RESUME = "PY_RESUME"  # it comes as a start
DISABLE, MISSING = object(), object()


class EventsLost(Exception):
    pass


def lost() -> None:
    stand_aside("the evaluator of frames", EventsLost())


class Tracer:
    def __init__(
        self, native: "Any", entered: "Callable[..., Any]", called: "Callable[..., Any]"
    ) -> None:
        self.native = native
        self.restart = native.restart_events
        self.is_active = bool(native.start_events(DISABLE, MISSING, lost, TypeError))
        if not self.is_active or not self.sees_calls():
            self.hand_over(CALL=lambda *_: DISABLE)
            raise EventsLost()
        self.restart()
        self.hand_over(PY_START=entered, CALL=called)

    def sees_calls(self) -> bool:
        def probe() -> None:
            getattr(self, "native", None)

        seen: "List[Any]" = []
        self.hand_over(CALL=lambda code, offset, *call: seen.append(call))
        self.watch(probe.__code__, "CALL")
        probe()
        return seen == [(getattr, self)]

    def hand_over(self, **callbacks: "Callable[..., Any]") -> None:
        for event, callback in callbacks.items():
            if event != RESUME:
                self.native.hand_over(EVENTS.index(event), callback)

    def watch(self, code: "CodeType", *names: str) -> None:
        self.native.watch_code(code, sum(1 << EVENTS.index(it) for it in names if it != RESUME))
