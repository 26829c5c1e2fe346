"""Time pounet's kernels beside OpenBLAS and NumPy, and print a Markdown table.

Needs Go, NumPy, SciPy and threadpoolctl. Both sides get the same shapes and
threads, and take turns; each time is the least seen. Operands that an operation
overwrites are restored outside the timing. The peer's times include Python's
call, which is most of the time of the smallest products.
"""

import math
import subprocess
import time
from collections.abc import Callable
from typing import NamedTuple

from harness import Floats, built, command_line, row

# isort: split
import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import threadpool_info, threadpool_limits

RNG = np.random.default_rng(1)


class Case(NamedTuple):
    """A product is (m x k)(k x n), with N for plain and T for transposed; in lstsq, k is the rank."""

    operation: str
    m: int
    n: int = 0
    k: int = 0

    def __str__(self) -> str:
        return self.operation + " " + "x".join(str(size) for size in self[1:] if size)


class Job(NamedTuple):
    """If run overwrites its operands, reset restores them."""

    run: Callable[[], object]
    reset: Callable[[], object] | None = None


FORMS = ("NN", "NT", "TN")
CASES = [
    *(Case(form, n, n, n) for n in (500, 1000, 2048) for form in FORMS),
    *(
        Case(form, m, n, n)
        for m, n in ((64, 8), (128, 32), (256, 64), (256, 128))
        for form in ("NN", "NT")
    ),
    *(Case("TN", n, n, k) for k, n in ((64, 8), (128, 32), (256, 64), (256, 128))),
    *(Case("TN", 300, n, 1500) for n in (8, 24, 64)),
    *(Case("NN", 1500, n, 300) for n in (8, 24, 64)),
    *(Case("gram", m, n) for m, n in ((2000, 48), (2000, 300), (2000, 1000))),
    *(Case(name, n) for name in ("cholesky", "inverse") for n in (200, 1000, 3000)),
    Case("whiten", 2000, 500),
    *(
        Case("qr", m, n)
        for m, n in ((2000, 48), (1001, 240), (4000, 200), (1000, 1000))
    ),
    *(Case("lstsq", 2000, n, n) for n in (4, 24, 48, 96)),
    Case("lstsq", 1001, 240, 140),
    Case("exp", 16384),
    Case("tanh", 16384),
]


def random(rows: int, cols: int) -> Floats:
    return RNG.standard_normal((cols, rows)).T


def positive_definite(n: int) -> Floats:
    a = random(n, n)
    np.fill_diagonal(a, 2 * n)
    return a


def on_copy(original: Floats, run: Callable[[Floats], object]) -> Job:
    work = original.copy(order="F")
    return Job(lambda: run(work), lambda: np.copyto(work, original))


def peer_jobs(case: Case) -> list[Job]:
    """Return the peer's ways to do a case, of which the fastest counts."""
    operation, m, n, k = case
    if operation in FORMS:
        trans_a, trans_b = (letter == "T" for letter in operation)
        a = random(k, m) if trans_a else random(m, k)
        b = random(n, k) if trans_b else random(k, n)
        c = random(m, n)
        return [Job(lambda: blas.dgemm(1.0, a, b, 0.0, c, trans_a, trans_b, True))]
    if operation == "gram":
        a, c = random(m, n), random(n, n)
        return [
            Job(
                lambda: blas.dsyrk(
                    1.0, a, 0.0, c, trans=True, lower=True, overwrite_c=True
                )
            )
        ]
    if operation == "cholesky":
        return [
            on_copy(
                positive_definite(m),
                lambda a: lapack.dpotrf(a, lower=True, clean=False, overwrite_a=True),
            )
        ]
    if operation == "inverse":
        factor = lapack.dpotrf(positive_definite(m), lower=True)[0]
        return [
            on_copy(factor, lambda a: lapack.dpotri(a, lower=True, overwrite_c=True))
        ]
    if operation == "whiten":
        factor = lapack.dpotrf(positive_definite(n), lower=True)[0]
        return [
            on_copy(
                random(m, n),
                lambda b: blas.dtrsm(
                    1.0, factor, b, side=1, lower=1, trans_a=1, overwrite_b=1
                ),
            )
        ]
    if operation == "qr":
        return [
            on_copy(
                random(m, n), lambda a: lapack.dgeqrf(a, lwork=64 * n, overwrite_a=True)
            ),
            on_copy(random(m, n), lambda a: lapack.dgeqrt(32, a, overwrite_a=True)),
        ]
    if operation == "lstsq":
        b, cutoff = random(m, 1), 1e-14
        work = int(lapack.dgelsy_lwork(m, n, 1, cutoff)[0])
        return [
            on_copy(
                random(m, k) @ random(k, n),
                lambda a: lapack.dgelsy(
                    a, b, np.zeros(n, np.int32), cutoff, work, overwrite_a=True
                ),
            )
        ]
    x, out, function = random(m, 1), random(m, 1), getattr(np, operation)
    return [Job(lambda: function(x, out))]


def best(job: Job, seconds: float) -> float:
    """Time a job as kernels_go does."""
    shortest = 1e-4
    least, calls, tries, begun = math.inf, 1, 0, time.perf_counter()
    while tries < 3 or time.perf_counter() - begun < seconds:
        if job.reset:
            job.reset()
        start = time.perf_counter()
        for _ in range(calls):
            job.run()
        took = time.perf_counter() - start
        least, tries = min(least, took / calls), tries + 1
        if not job.reset and took < shortest:
            calls *= 2
    return least


def compare(
    go: subprocess.Popen[str], case: Case, threads: int, rounds: int, seconds: float
) -> str:
    """Return the table's cells for one case and thread count."""
    assert go.stdin and go.stdout
    ours = theirs = math.inf
    with threadpool_limits(threads):
        jobs = peer_jobs(case)
        for _ in range(rounds):
            if threads > 1:
                # OpenBLAS's threads spin for a while after their last job.
                time.sleep(0.15)
            print(threads, seconds, *case, file=go.stdin, flush=True)
            ours = min(ours, float(go.stdout.readline()))
            theirs = min(theirs, *(best(job, seconds) for job in jobs))
    return f"{ours * 1e6:,.2f} | {theirs * 1e6:,.2f} | {theirs / ours:.2f}"


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument(
        "only", nargs="*", help="run only the cases whose names contain one of these"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument(
        "--rounds", type=int, default=3, help="turns that each side takes"
    )
    parser.add_argument("--seconds", type=float, default=0.1, help="length of a turn")
    args = parser.parse_args()

    for library in threadpool_info():
        if library["user_api"] == "blas":
            name = f"{library['internal_api']} {library['version']}"
            print(
                f"Peer: {name}, core {library.get('architecture')}; NumPy {np.__version__}."
            )
    print("Times are in µs. A ratio above 1 means that pounet is faster.\n")
    print("| Case |", *(f"pounet, threads={t} | peer | ratio |" for t in args.threads))
    print("|---|" + "--:|" * 3 * len(args.threads))
    pipe = subprocess.PIPE
    with (
        built("bench/kernels_go") as folder,
        subprocess.Popen(
            [folder / "kernels_go"], stdin=pipe, stdout=pipe, text=True
        ) as go,
    ):
        for case in CASES:
            if not args.only or any(part in str(case) for part in args.only):
                cells = (
                    compare(go, case, threads, args.rounds, args.seconds)
                    for threads in args.threads
                )
                row(case, *cells)


if __name__ == "__main__":
    main()
