"""Time steady problems in the plane beside scikit-fem.

Its elements are triangles up to P4 and quadrilaterals Qp of any order, on meshes
that are made for each problem: graded, and curved exactly. Each case has the
element and mesh that reach the error soonest; Helmholtz's equation is also solved
with quartic triangles. The time covers meshing, assembly and SuperLU.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import meshes
import truths
import versus
from harness import Floats
from meshes import PatchMapping
from versus import Case, Sample, Solution

# isort: split
import numpy as np
import skfem
from scipy import sparse
from scipy.sparse.linalg import splu

Field = Callable[[Floats, Floats], Floats]
Foreign = Any  # scikit-fem and SciPy ship no types.


class Space:
    """The functions of an element, such as P4 or Q8, on a mesh."""

    def __init__(self, patches: list[meshes.Patch], element: str) -> None:
        self.triangles, self.order = element[0] == "P", int(element[1:])
        self.mapping = PatchMapping(patches, self.triangles)
        self.basis = self.make_basis(self.order, 2 * self.order)
        self.fixed = self.basis.dofs.get_facet_dofs(
            self.mapping.mesh.boundary_facets()
        ).all()

    def make_basis(self, order: int, exactness: int) -> Foreign:
        if self.triangles:
            element = getattr(skfem, f"ElementTriP{order}")()
        else:
            element = skfem.ElementQuadP(order)
        return skfem.Basis(
            self.mapping.mesh, element, self.mapping, exactness, disable_doflocs=True
        )

    def on_boundary(self, value: Field) -> Floats:
        """Return coefficients that interpolate a function on each edge of the boundary."""
        basis, mesh = self.basis, self.mapping.mesh
        u, s = basis.zeros(), (1 - np.cos(np.pi * meshes.even(self.order))) / 2
        for edge, ends in enumerate(mesh.refdom.facets):
            a, b = mesh.refdom.p.T[ends, :, None]
            nodes = a + (b - a) * s
            shapes = np.array(
                [basis.elem.lbasis(nodes, k)[0] for k in range(basis.Nbfun)]
            )
            alive = np.abs(shapes).max(axis=1) > 1e-9
            cells = np.isin(mesh.t2f[edge], mesh.boundary_facets())
            values = value(*self.mapping.F(nodes)[:, cells])
            u[basis.element_dofs[alive][:, cells]] = np.linalg.solve(
                shapes[alive].T, values.T
            )
        return np.asarray(u)

    def sample(self, *fields: Floats) -> Sample:
        """Sample at the points of a finer quadrature than the solver's."""
        basis = self.make_basis(self.order, 2 * self.order + 4)
        points = self.mapping.F(basis.X).reshape(2, -1).T
        values = np.column_stack([np.ravel(basis.interpolate(u)) for u in fields])
        return Sample(points, values, basis.dx.ravel())


def factor(matrix: Foreign, fixed: Foreign) -> Callable[[Floats], Floats]:
    """Return a solver for a symmetric matrix, which leaves the fixed entries zero."""
    free = np.setdiff1d(np.arange(matrix.shape[0]), fixed)
    # This is several times faster than SuperLU's defaults, which scikit-fem uses.
    lu = splu(
        matrix[free][:, free].tocsc(),
        "MMD_AT_PLUS_A",
        0,
        options={"SymmetricMode": True},
    )

    def solve(load: Floats) -> Floats:
        u = np.zeros(len(load))
        u[free] = lu.solve(load[free])
        return u

    return solve


def grads(u: Foreign, v: Foreign) -> Floats:
    return np.asarray(u.grad[0] * v.grad[0] + u.grad[1] * v.grad[1])


def helmholtz(element: str, cells: int) -> Solution:
    space, k2 = Space(meshes.square(cells), element), truths.WAVENUMBER**2
    basis = space.basis
    source = k2 * truths.helmholtz(*space.mapping.F(basis.X))
    matrix = skfem.BilinearForm(lambda u, v, _: grads(u, v) - k2 * u * v).assemble(
        basis
    )
    load = skfem.LinearForm(lambda v, _: source * v).assemble(basis)
    return partial(space.sample, factor(matrix, space.fixed)(load))


