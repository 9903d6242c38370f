"""hopsy at its best: PolyRound's rounding, then the walk, step size and thinning that measure fastest."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cobra
import hopsy
import isotrope
import numpy as np
from PolyRound.api import PolyRoundApi
from PolyRound.mutable_classes.polytope import Polytope

from measure import Array, Measurement, smallest_ess

CHAINS = 4
# ESS estimates are unreliable when few draws are effective, and thinning wastes steps when most are.
LEAST_EFFECTIVE, MOST_EFFECTIVE = 0.1, 0.4
# Once a trial can be trusted, no longer one is made after it has taken this long.
TRIAL_SECONDS = 20


@dataclass(frozen=True)
class Setting:
    walk: str
    thinning: int
    step_size: float = 0.0

    def __str__(self) -> str:
        return f"{self.walk}, thinning {self.thinning:,}" + (f", step {self.step_size:.3g}" if self.step_size else "")


def _matrix(given: dict[str, Any] | list[list[float]]) -> Array:
    if not isinstance(given, dict):
        return np.array(given, dtype=np.float64)
    matrix = np.zeros(given["shape"])
    np.add.at(matrix, (given["rows"], given["cols"]), given["values"])
    return matrix


def read_polytope(path: Path) -> Polytope:
    if ".xml" in path.suffixes:
        return PolyRoundApi.cobra_model_to_polytope(cobra.io.read_sbml_model(str(path)))
    with TemporaryDirectory() as folder:
        if path.suffix != ".json":
            isotrope.read(path).convert(path := Path(folder, "problem.json"))
        problem = json.loads(path.read_text(encoding="utf-8"))
    matrices = {key: _matrix(problem[f"A_{key}"]) for key in ("ub", "eq") if f"A_{key}" in problem}
    sides = {key: np.broadcast_to(problem[f"b_{key}"], len(matrix)).astype(float) for key, matrix in matrices.items()}
    n = next(iter(matrices.values())).shape[1]
    lower, upper = (np.broadcast_to(np.array(problem.get(key), dtype=float), n) for key in ("lb", "ub"))
    rows = np.vstack([matrices.get("ub", np.empty((0, n))), -np.eye(n), np.eye(n)])
    limits = np.concatenate([sides.get("ub", []), -lower, upper])
    equalities = {"S": matrices["eq"], "h": sides["eq"]} if "eq" in matrices else {}
    return Polytope(rows[np.isfinite(limits)], limits[np.isfinite(limits)], **equalities)


class Hopsy:
    """Chains that carry on from run to run, so that the trials serve as an untimed warm-up."""

    def __init__(self, path: Path) -> None:
        start = time.perf_counter()
        self.rounded = PolyRoundApi.simplify_transform_and_round(read_polytope(path))
        self.preparation_seconds = time.perf_counter() - start
        self.problem = hopsy.Problem(self.rounded.A.to_numpy(), self.rounded.b.to_numpy())
        self.facets, self.dimension = self.rounded.A.shape
        self.states: list[Array] = [np.zeros(self.dimension)] * CHAINS
        self.generators = [hopsy.RandomNumberGenerator(1, stream) for stream in range(CHAINS)]

    def chain(self, setting: Setting, start: Array) -> hopsy.core.MarkovChain:
        if setting.walk == "coordinate":
            proposal = hopsy.UniformCoordinateHitAndRunProposal(self.problem, start)
        else:
            proposal = hopsy.BilliardWalkProposal(self.problem, start, setting.step_size, 100 * self.facets)
        return hopsy.MarkovChain(self.problem, proposal)

    def run(self, setting: Setting, draws: int) -> Measurement:
        """Times the steps alone: neither the map back to the user's variables nor the diagnostics."""
        chains = [self.chain(setting, state) for state in self.states]
        start = time.perf_counter()
        _, points = hopsy.sample(chains, self.generators, n_samples=draws // CHAINS, thinning=setting.thinning)
        seconds = time.perf_counter() - start
        self.states = list(points[:, -1])
        variables = points @ self.rounded.transformation.to_numpy().T + self.rounded.shift.to_numpy()
        return Measurement(smallest_ess(variables), seconds)

    def best(self, ess: int) -> tuple[Setting, Measurement]:
        """The fastest setting, measured anew on a run of about `ess` effective samples."""
        draws, n = min(ess // 2, 8000), self.dimension
        settings = [Setting("coordinate", n), *(Setting("billiard", 1, factor * n**0.5) for factor in (1, 2, 0.5, 4))]
        best_setting, best = settings[0], Measurement(0, 1)
        for setting in settings:
            while True:
                trial = self.run(setting, draws)
                trusted = trial.ess >= LEAST_EFFECTIVE * draws
                if trusted and trial.rate > best.rate:
                    best_setting, best = setting, trial
                thin_enough = trial.ess >= MOST_EFFECTIVE * draws or (trusted and trial.seconds > TRIAL_SECONDS)
                # A short trial flatters a slow setting, so one that is slow and trails has no hope.
                if thin_enough or (trial.seconds > TRIAL_SECONDS and trial.rate < best.rate):
                    break
                setting = replace(setting, thinning=2 * setting.thinning)
        forecast = self.run(best_setting, 4 * draws)
        return best_setting, self.run(best_setting, round(4 * draws * ess / forecast.ess))
