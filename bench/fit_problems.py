"""Samples of known functions, of kinds that engineers and scientists bring.

Each function here takes one array for each input.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ellipe, ellipk, ndtr

from harness import Floats

UNSEEN = 2000


@dataclass(frozen=True)
class Data:
    """Samples, and unseen points with their true values; all by rows."""

    x: Floats
    y: Floats
    points: Floats
    truth: Floats
    observed: Floats | None = None  # The truth with noise, if the samples have it.
    axes: tuple[Floats, ...] = ()  # The levels, if the samples are a grid.


@dataclass(frozen=True)
class Problem:
    """A function, each input's range, and how it is sampled.

    The size is a number of random points, or a grid's levels along each input. A range
    of more than two decades is sampled evenly in the logarithm.
    """

    function: Callable[..., Floats]
    ranges: list[tuple[float, float]]
    size: int | tuple[int, ...]
    noise: float = 0
    outliers: float = 0  # The share of rows whose noise is 20 times as large.

    def draw(self, unseen: int = UNSEEN) -> Data:
        rng = np.random.default_rng(0)

        def scattered(count: int) -> Floats:
            return np.column_stack([spread(rng.random(count), *r) for r in self.ranges])

        def observe(y: Floats) -> Floats:
            wild = rng.random(y.shape) < self.outliers
            return y + rng.normal(0, self.noise, y.shape) * np.where(wild, 20, 1)

        axes: tuple[Floats, ...] = ()
        if isinstance(self.size, int):
            x = scattered(self.size)
        else:
            levels = zip(self.size, self.ranges, strict=True)
            axes = tuple(spread(np.linspace(0, 1, n), *r) for n, r in levels)
            x = np.column_stack([a.ravel() for a in np.meshgrid(*axes, indexing="ij")])
        points = scattered(unseen)
        y, truth = (self.function(*p.T).reshape(len(p), -1) for p in (x, points))
        observed = observe(truth) if self.noise else None
        return Data(x, observe(y), points, truth, observed, axes)


def spread(share: Floats, low: float, high: float) -> Floats:
    if 0 < 100 * low < high:
        return np.asarray(low * (high / low) ** share)
    return low + (high - low) * share


def franke(x: Floats, y: Floats) -> Floats:
    x, y = 9 * x, 9 * y
    return np.asarray(
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def spectrum(shift: Floats) -> Floats:
    """Raman lines of unequal widths on a sloping background."""
    lines = ((520, 4, 1), (800, 25, 0.3), (1002, 3, 0.7), (1031, 6, 0.25), (1600, 12, 0.5))
    peaks = sum(height / (1 + ((shift - at) / width) ** 2) for at, width, height in lines)
    return np.asarray(peaks + 0.3 * np.exp(-shift / 900))


def response(hertz: Floats) -> Floats:
    """The real and imaginary frequency response of a structure with four modes."""
    modes = (12, 0.03, 1), (47, 0.02, -0.6), (180, 0.02, 0.4), (520, 0.04, 0.3)
    h = np.sum([a / (1 - (hertz / f) ** 2 + 2j * damping * hertz / f) for f, damping, a in modes], axis=0)
    return np.column_stack([h.real, h.imag])


def chirp(t: Floats) -> Floats:
    """The wave of two stars that spiral together at t = 1."""
    return np.asarray((1 - t) ** -0.25 * np.cos(400 * (1 - t) ** 0.625))


def transistor(gate: Floats, drain: Floats, kelvin: Floats) -> Floats:
    """The EKV model's drain current, from below threshold to saturation."""
    thermal, pinch = 8.617e-5 * kelvin, (gate - 0.45 + 1e-3 * (kelvin - 300)) / 1.3
    forward, reverse = (np.logaddexp(0, (pinch - v) / (2 * thermal)) ** 2 for v in (0, drain))
    return np.asarray(thermal**2 * (kelvin / 300) ** -1.5 * (forward - reverse) * (1 + drain / 10))


def option(spot: Floats, years: Floats, volatility: Floats | float, rate: Floats | float) -> Floats:
    """Black and Scholes's price of a call that is struck at 100."""
    width, strike = volatility * np.sqrt(years), 100 * np.exp(-rate * years)
    d = np.log(spot / strike) / width + width / 2
    return np.asarray(spot * ndtr(d) - strike * ndtr(d - width))


