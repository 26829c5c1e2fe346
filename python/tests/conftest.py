"""A polynomial, which a fit finds exactly, so that its derivatives are known."""

import numpy as np
import pytest
from numpy.typing import NDArray

import pounet

Floats = NDArray[np.float64]


def truth(x: Floats) -> Floats:
    a, b = x[..., 0], x[..., 1]
    return 1 + 2 * a + 3 * a * b + b**2


@pytest.fixture(scope="session")
def x() -> Floats:
    """Whole numbers, which every dtype holds exactly."""
    return np.array([(a, b) for a in range(8) for b in range(8)], dtype=float)


@pytest.fixture(scope="session")
def model(x: Floats) -> pounet.Model:
    return pounet.fit({"a": x[:, 0], "b": x[:, 1]}, truth(x))
