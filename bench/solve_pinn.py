"""Burgers' equation, beside a physics-informed network in compiled JAX.

The network has 3 layers of 20 tanh units, and takes 15,000 Adam steps on 2,780 points,
in float32. Its compilation is not counted. Every step costs the same, so some are timed
and the time is scaled; the network's error is not measured.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import truths
from harness import PROBLEM_FILES, Bench, Case, Floats, Result, Row, Sample
from ours import Ours
from versus import chosen_of

Tree = Any  # Arrays nested in lists and tuples.

STEPS, ROUND = 15_000, 200
INSIDE, ON_WALLS, AT_START = 2540, 80, 160
WIDTHS = (2, 20, 20, 20, 1)
GOAL = 1e-6


def network(layers: Tree, x: jax.Array) -> jax.Array:
    for w, b in layers[:-1]:
        x = jnp.tanh(x @ w + b)
    w, b = layers[-1]
    return (x @ w + b)[:, 0]


def residual(layers: Tree, points: jax.Array) -> jax.Array:
    """Differentiate in forward mode, which is the cheaper with two inputs."""

    def along(axis: int, p: jax.Array) -> Tree:
        direction = jnp.zeros_like(p).at[:, axis].set(1)
        return jax.jvp(lambda q: network(layers, q), (p,), (direction,))

    along_x = jnp.zeros_like(points).at[:, 0].set(1)
    (u, u_x), (_, u_xx) = jax.jvp(lambda p: along(0, p), (points,), (along_x,))
    return along(1, points)[1] + u * u_x - truths.VISCOSITY * u_xx


def scattered(rng: np.random.Generator, count: int) -> Floats:
    return rng.uniform((-1, 0), (1, 1), (count, 2))


def compile_round(rng: np.random.Generator) -> tuple[Callable[[Tree], Tree], Tree]:
    """Return a function that takes ROUND steps, and the state to start from."""
    inside, walls, start = (scattered(rng, n) for n in (INSIDE, ON_WALLS, AT_START))
    walls[:, 0], start[:, 1] = np.sign(walls[:, 0]), 0
    adam = optax.adam(1e-3)

    def loss(layers: Tree) -> jax.Array:
        misses = (
            residual(layers, jnp.asarray(inside)),
            network(layers, jnp.asarray(walls)),
            network(layers, jnp.asarray(start)) + np.sin(np.pi * start[:, 0]),
        )
        return sum(jnp.mean(miss**2) for miss in misses)

    def step(_: int, state: Tree) -> Tree:
        layers, moments = state
        change, moments = adam.update(jax.grad(loss)(layers), moments)
        return optax.apply_updates(layers, change), moments

    layers = [
        (jnp.asarray(rng.normal(0, np.sqrt(2 / (m + n)), (m, n))), jnp.zeros(n)) for m, n in pairwise(WIDTHS)
    ]
    state = layers, adam.init(layers)
    steps = jax.jit(lambda state: jax.lax.fori_loop(0, ROUND, step, state))
    return steps.lower(state).compile(), state


def compare(bench: Bench) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    points = scattered(rng, 10_000)
    truth = Sample(points, truths.burgers(*points.T))
    ours = Ours(bench, "solve", PROBLEM_FILES / "burgers.toml", truth).ladder(GOAL)
    advance, state = compile_round(rng)
    seconds, _ = bench.fastest(lambda: jax.block_until_ready(advance(state)), budget=1)
    peer = f"3 x 20 network in JAX, {STEPS:,} steps scaled from {ROUND}"
    theirs = Result(seconds * STEPS / ROUND, setting=peer)
    yield Row("solve", "burgers", "Go", theirs, chosen_of(ours, GOAL), 50, GOAL, our_curve=ours)


CASES: dict[str, Case] = {"burgers": compare}
