"""Sets to sample, measure and optimize over.

A vector may be any array of real numbers, and a matrix may also be a SciPy sparse matrix. One number may stand for a
whole vector.
"""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats, Path, count, dense, entries, floats, labels, per_variable, rows, texts, vector
from .densities import Density, oracle
from .errors import InputError

MOST_VARIABLES = 10_000_000


class Body:
    """A set with named variables, and perhaps a density and an objective. It never changes, and can be pickled."""

    def __init__(self, problem: _native.Problem, objective_fault: str | None = None) -> None:
        self._problem = problem
        # Why the objective of its model could not be taken over. That matters only to jobs that use it.
        self._objective_fault = objective_fault

    def _with(self, problem: _native.Problem) -> "Body":
        return Body(problem, self._objective_fault)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(text for _, text in self._problem.describe().lines)}>"

    @property
    def names(self) -> list[str]:
        """The names of the variables."""
        return self._problem.names

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The lower and the upper bound of each variable, as they were stated."""
        return dict(zip(self.names, self._problem.bounds, strict=True))

    def __contains__(self, point: Any) -> bool:
        return self._problem.contains(per_variable("point", point, self._problem, math.nan))

    def __and__(self, other: "Body") -> "Body":
        """The intersection. Variables are matched by position, and keep the names that they have on the left."""
        return self._with(self._problem.intersection(other._problem)) if isinstance(other, Body) else NotImplemented

    def __or__(self, other: "Body") -> "Body":
        return union(self, other) if isinstance(other, Body) else NotImplemented

    def image(self, matrix: Any = None, shift: Any = 0) -> "Body":
        """The points matrix @ x + shift. The columns of the matrix must be independent."""
        array = None if matrix is None else dense("matrix", matrix)
        length = self._problem.size if array is None else len(array)
        return Body(self._problem.image(array, entries("shift", shift, length)))

    def with_names(self, names: Iterable[str]) -> "Body":
        """The same with other names for the variables."""
        return self._with(self._problem.with_names(texts(names)))

    def with_bounds(self, bounds: Mapping[str, Any] | Path) -> "Body":
        """Replaces bounds, from a CSV file or as {name: (lower, upper)}. None keeps a bound; one number fixes both."""
        if isinstance(bounds, str | os.PathLike):
            return self._with(self._problem.with_bounds(self._problem.read_bounds(bounds)))
        return self._with(self._problem.with_bounds([(name, *_pair(name, pair)) for name, pair in _items(bounds)]))

    def with_constraints(self, *constraints: str | Iterable[str]) -> "Body":
        """Adds linear constraints, such as "PGI - 2 PFK <= 5"."""
        return self._with(self._problem.with_constraints([text for given in constraints for text in texts(given)]))

    def with_density(self, density: Density | Path) -> "Body":
        """Replaces the density, by one of ours or by that in a JSON file."""
        if isinstance(density, Density):
            return self._with(density._onto(self._problem))
        if isinstance(density, str | os.PathLike):
            return self._with(self._problem.with_density_file(density))
        raise InputError(f"{density!r} is no density; give a callable as FunctionOracle(f, x0, r) for exp(-f)")

    def with_measurements(self, measurements: Mapping[str, tuple[float, float]] | Path) -> "Body":
        """Weights by a Gaussian on the measured variables, from a CSV file or as {name: (value, sd)}."""
        if isinstance(measurements, str | os.PathLike):
            return self._with(self._problem.with_measurements(self._problem.read_measurements(measurements)))
        pairs = [(name, floats(name, pair)) for name, pair in _items(measurements)]
        if wrong := [name for name, pair in pairs if pair.shape != (2,)]:
            raise InputError(f"`{wrong[0]}` needs a value and a standard deviation")
        return self._with(self._problem.with_measurements([(name, pair[0], pair[1]) for name, pair in pairs]))

    def with_objective(self, c: Any, sense: str = "min", constant: float = 0.0) -> "Body":
        """Replaces the objective by c @ x + constant. `c` may give its coefficients by name."""
        return Body(self._problem.with_objective(per_variable("c", c, self._problem, 0.0), sense, constant))

    def save(self, path: Path) -> None:
        """Stores it, with the work of `prepare`, in a file that `read` and every command accept."""
        self._problem.save(path)

    def convert(self, path: Path, format: str | None = None) -> None:
        """Writes its linear constraints as "json", "ine" or "mps", by default as the extension says."""
        for notice in self._problem.convert(path, format):
            warnings.warn(notice, stacklevel=2)


def _items(table: Any) -> Iterable[tuple[str, Any]]:
    """The entries of a dictionary or a Series, or the rows of a DataFrame."""
    return ((name, row.tolist()) for name, row in table.iterrows()) if hasattr(table, "iterrows") else table.items()


def _pair(name: str, value: Any) -> tuple[float | None, float | None]:
    pair = (value, value) if np.ndim(value) == 0 else tuple(value)
    if len(pair) != 2:
        raise InputError(f"the bounds of `{name}` must be (lower, upper) or one number, not {value!r}")
    lower, upper = (None if bound is None else float(floats(name, bound)) for bound in pair)
    return lower, upper


def _dimension(dimension: int | None, *vectors: Any) -> int:
    """The given one, or else the length of the first vector that is not one number."""
    lengths = [] if dimension is None else [count("dimension", dimension)]
    lengths += [np.size(given) for given in vectors if np.ndim(given)]
    if not lengths:
        raise InputError("nothing tells the number of variables; give a `dimension`")
    if lengths[0] > MOST_VARIABLES:
        raise InputError(f"the body has more than {MOST_VARIABLES} variables")
    return lengths[0]


def _in_order(name: str, value: Any, names: list[str] | None, absent: float) -> Any:
    """What a Series or a DataFrame holds by name, in the order of the variables."""
    own = labels(value)
    if own is None or names is None or own == names and not isinstance(value, Mapping):
        return value
    if unknown := set(own) - set(names):
        raise InputError(f"`{name}` names `{min(unknown)}`, which is no variable")
    if hasattr(value, "columns"):
        return value.reindex(columns=names, fill_value=0)
    return [value.get(key, absent) for key in names]


class Polytope(Body):
    """A_ub @ x <= b_ub, A_eq @ x == b_eq and lb <= x <= ub, with the objective c @ x.

    Variables are free by default, unlike in SciPy. A bound of None is infinite. Without `names`, the variables are
    named by the columns of a DataFrame, or else x0, x1, ...
    """

    def __init__(
        self,
        A_ub: Any = None,
        b_ub: Any = None,
        A_eq: Any = None,
        b_eq: Any = None,
        *,
        lb: Any = None,
        ub: Any = None,
        c: Any = None,
        sense: str = "min",
        names: Iterable[str] | None = None,
    ) -> None:
        order = next(filter(None, map(labels, (A_ub, A_eq, lb, ub, c))), None) if names is None else texts(names)
        matrices = [rows(key, _in_order(key, A, order, 0)) for key, A in (("A_ub", A_ub), ("A_eq", A_eq))]
        given = [("b_ub", b_ub, math.inf), ("b_eq", b_eq, math.nan)]
        for key, value, absent in (("lb", lb, -math.inf), ("ub", ub, math.inf), ("c", c, 0.0)):
            given.append((key, _in_order(key, value, order, absent), absent))
        vectors = [None if value is None else vector(key, value, absent) for key, value, absent in given]
        super().__init__(_native.Problem.polytope(matrices, vectors, sense, order))


class Box(Polytope):
    """lb <= x <= ub."""

    def __init__(self, lb: Any, ub: Any, dimension: int | None = None) -> None:
        if not (labels(lb) or labels(ub)):
            lb = entries("lb", lb, _dimension(dimension, lb, ub), -math.inf)
        super().__init__(lb=lb, ub=ub)


class Space(Box):
    """All of space, for a density that decays in every direction."""

    def __init__(self, dimension: int) -> None:
        super().__init__(None, None, dimension)


class Simplex(Body):
    """x >= 0 and sum(x) <= 1."""

    def __init__(self, dimension: int) -> None:
        super().__init__(_native.Problem.simplex(count("dimension", dimension)))


class Ball(Body):
    """The points within `radius` of `center` in the `p`-norm."""

    def __init__(self, dimension: int | None = None, *, center: Any = 0, radius: float = 1, p: float = 2) -> None:
        n = _dimension(dimension, center)
        super().__init__(_native.Problem.lp_ball(p, entries("center", center, n), entries("radius", radius, n)))


class Ellipsoid(Body):
    """(x - center) @ matrix @ (x - center) <= 1, or the ellipsoid with these `radii` along the axes."""

    def __init__(self, matrix: Any = None, *, center: Any = 0, radii: Any = None) -> None:
        if (matrix is None) == (radii is None):
            raise InputError("an ellipsoid needs either `matrix` or `radii`")
        if matrix is None:
            super().__init__(Ball(_dimension(None, radii, center), center=center, radius=radii)._problem)
        else:
            array = dense("matrix", matrix)
            super().__init__(_native.Problem.ellipsoid(entries("center", center, len(array)), array))


class VPolytope(Body):
    """The convex hull of the rows of `vertices`, plus the cone of the rows of `rays`."""

    def __init__(self, vertices: Any, rays: Any = None) -> None:
        cone = None if rays is None or not np.size(rays) else dense("rays", rays)
        problem, names = _native.Problem.hull(dense("vertices", vertices), cone), labels(vertices)
        super().__init__(problem.with_names(names) if names else problem)


class Zonotope(Body):
    """center + t @ generators for -1 <= t <= 1."""

    def __init__(self, generators: Any, center: Any = 0) -> None:
        array = dense("generators", generators)
        super().__init__(_native.Problem.zonotope(entries("center", center, array.shape[1]), array))


class Spectrahedron(Body):
    """The x for which constant + sum(x[j] * matrices[j]) is positive semidefinite."""

    def __init__(self, constant: Any, matrices: Iterable[Any]) -> None:
        arrays = [dense(f"matrices[{j}]", matrix) for j, matrix in enumerate(matrices)]
        super().__init__(_native.Problem.spectrahedron(dense("constant", constant), arrays))


class MembershipOracle(Body):
    """The points for which `contains` gives True. They hold the ball of radius `r` around `x0`, and lie within `R`.

    The set must be convex, or else `star_shaped` around that ball.
    """

    def __init__(
        self, contains: Callable[[Floats], bool], x0: Any, r: float, R: float = math.inf, *, star_shaped: bool = False
    ) -> None:
        super().__init__(oracle("star" if star_shaped else "membership", contains, (x0, r, R)))


class SeparationOracle(Body):
    """`separate(x)` gives None inside, and else a normal with normal @ y <= normal @ x for all y inside."""

    def __init__(self, separate: Callable[[Floats], Any], x0: Any, r: float, R: float = math.inf) -> None:
        super().__init__(oracle("separation", separate, (x0, r, R)))


class BarrierOracle(Body):
    """`hessian(x)` gives the Hessian of a self-concordant barrier strictly inside, and None elsewhere."""

    def __init__(self, hessian: Callable[[Floats], Any], x0: Any, r: float, R: float = math.inf) -> None:
        super().__init__(oracle("barrier", hessian, (x0, r, R)))


def union(*members: Body) -> Body:
    """The points in any member. The members must share an interior point."""
    return Body(_native.Problem.union([member._problem for member in members]))


def read(path: Path, *, relax: bool = False) -> Body:
    """Reads any file that the command reads, or a family such as "cube:100". `relax` drops integrality."""
    problem = _native.Problem.read(path, relax)
    for notice in problem.describe().notices:
        warnings.warn(notice, stacklevel=2)
    return Body(problem)
