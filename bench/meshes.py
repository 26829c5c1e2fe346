"""Graded meshes with exactly curved cells, for scikit-fem."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import skfem

from harness import Floats

Pair = tuple[Any, Any]  # Two coordinates, as numbers or arrays.
Curve = Callable[[Floats], Pair]

QUADRANTS = (1, 1), (-1, 1), (-1, -1), (1, -1)


class Patch(NamedTuple):
    """The region ruled between two curves, cut at knots across and along them.

    Patches that share an edge must run the same way along it: scikit-fem's
    quadrilaterals of high order do not orient their edges.
    """

    inner: Curve
    outer: Curve
    across: Floats
    along: Floats
    signs: Pair = (1, 1)

    def place(self, s: Floats, t: Floats) -> Floats:
        sides = zip(self.signs, self.inner(t), self.outer(t), strict=True)
        return np.array([sign * (a + s * (b - a)) for sign, a, b in sides])

    def cells(self, triangles: bool) -> Floats:
        """Return the corners' (s, t), by coordinate, corner and cell."""
        g = np.array(np.meshgrid(self.across, self.along, indexing="ij"))
        corners = g[:, :-1, :-1], g[:, 1:, :-1], g[:, 1:, 1:], g[:, :-1, 1:]
        quads = np.stack(corners, axis=1).reshape(2, 4, -1)
        return np.dstack([quads[:, :3], quads[:, [0, 2, 3]]]) if triangles else quads


class PatchMapping(skfem.MappingIsoparametric):  # type: ignore[misc]  # It has no types.
    """Meshes some patches, and maps the reference cell onto them exactly."""

    def __init__(self, patches: Sequence[Patch], triangles: bool) -> None:
        self.patches = patches
        self.cells = [patch.cells(triangles) for patch in patches]
        corners = np.dstack([p.place(*c) for p, c in zip(patches, self.cells, strict=True)])
        keys = np.round(corners[0] + 1j * corners[1], 11)
        _, first, vertices = np.unique(keys, return_index=True, return_inverse=True)
        if triangles:  # scikit-fem orients their edges by sorting their vertices.
            order = np.argsort(vertices, axis=0)[None]
            ends = np.cumsum([c.shape[2] for c in self.cells])[:-1]
            self.cells = np.dsplit(np.take_along_axis(np.dstack(self.cells), order, 1), ends)
        kind = skfem.MeshTri if triangles else skfem.MeshQuad
        mesh = kind(np.ascontiguousarray(corners.reshape(2, -1)[:, first]), vertices)
        super().__init__(mesh, mesh.elem())
        self.inverted: tuple[Floats, Floats] | None = None

    def F(self, X: Floats, tind: None = None) -> Floats:
        placed = []
        for patch, corners in zip(self.patches, self.cells, strict=True):
            origin, right, up = (corners[:, k, :, None] for k in (0, 1, -1))
            placed.append(patch.place(*origin + (right - origin) * X[0] + (up - origin) * X[1]))
        return np.hstack(placed)

    def _J(self, i: int, j: int, X: Floats, tind: None = None) -> Floats:
        """Differentiate by a complex step, which is exact to round-off."""
        return np.asarray(self.F(X + 1e-30j * np.eye(2)[:, [j]])[i].imag * 1e30)

    def invDF(self, X: Floats, tind: None = None) -> Floats:
        """Invert once, and not again for each shape function."""
        if self.inverted is None or self.inverted[0] is not X:
            self.inverted = X, super().invDF(X)
        return self.inverted[1]


def line(a: Pair, b: Pair) -> Curve:
    return lambda t: (a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1]))


def arc(centre: float, radius: float, a: Pair, b: Pair) -> Curve:
    """Return the arc about (centre, centre) that lies under the line from a to b."""
    start, end = (complex(*p) - complex(centre, centre) for p in (a, b))
    angle, turn = np.angle(start), np.angle(end / start)
    return lambda t: (centre + radius * np.cos(angle + turn * t), centre + radius * np.sin(angle + turn * t))


def even(cells: int) -> Floats:
    return np.linspace(0, 1, cells + 1)


def graded(cells: int, growth: float) -> Floats:
    """Return knots in [0, 1] whose distances from a centre grow by this much in all."""
    return (np.geomspace(1, growth, cells + 1) - 1) / (growth - 1)


def box(side: float, knots: Floats, signs: Pair = (1, 1)) -> Patch:
    return Patch(line((0, 0), (0, side)), line((side, 0), (side, side)), knots, knots, signs)


def far_sides(side: float) -> list[tuple[Pair, Pair]]:
    """Return the ends of the two sides of a box that do not touch the origin."""
    return [((side, 0), (side, side)), ((0, side), (side, side))]


def square(cells: int) -> list[Patch]:
    return [box(1, even(cells))]


def towards_walls(cells: int, low: float = 0, high: float = 1) -> list[Patch]:
    knots = (1 - np.cos(np.pi * even(cells))) / 2
    return [Patch(line((low, low), (low, high)), line((high, low), (high, high)), knots, knots)]


def channel(cells: int) -> list[Patch]:
    """Grade towards the inlet, where the plume is narrow, and into the outlet's layer."""
    along = np.append(graded(cells, 20)[:-1], [0.9875, 0.997, 1])
    return [Patch(line((0, 0), (0, 1)), line((4, 0), (4, 1)), along, even(2 * cells))]


def disc(cells: int, radius: float = 1, rings: int | None = None) -> list[Patch]:
    """Put a square in the middle, and a ring round it."""
    knots, core = even(cells), radius / 2
    patches = [box(core, knots, signs) for signs in QUADRANTS]
    for signs, side in product(QUADRANTS, far_sides(core)):
        patches.append(Patch(line(*side), arc(0, radius, *side), even(rings or cells), knots, signs))
    return patches


def holes(cells: int, layers: int) -> list[Patch]:
    """Join each hole to the sides of its quarter of the square."""
    sides = [*far_sides(0.5), ((0, 0), (0.5, 0)), ((0, 0), (0, 0.5))]
    return [
        Patch(arc(0.3, 0.1, *side), line(*side), graded(layers, 3), even(cells), signs)
        for signs, side in product(QUADRANTS, sides)
    ]


def inclusion(cells: int, layers: int) -> list[Patch]:
    """Join a disc to the sides of the square."""
    return disc(cells, 0.4, rings=1) + [
        Patch(arc(0, 0.4, *side), line(*side), graded(layers, 3), even(cells), signs)
        for signs, side in product(QUADRANTS, far_sides(1))
    ]


def corner(quadrants: Sequence[Pair], cells: int, layers: int, core: float) -> list[Patch]:
    """Shrink rings geometrically into the origin, down to squares of side core."""
    knots, rings = even(cells), graded(layers, 1 / core)
    patches = []
    for signs in quadrants:
        patches.append(box(core, knots, signs))
        for near, far in zip(far_sides(core), far_sides(1), strict=True):
            patches.append(Patch(line(*near), line(*far), rings, knots, signs))
    return patches
