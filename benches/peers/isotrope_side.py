"""The `isotrope` command with its default settings."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from measure import Measurement, smallest_ess

SEEDS = range(1, 6)
# A child's peak memory counts from its parent's, so a fresh small interpreter starts the command and measures it.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    wall_seconds: float
    megabytes: float

    @property
    def sampling_seconds(self) -> float:
        """All the time after preparation: warm-up, steps, the map back and the diagnostics."""
        return float(self.report["seconds"]["warmup"] + self.report["seconds"]["sample"])


@dataclass(frozen=True)
class Isotrope:
    binary: Path
    body: Path
    folder: Path

    def run(self, ess: int, threads: int, seed: int, output: Path) -> Run:
        output.unlink(missing_ok=True)
        options = ["--ess", ess, "--threads", threads, "--seed", seed, "--json", "-o", output]
        command = [sys.executable, "-S", "-c", LAUNCHER, self.binary, "sample", self.body, *options]
        printed = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout
        report, usage = printed.splitlines()
        seconds, peak = map(float, usage.split())
        return Run(json.loads(report), seconds, peak * BYTES_PER_RSS_UNIT / 1e6)

    def rate(self, ess: int) -> tuple[str, float, float]:
        """The walk, its ESS per second on one thread, and the gain from a second. Both are medians over seeds."""
        output, rates, gains = self.folder / "draws.npy", [], []
        for seed in SEEDS:
            one, two = (self.run(ess, threads, seed, output) for threads in (1, 2))
            draws = np.load(output)
            found = smallest_ess(draws.reshape(one.report["chains"], -1, draws.shape[1]))
            rates.append(Measurement(found, one.sampling_seconds).rate)
            gains.append(one.sampling_seconds / two.sampling_seconds)
        return one.report["walk"], median(rates), median(gains)

    def file_to_file(self, ess: int, threads: int) -> Run:
        """The run of median length from the body's file to a CSV file."""
        runs = [self.run(ess, threads, seed, self.folder / "draws.csv") for seed in SEEDS]
        return sorted(runs, key=lambda run: run.wall_seconds)[len(runs) // 2]
