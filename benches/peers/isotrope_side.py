"""The `isotrope` command with its default settings, but for the walk."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from measure import Array, Measurement, smallest_ess

SEEDS = range(1, 6)
# A child's peak memory counts from its parent's, so a fresh small interpreter starts the command and measures it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
exit = subprocess.run(sys.argv[1:]).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, exit)
"""
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    wall_seconds: float
    megabytes: float
    exit: int

    @property
    def sampling_seconds(self) -> float:
        """All the time after preparation: warm-up, steps, the map back and the diagnostics."""
        return float(self.report["seconds"]["warmup"] + self.report["seconds"]["sample"])


def launch(words: list[object], threads: int = 1) -> Run:
    command = [sys.executable, "-S", "-c", LAUNCHER, *map(str, words), "--threads", str(threads), "--json"]
    *report, usage = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    seconds, peak, exit = map(float, usage.split())
    return Run(json.loads("".join(report) or "{}"), seconds, peak * BYTES_PER_RSS_UNIT / 1e6, int(exit))


@dataclass(frozen=True)
class Isotrope:
    binary: Path
    body: Path
    folder: Path
    options: tuple[str, ...] = ()

    def run(self, goal: list[str], threads: int, seed: int, output: Path) -> Run:
        output.unlink(missing_ok=True)
        run = launch([self.binary, "sample", self.body, *goal, *self.options, "--seed", seed, "-o", output], threads)
        assert run.exit in (0, 4 * ("--thin" in goal)), run
        return run

    def draws(self, count: int) -> Array:
        self.run(["--draws", str(count)], 1, 1, self.folder / "draws.npy")
        return np.asarray(np.load(self.folder / "draws.npy"), dtype=np.float64)

    def rate(self, ess: int) -> tuple[str, float]:
        """The walk, and the median over seeds of its ESS per second on one thread."""
        output, rates = self.folder / "draws.npy", []
        for seed in SEEDS:
            run = self.run(["--ess", str(ess)], 1, seed, output)
            draws = np.load(output)
            found = smallest_ess(draws.reshape(run.report["chains"], -1, draws.shape[1]))
            rates.append(Measurement(found, run.sampling_seconds).rate)
        return run.report["walk"], median(rates)

    def gain(self, ess: int) -> float:
        """The median over seeds of how much faster two threads are than one."""
        goal, output = ["--ess", str(ess)], self.folder / "draws.npy"
        pairs = [[self.run(goal, threads, seed, output).sampling_seconds for threads in (1, 2)] for seed in SEEDS]
        return median(one / two for one, two in pairs)

    def steps_per_second(self) -> float:
        """At the tuned step size, in a run that is too short to converge."""
        report = self.run(["--draws", "512", "--thin", "2", "--chains", "2"], 1, 1, self.folder / "draws.npy").report
        return float(report["steps"] / report["seconds"]["sample"])

    def file_to_file(self, ess: int, threads: int) -> Run:
        """The run of median length from the body's file to a CSV file."""
        runs = [self.run(["--ess", str(ess)], threads, seed, self.folder / "draws.csv") for seed in SEEDS]
        return sorted(runs, key=lambda run: run.wall_seconds)[len(runs) // 2]
