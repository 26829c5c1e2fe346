"""Solve with more parts and threads, through the command. The peer is pounet itself.

The parts and the degree are fixed, so nothing is refined. The time includes the estimate.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

import truths
from harness import CORES, PROBLEM_FILES, Bench, Case, Failure, Result, Row, Sample

TOL = 1e-3
PARTS = 48, 480, 4800
# For ten times the parts.
MOST_TIME, MOST_MEMORY = 35, 15
MILLION_PARTS, MILLION_DEGREE = 18432, 5
MILLION_SECONDS, MILLION_BYTES = 60, 8e9


@dataclass(frozen=True)
class Run:
    """A solve, whose model is in model.pou until the next."""

    time: Result
    memory: Result
    case: str


def solve(bench: Bench, name: str, parts: int, degree: int, threads: int = len(CORES)) -> Run:
    flags = f"--parts={parts}", f"--degree={degree}", f"--threads={threads}", f"--tol={TOL}"
    limits = f"--memory={MILLION_BYTES / 1e9:g}GB", f"--time-limit={3 * MILLION_SECONDS}s"
    file = PROBLEM_FILES / f"{name}.toml"
    seconds, peak = bench.measure("./pounet", "solve", file, *flags, *limits, "-o", "model.pou")
    info = json.loads(bench.run("./pounet", "info", "model.pou", "--json"))
    count = parts * math.comb(degree + len(info["inputs"]), degree)
    if info["coefficients"] != count:  # At a limit, the model is that of a lower degree.
        ended = f"{name} ended with {info['coefficients']:,} of {count:,} coefficients"
        raise Failure("; ".join([ended, *info.get("notes", [])]))
    return Run(
        Result(seconds, estimate=info["estimated_error"]), Result(peak), f"{name}, {count:,} coefficients"
    )


def speed_up(bench: Bench, name: str, parts: int, degree: int) -> Row:
    """Return the gain from all cores. It must follow a solve of the same size.

    A virtual machine may give idle memory back to its host. The first run to touch that pays several
    times as much for each page.
    """
    alone, shared = (solve(bench, name, parts, degree, threads) for threads in (1, len(CORES)))
    case, one = f"the same on {len(CORES)} threads", replace(alone.time, setting="1 thread")
    return Row("large solve", case, "command", one, shared.time, 0.85 * len(CORES), against="itself")


def parts(bench: Bench) -> Iterator[Row]:
    degree = 13
    runs = [solve(bench, "waves", count, degree) for count in PARTS]
    for fewer, more in pairwise(runs):
        for before, now, most, unit in (
            (fewer.time, more.time, MOST_TIME, "s"),
            (fewer.memory, more.memory, MOST_MEMORY, "B"),
        ):
            smaller = replace(before, setting="a tenth of the parts")
            yield Row(
                "large solve", more.case, "command", smaller, now, 1 / most, unit=unit, against="less work"
            )
    yield speed_up(bench, "waves", PARTS[-1], degree)


def million(bench: Bench) -> Iterator[Row]:
    run = solve(bench, "graded-block", MILLION_PARTS, MILLION_DEGREE)
    points = np.random.default_rng(0).random((10_000, 3))
    bench.run("./pounet", "predict", "model.pou", bench.put("points", points), "-o", "values.npy")
    error = Sample(points, bench.values()).error(truths.graded_block(*points.T))
    timed = replace(run.time, error=error, caution=(run.time.estimate or 0) / error)
    for most, ours, unit in (
        (MILLION_SECONDS, timed, "s"),
        (MILLION_BYTES, replace(run.memory, error=error), "B"),
    ):
        limit = Result(most, setting="the limit")
        yield Row("large solve", run.case, "command", limit, ours, goal=TOL, unit=unit, against="a limit")
    yield speed_up(bench, "graded-block", MILLION_PARTS, MILLION_DEGREE)


CASES: dict[str, Case] = {"parts": parts, "million": million}
