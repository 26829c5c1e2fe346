"""Show how a solve's time and memory grow with its parts, and what a second thread gains.

It runs the command on bench/problems/waves.toml with a fixed degree, so each run
solves, estimates and checks without refining, and then saves the model.
A time is the least of the runs that start within two seconds; memory is the peak
resident size. The exit status is 1 if a limit is missed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, built, command_line, heading, row

PROBLEM = ROOT / "bench" / "problems" / "waves.toml"
DEGREE = 13
TERMS = (DEGREE + 1) * (DEGREE + 2) // 2
PARTS = 48, 480, 4800
MOST_TIME, MOST_MEMORY, LEAST_SPEED_UP = 35, 15, 1.7
BUDGET_SECONDS = 2
TOLERANCE_MISSED = 3


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(command: list[str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, TOLERANCE_MISSED):
        sys.exit(said.decode())
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def measure(pounet: Path, parts: int, threads: int) -> tuple[Cost, float]:
    """Return the cost of a solve, and its estimated error."""
    model = pounet.with_name("model.pou")
    flags = f"--parts {parts} --degree {DEGREE} --threads {threads} --tol 1e-3"
    command = [str(pounet), "solve", str(PROBLEM), "-o", str(model), *flags.split()]
    costs = [run_once(command)]
    while sum(cost.seconds for cost in costs) < BUDGET_SECONDS:
        costs.append(run_once(command))
    info = json.loads(subprocess.check_output([pounet, "info", "--json", model]))
    return min(costs), info["estimated_error"]


def times(ratio: float, holds: bool) -> str:
    return f"{ratio:.2f}x" + " (missed)" * (not holds)


def main() -> int:
    command_line(__doc__).parse_args()
    heading(
        *("Parts", "Coefficients", "Error", "One thread, s", "Two, s", "Speed-up"),
        *("Peak, MB", "Growth of time", "Of memory"),
    )
    before, verdicts = None, []
    with built("cmd/pounet") as folder:
        for parts in PARTS:
            one, _ = measure(folder / "pounet", parts, 1)
            two, error = measure(folder / "pounet", parts, 2)
            speed_up = one.seconds / two.seconds
            # In a small solve, starting the program takes much of the time.
            judged = [(speed_up, speed_up >= LEAST_SPEED_UP or parts < PARTS[-1])]
            if before:
                slower, larger = (a / b for a, b in zip(two, before, strict=True))
                judged += [(slower, slower <= MOST_TIME), (larger, larger <= MOST_MEMORY)]
            cells = [times(*verdict) for verdict in judged] + ["", ""]
            row(
                *(f"{parts:,}", f"{parts * TERMS:,}", f"{error:.0e}"),
                *(f"{one.seconds:.2f}", f"{two.seconds:.2f}", cells[0]),
                *(f"{two.megabytes:,.0f}", *cells[1:3]),
            )
            before, verdicts = two, verdicts + [holds for _, holds in judged]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
