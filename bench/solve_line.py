"""Time problems in one coordinate beside SciPy's solve_ivp and solve_bvp.

SciPy has its fastest method for each, the loosest tolerance that reaches the
error, and exact Jacobians for solve_bvp. Like pounet, it returns a function.
"""

from collections.abc import Callable, Sequence
from functools import partial

import truths
import versus
from harness import Floats
from versus import Case, Sample, Solution

# isort: split
import numpy as np
from scipy.integrate import solve_bvp, solve_ivp
from scipy.optimize import newton

Slope = Callable[[float, Floats], Sequence[float]]


def sample(f: Callable[[Floats], Floats], edges: Floats) -> Sample:
    x = (edges[1:] + edges[:-1]) / 2
    return Sample(x[:, None], f(x).T, np.diff(edges))


def integrate(
    slope: Slope, start: Sequence[float], end: float, method: str, tol: float
) -> Callable[[Floats], Floats]:
    done = solve_ivp(
        slope, (0, end), start, method, dense_output=True, rtol=tol, atol=tol
    )
    return lambda t: np.asarray(done.sol(t))


def initial_value(
    slope: Slope, start: Sequence[float], end: float, method: str, tol: float
) -> Solution:
    f = integrate(slope, start, end, method, tol)
    return partial(sample, f, np.linspace(0, end, 2001))


def damped(_: float, u: Floats) -> Sequence[float]:
    return u[1], -4 * u[1] - 3600 * u[0]


def hunt(_: float, u: Floats) -> Sequence[float]:
    r, p = u
    return 2 * r - 0.04 * r * p, 0.02 * r * p - 1.06 * p


def hiemenz(_: float, g: Floats) -> Sequence[float]:
    return g[1], g[2], g[1] ** 2 - 1 - g[0] * g[2]


def long_oscillator(method: str, tol: float) -> Solution:
    left, right = (
        integrate(lambda _, y: (y[1], -2 * y[0]), (1, 0), end, method, tol)
        for end in (-300, 300)
    )

    def f(x: Floats) -> Floats:
        return np.hstack([left(x[x < 0]), right(x[x >= 0])])

    return partial(sample, f, np.linspace(-300, 300, 4001))


def boundary_layer(nodes: int, tol: float) -> Solution:
    """Start from a mesh that is graded into the layer, which pounet has to find."""
    mesh = np.append(1 - np.geomspace(1, 1e-7, nodes), 1)
    jacobian = np.array([[0, 1e6], [0, 1e6]])[:, :, None]
    done = solve_bvp(
        lambda _, u: np.array([1e6 * u[1], 1e6 * u[1] - 1]),
        lambda a, b: np.array([a[0], b[0]]),
        *(mesh, np.zeros((2, len(mesh)))),
        fun_jac=lambda x, _: jacobian.repeat(len(x), axis=2),
        tol=tol,
    )
    return partial(sample, done.sol, np.append(1 - np.geomspace(1, 1e-9, 2000), 1))


def stagnation_flow(nodes: int, tol: float) -> Solution:
    def jacobian(x: Floats, g: Floats) -> Floats:
        j = np.zeros((3, 3, len(x)))
        j[0, 1] = j[1, 2] = 1
        j[2] = -g[2], 2 * g[1], -g[0]
        return j

    x = np.linspace(0, 10, nodes)
    done = solve_bvp(
        hiemenz,
        lambda a, b: np.array([a[0], a[1], b[1] - 1]),
        *(x, np.array([x, np.ones(nodes), np.zeros(nodes)])),
        fun_jac=jacobian,
        tol=tol,
    )
    return partial(sample, done.sol, np.linspace(0, 10, 2001))


converged = partial(integrate, end=10, method="DOP853", tol=3e-14)


def true_hunt(t: Floats) -> Floats:
    return converged(hunt, (100, 15))(t).T


def true_stagnation_flow(x: Floats) -> Floats:
    """Shoot for the shear at the wall."""

    def miss(shear: float) -> float:
        return float(converged(hiemenz, (0, 0, shear))(np.array(10.0))[1]) - 1

    return np.asarray(converged(hiemenz, (0, 0, newton(miss, 1.2326, tol=1e-13)))(x)[0])


oscillator = partial(initial_value, damped, (1, 0), 1)
lotka_volterra = partial(initial_value, hunt, (100, 15), 10)

CASES = [
    Case(
        "oscillator",
        1e-10,
        truths.oscillator,
        partial(oscillator, method="LSODA", tol=3e-12),
    ),
    Case(
        "long-oscillator",
        1e-8,
        truths.long_oscillator,
        partial(long_oscillator, method="LSODA", tol=1e-11),
    ),
    Case(
        "lotka-volterra",
        1e-9,
        true_hunt,
        partial(lotka_volterra, method="LSODA", tol=1e-10),
    ),
    Case(
        "boundary-layer",
        1e-8,
        truths.boundary_layer,
        partial(boundary_layer, nodes=130, tol=1),
    ),
    Case(
        "stagnation-flow",
        1e-9,
        true_stagnation_flow,
        partial(stagnation_flow, nodes=60, tol=1e-6),
    ),
]

if __name__ == "__main__":
    versus.main(__doc__, "SciPy", CASES, total=True)
