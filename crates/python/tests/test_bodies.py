"""Every body, density, walk and method, against exact values."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import isotrope as iso

Z = 4.5
A, B = np.array([[1, 2, 0], [0, 1, 1]]), np.array([4, 3])
FLIPS = [[[1, 0], [0, -1]], [[0, 1], [1, 0]]]


def in_disc(x):
    return x @ x <= 1


def outward(x):
    return None if x @ x <= 1 else x


def disc_hessian(x):
    slack = 1 - x @ x
    return 2 * np.eye(2) / slack + 4 * np.outer(x, x) / slack**2 if slack > 0 else None


def half_square(x):
    return x @ x / 2


SQUARE = iso.Box(-1, 1, 2)
AREAS = [
    (SQUARE, 4),
    (iso.Simplex(3), 1 / 6),
    (iso.Ball(center=[5, 5], radius=2), 4 * math.pi),
    (iso.Ball(3, p=1), 4 / 3),
    (iso.Ellipsoid(radii=[1, 3]), 3 * math.pi),
    (iso.Ellipsoid([[2, 1], [1, 1]], center=7), math.pi),
    (iso.VPolytope([[0, 0], [2, 0], [0, 1], [1, 1], [0.5, 0.5]]), 1.5),
    (iso.Zonotope([[1, 0], [0, 1], [1, 1]]), 12),
    (iso.Spectrahedron(np.eye(2), FLIPS), math.pi),
    (SQUARE.image([[2, 0], [1, 1], [0, 0]], shift=[1, 2, 3]), 8),
    (iso.Ball(2) & iso.Box([0, 0], None), math.pi / 4),
    (SQUARE | SQUARE.image(shift=1), 7),
    (iso.MembershipOracle(in_disc, [0, 0], 0.5, 2) & iso.Box([0, None], None), math.pi / 2),
    (iso.SeparationOracle(outward, [0, 0], 0.5, 2), math.pi),
]


@pytest.mark.parametrize(("body", "area"), AREAS)
def test_each_body_has_its_volume_also_after_pickling(body, area):
    found = iso.volume(pickle.loads(pickle.dumps(body)), error=0.02, seed=1)
    assert abs(found.log_volume - math.log(area)) < Z * found.std_error <= Z * 0.02
    assert found.interval[0] <= found.volume <= found.interval[1]


def has_mean(run, function, exact):
    found = run.expectation(function)
    return abs(found.mean - exact) < Z * found.std_error


@pytest.mark.parametrize("walk", iso.WALKS)
def test_each_walk_samples_a_triangle(walk):
    run = iso.sample(iso.Simplex(2), ess=2000, walk=walk, seed=1)
    assert run.walk == walk and run.min_ess >= 2000
    assert has_mean(run, lambda x: x[0], 1 / 3) and not has_mean(run, lambda x: x[0], 0.39)


@pytest.mark.parametrize(
    ("body", "density", "function", "exact"),
    [
        (iso.Box(0, None, 2), iso.Exponential([1, 4]), lambda x: x[1], 1 / 4),
        (iso.Box([0], None), iso.Gaussian(0, sd=2), lambda x: x[0], 2 * math.sqrt(2 / math.pi)),
        (iso.Space(2), iso.Gaussian([1, 0], covariance=[[2, 1], [1, 3]]), lambda x: x[0] * x[1], 1),
        (iso.Space(2), iso.Gaussian({"x1": 0, "x0": 1}, covariance=[[2, 1], [1, 3]]), lambda x: x[1] ** 2, 2),
        (iso.Box(-99, 99, 2), iso.Gaussian({"x1": 3}, sd=0.5), lambda x: x[1], 3),
        (iso.Polytope(A_eq=[1, 1, 1], b_eq=1), iso.Dirichlet([0.5, 2, 2.5]), lambda x: x[0], 0.1),
        (iso.Space(2), iso.FunctionOracle(half_square, [0, 0], 1, gradient=lambda x: x), lambda x: x @ x, 2),
        (iso.BarrierOracle(disc_hessian, [0, 0], 0.5, 2), iso.Uniform(), lambda x: x @ x, 1 / 2),
    ],
)
def test_each_density_has_its_moments(body, density, function, exact):
    run = iso.sample(body, 2000, density=density, seed=1)
    assert has_mean(run, function, exact) and not has_mean(run, function, 1.5 * exact)


def test_an_integral_comes_with_its_probability_and_moments():
    found = iso.integrate(iso.Box(0, None, 2), iso.Gaussian(0, covariance=[[1, 0.5], [0.5, 1]]), moments=True, seed=1)
    assert abs(found.log_probability - math.log(1 / 3)) < Z * found.std_error
    mean = 1.5 / (2 * math.sqrt(2 * math.pi)) * 3
    assert np.all(abs(found.centroid - mean) < Z * np.array(found.details["centroid_std_error"]))


METHODS = "auto ellipsoid cutting-plane vaidya lee-sidford-wong annealing lee-sidford perceptron shadow-vertex"


@pytest.mark.parametrize(
    "how",
    [{"method": method} for method in METHODS.split()] + [{"barrier": name} for name in ("volumetric", "entropic")],
)
def test_each_method_solves_a_program(how):
    solution = iso.optimize(iso.Polytope(A, B, lb=0), [1, 3, 1], sense="max", seed=1, **how)
    assert solution.status == "optimal" and abs(solution.objective - 7) <= solution.gap + 1e-9 < 0.01


def test_an_objective_is_the_bodys_own_unless_another_is_given():
    body = iso.Polytope(A, B, lb=0, c=[1, 0, 0], sense="max")
    assert iso.optimize(body).objective == pytest.approx(4)
    assert iso.optimize(body, sense="min").objective == pytest.approx(0, abs=1e-7)
    assert iso.optimize(body, {"x2": -1}).objective == pytest.approx(-3)
    assert iso.optimize(body, iso.Exponential([0, -1, 0])).point[1] == pytest.approx(2)
    nearest = iso.FunctionOracle(lambda x: (x + 1) @ (x + 1), [0.5] * 3, 0.1, gradient=lambda x: 2 * (x + 1))
    assert iso.optimize(body, nearest).objective == pytest.approx(3)


def draws(body):
    return iso.sample(body, 20, seed=1).points


def test_every_kind_of_array_and_file_states_the_same_polytope(tmp_path):
    expected = draws(iso.Polytope(A.tolist(), B.tolist(), lb=0))
    dense = [A.astype(kind) for kind in ("u1", "f2", ">f8", np.longdouble, object)]
    layouts = [np.asfortranarray(A), np.repeat(A, 2, 1)[:, ::2], A[::-1].copy()[::-1], pd.DataFrame(A)]
    halves = sp.coo_array((np.tile(A.ravel() / 2, 2), np.tile(np.indices(A.shape).reshape(2, -1), 2)))
    for matrix in [*dense, *layouts, halves, sp.csc_matrix(A), sp.lil_array(A), sp.dok_array(A)]:
        assert np.array_equal(draws(iso.Polytope(matrix, B[:, None], lb=(0, 0, 0), ub=[None] * 3)), expected)
    np.savez_compressed(tmp_path / "p.npz", A=A, b=B, lb=np.zeros(3))
    scipy.io.savemat(tmp_path / "p.mat", {"Aineq": sp.csc_matrix(A * 1.0), "bineq": B, "lb": np.zeros(3)})
    for name in ("p.npz", "p.mat"):
        assert np.array_equal(draws(tmp_path / name), expected)


def test_labelled_input_is_matched_by_name():
    body = iso.Polytope(pd.DataFrame(A, columns=list("abc")), B, lb=0, ub=pd.Series({"c": 1, "a": 2}))
    assert body.bounds == {"a": (0, 2), "b": (0, math.inf), "c": (0, 1)}
    changed = body.with_bounds({"a": (None, 3), "C": 0.5}).with_constraints("a - 2 b <= 1")
    assert changed.bounds["a"] == (0, 3) and iso.inspect(changed).fixed == {"c": 0.5}
    assert [2, 1, 0.5] in changed and [2, 0, 0.5] not in changed


def test_the_largest_ellipsoid_of_a_box_is_its_inner_ball():
    center, matrix = iso.rounding(iso.Box([0, 0], [2, 4]), "ellipsoid")
    assert np.allclose(center, [1, 2]) and np.allclose(matrix @ matrix.T, np.diag([1, 4]), atol=1e-6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: iso.Polytope(A, [1]), "2 rows"),
        (lambda: iso.Polytope([[1, 2], [3]], B), "A_ub"),
        (lambda: iso.Polytope(A * 1j, B), "real numbers"),
        (lambda: iso.Polytope(A, [1, math.nan]), "NaN"),
        (lambda: iso.Polytope(A, B, names=["a"]), "names"),
        (lambda: iso.Ball(10**12), "variables"),
        (lambda: iso.Ball(2, radius=-1), "radius"),
        (lambda: iso.sample(SQUARE, -1), "draws"),
        (lambda: iso.sample(SQUARE, 5, ess=5), "either"),
        (lambda: iso.sample(SQUARE, walk="jog"), "billiard"),
        (lambda: iso.sample(SQUARE, threads=0), "threads"),
        (lambda: iso.sample(SQUARE, start=[[0, 2]]), "x1 <= 1"),
        (lambda: iso.sample(SQUARE, density=iso.Gaussian([0] * 3, sd=1)), "3 entries"),
        (lambda: iso.sample(A), "expected a body"),
        (lambda: SQUARE.with_bounds({"x11": (0, 1)}), "did you mean `x1`"),
        (lambda: iso.read("missing.xml"), "missing.xml"),
        (lambda: iso.MembershipOracle(in_disc, [3, 0], 0.5, 2), "x0"),
    ],
)
def test_bad_input_is_refused_by_name(call, words):
    with pytest.raises(iso.InputError, match=words):
        call()
