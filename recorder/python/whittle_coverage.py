"""Finds out whether a job may fail by its coverage, which then depends on every line and test.

A report that only goes to the job's log, or into a file that the job leaves alone, can fail
nothing. Any other may: `coverage json && python check.py`, or `coverage report | awk ...`. The
library notes the files that a report writes, and `collect` sees whether the job read them.
"""

import sys
from os import getpid, readlink

from whittle_bookkeeping import before, quieten
from whittle_channel import ALL_TESTS, IGNORE_ALL, ignoring, send
from whittle_protocol import MODULES_ONLY_EXIST, REPORTS_COVERAGE, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict

EVERY_LINE = ALL_TESTS + Record.EVERY_LINE
# These take a command's output only to show it.
SHOW_OUTPUT = frozenset((b"tox", b"nox"))
get_frame = sys._getframe


def of_process(pid: int, name: str) -> bytes:
    with open("/proc/%d/%s" % (pid, name), "rb") as file:
        return file.read()


def is_output_taken() -> bool:
    """True if some process of the job sent this one's output elsewhere than its own."""
    pid = getpid()
    while True:
        parent = int(of_process(pid, "stat").rpartition(b")")[2].split()[1])
        try:
            words = of_process(parent, "cmdline").split(b"\0")
            names = {word.rpartition(b"/")[2] for word in words[:3]}
            is_recorder = b"whittle-record" in names
            if not is_recorder and b"WHITTLE_RECORDING=" not in of_process(parent, "environ"):
                return False
        except OSError:  # there is none, or it is another user's
            return False
        differs = readlink("/proc/%d/fd/1" % pid) != readlink("/proc/%d/fd/1" % parent)
        if differs and names.isdisjoint(SHOW_OUTPUT):
            return True
        if is_recorder:
            return False
        pid = parent


def note_printing(*args: "Any") -> None:
    if sys.stdout is not sys.__stdout__ or ignoring(IGNORE_ALL, is_output_taken):
        send(EVERY_LINE)


def note_other_caller(*args: "Any") -> None:
    """Whoever asks for the figures by itself may fail by them."""
    frame: "Any" = get_frame(1)
    while frame.f_code.co_filename.startswith("<frozen "):
        frame = frame.f_back
    if not str(frame.f_globals.get("__name__")).startswith(("coverage.", "pytest_cov.")):
        send(EVERY_LINE)


def hook_control(module: "Any") -> None:
    """It resolves the path of each file that it meets, and of each that it reports on."""
    coverage = getattr(module, "Coverage", None)
    quieten(getattr(module, "InOrOut", None), "should_trace", MODULES_ONLY_EXIST)
    # It saves the last test's lines, in a file that the next test would seem to read.
    quieten(coverage, "switch_context", IGNORE_ALL)
    for name in ("save", "combine", "get_data"):
        quieten(coverage, name, MODULES_ONLY_EXIST)
    for name in ("report", "html_report", "xml_report", "json_report", "lcov_report", "annotate"):
        quieten(coverage, name, MODULES_ONLY_EXIST | REPORTS_COVERAGE)
        before(coverage, name, note_other_caller)
    for name in ("analysis", "analysis2", "get_data"):
        before(coverage, name, note_other_caller)


def hook_command_line(module: "Any") -> None:
    def command(self: "Any", words: "Any") -> None:
        if "report" in words[:1] or "-" in words:
            note_printing()

    before(getattr(module, "CoverageScript", None), "command_line", command)


def hook_data(module: "Any") -> None:
    before(getattr(module, "CoverageData", None), "measured_files", note_other_caller)


def hook_threshold(module: "Any") -> None:
    def judged(*args: "Any") -> None:
        if len(args) < 2 or args[1]:
            send(EVERY_LINE)

    if not hasattr(module, "should_fail_under"):
        send(EVERY_LINE)
    before(module, "should_fail_under", judged)


def hook_pytest_cov(module: "Any") -> None:
    """By then pytest has given its output back."""
    before(getattr(module, "CovPlugin", None), "write_heading", note_printing)


def hook_pytest_cov_reports(module: "Any") -> None:
    quieten(getattr(module, "CovController", None), "summary", REPORTS_COVERAGE)


def hook_junit(module: "Any") -> None:
    """A job that reads this report may count its tests."""
    quieten(getattr(module, "LogXML", None), "pytest_sessionfinish", REPORTS_COVERAGE)


HOOKS: "Dict[str, Callable[[Any], None]]" = {
    "coverage.cmdline": hook_command_line,
    "coverage.control": hook_control,
    "coverage.results": hook_threshold,
    "coverage.sqldata": hook_data,
    "_pytest.junitxml": hook_junit,
    "pytest_cov.engine": hook_pytest_cov_reports,
    "pytest_cov.plugin": hook_pytest_cov,
}
