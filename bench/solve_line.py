"""Equations in one coordinate, beside SciPy's solve_ivp and solve_bvp.

Like pounet, SciPy returns a function. solve_bvp is given exact Jacobians.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import cos, exp, pi, sin

import numpy as np
from scipy.integrate import solve_bvp, solve_ivp
from scipy.optimize import newton

import meshes
import truths
from harness import Floats, Sample
from versus import Equation, Peer, Solution, by_name, settings

Slope = Callable[[float, Floats], Sequence[float]]


METHODS = ["LSODA", "DOP853", "Radau"]
TOLERANCES = [float(f"{m}e-{k}") for k in range(2, 14) for m in (3, 1)]


def sample(f: Callable[[Floats], Floats], edges: Floats) -> Sample:
    x = (edges[1:] + edges[:-1]) / 2
    return Sample(x[:, None], f(x).T, np.diff(edges))


def integrate(
    slope: Slope, start: Sequence[float], end: float, method: str = "DOP853", tol: float = 3e-14
) -> Callable[[Floats], Floats]:
    done = solve_ivp(slope, (0, end), start, method, dense_output=True, rtol=tol, atol=tol)
    return lambda t: np.asarray(done.sol(t))


def initial_value(
    name: str, goal: float, slope: Slope, start: Sequence[float], end: float, unknowns: int
) -> Equation:
    """The unknowns come first in the state. The truth is an integration to round-off."""

    def solve(method: str, tol: float) -> Solution:
        f = integrate(slope, start, end, method, tol)
        return partial(sample, f, np.linspace(0, end, 2001))

    peers = settings("`solve_ivp`", solve, method=METHODS, tol=TOLERANCES)
    return Equation(name, goal, lambda t: integrate(slope, start, end)(t)[:unknowns].T, peers)


def boundary_value(solve: Callable[..., Solution], nodes: list[int]) -> list[Peer[Solution]]:
    return settings("`solve_bvp`", solve, nodes=nodes, tol=[10.0**-k for k in range(10)])


def damped(_: float, u: Floats) -> Sequence[float]:
    return u[1], -4 * u[1] - 3600 * u[0]


def hunt(_: float, u: Floats) -> Sequence[float]:
    r, p = u
    return 2 * r - 0.04 * r * p, 0.02 * r * p - 1.06 * p


def van_der_pol(_: float, u: Floats) -> Sequence[float]:
    x, speed = u.tolist()
    return speed, 100 * (1 - x * x) * speed - x


def neuron(_: float, u: Floats) -> Sequence[float]:
    v, m, h, n = u.tolist()
    return (
        10 - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.4),
        0.1 * (v + 40) / (1 - exp(-(v + 40) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m,
        0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10)),
        0.01 * (v + 55) / (1 - exp(-(v + 55) / 10)) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n,
    )


def double_pendulum(_: float, u: Floats) -> Sequence[float]:
    a, b, da, db = u.tolist()
    c, s = cos(a - b), sin(a - b)
    upper, lower = -db * db * s - 2 * 9.81 * sin(a), da * da * s - 9.81 * sin(b)
    return (da, db, (upper - c * lower) / (2 - c * c), (2 * lower - c * upper) / (2 - c * c))


def rectifier(t: float, u: Floats) -> Sequence[float]:
    v = float(u[0])
    forward = min((5 * sin(100 * pi * t) - v) / 0.05, 100)  # A trial step could overflow.
    return [1e-5 * (exp(forward) - 1) - 10 * v]


def bent(_: float, u: Floats) -> Sequence[float]:
    """The elastica's angle, place and curvature."""
    return u[3], np.cos(u[0]), np.sin(u[0]), -10 * np.cos(u[0])


def hiemenz(_: float, g: Floats) -> Sequence[float]:
    return g[1], g[2], g[1] ** 2 - 1 - g[0] * g[2]


