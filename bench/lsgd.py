"""Time an LSGD epoch in pounet and in compiled JAX, and print a Markdown table.

Run it on Linux, with jax, optax and scipy installed: python bench/lsgd.py

Both sides work in float64 and are held to the same cores. JAX's compilation is
not counted, and it gets the fastest of three LAPACK drivers. Our time includes
setting up, and covers the paper's whole run, as our epoch's cost varies with
the network's kinks; JAX's does not, so its runs are shorter.
"""

import argparse
import os
import subprocess
import sys
import timeit

from harness import built, command_line, heading, row

PEER_EPOCHS = 30

# Each case's description, and the epochs that we run.
CASES = {
    "wave": ("ResNet 8 x 64, N = 16, m = 2, 2000 points of a wave", 2000),
    "cross": ("RBF, N = 16, m = 4, 1001 points of the cross", 100),
    "sheet": ("As the wave, with a second input", 100),
}


def time_peer(case: str, repeats: int) -> None:
    """Print the seconds of an epoch with JAX's fastest driver, and its name."""
    import lsgd_jax  # Only here: JAX counts its cores when it is imported.

    if case == "cross":
        problem = lsgd_jax.cross()
    else:
        problem = lsgd_jax.wave(4, 2, inputs=2 if case == "sheet" else 1)
    times = []
    for solver in lsgd_jax.SOLVERS:
        run = lsgd_jax.compile_lsgd(problem, PEER_EPOCHS, solver)
        times.append((min(timeit.repeat(run, number=1, repeat=repeats)), solver))
    seconds, solver = min(times)
    print(seconds / PEER_EPOCHS, solver)


def measure(command: list[str], threads: int, blas_threads: int) -> tuple[float, str]:
    """Run a timing command on some cores, and return the two things it prints."""
    cores = sorted(os.sched_getaffinity(0))[:threads]
    environment = dict(os.environ, OPENBLAS_NUM_THREADS=str(blas_threads))
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
    seconds, note = subprocess.check_output(pinned, env=environment, text=True).split()
    return float(seconds), note


def compare(program: str, case: str, threads: int, repeats: int) -> None:
    """Print one row of the table."""
    description, epochs = CASES[case]
    flags = [f"-case={case}", f"-epochs={epochs}", f"-threads={threads}"]
    ours, _ = measure([program, *flags, f"-repeats={repeats}"], threads, 1)
    peer = [sys.executable, "-B", __file__, f"--peer={case}", f"--repeats={repeats}"]
    # OpenBLAS's threads can slow a small problem, so JAX may also do without them.
    theirs, driver = min(measure(peer, threads, blas) for blas in {1, threads})
    times = f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f} ({driver})"
    row(description, threads, *times, f"{theirs / ours:.1f}x")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--peer", choices=CASES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        time_peer(arguments.peer, arguments.repeats)
        return
    with built("bench/lsgd_go") as folder:
        heading("LSGD epoch", "Threads", "pounet, ms", "JAX, ms", "Speed-up")
        for case in CASES:
            for threads in sorted({1, len(os.sched_getaffinity(0))}):
                compare(str(folder / "lsgd_go"), case, threads, arguments.repeats)


if __name__ == "__main__":
    main()
