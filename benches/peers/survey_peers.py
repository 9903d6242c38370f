"""The peers of the survey. Each takes an input and a choice, and gives its seconds; its docstring is its name."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import arviz
import cobra
import highspy
import hopsy
import isotrope
import numpy as np
import polars
import scipy.spatial
import scipy.stats
from PolyRound.api import PolyRoundApi

from hopsy_side import CHAINS, read_polytope
from measure import Array, seconds, smallest_ess
from peer_walks import PeerWalk, Rounded, hopsy_walk, polytopewalk_walk
from programs import highs, unpacked

ESS = 400
DRAWS = 4000
HOPSY = {
    "auto": "UniformCoordinateHitAndRun",
    "coordinate": "UniformCoordinateHitAndRun",
    "billiard": "BilliardWalk",
    "hit-and-run": "UniformHitAndRun",
    "ball": "BallWalk",
    "dikin": "DikinWalk",
}
POLYTOPEWALK = {"vaidya": "VaidyaWalk", "john": "JohnWalk", "lee-sidford": "DikinLSWalk"}


def read_model(path: Path, _: str) -> float:
    """cobrapy"""
    return seconds(lambda: cobra.io.read_sbml_model(str(path)))


def read_program(path: Path, _: str) -> float:
    """HiGHS"""
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    return seconds(lambda: solver.readModel(str(unpacked(path))))


def read_json(path: Path, _: str) -> float:
    """json"""
    return seconds(lambda: json.loads(path.read_bytes()))


def presolve(path: Path, _: str) -> float:
    """PolyRound"""
    return seconds(lambda: PolyRoundApi.simplify_polytope(read_polytope(path)))


def prepare(path: Path, _: str) -> float:
    """PolyRound"""
    return seconds(lambda: PolyRoundApi.simplify_transform_and_round(read_polytope(path)))


def _walk(make: Callable[[], tuple[Rounded, PeerWalk]]) -> float:
    """Preparation, and the steps for the ESS at the best step size. Tuning and diagnostics are not counted."""
    began = time.perf_counter()
    rounded, walk = make()
    preparation, starts = time.perf_counter() - began, np.zeros((CHAINS, rounded.rows.shape[1]))
    starts = np.array([walk.timed(start, 1, 20 * len(start))[0][0] for start in starts])
    walk, thinning = walk.tuned(starts) if walk.step_size else walk, 1
    while True:
        runs = [walk.timed(start, ESS, thinning) for start in starts]
        starts = np.array([points[-1] for points, _ in runs])
        ess = smallest_ess(np.array([points for points, _ in runs]) @ rounded.matrix.T)
        if ess >= ESS / 2:
            return preparation + sum(spent for _, spent in runs) * ESS / ess
        thinning *= 2


def _rounded(path: Path) -> Rounded:
    return Rounded.of_polytope(PolyRoundApi.simplify_transform_and_round(read_polytope(path)))


def sample(path: Path, choice: str) -> float:
    """hopsy"""

    def uniform() -> tuple[Rounded, PeerWalk]:
        rounded = _rounded(path)
        return rounded, hopsy_walk(HOPSY[choice], hopsy.Problem(rounded.rows, rounded.limits))

    def gaussian() -> tuple[Rounded, PeerWalk]:
        mean, covariance = _gaussian(path)
        n = len(covariance)
        orthant = Rounded(-np.eye(n), np.ones(n), np.eye(n), np.ones(n))
        problem = hopsy.Problem(orthant.rows, orthant.limits, hopsy.Gaussian(mean - orthant.shift, covariance))
        return orthant, hopsy_walk("TruncatedGaussian", problem)

    return _walk(gaussian if path.name.startswith("gaussian") else uniform)


def sample_weighted(path: Path, choice: str) -> float:
    """polytopewalk"""
    return _walk(lambda: (rounded := _rounded(path), polytopewalk_walk(POLYTOPEWALK[choice], rounded)))


def diagnose(path: Path, _: str) -> float:
    """ArviZ"""

    def job() -> object:
        chains = arviz.convert_to_dataset(np.load(path))
        return arviz.ess(chains), arviz.ess(chains, method="tail"), arviz.rhat(chains)

    return seconds(job)


def volume(path: Path, _: str) -> float:
    """Qhull, exact"""
    polytope = read_polytope(path)
    rows, limits = polytope.A.to_numpy(), polytope.b.to_numpy()
    inside = isotrope.inspect(path).interior_point

    def job() -> object:
        vertices = scipy.spatial.HalfspaceIntersection(np.column_stack([rows, -limits]), inside).intersections
        return scipy.spatial.ConvexHull(vertices, qhull_options="QJ").volume

    return seconds(job)


def _gaussian(path: Path) -> tuple[Array, Array]:
    density = json.loads(path.read_bytes())["density"]
    return np.array(density["mean"]), np.array(density["covariance"])


def probability(path: Path, _: str) -> float:
    """SciPy (Genz)"""
    points = 1000

    def job() -> float:
        mean, covariance = _gaussian(path)
        return float(scipy.stats.multivariate_normal.cdf(mean, cov=covariance, maxpts=points, abseps=0))

    while scipy.stats.variation([job() for _ in range(5)], ddof=1) > 0.1:
        points *= 4
    return seconds(job)


def solve(path: Path, _: str) -> float:
    """HiGHS"""
    if path.suffix == ".json":
        isotrope.read(path).convert(path := path.with_suffix(".mps"))
    return seconds(lambda: highs(unpacked(path)))


def _write(output: str, fill: Callable[[BinaryIO], object]) -> float:
    """Until the file is on the disk, as ours is."""

    def job() -> None:
        with open(output, "wb") as file:
            fill(file)
            file.flush()
            os.fsync(file)

    return seconds(job)


def write_table(path: Path, output: str) -> float:
    """Polars"""
    frame = polars.DataFrame(isotrope.sample(path, DRAWS).points)
    return _write(output, frame.write_csv if output.endswith(".csv") else frame.write_parquet)


def write_array(path: Path, output: str) -> float:
    """NumPy"""
    points = isotrope.sample(path, DRAWS).points
    return _write(output, lambda file: np.save(file, points))
