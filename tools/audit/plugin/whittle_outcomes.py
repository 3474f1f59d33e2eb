"""A pytest plug-in that tells the audit how each test ended."""

from __future__ import annotations

import json
import os
from typing import Any

LOG = os.environ.pop("WHITTLE_OUTCOMES", "")  # so that no worker or inner pytest writes too
failed: set[str] = set()


def note(test: str, bad: bool) -> None:
    if LOG:
        with open(LOG, "a", encoding="utf-8") as log:
            print(json.dumps([test, bad]), file=log)


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        note(report.nodeid, True)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        failed.add(report.nodeid)
    if report.when == "teardown":
        note(report.nodeid, report.nodeid in failed)
