"""Time Burgers' equation beside a physics-informed network in compiled JAX.

pounet solves to 1e-6. The network has 3 layers of 20 tanh units, and takes 15,000
Adam steps on 2,780 points, in float32. Its compilation is not counted. Every step
costs the same, so by default some are timed and the time is scaled; the network's
error is then not measured. Both sides may use all the cores.
"""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import truths
import versus
from harness import Floats, command_line, heading, row
from versus import Sample

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
import optax

Tree = Any  # Arrays nested in lists and tuples.

STEPS, ROUND, TIMED_ROUNDS = 15_000, 200, 5
INSIDE, ON_WALLS, AT_START = 2540, 80, 160
WIDTHS = (2, 20, 20, 20, 1)
TARGET = 1e-6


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
        (jnp.asarray(rng.normal(0, np.sqrt(2 / (m + n)), (m, n))), jnp.zeros(n))
        for m, n in pairwise(WIDTHS)
    ]
    state = layers, adam.init(layers)
    steps = jax.jit(lambda state: jax.lax.fori_loop(0, ROUND, step, state))
    return steps.lower(state).compile(), state


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument(
        "--all-steps",
        action="store_true",
        help="train to the end, and measure the error",
    )
    complete = parser.parse_args().all_steps
    rng = np.random.default_rng(0)
    points = scattered(rng, 10_000)
    truth = truths.burgers(*points.T)
    with versus.pounet() as ours:
        best = ours.reach("burgers", TARGET, Sample(points, truth), truth)

    advance, state = compile_round(rng)
    times = []
    for _ in range(STEPS // ROUND if complete else TIMED_ROUNDS):
        start = time.perf_counter()
        state = jax.block_until_ready(advance(state))
        times.append(time.perf_counter() - start)
    theirs = min(times) * STEPS / ROUND
    trained = Sample(points, np.asarray(network(state[0], jnp.asarray(points))))
    heading(
        *(
            "Problem",
            f"JAX, s (the fastest {ROUND} of {len(times) * ROUND:,} steps, scaled to {STEPS:,})",
        ),
        *("Its error", *versus.OUR_COLUMNS),
    )
    row(
        *(
            "burgers",
            f"{theirs:.1f}",
            f"{trained.error(truth):.1e}" if complete else "not measured",
        ),
        *best.cells(TARGET, theirs),
    )


if __name__ == "__main__":
    main()
