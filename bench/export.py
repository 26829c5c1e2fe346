"""Time exported C against single-point calls in Go, and print a Markdown table.

Run it with gcc and NumPy installed: python bench/export.py [MODEL.pou ...]

With no models given, it trains one of each common kind. Both sides take the
same points in the domain, one call for each, and the fastest pass counts.
"""

import ctypes
import io
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Floats, built, command_line, heading, row

# isort: split
import numpy as np

POINTS = 200
PASSES = 15

# The loops are compiled apart from the model, so that no call is inlined.
LOOPS = """
void model_eval(const double *, double *);
void model_gradient(const double *, double *, double *);
void run(int count, int inputs, int outputs, double *x, double *y, double *g) {
    for (int i = 0; i < count; i++, x += inputs, y += outputs)
        if (g) model_gradient(x, y, g + i * inputs * outputs); else model_eval(x, y);
}
"""

HOLE = """
unknowns = ["u"]
equations = ["lap(u) = -1"]
conditions = ["u = 0 on boundary"]
shape = "box - hole"
shapes = { hole = "ball([0.3, 0.2], 0.3)" }
domain = { x = [-1, 1], y = [-1, 1] }
"""

BURGERS = """
unknowns = ["u"]
equations = ["u_t + u*u_x = 0.01/pi*u_xx"]
conditions = ["u = -sin(pi*x) at t = 0", "u = 0 on boundary"]
domain = { x = [-1, 1], t = [0, 1] }
"""


def output(*command: str | Path, given: bytes = b"") -> bytes:
    """Run a command, and return its standard output."""
    done = subprocess.run(command, input=given, capture_output=True, check=True)
    return done.stdout


def as_csv(table: Floats) -> bytes:
    """Return a table as text that reads back exactly."""
    text = io.BytesIO()
    np.savetxt(text, table, delimiter=",")
    return text.getvalue()


def train(pounet: Path, folder: Path) -> Iterator[Path]:
    """Yield a model file for each case."""
    random = np.random.default_rng(1)
    x, wide = random.random((5000, 2)), random.random((600, 6))
    rough = np.abs(wide - 0.4).prod(axis=1) ** 0.3 + np.sin(5 * wide[:, 0] * wide[:, 1])
    smooth = np.column_stack([x, np.exp(-20 * ((x - 0.3) ** 2).sum(axis=1))])
    fits = {
        "smooth, 2 inputs": (smooth, ""),
        "rough, 6 inputs": (np.column_stack([wide, rough]), ""),
        "ResNet partition": (smooth, "--partition resnet --parts 8 --epochs 20"),
        "MLP, 4 x 64": (smooth, "--model mlp --width 64 --depth 4 --epochs 20"),
    }
    for name, (table, flags) in fits.items():
        model = folder / f"{name}.pou"
        output(pounet, "fit", "-", *flags.split(), "-o", model, given=as_csv(table))
        yield model
    for name, text, flags in [
        ("Burgers", BURGERS, "--tol 1e-4"),
        ("hole, hard constraints", HOLE, "--tol 1e-3 --constraints hard"),
    ]:
        problem, model = folder / "problem.toml", folder / f"{name}.pou"
        problem.write_text(text)
        output(pounet, "solve", problem, *flags.split(), "-o", model)
        yield model


def choose_points(pounet: Path, model: Path) -> tuple[Floats, Floats, Floats, int]:
    """Return points in the domain, their values and gradients, and the model's size."""
    info = json.loads(output(pounet, "info", model, "--json"))
    low, high = np.array(info["ranges"]).T
    x = np.random.default_rng(2).uniform(low, high, (4 * POINTS, len(low)))
    text = output(pounet, "predict", model, "-", "--gradient", given=as_csv(x))
    table = np.genfromtxt(io.BytesIO(text), delimiter=",", skip_header=1)
    inside = np.flatnonzero(np.isfinite(table).all(axis=1))[:POINTS]
    y, gradient = np.hsplit(table[inside], [len(info["outputs"])])
    return x[inside], y, gradient, info["coefficients"]


def gap(got: Floats, want: Floats) -> float:
    """Return the largest difference, over the largest entry."""
    return float(np.abs(got - want).max() / np.abs(want).max())


def measure(folder: Path, model: Path, flags: list[str]) -> None:
    """Print one row of the table."""
    x, want_y, want_gradient, size = choose_points(folder / "pounet", model)
    source, library = folder / "model.c", folder / f"{time.monotonic_ns()}.so"
    output(folder / "pounet", "export", model, "--to", "c", "-o", source)
    start = time.perf_counter()
    files = [source, folder / "loops.c"]
    output("gcc", *flags, "-shared", "-fPIC", *files, "-lm", "-o", library)
    cells = [model.stem, str(size), f"{time.perf_counter() - start:.1f}"]

    run = ctypes.CDLL(str(library)).run
    y, gradient = np.empty(want_y.shape), np.empty(want_gradient.shape)
    go = output(folder / "export_go", model, given=x.tobytes()).split()
    for room, in_go in zip([None, gradient.ctypes], map(float, go), strict=True):
        times = []
        for _ in range(PASSES):
            start = time.perf_counter()
            run(*x.shape, y.shape[1], x.ctypes, y.ctypes, room)
            times.append((time.perf_counter() - start) * 1e9 / len(x))
        cells += [f"{min(times):.0f}", f"{min(times) / in_go:.2f}"]
    cells += [f"{gap(y, want_y):.0e}", f"{gap(gradient, want_gradient):.0e}"]
    row(*cells)


def main() -> None:
    """Print the table."""
    parser = command_line(__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--cflags", default="-O2")
    arguments = parser.parse_args()
    heading(
        *("Model", "Coefficients", "Compile, s", "Value, ns", "C / Go"),
        *("Gradient, ns", "C / Go", "Gap in value", "Gap in gradient"),
    )
    with built("cmd/pounet", "bench/export_go") as folder:
        (folder / "loops.c").write_text(LOOPS)
        for model in arguments.models or train(folder / "pounet", folder):
            measure(folder, model, arguments.cflags.split())


if __name__ == "__main__":
    main()
