"""Solve a problem of bench/problems with pounet and with a peer, at equal error.

Both sides may use all the cores; the peer also tries one BLAS thread. A time is
the least of the runs that start within half a second. It covers all the work from the
problem to its solution, but not evaluating the solution for the error. The error
is measured at the same points for both sides: it is the RMS over the domain, over
the standard deviation, for the worst output. As the peer has its cheapest setting,
pounet has the loosest tolerance, in powers of ten, that reaches the error.
"""

import math
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, Floats, built, command_line, heading, row

# isort: split
import numpy as np
from threadpoolctl import threadpool_limits

BUDGET_SECONDS = 0.5
LIMIT_SECONDS = 20
OUR_COLUMNS = "pounet's tolerance", "pounet, ms", "Its error", "Speed-up"


class Sample(NamedTuple):
    """A solution's values at points, by rows, and each point's share of the domain."""

    points: Floats
    values: Floats
    weights: Floats | None = None

    def error(self, truth: Floats) -> float:
        mean = partial(np.average, axis=0, weights=self.weights)
        truth = truth.reshape(len(self.points), -1)
        values = self.values.reshape(len(self.points), -1)[:, : truth.shape[1]]
        variance = mean((truth - mean(truth)) ** 2)
        return float(np.sqrt(np.max(mean((values - truth) ** 2) / variance)))


# A peer's solver returns one of these, so that sampling is left out of its time.
Solution = Callable[[], Sample]


@dataclass(frozen=True)
class Case:
    """A problem, the error to reach, and the peer's cheapest known way to reach it.

    The truth takes one array for each coordinate. The peer's keywords are its setting.
    """

    name: str
    error: float
    truth: Callable[..., Floats]
    peer: partial[Solution]

    def setting(self) -> str:
        words = (f"{key}={value}" for key, value in self.peer.keywords.items())
        return ", ".join(words)


def time_peer(solve: Callable[[], Solution]) -> tuple[float, Sample]:
    """Return the peer's seconds, and a sample of its solution."""
    seconds = math.inf
    for limit in (None, 1):  # OpenBLAS's threads can slow a small problem.
        with threadpool_limits(limit):
            deadline = time.perf_counter() + BUDGET_SECONDS
            while (start := time.perf_counter()) < deadline:
                solution = solve()
                seconds = min(seconds, time.perf_counter() - start)
    return seconds, solution()


def timing(seconds: float, error: float, target: float) -> tuple[str, str]:
    """Return one side's cells."""
    return f"{seconds * 1e3:,.2f}", f"{error:.1e}" + " (missed)" * (not error <= target)


def speed_up(ratio: float) -> str:
    factor = max(ratio, 1 / ratio)
    return f"{factor:,.{0 if factor >= 10 else 1}f}x" + (" slower" if ratio < 1 else "")


class Run(NamedTuple):
    """One of pounet's solves, with its true error."""

    seconds: float
    error: float
    tol: float

    def cells(self, target: float, theirs: float) -> tuple[str, ...]:
        ratio = speed_up(theirs / self.seconds) if self.error <= target else ""
        return f"{self.tol:.0e}", *timing(self.seconds, self.error, target), ratio


@dataclass(frozen=True)
class Pounet:
    """The built timing program."""

    program: Path

    def time(self, name: str, tol: float, points: Floats) -> tuple[float, Floats]:
        """Return the seconds of a solve, and the solution at the points."""
        flags = f"-tol={tol} -budget={BUDGET_SECONDS}s -time-limit={LIMIT_SECONDS}s"
        problem = ROOT / "bench" / "problems" / f"{name}.toml"
        command = [str(self.program), *flags.split(), str(problem)]
        reply = np.frombuffer(subprocess.check_output(command, input=points.tobytes()))
        return float(reply[0]), reply[1:]

    def reach(self, name: str, target: float, where: Sample, truth: Floats) -> Run:
        """Return the fastest solve that reaches an error, or else the last one tried."""

        def run(tol: float) -> Run:
            seconds, values = self.time(name, tol, where.points)
            return Run(seconds, where._replace(values=values).error(truth), tol)

        best = run(target)
        if best.seconds > LIMIT_SECONDS / 2:  # There is no time to try others.
            return best
        if not best.error <= target:
            return run(target / 10)
        for tol in (10 * target, 100 * target):
            if not (looser := run(tol)).error <= target:
                break
            best = min(best, looser)
        return best


@contextmanager
def pounet() -> Iterator[Pounet]:
    with built("bench/solve_go") as folder:
        yield Pounet(folder / "solve_go")


def compare(ours: Pounet, case: Case) -> tuple[float, float]:
    """Print a case's row. Return the peer's seconds, and ours or NaN for a miss."""
    theirs, sample = time_peer(case.peer)
    truth = case.truth(*sample.points.T)
    peer = case.setting(), *timing(theirs, sample.error(truth), case.error)
    try:
        best = ours.reach(case.name, case.error, sample, truth)
    except subprocess.CalledProcessError:  # The program has said why.
        best = Run(math.nan, math.nan, case.error)
    row(case.name, f"{case.error:.0e}", *peer, *best.cells(case.error, theirs))
    return theirs, best.seconds if best.error <= case.error else math.nan


def main(
    description: str | None, peer: str, cases: Sequence[Case], total: bool = False
) -> None:
    """Print the table of the cases that the command line names."""
    names = sorted({case.name for case in cases})
    parser = command_line(f"{description}\n{__doc__}")
    parser.add_argument("names", nargs="*", choices=names, help="default: all")
    chosen = parser.parse_args().names or names
    with pounet() as ours:
        heading(
            *("Problem", "Error to reach", "Peer's setting", f"{peer}, ms"),
            *("Its error", *OUR_COLUMNS),
        )
        times = np.array([compare(ours, c) for c in cases if c.name in chosen])
    if total and np.isfinite(times).all():
        in_all = speed_up(times[:, 0].sum() / times[:, 1].sum())
        mean = speed_up(np.exp(np.log(times[:, 0] / times[:, 1]).mean()))
        print(f"\nSpeed-up of the total time: {in_all}. Geometric mean: {mean}.")
