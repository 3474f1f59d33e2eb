"""The audit's figures."""

from __future__ import annotations

from dataclasses import dataclass

from mutant import Mutant


@dataclass(frozen=True)
class Outcome:
    mutant: Mutant
    failed: set[str]
    selected: set[str]
    whole_files: set[str]  # what file-level evidence selects
    tests: dict[str, bool]  # whether each selected test and its job failed, when only those ran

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
        if ran := sum(": " in name for name in self.tests):
            return f"{sum(': ' in name for name in self.failed)} of the {ran} selected tests failed"
        return f"{len(self.failed)} of the {len(self.selected)} selected steps failed"

    def __str__(self) -> str:
        return f"{self.mutant.kind}{' after drift' * bool(self.mutant.drift)}: {self.mutant.where}"


def row(name: str, outcomes: list[Outcome], jobs: list[str]) -> str:
    def share(sets: list[set[str]]) -> str:
        chosen = sum(key in keys for keys in sets for key in jobs)
        return f"{chosen / (len(jobs) * len(outcomes)):>10.1%}"

    return (
        f"{name:<20}{len(outcomes):>7}{sum(bool(o.missed) for o in outcomes):>8}"
        + share([o.failed for o in outcomes])
        + share([o.selected for o in outcomes])
        + share([o.whole_files for o in outcomes])
    )


def report(outcomes: list[Outcome], unbuilt: int, jobs: list[str], tests: int) -> str:
    """`jobs` has a step's key once for each of its jobs."""
    caught = [outcome for outcome in outcomes if outcome.failed]
    lines = [f"not caught  {outcome}" for outcome in outcomes if not outcome.failed]
    lines += [
        f"MISSED      {o} fails {', '.join(sorted(o.missed)[:9])}" for o in caught if o.missed
    ]
    lines += [f"ALONE       {o} fails {', '.join(sorted(o.lonely))}" for o in outcomes if o.lonely]
    lines.append(f"\n{'':<20} caught  misses    failed  selected   by file")
    groups = {kind: [o for o in caught if o.mutant.kind == kind]
              for kind in sorted({o.mutant.kind for o in caught})}  # fmt: skip
    groups.update({"after drift": [o for o in caught if o.mutant.drift], "all": caught})
    lines += [row(name, group, jobs) for name, group in groups.items() if group]
    lines.append(
        f"\nShares are of {len(jobs)} jobs a mutant. No step caught {len(outcomes) - len(caught)}"
        f" more mutants, and {unbuilt} did not build."
    )
    if tests:
        ran = sum(": " in name for outcome in caught for name in outcome.tests)
        lines.append(f"A caught mutant ran {ran / (tests * len(caught)):.1%} of {tests} tests.")
    return "\n".join(lines)
