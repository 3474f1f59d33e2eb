"""Breaks a repository at random, runs every step, and checks that whittle selects each that fails.

It works in a scratch clone of HEAD, and runs the steps' commands on this machine.
Exit status: 0 if nothing was missed, 1 for a miss or a test that fails only alone,
2 if the audit could not be done.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

from draw import draw
from single_tests import SingleTests
from tally import Outcome, report
from workshop import AuditError, Workshop


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="audit", description=__doc__)
    add = parser.add_argument
    add("paths", nargs="*", help="git pathspecs of the files to break (default: all but dotfiles)")
    add("--repo", type=Path, default=Path(), metavar="DIR")
    add("--evidence", metavar="STORE", help="as for `whittle generate`")
    add("--caught", type=int, default=20, metavar="N", help="stop once steps catch N mutants")
    add("--seed", type=int, default=0, metavar="N")
    add("--kind", action="append", default=[], help="only the kinds whose names hold this text")
    add("--build", default="", metavar="CMD", help="run first; a mutant that fails it is dropped")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="a slower job has failed")
    add("--jobs", type=int, default=1, metavar="N", help="run N independent jobs at once")
    add("--results", type=Path, metavar="FILE", help="keeps which steps failed, to resume from")
    add("--whittle", default="whittle", metavar="PROGRAM")
    return parser.parse_args()


class Results:
    """Which steps each mutant of one commit fails. That does not depend on whittle's rules."""

    def __init__(self, file: Path | None, commit: str) -> None:
        self.file, self.commit = file, commit
        try:
            rows = map(json.loads, file.read_text().splitlines() if file and file.exists() else [])
            self.failed: dict[str, list[str] | None] = {
                row["mutant"]: row["failed"] for row in rows if row["commit"] == commit
            }
        except (ValueError, KeyError, TypeError) as error:
            raise AuditError(f"{file} is not a file of results") from error

    def add(self, mutant: str, failed: list[str] | None) -> None:
        self.failed[mutant] = failed
        if self.file:
            with self.file.open("a") as out:
                row = {"commit": self.commit, "mutant": mutant, "failed": failed}
                print(json.dumps(row), file=out)


def audit(args: argparse.Namespace, shop: Workshop) -> int:
    results = Results(args.results, shop.origin)
    single = SingleTests(shop)

    def failures() -> list[str] | None:
        steps = shop.failures(args.build, args.jobs)
        return None if steps is None else sorted({*steps, *single.failures()})

    if not results.failed and (broken := failures()) != []:
        raise AuditError(f"without any mutant, this fails: {', '.join(broken or ['the build'])}")
    listed = shop.git("ls-files", "-z", "--", *(args.paths or [":!.*"])).split("\0")
    files = {path: shop.root / path for path in listed}
    sources = {p: f.read_bytes() for p, f in files.items() if f.is_file() and not f.is_symlink()}
    outcomes: list[Outcome] = []
    unbuilt = caught = 0
    for mutant in draw(sources, args.kind, args.seed):
        if caught == args.caught:
            break
        base, name = shop.apply(mutant), mutant.identity()
        if name not in results.failed:
            results.add(name, failures())
        if (failed := results.failed[name]) is None:
            unbuilt += 1
            continue
        selected, by_file = shop.selected(base), shop.selected(base, "--whole-files")
        tests = single.selected(base) if single.jobs else {}
        outcomes.append(outcome := Outcome(mutant, set(failed), selected, by_file, tests))
        caught += bool(failed)
        verdict = "MISSED" if outcome.missed else f"{len(failed)} failed, {len(selected)} selected"
        print(f"[{caught}/{args.caught}] {outcome}: {verdict}", file=sys.stderr)
    if caught == 0:
        raise AuditError("no step caught any mutant")
    print(report(outcomes, unbuilt, [job["key"] for job in shop.jobs], single.total))
    return int(any(outcome.missed or outcome.lonely for outcome in outcomes))


def main() -> int:
    args = arguments()
    generate = [args.whittle, "generate", *(["--evidence", args.evidence] if args.evidence else [])]
    try:
        with tempfile.TemporaryDirectory(prefix="whittle-audit-") as scratch:
            return audit(args, Workshop(args.repo, Path(scratch, "repo"), generate, args.timeout))
    except (AuditError, OSError) as error:
        print(f"audit: {error}", file=sys.stderr)
        return 2


sys.exit(main())
