"""Time one batch from Python and from Go, and print a Markdown table.

Needs Go, and pounet installed from this checkout. Both sides load the same model
file and points, have the same threads, and take turns; each time is the least
seen. Python's includes making the result's array, and Go fills one that it reuses.
"""

import functools
import itertools
import math
import os
import subprocess
import timeit

from harness import built, heading, row

# isort: split
import numpy as np

import pounet

BATCHES = (1, 1000, 10_000, 100_000, 1_000_000)
TURNS = 15


def compare(
    go: "subprocess.Popen[str]", model: pounet.Model, quantity: str, x: np.ndarray
) -> tuple[str, ...]:
    """Return the rest of a row of the table."""
    assert go.stdin and go.stdout
    call = functools.partial(model.gradient if quantity == "gradient" else model, x)
    calls = max(2, min(200, 300_000 // len(x)))
    in_go = in_python = math.inf
    for _ in range(TURNS):
        print(quantity, len(x), calls, file=go.stdin, flush=True)
        in_go = min(in_go, float(go.stdout.readline()))
        in_python = min(in_python, *timeit.repeat(call, number=1, repeat=calls))
    times = f"{in_go * 1e6:,.1f}", f"{in_python * 1e6:,.1f}"
    return quantity, f"{len(x):,}", *times, f"{in_python / in_go:.2f}"


def main() -> None:
    x = np.random.default_rng(1).random((max(BATCHES), 2))
    a, b = x[:4000].T
    model = pounet.fit(
        x[:4000],
        np.exp(-30 * ((a - 0.4) ** 2 + (b - 0.6) ** 2)) + np.sin(5 * a * b),
        tol=1e-8,
    )
    with built("bench/python_go") as folder:
        program, model_file, points_file = (
            folder / name for name in ("python_go", "model.pou", "points")
        )
        model.save(model_file)
        x.astype("<f8").tofile(points_file)
        print(model)
        heading("Threads", "Quantity", "Points", "Go, µs", "Python, µs", "Ratio")
        command, pipe = [program, model_file, points_file], subprocess.PIPE
        for threads in sorted({1, os.cpu_count() or 1}):
            loaded = pounet.load(model_file).with_threads(threads)
            environment = dict(os.environ, GOMAXPROCS=str(threads))
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, env=environment, text=True
            ) as go:
                for quantity, size in itertools.product(("value", "gradient"), BATCHES):
                    row(threads, *compare(go, loaded, quantity, x[:size]))


if __name__ == "__main__":
    main()
