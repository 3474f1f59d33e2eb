"""Holds one of sys.monitoring's six slots, and gives way when the job asks for that one."""

import sys

from whittle_channel import GIVE_UP, send_raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Dict, Optional, Tuple

# 0, 1, 2 and 5 are set aside for debuggers, coverage.py, profilers and optimisers.
ORDER = (4, 3, 5, 0, 2, 1)
EVERYWHERE = ("PY_START", "RAISE")  # the other events come only from code that is watched for them


class Slot:
    def __init__(self, entered: "Callable[..., Any]", called: "Callable[..., Any]") -> None:
        monitoring: "Any" = getattr(sys, "monitoring")  # noqa: B009
        self.real = type(sys)("monitoring")
        vars(self.real).update(vars(monitoring))
        self.callbacks = {monitoring.events.PY_START: entered, monitoring.events.CALL: called}
        self.watched: "Dict[int, Tuple[CodeType, int]]" = {}
        self.tool: "Optional[int]" = None
        self.restart = self.real.restart_events
        self.take(None)
        monitoring.use_tool_id = self.use_tool_id
        monitoring.get_tool = self.get_tool
        monitoring.get_events = self.get_events

    @property
    def is_active(self) -> bool:
        return self.tool is not None

    def take(self, but: "Optional[int]") -> None:
        real = self.real
        free = [tool for tool in ORDER if tool != but and real.get_tool(tool) is None]
        self.tool = free[0] if free else None
        if self.tool is None:
            send_raw(GIVE_UP, 0)
            return
        real.use_tool_id(self.tool, "whittle")
        self.switch(True)

    def switch(self, on: bool) -> None:
        real = self.real
        for event, callback in self.callbacks.items():
            real.register_callback(self.tool, event, callback if on else None)
        everywhere = sum(getattr(real.events, name) for name in EVERYWHERE)
        real.set_events(self.tool, sum(self.callbacks) & everywhere if on else 0)
        for code, events in self.watched.values():
            real.set_local_events(self.tool, code, events if on else 0)

    def hand_over(self, **callbacks: "Callable[..., Any]") -> None:
        for event, callback in callbacks.items():
            self.callbacks[getattr(self.real.events, event)] = callback
        if self.tool is not None:
            self.switch(True)

    def watch(self, code: "CodeType", *names: str) -> None:
        key = object.__hash__(code)
        events = self.watched.get(key, (code, 0))[1]
        for name in names:
            events |= getattr(self.real.events, name)
        self.watched[key] = code, events
        if self.tool is not None:
            self.real.set_local_events(self.tool, code, events)

    def get_tool(self, tool: "Any") -> "Any":
        name = self.real.get_tool(tool)
        return None if tool == self.tool else name

    def get_events(self, tool: "Any") -> "Any":
        events = self.real.get_events(tool)
        return 0 if tool == self.tool else events

    def use_tool_id(self, tool: "Any", name: "Any") -> "Any":
        if type(tool) is int and tool == self.tool:
            self.switch(False)
            self.real.free_tool_id(tool)
            self.real.restart_events()  # or what we disabled would stay so for the job
            self.take(tool)
        return self.real.use_tool_id(tool, name)
