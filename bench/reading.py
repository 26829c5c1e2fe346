"""Time reading a large CSV file beside pandas, and print a Markdown table.

Needs Go, pandas and pyarrow, and Linux. Each row gives both sides the same cores
and threads. They take turns, on a file in the page cache, and each time is the
least seen. Ours is of a new process, and pandas's of one that is warmed up.
"""

import math
import os
import subprocess
import time
from pathlib import Path

from harness import built, heading, row

# isort: split
import numpy as np
import pandas as pd
import pyarrow as pa

ROWS, COLUMNS, TURNS = 1_000_000, 5, 7
CORES = sorted(os.sched_getaffinity(0))

# Pandas's default parser has one thread, and may be off in a number's last bit.
PEERS = [
    ("default", 1, {}),
    ("round_trip", 1, {"float_precision": "round_trip"}),
    *(("pyarrow", threads, {"engine": "pyarrow"}) for threads in sorted({1, len(CORES)})),
]


def compare(program: Path, path: Path, threads: int, options: dict[str, str]) -> tuple[float, float]:
    """Return our seconds and pandas's."""
    for thread in Path("/proc/self/task").iterdir():  # pyarrow's too
        os.sched_setaffinity(int(thread.name), CORES[:threads])
    pa.set_cpu_count(threads)
    ours = theirs = math.inf
    for _ in range(TURNS):
        seconds, total = map(
            float,
            subprocess.check_output([program, f"-threads={threads}", path]).split(),
        )
        start = time.perf_counter()
        frame = pd.read_csv(path, **options)
        ours, theirs = min(ours, seconds), min(theirs, time.perf_counter() - start)
        if not math.isclose(total, frame.iloc[:, -1].sum(), rel_tol=1e-9):
            raise SystemExit("the two sides read different numbers")
    return ours, theirs


def main() -> None:
    values = np.random.default_rng(1).normal(10, 100, (ROWS, COLUMNS))
    header = ",".join(f"c{c}" for c in range(COLUMNS))
    with built("bench/reading_go") as folder:
        program, path = folder / "reading_go", folder / "table.csv"
        heading(
            *("Digits", "MB", "Threads", "pandas's parser"),
            *("pounet, s", "pandas, s", "Speed-up"),
        )
        for digits in 6, 17:
            np.savetxt(
                path,
                values,
                fmt=f"%.{digits}g",
                delimiter=",",
                header=header,
                comments="",
            )
            for name, threads, options in PEERS:
                ours, theirs = compare(program, path, threads, options)
                row(
                    *(digits, f"{path.stat().st_size / 1e6:.0f}", threads, name),
                    *(f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}x"),
                )


if __name__ == "__main__":
    main()
