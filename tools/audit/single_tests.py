"""Runs the steps that select single tests twice: whole, and as whittle would."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import Any

from workshop import Workshop

HERE = Path(__file__).resolve().parent


class SingleTests:
    def __init__(self, shop: Workshop) -> None:
        self.shop = shop
        self.log, self.decision = shop.root.with_name("tests"), shop.root.with_name("decision")
        self.jobs = [job for job in shop.jobs if job.get("tests")]
        self.total = 0

    def run(self, job: dict[str, Any], prefix: list[str]) -> dict[str, bool]:
        """Whether each test that ran failed, by "step: id"."""
        self.log.write_text("")
        command = (
            f"export PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{shlex.quote(str(HERE / 'plugin'))}"
            " PYTEST_PLUGINS=${PYTEST_PLUGINS:+$PYTEST_PLUGINS,}whittle_outcomes\n"
            + shlex.join([*prefix, "bash", "-ec", job["command"]])
        )
        env = {**job["env"], "WHITTLE_OUTCOMES": str(self.log)}
        passed = self.shop.passes(command, env, self.shop.timeout)
        outcomes: dict[str, bool] = {}
        for test, failed in map(json.loads, self.log.read_text().splitlines()):
            outcomes[f"{job['key']}: {test}"] = failed
        # A job that crashes, hangs or cannot collect fails with no test to blame.
        outcomes[job["key"]] = not passed
        return outcomes

    def failures(self) -> set[str]:
        return {name for job in self.jobs for name, bad in self.run(job, []).items() if bad}

    def selected(self, base: str) -> dict[str, bool]:
        self.shop.whittle("--base", base, "--format", "keys", "--save-decision", str(self.decision))
        steps = json.loads(self.decision.read_text())["steps"]
        self.total = sum(step.get("tests", {}).get("total", 0) for step in steps) or self.total
        outcomes: dict[str, bool] = {}
        for job in self.jobs:
            run = [self.shop.generate[0], "run", "--step", job["key"], "--target", ""]
            outcomes.update(self.run(job, [*run, "--decision", str(self.decision), "--"]))
        return outcomes
