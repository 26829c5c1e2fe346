"""Time the automatic fit beside its peers, and print Markdown tables.

Run it on Linux, with jax, optax, scipy and scikit-learn installed:

    python bench/fit.py [--real FOLDER] [waves] [franke] [real] [evaluation]

FOLDER holds a folder for each real case, with train.csv.gz, test.csv.gz and a
case.json that gives its "group" and "outputs"; without it that table is left
out. Both sides get all the cores that this process may use, but for evaluation,
where the peer can use only one. Neither side's time includes reading files, and
JAX's does not include compiling. Errors are RMS at unseen points, over the
standard deviation, for the worst output.
"""

import json
import multiprocessing
import os
import subprocess
import time
import timeit
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from harness import Floats, built, command_line, heading, row

# isort: split
import numpy as np
from scipy.interpolate import RBFInterpolator, RectBivariateSpline
from threadpoolctl import threadpool_limits

TABLES = ("waves", "franke", "real", "evaluation")
PAPER_EPOCHS, TIMED_EPOCHS = 2000, 20
# A Gaussian process is stopped once it has taken this many times our time.
PATIENCE = 3


@dataclass(frozen=True)
class Case:
    """Samples, and unseen points with their true values; all by rows."""

    x: Floats
    y: Floats
    points: Floats
    truth: Floats

    def error(self, predicted: Floats) -> float:
        misses = predicted.reshape(self.truth.shape) - self.truth
        return float(np.max(np.sqrt(np.mean(misses**2, 0)) / self.truth.std(0)))


@dataclass(frozen=True)
class Timing:
    fitting: float
    predicting: float
    coefficients: int
    error: float

    @property
    def total(self) -> float:
        return self.fitting + self.predicting


@dataclass(frozen=True)
class Pounet:
    """The built timing program, in its scratch folder."""

    folder: Path

    def time(
        self, case: Case, repeats: int = 3, tolerance: float = 0, threads: int = 0
    ) -> Timing:
        case.x.T.tofile(self.folder / "x")
        case.y.T.tofile(self.folder / "y")
        case.points.tofile(self.folder / "points")
        flags = {"inputs": case.x.shape[1], "repeats": repeats, "tol": tolerance}
        command = [
            str(self.folder / "fit_go"),
            *(f"-{k}={v}" for k, v in flags.items()),
        ]
        environment = os.environ | ({"GOMAXPROCS": str(threads)} if threads else {})
        output = subprocess.check_output([*command, str(self.folder)], env=environment)
        fitting, predicting, size = output.split()
        error = case.error(np.fromfile(self.folder / "predicted"))
        return Timing(float(fitting), float(predicting), int(size), error)

    def match(self, case: Case, error: float, threads: int = 0) -> Timing:
        """Time a fit whose true error is at most the given one."""
        for halvings in range(4):
            timing = self.time(case, tolerance=error / 2**halvings, threads=threads)
            if timing.error <= error:
                break
        return timing


def at_equal_error(ratio: float, ours: Timing, error: float) -> str:
    return f"{ratio:.1f}x" + ("" if ours.error <= error else ", but less accurate")


