"""Runs the steps that select single tests twice: whole, and as whittle would."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from scratch_clone import ScratchClone


def outcomes_in(recording: bytes) -> Iterator[tuple[str, str]]:
    """Each test's id and outcome. docs/dev/formats.md has the format."""
    subject = ""
    for record in recording.decode("utf-8", "replace").split("\0"):
        if record.startswith("@"):
            subject = record[1:]
        elif record.startswith("j"):
            fields, _, test = record.partition("\t")
            yield test or subject, fields.split()[2]


class SingleTests:
    def __init__(self, clone: ScratchClone) -> None:
        self.clone = clone
        self.jobs = [job for job in clone.jobs if job.get("tests")]

    def run(self, job: dict[str, Any], start: list[str]) -> tuple[dict[str, bool], int]:
        """Whether each test that ran failed, by "step: id", and how many were reported.

        `start` ends in a flag for a folder.
        """
        folder = self.clone.scratch / "outcomes"
        shutil.rmtree(folder, ignore_errors=True)
        words = [self.clone.program, *start, str(folder), "--tests", "--step", job["key"]]
        command = shlex.join([*words, "--", "bash", "-ec", job["command"]])
        # A job that crashes, hangs or cannot collect fails with no test to blame.
        outcomes = {job["key"]: not self.clone.passes(command, job["env"], self.clone.timeout)}
        skipped = set()
        for file in folder.glob("*.recording"):
            for test, outcome in outcomes_in(file.read_bytes()):
                name = f"{job['key']}: {test}"
                if outcome in ("passed", "failed"):
                    outcomes[name] = outcome == "failed" or outcomes.get(name, False)
                elif outcome == "skipped":
                    skipped.add(name)
        return outcomes, len(skipped | set(outcomes)) - 1

    def failures(self) -> set[str]:
        whole = ["record", "--out"]
        return {name for job in self.jobs for name, bad in self.run(job, whole)[0].items() if bad}

    def selected(self) -> tuple[dict[str, bool], int]:
        """By the clone's last decision: the outcomes, and how many tests that costs."""
        start = ["run", "--target", "", "--decision", str(self.clone.decision), "--record"]
        outcomes: dict[str, bool] = {}
        cost = 0
        counts = self.clone.test_counts("selected")
        for key in dict.fromkeys(job["key"] for job in self.jobs):
            chosen = counts.get(key, 0)
            runs = [self.run(job, start) for job in self.jobs if job["key"] == key]
            own: dict[str, bool] = {}
            for results, _ in runs:
                own.update({name: bad or own.get(name, False) for name, bad in results.items()})
            # A job that was cut short reports few tests or none, which is no saving of whittle's.
            cut_short = own.get(key, False) and sum(reported for _, reported in runs) < chosen
            cost += chosen if cut_short else len(own.keys() - {key})
            outcomes.update(own)
        return outcomes, cost
