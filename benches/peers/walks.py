"""Each walk beside the same walk of the peers, and a restricted Gaussian beside hopsy's best."""

import json
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import hopsy
import numpy as np

from isotrope_side import Isotrope
from measure import Array, Measurement
from peer_walks import PeerWalk, Rounded, hopsy_walk, polytopewalk_walk
from tables import figure, table

DIMENSIONS = (20, 100)
FACETS_PER_DIMENSION = 5
CHAINS = 4
# Each walk's name in hopsy and in polytopewalk.
SAME_WALKS = {
    "ball": ("BallWalk", "BallWalk"),
    "hit-and-run": ("UniformHitAndRun", "HitAndRun"),
    "dikin": ("DikinWalk", "DikinWalk"),
    "vaidya": (None, "VaidyaWalk"),
    "john": (None, "JohnWalk"),
    "lee-sidford": (None, "DikinLSWalk"),
}
# BilliardMALA is left out: at step sizes that make it competitive, its variances are 7 to 40% too large.
GAUSSIAN_WALKS = [
    "TruncatedGaussian",
    "UniformCoordinateHitAndRun",
    "GaussianCoordinateHitAndRun",
    "BilliardWalk",
]
# A peer is too slow for an ESS if it cannot reach the least in its time. It need not go past the most.
PEER_SECONDS = 40
LEAST_ESS, MOST_ESS = 200, 20_000


class Bench:
    """A random polytope, as a file for isotrope and in PolyRound's coordinates for the peers."""

    def __init__(self, binary: Path, folder: Path, dimension: int) -> None:
        self.binary, self.folder, self.dimension = binary, folder, dimension
        normals = np.random.default_rng(dimension).normal(size=(FACETS_PER_DIMENSION * dimension, dimension))
        self.rows = normals / np.linalg.norm(normals, axis=1, keepdims=True)

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded.of(self.rows, np.ones(len(self.rows)))

    def ours(self, density: dict[str, Any], walk: str = "auto") -> Isotrope:
        path = self.folder / "restricted.json"
        path.write_text(json.dumps({"A_ub": self.rows.tolist(), "b_ub": 1, "density": density}), encoding="utf-8")
        return Isotrope(self.binary, path, self.folder, ("--walk", walk))

    def draws(self, density: dict[str, Any]) -> Array:
        """Draws of the law in the peers' coordinates, which spare them a warm-up."""
        return self.rounded.undo(self.ours(density).draws(1000))

    def best(self, peers: list[PeerWalk], draws: Array) -> tuple[PeerWalk, Measurement | None]:
        """The peer with the best ESS per second, or if all are too slow for that, the one with the quickest step."""
        starts, variance = draws[:: len(draws) // CHAINS], float(draws.var(axis=0).mean())
        tuned = [peer.tuned(starts) for peer in peers]
        measured = []
        for peer in tuned:
            # The rate of a diffusion with such moves. One that is far behind by this measure cannot win.
            forecast = peer.speed / (4 * variance)
            if forecast * PEER_SECONDS >= LEAST_ESS and peer.speed >= max(other.speed for other in tuned) / 4:
                seconds, thinning = min(PEER_SECONDS, 2 * MOST_ESS / forecast), round(2 * variance / peer.jump)
                measured.append((peer, peer.measured(self.rounded, starts, seconds, max(thinning, 1))))
        trusted = [pair for pair in measured if pair[1].ess >= LEAST_ESS]
        if trusted:
            return max(trusted, key=lambda pair: pair[1].rate)
        return min(tuned, key=lambda peer: peer.seconds_per_step), None

    def same_walk(self, walk: str) -> list[str]:
        in_hopsy, in_polytopewalk = SAME_WALKS[walk]
        peers = [polytopewalk_walk(in_polytopewalk, self.rounded)]
        peers += [hopsy_walk(in_hopsy, hopsy.Problem(self.rounded.rows, self.rounded.limits))] if in_hopsy else []
        peer, theirs = self.best(peers, self.draws({"kind": "uniform"}))
        ours = self.ours({"kind": "uniform"}, walk)
        if theirs:
            figures = (theirs.rate, ours.rate(round(theirs.ess))[1])
        else:
            figures = (1 / peer.seconds_per_step, ours.steps_per_second())
        return [str(peer), "ESS" if theirs else "steps", *map(figure, (*figures, figures[1] / figures[0]))]

    def gaussian(self, variance: float) -> list[str]:
        """Its eigenvalues span a factor of ten around `variance`."""
        generator, n = np.random.default_rng(1), self.dimension
        rotation = np.linalg.qr(generator.normal(size=(n, n)))[0]
        root = rotation * np.sqrt(variance * np.logspace(-0.5, 0.5, n))
        mean, own_root = 0.3 * generator.normal(size=n), np.linalg.solve(self.rounded.matrix, root)
        model = hopsy.Gaussian(self.rounded.undo(mean), own_root @ own_root.T)
        problem = hopsy.Problem(self.rounded.rows, self.rounded.limits, model)
        density = {"kind": "gaussian", "mean": mean.tolist(), "covariance": (root @ root.T).tolist()}
        peer, theirs = self.best([hopsy_walk(name, problem) for name in GAUSSIAN_WALKS], self.draws(density))
        assert theirs, "hopsy is fast enough on a Gaussian"
        walk, rate = self.ours(density).rate(round(theirs.ess))
        return [str(peer), figure(theirs.rate), walk, figure(rate), figure(rate / theirs.rate)]


def tables(binary: Path, folder: Path, wanted: Callable[[str], bool]) -> list[str]:
    def measuring(name: str) -> bool:
        if wanted(name):
            print(f"measuring {name}", file=sys.stderr)
        return wanted(name)

    walks, gaussians = [], []
    for dimension in DIMENSIONS:
        bench = Bench(binary, folder, dimension)
        for walk in SAME_WALKS:
            if measuring(name := f"{walk}, {dimension}"):
                walks.append([name, *bench.same_walk(walk)])
        for width, variance in (("wide", 1.0), ("narrow", 0.1)):
            if measuring(name := f"{width} Gaussian, {dimension}"):
                gaussians.append([name, *bench.gaussian(variance)])
    return [
        table(["Walk, dimension", "Faster peer", "Unit", "Peer, per second", "Ours, per second", "Ratio"], walks),
        table(["Density, dimension", "hopsy's best", "hopsy ESS/s", "Our walk", "Our ESS/s", "Ratio"], gaussians),
    ]
