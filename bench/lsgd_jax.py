"""The paper's POUnet and its LSGD epoch in compiled JAX, in float64.

This is the peer that lsgd.py times. `compile_lsgd(wave(4, 2), 2000, "geqrf")()` runs the
paper's 2000 epochs on the quadratic wave with 16 pieces.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.linalg

from harness import Floats

jax.config.update("jax_enable_x64", True)

Tree = Any  # Arrays nested in lists and tuples.
Solver = Callable[[jax.Array, jax.Array], jax.Array]

RATE = 1e-3
EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Problem:
    """Samples, the polynomials' degree, and a partition at its start."""

    x: Floats
    y: Floats
    degree: int
    logits: Callable[[Tree, jax.Array], jax.Array]
    start: Tree


def rbf_logits(parameters: Tree, x: jax.Array) -> jax.Array:
    centres, widths = parameters
    return -jnp.sum(((x[:, None, :] - centres) / widths[:, None]) ** 2, axis=2)


def resnet_logits(parameters: Tree, x: jax.Array) -> jax.Array:
    (w, b), *residual, (w_out, b_out) = parameters
    h = jax.nn.relu(x @ w + b)
    for w, b in residual:
        h = h + jax.nn.relu(h @ w + b)
    return jnp.asarray(h @ w_out + b_out)


def box_layer(
    rng: np.random.Generator, shape: tuple[int, int], side: float, peak: float
) -> tuple[Floats, Floats]:
    """Neurons whose kinks cross [0, side]^n and whose maximum there is peak."""
    point = rng.uniform(0, side, shape)
    direction = rng.normal(size=shape)
    corner = np.where(direction > 0, side, 0)
    w = direction * peak / np.sum((corner - point) * direction, axis=0)
    return w, -np.sum(w * point, axis=0)


def cross(parts: int = 16, degree: int = 4, seed: int = 0) -> Problem:
    """Figure 1: a sine on both axes of [-1, 1]^2, under an RBF partition."""
    s = np.linspace(-1, 1, 501)
    x = np.unique(np.vstack([np.outer(s, [1, 0]), np.outer(s, [0, 1])]), axis=0)
    centres = np.random.default_rng(seed).uniform(-1, 1, (parts, 2))
    y = np.sin(2 * np.pi * x.sum(axis=1))
    return Problem(x, y, degree, rbf_logits, (centres, np.ones(parts)))


def wave(p: int, degree: int, inputs: int = 1, seed: int = 0) -> Problem:
    """Figure 2: the triangle wave with 2^p pieces, raised to the given degree.

    Inputs after the first are idle.
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (2000, inputs))
    z = 2 ** (p - 1) * x[:, 0]
    y = (4 * np.abs(z - np.floor(z + 0.5)) - 1) ** degree
    parts, width, depth = 2**p, 4 * 2**p, 8
    growth = 1 / (depth - 1)
    layers = [box_layer(rng, (inputs, width), 1, 1)]
    for layer in range(2, depth + 1):
        layers.append(box_layer(rng, (width, width), (1 + growth) ** layer, growth))
    bound = np.sqrt(6 / (width + parts))
    layers.append((rng.uniform(-bound, bound, (width, parts)), np.zeros(parts)))
    return Problem(x, y, degree, resnet_logits, layers)


def monomials(x: Floats, degree: int) -> Floats:
    powers = product(range(degree + 1), repeat=x.shape[1])
    return np.stack([np.prod(x**p, axis=1) for p in powers if sum(p) <= degree], axis=1)


def solve_gesdd(a: jax.Array, y: jax.Array) -> jax.Array:
    """JAX's own least squares, by singular values."""
    return jnp.linalg.lstsq(a, y, rcond=EPSILON)[0]


def solve_gelsy(a: jax.Array, y: jax.Array) -> jax.Array:
    """SciPy's least squares by pivoted QR, called from the compiled code."""

    def call(a: Floats, y: Floats) -> Floats:
        solved = scipy.linalg.lstsq(a, y, lapack_driver="gelsy", check_finite=False)
        return np.asarray(solved[0])

    return jnp.asarray(jax.pure_callback(call, jnp.empty(a.shape[1]), a, y))


def solve_geqrf(a: jax.Array, y: jax.Array) -> jax.Array:
    """Unpivoted QR that never forms Q, made rank-safe by a ridge at round-off."""
    n = a.shape[1]
    floor = EPSILON * jnp.sqrt(a.shape[0]) * jnp.eye(n, n + 1)
    r = jnp.linalg.qr(jnp.vstack([jnp.column_stack([a, y]), floor]), mode="r")
    return jax.scipy.linalg.solve_triangular(r[:n, :n], r[:n, n])


SOLVERS: dict[str, Solver] = {"geqrf": solve_geqrf, "gelsy": solve_gelsy, "gesdd": solve_gesdd}


def compile_lsgd(problem: Problem, epochs: int, solver: str) -> Callable[[], float]:
    """Return a function that runs LSGD and gives its least relative L2 error."""
    adam = optax.adam(RATE, eps=1e-7)

    def run(start: Tree, x: jax.Array, basis: jax.Array, y: jax.Array) -> jax.Array:
        def loss(parameters: Tree) -> jax.Array:
            phi = jax.nn.softmax(problem.logits(parameters, x))
            design = (phi[:, :, None] * basis[:, None, :]).reshape(len(y), -1)
            c = SOLVERS[solver](jax.lax.stop_gradient(design), y)
            local = basis @ c.reshape(phi.shape[1], -1).T
            return jnp.sum((jnp.sum(phi * local, axis=1) - y) ** 2)

        def epoch(state: Tree, _: None) -> tuple[Tree, jax.Array]:
            parameters, moments = state
            value, gradient = jax.value_and_grad(loss)(parameters)
            step, moments = adam.update(gradient, moments)
            return (optax.apply_updates(parameters, step), moments), value

        _, losses = jax.lax.scan(epoch, (start, adam.init(start)), length=epochs)
        return jnp.sqrt(jnp.nanmin(losses) / jnp.sum(y**2))

    basis = monomials(problem.x, problem.degree)
    arguments = jax.device_put((problem.start, problem.x, basis, problem.y))
    compiled = jax.jit(run).lower(*arguments).compile()
    return lambda: float(compiled(*arguments))
