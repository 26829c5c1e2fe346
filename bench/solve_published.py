"""The cavity with a uniform lid, from no guess, beside published centre-line velocities.

The error is the largest difference, over the lid's speed. The pressure is singular, so
the solver uses all the time that it is given.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from harness import PROBLEM_FILES, Bench, Case, Result, Row

AGREEMENT, SECONDS = 0.01, 8
SOURCES = {"Ghia": "Ghia, Ghia and Shin (1982)", "Botella": "Botella and Peyret (1998)"}


def compare(reynolds: int, source: str, bench: Bench) -> Iterator[Row]:
    table = pd.read_csv(PROBLEM_FILES / "uniform-lid.csv", comment="#")
    table = table[(table.Re == reynolds) & (table.source == source)]
    bench.put("points", table[["x", "y"]].to_numpy())
    flags = {"set": f"Re={reynolds}", "tol": 1e-3, "time_limit": f"{SECONDS}s"}
    found = bench.drive("solve", PROBLEM_FILES / "uniform-lid.toml", None, **flags)
    u, v, _ = bench.values().reshape(len(table), -1).T
    difference = np.abs(np.where(table.component == "u", u, v) - table.velocity.to_numpy()).max()
    theirs, ours = (Result(math.nan, setting=SOURCES[source]), Result(found["seconds"], difference))
    yield Row("solve", f"uniform-lid, Re = {reynolds}", "Go", theirs, ours, goal=AGREEMENT)


# Ghia's table for Re = 1000 is itself 0.0185 from Botella's.
CASES: dict[str, Case] = {"100": partial(compare, 100, "Ghia"), "1000": partial(compare, 1000, "Botella")}
