"""Evaluation at points, with a short way for the single point that a loop or an optimiser gives."""

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_double
from typing import Any

import numpy as np

from ._arrays import FLOAT, Floats, address, points
from ._library import Quantity, library


def evaluator(
    handle: int,
    inputs: Sequence[str],
    labels: Mapping[str, Sequence[str]],
    quantity: Quantity,
    axes: tuple[int, ...],
) -> Callable[[Any], Floats]:
    """Return the function that gives a quantity of a model. At one point, its result has these axes."""
    count, size, ndarray = len(inputs), math.prod(axes), np.ndarray
    # For each shape that one point may have, that of its result.
    shapes = {(count,): axes if count > 1 else (1, *axes), (1, count): (1, *axes)}
    # ctypes charges for each argument, and passes bytes and its own arrays fastest.
    task, new_room = struct.pack("4N", handle, quantity, size, count), c_double * size

    def evaluate(x: Any) -> Floats:
        if type(x) is not ndarray or x.dtype is not FLOAT or (shape := shapes.get(x.shape)) is None:
            x = points(x, inputs, labels)
            shape = x.shape[:-1] + axes
            if x.size != count:
                result = np.empty(shape)
                library.call("evaluate", handle, quantity, address(result), result.size, address(x), x.size)
                return result
        room = new_room()
        if reply := library.evaluate_one(task, room, x.tobytes()):
            library.read(reply)
        return ndarray(shape, FLOAT, room) if shape else np.float64(room[0])  # type: ignore[return-value]

    return evaluate
