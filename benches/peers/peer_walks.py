"""The walks of hopsy and polytopewalk behind one interface, each at the step size that measures best."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import hopsy
import numpy as np
import polytopewalk.dense
from PolyRound.api import PolyRoundApi
from PolyRound.mutable_classes.polytope import Polytope

from measure import Array, Measurement, smallest_ess

# From a start, a step size, a number of draws and a thinning, to the draws.
Chain = Callable[[Array, float, int, int], Array]

TRIAL_SECONDS = 0.15
FEWEST_STEPS = 4
# The seconds of a step past which tuning would take minutes.
SLOWEST_TUNED = 0.1
# Below this, moves are too rare for a short trial to tell how well they serve.
LEAST_ACCEPTANCE = 0.1


@dataclass(frozen=True)
class Rounded:
    """A polytope `rows @ y <= limits` in PolyRound's coordinates, where `x = shift + matrix @ y`."""

    rows: Array
    limits: Array
    matrix: Array
    shift: Array

    @staticmethod
    def of(rows: Array, limits: Array) -> "Rounded":
        return Rounded.of_polytope(PolyRoundApi.round_polytope(Polytope(rows, limits)))

    @staticmethod
    def of_polytope(polytope: Polytope) -> "Rounded":
        return Rounded(*(part.to_numpy() for part in (polytope.A, polytope.b, polytope.transformation, polytope.shift)))

    def undo(self, points: Array) -> Array:
        return np.asarray(np.linalg.solve(self.matrix, (points - self.shift).T).T, dtype=np.float64)


@dataclass(frozen=True)
class PeerWalk:
    name: str
    chain: Chain
    # None if the walk has no step size to choose.
    step_size: float | None = 1.0
    seconds_per_step: float = 0.0
    # The mean square of a step's move in one coordinate; 0 if too few steps move.
    jump: float = 0.0

    def __str__(self) -> str:
        return self.name + (f", step {self.step_size:.2g}" if self.step_size else "")

    def timed(self, start: Array, draws: int, thinning: int) -> tuple[Array, float]:
        began = time.perf_counter()
        points = self.chain(start, self.step_size or 0.0, draws, thinning)
        return points, time.perf_counter() - began

    def tried(self, starts: Array) -> "PeerWalk":
        """Measures the moves step by step, and the time in a thinned run, which spends little on storing draws."""
        steps = FEWEST_STEPS
        while (seconds := self.timed(starts[0], 1, steps)[1]) < TRIAL_SECONDS:
            steps *= 2
        moves = [np.diff(self.timed(start, steps // len(starts) + 2, 1)[0], axis=0) for start in starts]
        squares = np.mean(np.square(moves), axis=2)
        jump = float(squares.mean()) if np.mean(squares > 0) >= LEAST_ACCEPTANCE else 0.0
        return replace(self, seconds_per_step=seconds / steps, jump=jump)

    def tuned(self, starts: Array) -> "PeerWalk":
        """Climbs to the step size whose squared moves add up fastest."""
        best = self.tried(starts)
        tunable = best.step_size and best.seconds_per_step < SLOWEST_TUNED
        for factor in (2.0, 0.5, 2**0.5, 0.5**0.5) if tunable else ():
            for _ in range(8):
                trial = replace(best, step_size=factor * (best.step_size or 1.0)).tried(starts)
                # A walk that never moves needs smaller steps.
                if trial.speed <= best.speed and (best.jump > 0 or factor > 1):
                    break
                best = trial
        return best

    @property
    def speed(self) -> float:
        return self.jump / self.seconds_per_step

    def measured(self, rounded: Rounded, starts: Array, seconds: float, thinning: int) -> Measurement:
        """One chain from each start, for about `seconds` in all. Only the steps are timed."""
        steps = int(seconds / self.seconds_per_step / len(starts))
        runs = [self.timed(start, max(steps // thinning, 8), thinning) for start in starts]
        points = np.array([points for points, _ in runs]) @ rounded.matrix.T + rounded.shift
        return Measurement(smallest_ess(points), sum(seconds for _, seconds in runs))


def hopsy_walk(proposal: str, problem: hopsy.Problem) -> PeerWalk:
    tunable = not proposal.startswith(("Uniform", "Truncated"))
    generator = hopsy.RandomNumberGenerator(1)

    def chain(start: Array, step_size: float, draws: int, thinning: int) -> Array:
        options = {"stepsize": step_size} if tunable else {}
        markov = hopsy.MarkovChain(problem, getattr(hopsy, f"{proposal}Proposal")(problem, start, **options))
        return np.asarray(hopsy.sample(markov, generator, n_samples=draws, thinning=thinning)[1][0], dtype=np.float64)

    return PeerWalk(f"hopsy {proposal}", chain, 1.0 if tunable else None)


def polytopewalk_walk(kind: str, rounded: Rounded) -> PeerWalk:
    seeds = iter(range(1, 1 << 30))

    def chain(start: Array, step_size: float, draws: int, thinning: int) -> Array:
        walk: Any = getattr(polytopewalk.dense, kind)(r=step_size)
        points = walk.generateCompleteWalk(
            draws * thinning, start, rounded.rows, rounded.limits, 0, thinning, next(seeds)
        )
        return np.asarray(points, dtype=np.float64)

    return PeerWalk(f"polytopewalk {kind}", chain)