def long_oscillator(method: str, tol: float) -> Solution:
    left, right = (integrate(lambda _, y: (y[1], -2 * y[0]), (1, 0), end, method, tol) for end in (-300, 300))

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
        mesh,
        np.zeros((2, len(mesh))),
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
        x,
        np.array([x, np.ones(nodes), np.zeros(nodes)]),
        fun_jac=jacobian,
        tol=tol,
    )
    return partial(sample, done.sol, np.linspace(0, 10, 2001))


def double_layer(nodes: int, tol: float) -> Solution:
    """Work in Debye lengths and thermal voltages, on a mesh that is graded to the electrode."""
    volts, metres = truths.THERMAL_VOLTAGE, truths.DEBYE_LENGTH
    x, wall = 1e-7 / metres * meshes.graded(nodes - 1, 1000), 0.2 / volts
    done = solve_bvp(
        lambda _, u: np.array([u[1], np.sinh(u[0])]),
        lambda a, b: np.array([a[0] - wall, b[0]]),
        x,
        wall * np.exp(-x) * np.array([[1], [-1]]),
        fun_jac=lambda x, u: np.array([[0 * x, 0 * x + 1], [np.cosh(u[0]), 0 * x]]),
        tol=tol,
    )
    return partial(sample, lambda x: volts * done.sol(x / metres), 1e-7 * meshes.graded(2000, 1000))


def elastica(nodes: int, tol: float) -> Solution:
    def jacobian(s: Floats, u: Floats) -> Floats:
        j = np.zeros((4, 4, len(s)))
        j[0, 3] = 1
        j[1:, 0] = -np.sin(u[0]), np.cos(u[0]), 10 * np.sin(u[0])
        return j

    s = np.linspace(0, 1, nodes)
    done = solve_bvp(
        bent,
        lambda a, b: np.append(a[:3], b[3]),
        s,
        np.array([s, 0 * s, 0 * s, 0 * s + 1]),
        fun_jac=jacobian,
        tol=tol,
    )
    return partial(sample, done.sol, np.linspace(0, 1, 2001))


def shoot(
    slope: Slope, size: int, end: float, miss: Callable[[Floats], float], near: float
) -> Callable[[Floats], Floats]:
    """Start from zeros but for the state's last entry, which is set so that the end's miss is zero."""

    def path(last: float) -> Callable[[Floats], Floats]:
        return integrate(slope, [0] * (size - 1) + [last], end)

    return path(newton(lambda last: miss(path(last)(np.array(end))), near, tol=1e-13))


CASES = by_name(
    initial_value("oscillator", 1e-10, damped, (1, 0), 1, unknowns=1),
    Equation(
        "long-oscillator",
        1e-8,
        truths.long_oscillator,
        settings("`solve_ivp`", long_oscillator, method="LSODA", tol=1e-11),
    ),
    initial_value("lotka-volterra", 1e-9, hunt, (100, 15), 10, unknowns=2),
    Equation(
        "boundary-layer",
        1e-8,
        truths.boundary_layer,
        settings("`solve_bvp`", boundary_layer, nodes=130, tol=1),
    ),
    Equation(
        "stagnation-flow",
        1e-9,
        lambda x: shoot(hiemenz, 3, 10, lambda g: g[1] - 1, 1.2326)(x)[0],
        settings("`solve_bvp`", stagnation_flow, nodes=60, tol=1e-6),
    ),
    initial_value("van-der-pol", 1e-6, van_der_pol, (2, 0), 300, unknowns=1),
    initial_value("neuron", 1e-6, neuron, (-65, 0.05, 0.6, 0.32), 50, unknowns=4),
    initial_value("double-pendulum", 1e-6, double_pendulum, (2, 1.5, 0, 0), 8, unknowns=2),
    initial_value("rectifier", 1e-6, rectifier, (0,), 0.1, unknowns=1),
    Equation("double-layer", 1e-8, truths.double_layer, boundary_value(double_layer, [20, 50, 120, 300])),
    Equation(
        "elastica",
        1e-8,
        lambda s: shoot(bent, 4, 1, lambda u: u[3], 4.45)(s)[:3].T,
        boundary_value(elastica, [10, 20, 40, 80]),
    ),
)
