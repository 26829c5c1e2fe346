"""Fit samples and predict unseen points, beside the fastest peer that is about as accurate as any."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import fit_peers
from fit_problems import PROBLEMS, Data, Problem, franke
from harness import Bench, Case, Floats, Row, Sample, fastest_within
from ours import Ours
from versus import Contest, settings


def fitter(bench: Bench, name: str, data: Data, through: type[Ours] = Ours) -> Ours:
    file = bench.put(name, np.hstack([data.x, data.y]))
    return through(bench, "fit", file, Sample(data.points, data.truth), data.observed)


def error(data: Data, predicted: Floats) -> float:
    return Sample(data.points, predicted).error(data.truth)


def describe(name: str, data: Data) -> str:
    rows, inputs = data.x.shape
    return f"{name}, {rows:,} x {inputs}"


def compare(name: str, bench: Bench) -> Iterator[Row]:
    data = PROBLEMS[name].draw()
    contest = Contest(f"fit {name}", fit_peers.suited(data), partial(error, data))
    if bench.search:
        contest.search(bench)
        return
    ours = fitter(bench, name, data)
    goal, _ = contest.chosen()
    # With noise, no tolerance can ask for an error against the clean function.
    results = ours.ladder(goal) if data.observed is None else []
    if not results or fastest_within(results, goal):  # Otherwise the last was the best to be had.
        results.append(ours.at(0))
    yield contest.row(bench, "fit", describe(name, data), 2, results)


def against_radial(
    rows: int, neighbors: int | None, target: float, bench: Bench, through: type[Ours] = Ours
) -> Iterator[Row]:
    """Fit Franke's function to whatever error one setting of RBFInterpolator reaches."""
    data = Problem(franke, [(0, 1), (0, 1)], rows).draw()
    peers = settings("`RBFInterpolator`", fit_peers.radial, data, kernel="quintic", neighbors=neighbors)
    goal = error(data, peers[0].call())
    contest = Contest("franke", peers, partial(error, data), goal)
    ours = fitter(bench, "franke", data, through).ladder(goal)
    yield contest.row(bench, "fit", describe("franke", data), target, ours)


CASES: dict[str, Case] = {
    "franke-100": partial(against_radial, 10_000, 100, 5),
    "franke-50": partial(against_radial, 10_000, 50, 5),
} | {name: partial(compare, name) for name in PROBLEMS}
