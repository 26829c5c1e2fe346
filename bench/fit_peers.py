"""What a Python user would fit with. Each peer fits the data and predicts the unseen points."""

import math
import warnings
from itertools import combinations_with_replacement

import numpy as np
from scipy import interpolate, linalg
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from smt.surrogate_models import KRG

from fit_problems import Data
from harness import Floats
from versus import Peer, settings

# The search leaves out dense methods beyond these sizes, where they take many seconds.
DENSE_ROWS, RADIAL_ROWS, KRIGING_ROWS, DESIGN_ENTRIES = 5000, 3000, 500, 2e7


def scaled(data: Data) -> tuple[Floats, Floats]:
    """Return the samples' inputs and the unseen points, in [-1, 1], with logarithms for decades."""
    both = np.vstack([data.x, data.points])
    for column in both.T:
        if column.min() > 0 and np.median(column) < column.max() / 10:
            np.log(column, out=column)
    both = 2 * (both - both.min(0)) / np.ptp(both, axis=0) - 1
    return both[: len(data.x)], both[len(data.x) :]


def grid_spline(data: Data, degree: int) -> Floats:
    table, knots = data.y.reshape(*map(len, data.axes), -1), []
    degrees = tuple(min(degree, len(levels) - 2) for levels in data.axes)
    for axis, levels in enumerate(data.axes):
        spline = interpolate.make_interp_spline(levels, table, degrees[axis], axis=axis)
        table = np.moveaxis(spline.c, 0, axis)
        knots.append(spline.t)
    return np.asarray(interpolate.NdBSpline(tuple(knots), table, degrees)(data.points))


def smoothing_spline(data: Data, slack: float) -> Floats:
    """Place knots until the residual is the noise, as second differences show it."""
    variance = (1.4826 * np.median(np.abs(np.diff(data.y, 2, axis=0)))) ** 2 / 6
    spline = interpolate.splrep(data.x[:, 0], data.y[:, 0], s=slack * variance * len(data.x))
    return np.asarray(interpolate.splev(data.points[:, 0], spline))


def rational(data: Data, terms: int) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # That it stopped at this many terms.
        fits = [interpolate.AAA(data.x[:, 0], y, max_terms=terms) for y in data.y.T]
    return np.column_stack([f(data.points[:, 0]) for f in fits])


def triangles(data: Data) -> Floats:
    x, points = scaled(data)
    values = interpolate.CloughTocher2DInterpolator(x, data.y)(points)
    beyond = np.isnan(values[:, 0])
    values[beyond] = interpolate.NearestNDInterpolator(x, data.y)(points[beyond])
    return np.asarray(values)


def radial(data: Data, kernel: str, neighbors: int | None, smoothing: float = 0) -> Floats:
    x, points = scaled(data)
    return np.asarray(interpolate.RBFInterpolator(x, data.y, neighbors, smoothing, kernel)(points))


def polynomial(data: Data, degree: int) -> Floats:
    def design(x: Floats) -> Floats:
        tables = [np.polynomial.legendre.legvander(column, degree) for column in x.T]
        return np.asarray(math.prod(t[:, p] for t, p in zip(tables, powers, strict=True)))

    inputs = data.x.shape[1]
    terms = combinations_with_replacement(range(inputs + 1), degree)
    powers = np.array([np.bincount(term, minlength=inputs + 1)[1:] for term in terms]).T
    seen, unseen = map(design, scaled(data))
    return np.asarray(unseen @ linalg.lstsq(seen, data.y, lapack_driver="gelsy")[0])


def gaussian_process(data: Data, nu: float, tuned_on: int | None = None) -> Floats:
    """Tune a Matern kernel for each output on some of the rows, and then use them all."""
    x, points = scaled(data)
    shape = kernels.Matern(np.ones(x.shape[1]), nu=nu)
    kernel = kernels.ConstantKernel() * shape + kernels.WhiteKernel(1e-2, (1e-10, 1))
    some = np.random.default_rng(0).permutation(len(x))[:tuned_on]

    def predict(y: Floats) -> Floats:
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[some], y[some])
        if len(some) < len(x):
            process.set_params(kernel=process.kernel_, optimizer=None).fit(x, y)
        return np.asarray(process.predict(points))

    with warnings.catch_warnings(action="ignore"):  # That a length reached its bound.
        return np.column_stack([predict(y) for y in data.y.T])


def kriging(data: Data, corr: str) -> Floats:
    x, points = scaled(data)
    model = KRG(corr=corr, n_start=1, print_global=False)
    model.set_training_values(x, data.y)
    model.train()
    return np.asarray(model.predict_values(points))


def suited(data: Data) -> list[Peer[Floats]]:
    """Return every peer and setting that applies to data of this form."""
    (rows, inputs), noisy, dense = (data.x.shape, data.observed is not None, len(data.x) <= DENSE_ROWS)
    degrees = [
        degree
        for degree in (2, 3, 4, 6, 8, 11, 15, 20, 30, 40)
        if math.comb(degree + inputs, inputs) <= min(rows / 2, DESIGN_ENTRIES / rows)
    ]
    peers = settings("Legendre `lstsq`", polynomial, data, degree=degrees)
    if data.axes:
        peers += settings("`make_interp_spline`", grid_spline, data, degree=[1, 3, 5, 7, 9])
    if inputs == 1 and noisy:
        peers += settings("`splrep`", smoothing_spline, data, slack=[1.2, 1.1, 1.05, 1, 0.95, 0.9])
    if inputs == 1 and not noisy and dense:
        peers += settings("`AAA`", rational, data, terms=[10, 20, 40])
    if inputs == 2:
        peers += settings("`CloughTocher2DInterpolator`", triangles, data)
    if inputs > 1:
        peers += settings(
            "`RBFInterpolator`",
            radial,
            data,
            kernel=["linear", "thin_plate_spline", "quintic"],
            smoothing=[0.01, 0.1, 1] if noisy else [0],
            neighbors=[15, 30, 60, 120] + [None] * (rows <= RADIAL_ROWS),
        )
    if dense:
        name = "scikit-learn's Gaussian process"
        peers += settings(name, gaussian_process, data, nu=[2.5, math.inf], tuned_on=[150, 400])
    if rows <= KRIGING_ROWS:
        peers += settings("smt's `KRG`", kriging, data, corr=["squar_exp"])
    return peers