def wing(*inputs: Floats) -> Floats:
    """The weight of a light aircraft's wing: a product of powers of ten design variables."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = inputs
    cosine = np.cos(np.radians(sweep))
    size = 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    return np.asarray(size * shape + area * paint)


def terrain(east: Floats, north: Floats) -> Floats:
    """Heights with detail at every scale: waves whose size falls with their length."""
    rng = np.random.default_rng(1)
    k = np.geomspace(3, 600, 300)[:, None]
    heading, phase = rng.uniform(0, 2 * np.pi, (2, *k.shape))
    along = (np.cos(heading) * east + np.sin(heading) * north) / 5000
    return np.asarray(800 + 60 * np.sum(np.cos(k * along + phase) / k, axis=0))


def coil(r: Floats, z: Floats) -> Floats:
    """The radial and axial field just above a loop of wire of radius 1."""
    far, near = (1 + r) ** 2 + z**2, (1 - r) ** 2 + z**2
    k, e = ellipk(4 * r / far), ellipe(4 * r / far) / near
    radial, axial = z / r * ((1 + r**2 + z**2) * e - k), (1 - r**2 - z**2) * e + k
    return np.column_stack([radial, axial]) / np.sqrt(far)[:, None]


def friction(reynolds: Floats, roughness: Floats) -> Floats:
    """Moody's chart: Colebrook's implicit law, with a jump to laminar flow."""
    root = np.full(len(reynolds), 7.0)
    for _ in range(60):
        root = -2 * np.log10(roughness / 3.7 + 2.51 * root / reynolds)
    return np.where(reynolds < 2300, 64 / reynolds, root**-2)


def trimer(first: Floats, second: Floats, angle: Floats) -> Floats:
    """The energy of three atoms with Morse bonds: shallow wells beside steep walls."""
    third = np.sqrt(first**2 + second**2 - 2 * first * second * np.cos(angle))
    return np.asarray(sum((1 - np.exp(2 * (1 - r))) ** 2 for r in (first, second, third)))


def anemometer(speed: Floats, celsius: Floats) -> Floats:
    """A hot wire's voltage, by King's law."""
    return np.sqrt((1.4 + 0.9 * speed**0.45) * (220 - celsius) / 200)


def vortex(x: Floats, y: Floats, z: Floats) -> Floats:
    """The velocity round a strained vortex with a wavy core, as at a simulation's nodes."""
    dx, dy = x - 0.2 * np.sin(3 * z), y - 0.2 * np.cos(3 * z)
    swirl = -np.expm1(-(dx**2 + dy**2) / 0.04) / (dx**2 + dy**2)
    return np.column_stack([-dy * swirl - x / 2, dx * swirl - y / 2, z + swirl / 25])


WING_LOW = 150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025
WING_HIGH = 200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08

PROBLEMS = {
    "spectrum": Problem(spectrum, [(200, 1800)], (3200,), noise=0.01),
    "response": Problem(response, [(1, 1000)], (1200,)),
    "chirp": Problem(chirp, [(0, 0.995)], (16384,)),
    "transistor": Problem(transistor, [(0, 1.2), (0, 1.2), (230, 400)], (41, 41, 7)),
    "option": Problem(option, [(60, 140), (0.05, 2), (0.1, 0.5), (0, 0.08)], 4000),
    "wing": Problem(wing, list(zip(WING_LOW, WING_HIGH, strict=True)), 300),
    "terrain": Problem(terrain, [(0, 5000), (0, 5000)], 8000),
    "coil": Problem(coil, [(0, 2), (0.05, 1)], 5000),
    "friction": Problem(friction, [(600, 1e8), (1e-6, 0.05)], 3000),
    "trimer": Problem(trimer, [(0.7, 3), (0.7, 3), (0.9, np.pi)], 3000),
    "anemometer": Problem(anemometer, [(0.5, 40), (5, 45)], 1000, noise=0.005, outliers=0.02),
    "vortex": Problem(vortex, [(-1, 1)] * 3, 50_000),
}