def franke(points: Floats) -> Floats:
    x, y = 9 * points[:, :1], 9 * points[:, 1:]
    return np.asarray(
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def compare_waves(ours: Pounet) -> None:
    import lsgd_jax  # Only here: its threads would disturb the other tables.

    peer = f"JAX, s ({TIMED_EPOCHS} epochs timed, scaled to {PAPER_EPOCHS})"
    heading("Wave", "Pieces", "pounet, ms", "Its error", peer, "Speed-up")
    for degree, name in ((1, "triangle"), (2, "quadratic")):
        for p in range(1, 6):
            seen, unseen = (lsgd_jax.wave(p, degree, seed=seed) for seed in (0, 1))
            case = Case(seen.x, seen.y[:, None], unseen.x, unseen.y[:, None])
            timing = ours.time(case, repeats=7)
            run = lsgd_jax.compile_lsgd(seen, TIMED_EPOCHS, "geqrf")
            timed = np.inf
            for limit in (None, 1):  # OpenBLAS's threads can slow a small problem.
                with threadpool_limits(limit):
                    timed = min(timed, *timeit.repeat(run, number=1, repeat=2))
            theirs = timed * PAPER_EPOCHS / TIMED_EPOCHS
            cells = f"{timing.fitting * 1e3:.1f}", f"{timing.error:.0e}"
            row(name, 2**p, *cells, f"{theirs:.2f}", f"{theirs / timing.fitting:.0f}x")


def compare_franke(ours: Pounet) -> None:
    heading(
        "Franke's function, scattered: fit, and predict 2000 points",
        *("RBFInterpolator, s", "Its error", "pounet, s", "Its error", "Speed-up"),
    )
    # With all 10,000 points for neighbours, the peer takes minutes.
    for rows, neighbours in ((10_000, 50), (10_000, 100), (3000, None)):
        rng = np.random.default_rng(0)
        x, points = rng.random((rows, 2)), rng.random((2000, 2))
        case = Case(x, franke(x), points, franke(points))
        theirs = np.inf
        for _ in range(3 if neighbours else 1):
            start = time.perf_counter()
            peer = RBFInterpolator(x, case.y, neighbors=neighbours, kernel="quintic")
            predicted = peer(points)
            theirs = min(theirs, time.perf_counter() - start)
        error = case.error(predicted)
        timing = ours.match(case, error)
        row(
            f"{rows} points; quintic, {neighbours or 'all'} neighbours",
            *(f"{theirs:.2f}", f"{error:.1e}", f"{timing.total:.3f}"),
            *(
                f"{timing.error:.1e}",
                at_equal_error(theirs / timing.total, timing, error),
            ),
        )


def gaussian_process(case: Case, pipe: Connection) -> None:
    """Say when the work starts, and then send the error of one process per output."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    warnings.simplefilter("ignore")
    centre, unit = case.x.mean(0), case.x.std(0)
    shape = kernels.Matern(np.ones(len(unit)), nu=2.5)
    kernel = kernels.ConstantKernel() * shape + kernels.WhiteKernel(1e-2, (1e-10, 1))
    pipe.send(None)
    predicted = [
        GaussianProcessRegressor(kernel, normalize_y=True)
        .fit((case.x - centre) / unit, y)
        .predict((case.points - centre) / unit)
        for y in case.y.T
    ]
    pipe.send(case.error(np.column_stack(predicted)))


def time_gaussian_process(case: Case, limit: float) -> tuple[float, float | None]:
    """Return the seconds taken, and the error if it finished within the limit."""
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    process = context.Process(target=gaussian_process, args=(case, there))
    process.start()
    there.close()
    here.recv()
    start = time.perf_counter()
    error = here.recv() if here.poll(limit) else None
    seconds = time.perf_counter() - start
    process.kill()
    process.join()
    return seconds, error


def compare_real(ours: Pounet, folder: Path) -> None:
    heading(
        *("Real data: fit and predict", "Rows", "pounet, s", "Its error"),
        *("Gaussian process, s", "Its error", "Speed-up"),
    )
    totals, cut_short = np.zeros(2), False
    for path in sorted(folder.glob("*/case.json")):
        about = json.loads(path.read_text())
        if about["group"] != "real":
            continue
        train, test = (
            np.loadtxt(path.with_name(f"{name}.csv.gz"), delimiter=",", skiprows=1)
            for name in ("train", "test")
        )
        d = train.shape[1] - len(about["outputs"])
        case = Case(train[:, :d], train[:, d:], test[:, :d], test[:, d:])
        timing = ours.time(case, repeats=1)
        theirs, error = time_gaussian_process(case, max(2, PATIENCE * timing.total))
        totals += timing.total, theirs
        cut_short |= error is None
        over = "over " if error is None else ""
        row(
            *(path.parent.name, len(train), f"{timing.total:.2f}"),
            *(f"{timing.error:.2e}", f"{over}{theirs:.1f}"),
            "stopped" if error is None else f"{error:.2e}",
            f"{over}{theirs / timing.total:.1f}x",
        )
    over = "over " if cut_short else ""
    speed_up = f"{over}{totals[1] / totals[0]:.1f}x"
    row("all", "", f"{totals[0]:.1f}", "", f"{over}{totals[1]:.1f}", "", speed_up)


def compare_evaluation(ours: Pounet) -> None:
    points = np.random.default_rng(0).random((1_000_000, 2))
    heading(
        "Franke's function on a grid: a million scattered points, one thread",
        *("RectBivariateSpline, ns", "Its error", "pounet, ns", "Its error"),
        *("Coefficients", "Speed-up"),
    )
    for levels, degree in ((50, 3), (200, 3), (200, 5)):
        axis = np.linspace(0, 1, levels)
        x = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1).reshape(-1, 2)
        case = Case(x, franke(x), points, franke(points))
        table = case.y.reshape(levels, levels)
        spline = RectBivariateSpline(axis, axis, table, kx=degree, ky=degree)
        timer = timeit.Timer(
            "ev(*xy)", globals={"ev": spline.ev, "xy": points.T.copy()}
        )
        theirs, error = min(timer.repeat(3, 1)), case.error(spline.ev(*points.T))
        timing, nanoseconds = ours.match(case, error, threads=1), 1e9 / len(points)
        row(
            f"{levels} x {levels}, degree {degree}",
            *(f"{theirs * nanoseconds:.0f}", f"{error:.1e}"),
            *(f"{timing.predicting * nanoseconds:.0f}", f"{timing.error:.1e}"),
            timing.coefficients,
            at_equal_error(theirs / timing.predicting, timing, error),
        )


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("tables", nargs="*", choices=TABLES, help="default: all")
    parser.add_argument("--real", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    tables = arguments.tables or TABLES
    if arguments.real and not any(arguments.real.glob("*/case.json")):
        parser.error(f"{arguments.real} holds no cases")
    with built("bench/fit_go") as folder:
        ours = Pounet(folder)
        if "franke" in tables:
            compare_franke(ours)
        if "evaluation" in tables:
            compare_evaluation(ours)
        if "real" in tables and arguments.real:
            compare_real(ours, arguments.real)
        if "waves" in tables:
            compare_waves(ours)


if __name__ == "__main__":
    main()
