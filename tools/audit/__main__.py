"""Breaks a repository at random, runs every step, and checks that whittle selects each that fails.

It works in a scratch clone of HEAD, and runs the steps' commands on this machine. With a command
after --, it needs no config and no evidence. Run it again, and it goes on where it stopped.
Exit status: 0 if nothing was missed, 1 for a miss or a test that fails only alone,
2 if the audit could not be done.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import one_command
from draw import draw
from mutant import Mutant
from results import Results
from scratch_clone import AuditError, ScratchClone, output
from single_tests import SingleTests
from tally import Outcome, report


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="whittle audit",
        usage="%(prog)s [OPTION]... [PATH]... [-- COMMAND...]",
        description=__doc__,
        epilog="Example: whittle audit --minutes 10 src -- pytest",
    )
    add = parser.add_argument
    add("paths", nargs="*", help="git pathspecs of the files to break (default: all but dotfiles)")
    add("--repo", type=Path, default=Path(), metavar="DIR")
    add("--evidence", metavar="STORE", help="as for `whittle generate`")
    add("--caught", type=int, metavar="N", help="stop once steps catch N mutants (default: 20)")
    add("--minutes", type=float, metavar="N", help="start no new mutant after this long")
    add("--seed", type=int, default=0, metavar="N")
    add("--kind", action="append", default=[], help="only the kinds whose names hold this text")
    add("--build", default="", metavar="CMD", help="run first; a mutant that fails it is dropped")
    add("--build-dir", action="append", default=[], metavar="DIR", help="decide by comparing it")
    add("--timeout", type=float, metavar="SECONDS", help="a slower job has failed")
    add("--jobs", type=int, default=1, metavar="N", help="run N independent jobs at once")
    add("--results", type=Path, metavar="FILE", help="default: a file in .git/whittle")
    add("--whittle", default="whittle", metavar="PROGRAM", help=argparse.SUPPRESS)
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    args = parser.parse_intermixed_args(words[:end])
    args.command = words[end + 1 :]
    if args.caught is None and args.minutes is None:
        args.caught = 20
    if args.build_dir and not args.build:
        parser.error("--build-dir needs --build")
    return args


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class Audit:
    def __init__(self, args: argparse.Namespace, clone: ScratchClone) -> None:
        self.args, self.clone = args, clone
        clone.build_folders = args.build_dir
        if args.command:
            one_command.record(clone, args.repo, args.command, args.build)
        elif args.evidence:
            local = Path(args.evidence)
            clone.project = [
                "--evidence",
                str(local.resolve()) if local.exists() else args.evidence,
            ]
        clone.read_jobs()
        self.single = SingleTests(clone)
        self.results = self.open_results()

    def open_results(self) -> Results:
        args, clone = self.args, self.clone
        private = output("git", "-C", str(args.repo), "rev-parse", "--absolute-git-dir").strip()
        file = Path(private, "whittle", f"audit-{digest(args.command, args.build)}.jsonl")
        evidence = json.loads(clone.whittle("generate", "--base=HEAD", "--format=json"))["evidence"]
        program = os.stat(shutil.which(clone.program) or clone.program)
        judge = digest(program.st_mtime_ns, args.evidence, evidence, args.build_dir)
        return Results(args.results or file, clone.origin, judge)

    def builds(self) -> bool:
        return not self.args.build or self.clone.passes(self.args.build, {}, None)

    def failures(self) -> list[str]:
        return sorted({*self.clone.failures(self.args.jobs), *self.single.failures()})

    def examine(self, mutant: Mutant) -> None:
        base, name = self.clone.apply(mutant), mutant.identity()
        if not self.builds():
            return self.results.add(name, None, {})
        compared = self.clone.map_flags()
        known = self.results.failed.get(name)
        failed = self.failures() if known is None else known
        verdict: dict[str, Any] = {"by_file": sorted(self.clone.selected(base, "--whole-files"))}
        verdict["selected"] = sorted(self.clone.selected(base, *compared))
        verdict["tests"], verdict["ran"] = self.single.selected()
        verdict["total"] = sum(self.clone.test_counts("total").values())
        return self.results.add(name, failed, verdict)

    def run_unbroken(self) -> None:
        """Also sets the timeout, so that a mutant that hangs does not take the whole budget."""
        built, start = self.builds(), time.monotonic()
        if broken := self.failures() if built else ["the build"]:
            raise AuditError(f"without any mutant, this fails: {', '.join(broken)}")
        if self.clone.timeout is None:
            self.clone.timeout = max(30, 10 * (time.monotonic() - start))

    def run(self, deadline: float) -> int:
        args, clone, results = self.args, self.clone, self.results
        self.run_unbroken()
        listed = clone.git("ls-files", "-z", "--", *(args.paths or [":!.*"])).split("\0")
        files = {path: clone.root / path for path in listed}
        sources = {
            p: f.read_bytes() for p, f in files.items() if f.is_file() and not f.is_symlink()
        }
        outcomes: list[Outcome] = []
        unbuilt = caught = total = 0
        with contextlib.suppress(KeyboardInterrupt):
            for mutant in draw(sources, args.kind, args.seed):
                name = mutant.identity()
                late = name not in results.verdicts and time.monotonic() > deadline
                if caught == args.caught or late:
                    break
                if name not in results.verdicts:
                    self.examine(mutant)
                failed, verdict = results.failed[name], results.verdicts[name]
                if failed is None:
                    unbuilt += 1
                    continue
                chosen, by_file = set(verdict["selected"]), set(verdict["by_file"])
                tests, ran = verdict["tests"], verdict["ran"]
                outcomes.append(last := Outcome(mutant, set(failed), chosen, by_file, tests, ran))
                caught, total = caught + bool(failed), max(total, verdict["total"])
                print(f"[{caught} caught so far] {last}: {last.verdict()}", file=sys.stderr)
                if last.missed:
                    print(mutant.patch(sources), file=sys.stderr)
        if caught == 0:
            raise AuditError(
                "no step caught any mutant" + " in that time" * (args.minutes is not None)
            )
        print(report(outcomes, unbuilt, [job["key"] for job in clone.jobs], total))
        return int(any(outcome.missed or outcome.lonely for outcome in outcomes))


def terminate(number: int, _frame: object) -> None:
    # A signal to the whole group comes twice, and the second must not cut the clean-up short.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def main() -> int:
    signal.signal(signal.SIGTERM, terminate)
    args = arguments()
    deadline = time.monotonic() + (float("inf") if args.minutes is None else 60 * args.minutes)
    try:
        with tempfile.TemporaryDirectory(prefix="whittle-audit-") as scratch:
            clone = ScratchClone(args.repo, Path(scratch), args.whittle, args.timeout)
            return Audit(args, clone).run(deadline)
    except (AuditError, OSError) as error:
        print(f"audit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


sys.exit(main())