def conduction(
    mesher: Callable[..., list[meshes.Patch]],
    boundary: Field,
    conductivity: Field | None,
    element: str,
    **sizes: Any,
) -> Solution:
    space = Space(mesher(**sizes), element)
    basis, u = space.basis, space.on_boundary(boundary)
    k = conductivity(*space.mapping.F(basis.X)) if conductivity else 1
    matrix = skfem.BilinearForm(lambda u, v, _: k * grads(u, v)).assemble(basis)
    return partial(space.sample, u - factor(matrix, space.fixed)(matrix @ u))


def cavity(element: str, cells: int) -> Solution:
    """Solve with Taylor-Hood elements.

    Anderson's iteration on one factored Stokes matrix spares the assembly and
    factoring that each of Newton's steps would need.
    """
    space = Space(meshes.cavity(cells), element)
    basis, n = space.basis, space.basis.N
    pressure = space.make_basis(space.order - 1, 2 * space.order)
    viscous = skfem.BilinearForm(
        lambda u, v, _: grads(u, v) / truths.REYNOLDS
    ).assemble(basis)
    dx, dy = (
        skfem.BilinearForm(lambda u, q, _, k=k: -u.grad[k] * q).assemble(
            basis, pressure
        )
        for k in (0, 1)
    )
    stokes = sparse.bmat(
        [[viscous, None, dx.T], [None, viscous, dy.T], [dx, dy, None]], "csr"
    )
    # The shift lets SuperLU do without pivoting, and the iteration removes its effect.
    shift = sparse.diags(np.repeat([0, 1e-9], [2 * n, pressure.N]))
    solve = factor(stokes - shift, np.append(space.fixed, n + space.fixed))
    carried = skfem.LinearForm(lambda v, w: w.force * v)

    def correction(state: Floats) -> Floats:
        u, v = (basis.interpolate(part) for part in np.split(state[: 2 * n], 2))
        forces = (
            carried.assemble(basis, force=u * f.grad[0] + v * f.grad[1]) for f in (u, v)
        )
        return -solve(stokes @ state + np.concatenate([*forces, pressure.zeros()]))

    lid = space.on_boundary(lambda x, y: 16 * (x * (1 - x)) ** 2 * (y > 1 - 1e-12))
    start = np.append(lid, np.zeros(n + pressure.N))
    state = truths.fixed_point(correction, start, 1e-7, watched=2 * n)
    return partial(space.sample, state[:n], state[n : 2 * n])


holes = partial(
    conduction,
    meshes.holes,
    lambda x, y: np.where(np.maximum(abs(x), abs(y)) > 0.45, 1.0, 0.0),
    None,
)
l_shape = partial(conduction, meshes.l_shape, truths.l_shape, None)
inclusion = partial(
    conduction,
    meshes.inclusion,
    truths.inclusion,
    lambda x, y: np.where(np.hypot(x, y) < 0.4, 100.0, 1.0),
)

CASES = [
    Case(
        "helmholtz", 1e-8, truths.helmholtz, partial(helmholtz, element="P4", cells=88)
    ),
    Case(
        "helmholtz", 1e-8, truths.helmholtz, partial(helmholtz, element="Q7", cells=10)
    ),
    Case("holes", 1e-8, truths.holes, partial(holes, element="Q6", cells=6, layers=5)),
    Case(
        "l-shape",
        1e-7,
        truths.l_shape,
        partial(l_shape, element="Q6", cells=2, layers=12, core=1e-3),
    ),
    Case(
        "inclusion",
        1e-8,
        truths.inclusion,
        partial(inclusion, element="Q6", cells=3, layers=4),
    ),
    Case("cavity", 1e-6, truths.cavity, partial(cavity, element="Q7", cells=7)),
]

if __name__ == "__main__":
    versus.main(__doc__, "scikit-fem", CASES)
