"""Runs the steps that select single tests twice: whole, and as whittle would."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from workshop import Workshop


def outcomes_in(recording: bytes) -> Iterator[tuple[str, str]]:
    """Each test's id and outcome. docs/recording.md has the format."""
    subject = ""
    for record in recording.decode("utf-8", "replace").split("\0"):
        if record.startswith("@"):
            subject = record[1:]
        elif record.startswith("j"):
            fields, _, test = record.partition("\t")
            yield test or subject, fields.split()[2]


class SingleTests:
    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.jobs = [job for job in shop.jobs if job.get("tests")]

    def run(self, job: dict[str, Any], start: list[str]) -> dict[str, bool]:
        """Whether each test that ran failed, by "step: id". `start` ends in a flag for a folder."""
        folder = self.shop.scratch / "outcomes"
        shutil.rmtree(folder, ignore_errors=True)
        words = [self.shop.program, *start, str(folder), "--tests", "--step", job["key"]]
        command = shlex.join([*words, "--", "bash", "-ec", job["command"]])
        # A job that crashes, hangs or cannot collect fails with no test to blame.
        outcomes = {job["key"]: not self.shop.passes(command, job["env"], self.shop.timeout)}
        for file in folder.glob("*.recording"):
            for test, outcome in outcomes_in(file.read_bytes()):
                if outcome in ("passed", "failed"):
                    name = f"{job['key']}: {test}"
                    outcomes[name] = outcome == "failed" or outcomes.get(name, False)
        return outcomes

    def failures(self) -> set[str]:
        whole = ["record", "--out"]
        return {name for job in self.jobs for name, bad in self.run(job, whole).items() if bad}

    def selected(self) -> dict[str, bool]:
        """By the workshop's last decision."""
        start = ["run", "--target", "", "--decision", str(self.shop.decision), "--record"]
        return {name: bad for job in self.jobs for name, bad in self.run(job, start).items()}
