"""Families that nothing was tuned on, as native problem files of any size."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from measure import Array

Problem = dict[str, object]
Family = Callable[[int], Problem | Array]


def random(size: int) -> np.random.Generator:
    return np.random.default_rng(size)


def sparse(rows: list[dict[int, float]], columns: int) -> Problem:
    entries = [(i, j, value) for i, row in enumerate(rows) for j, value in row.items()]
    return {"shape": [len(rows), columns]} | dict(
        zip(("rows", "cols", "values"), zip(*entries, strict=True), strict=True)
    )


def order(n: int) -> Problem:
    """The order polytope of a random poset, in which each element lies above two of the thirty before it."""
    below = random(n).integers(1, 31, (n, 2))
    pairs = sorted({(j - int(gap), j) for j in range(n) for gap in below[j] if gap <= j} | {(0, 1)})
    return {"A_ub": sparse([{i: 1.0, j: -1.0} for i, j in pairs], n), "b_ub": 0, "lb": 0, "ub": 1}


def transport(n: int) -> Problem:
    """About `n` shipments between uneven supplies and demands, with random costs."""
    side, generator = round(n**0.5), random(n)
    supplies, demands = (side * generator.dirichlet(np.full(side, 2.0)) for _ in range(2))
    rows = [{i * side + j: 1.0 for j in range(side)} for i in range(side)]
    rows += [{i * side + j: 1.0 for i in range(side)} for j in range(side)]
    costs = generator.uniform(1, 2, side * side).tolist()
    return {"A_eq": sparse(rows, side * side), "b_eq": [*supplies, *demands], "lb": 0, "c": costs}


def directions(count: int, n: int) -> Array:
    normals = random(count).normal(size=(count, n))
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


def facets(m: int) -> Problem:
    """Very many halfspaces in 20 dimensions."""
    return {"A_ub": directions(m, 20).tolist(), "b_ub": random(m).uniform(1, 1.5, m).tolist(), "c": [1] * 20}


def cell(m: int) -> Problem:
    """The same in 8 dimensions, where every walk and method can finish."""
    return {"A_ub": directions(m, 8).tolist(), "b_ub": random(m).uniform(1, 1.5, m).tolist(), "c": [1] * 8}


def box(n: int) -> Problem:
    return {"lb": 0, "ub": random(n).lognormal(0, 3, n).tolist()}


def gaussian(n: int) -> Problem:
    """A Gaussian process on a line, which is kept positive."""
    covariance = np.exp(-np.abs(np.subtract.outer(np.arange(n), np.arange(n))) / 5)
    return {
        "lb": 0,
        "density": {"kind": "gaussian", "mean": np.sin(np.arange(n) / 7).tolist(), "covariance": covariance.tolist()},
    }


def exponential(n: int) -> Problem:
    return order(n) | {"density": {"kind": "exponential", "rate": random(n).normal(0, 5, n).tolist()}}


def dirichlet(n: int) -> Problem:
    alpha = random(n).uniform(1, 3, n).tolist()
    return {"A_eq": [[1] * n], "b_eq": 1, "ub": 3 / n, "density": {"kind": "dirichlet", "alpha": alpha}}


def ellipsoid(n: int) -> Problem:
    return {"lb": -0.1, "body": {"kind": "ellipsoid", "radii": random(n).uniform(1, 10, n).tolist()}}


def lp_ball(n: int) -> Problem:
    return {"lb": 0, "body": {"kind": "lp-ball", "p": 3, "dimension": n}}


def hull(n: int) -> Problem:
    return {"body": {"kind": "v-polytope", "vertices": directions(5 * n, n).tolist()}}


def zonotope(n: int) -> Problem:
    return {"body": {"kind": "zonotope", "generators": directions(2 * n, n).tolist()}}


def spectrahedron(n: int) -> Problem:
    size = 2 * round(n**0.5) + 2
    halves = random(n).normal(size=(n, size, size))
    matrices = (halves + halves.transpose(0, 2, 1)).tolist()
    return {"body": {"kind": "spectrahedron", "constant": np.eye(size).tolist(), "matrices": matrices}}


def draws(n: int) -> Array:
    """Eight chains of a moving average."""
    noise = random(n).normal(size=(8, 501, n))
    return noise[:, 1:] + noise[:, :-1]


def numbers(part: object) -> int:
    """How many a problem holds."""
    if isinstance(part, dict):
        return numbers(part["values"] if "shape" in part else list(part.values()))
    return sum(map(numbers, part)) if isinstance(part, list) else int(isinstance(part, int | float))


def write(family: Family, size: int, folder: Path) -> Path:
    made = family(size)
    path = folder / f"{family.__name__}-{size}.{'json' if isinstance(made, dict) else 'npy'}"
    if isinstance(made, dict):
        path.write_text(json.dumps(made), encoding="utf-8")
    else:
        np.save(path, made)
    return path
