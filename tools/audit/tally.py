"""The audit's figures."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from mutant import Mutant


@dataclass(frozen=True)
class Outcome:
    mutant: Mutant
    failed: set[str]
    selected: set[str]
    whole_files: set[str]  # what file-level evidence selects
    tests: dict[str, bool]  # whether each selected test and its job failed, when only those ran
    ran: int  # with the selected tests that a crash kept from being reported

    @property
    def missed(self) -> set[str]:
        steps = {name for name in self.failed if name not in self.tests} - self.selected
        return steps | {name for name in self.failed if self.tests.get(name) is False}

    @property
    def lonely(self) -> set[str]:
        """The tests that fail only because others were left out."""
        return {name for name, failed in self.tests.items() if failed} - self.failed

    def verdict(self) -> str:
        if self.missed:
            return "MISSED"
        if not self.failed:
            return "nothing failed"
        if failed := sum(": " in name for name in self.failed):
            return f"{failed} of the {self.ran} selected tests failed"
        return f"{len(self.failed)} of the {len(self.selected)} selected steps failed"

    def __str__(self) -> str:
        return f"{self.mutant.kind}{' after drift' * bool(self.mutant.drift)}: {self.mutant.where}"


def columns(outcomes: list[Outcome], jobs: list[str], tests: int) -> dict[str, str]:
    def share(sets: list[set[str]]) -> str:
        chosen = sum(key in keys for keys in sets for key in jobs)
        return f"{chosen / (len(jobs) * len(outcomes)):.1%}"

    cells = {"caught": str(len(outcomes)), "misses": str(sum(bool(o.missed) for o in outcomes))}
    if len(jobs) > 1:
        cells["failed"] = share([o.failed for o in outcomes])
        cells["selected"] = share([o.selected for o in outcomes])
        cells["by file"] = share([o.whole_files for o in outcomes])
    if tests:
        cells["tests run"] = f"{sum(o.ran for o in outcomes) / (tests * len(outcomes)):.1%}"
    return cells


def row(name: str, cells: Iterable[str]) -> str:
    widths = (7, 8, 10, 10, 10, 10)
    return f"{name:<20}" + "".join(cell.rjust(width) for cell, width in zip(cells, widths))


def report(outcomes: list[Outcome], unbuilt: int, jobs: list[str], tests: int) -> str:
    """`jobs` has a step's key once for each of its jobs."""
    caught = [outcome for outcome in outcomes if outcome.failed]
    lines = [f"not caught  {outcome}" for outcome in outcomes if not outcome.failed]
    lines += [
        f"MISSED      {o} fails {', '.join(sorted(o.missed)[:9])}" for o in caught if o.missed
    ]
    lines += [f"ALONE       {o} fails {', '.join(sorted(o.lonely))}" for o in outcomes if o.lonely]
    whole = columns(caught, jobs, tests)
    lines += ["", row("", whole)]
    groups = {kind: [o for o in caught if o.mutant.kind == kind]
              for kind in sorted({o.mutant.kind for o in caught})}  # fmt: skip
    groups.update({"after drift": [o for o in caught if o.mutant.drift], "all": caught})
    lines += [row(name, columns(g, jobs, tests).values()) for name, g in groups.items() if g]
    uncaught = len(outcomes) - len(caught)
    lines.append(f"\nMutants that broke nothing: {uncaught}. That did not build: {unbuilt}.")
    if len(jobs) > 1:
        lines.append(f"Failed, selected and by file are shares of {len(jobs)} jobs a mutant.")
    if tests:
        lines.append(f"A caught mutant ran {whole['tests run']} of {tests} tests.")
    return "\n".join(lines)
