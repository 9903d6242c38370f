"""One table of every feature, through each interface, on three sizes of input, on one thread."""

import json
import math
import multiprocessing
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import isotrope
import numpy as np

import inputs
from features import FEATURES, Feature
from isotrope_side import Run, launch
from measure import seconds
from survey_peers import DRAWS, ESS
from tables import figure, table

# A job that takes longer is stopped.
MOST_SECONDS = 20
ALONG_AXES = ("coordinate", "grid")


def within_limit(job: Callable[[], float]) -> float:
    """The seconds that the job gives, in a process of its own; infinite if it is stopped, and NaN if it fails."""
    context = multiprocessing.get_context("fork")
    result = context.Value("d", math.nan)
    process = context.Process(target=lambda: setattr(result, "value", job()))
    process.start()
    process.join(MOST_SECONDS)
    stopped = process.is_alive()
    process.kill()
    process.join()
    return math.inf if stopped else float(result.value)


@cache
def machine() -> tuple[float, float]:
    """The multiply-adds of a matrix product, and the bytes of a copy, in a second."""
    square, source = np.ones((1000, 1000)), np.ones(1 << 25)
    target = source.copy()
    return 1e9 / seconds(lambda: square @ square), source.nbytes / seconds(lambda: np.copyto(target, source))


@dataclass(frozen=True)
class Job:
    task: str
    input: Path
    choice: str
    binary: Path
    xtask: Path
    folder: Path

    @property
    def argument(self) -> str:
        return str(self.folder / f"output{self.choice}") if self.choice.startswith(".") else self.choice

    def in_rust(self) -> float:
        count = DRAWS if self.task == "write" else ESS
        command = [str(self.xtask), "job", self.task, str(self.input), self.argument, str(count)]
        return median(map(float, subprocess.run(command, check=True, capture_output=True).stdout.split()))

    def in_python(self) -> float:
        path, choice, common = self.input, self.argument, dict[str, Any](seed=1, progress=False)
        drawn = isotrope.sample(path, DRAWS, **common) if self.task == "write" else None
        jobs: dict[str, Callable[[], object]] = {
            "read": lambda: isotrope.read(path),
            "inspect": lambda: isotrope.inspect(path, **common),
            "prepare": lambda: isotrope.prepare(path, **common),
            "sample": lambda: isotrope.sample(path, ess=ESS, walk=choice, **common),
            "volume": lambda: isotrope.volume(path, method=choice, **common),
            "integrate": lambda: isotrope.integrate(path, **common),
            "optimize": lambda: isotrope.optimize(path, method=choice, **common),
            "diagnose": lambda: isotrope.diagnose(path),
            "report": lambda: isotrope.diagnose(path).report(choice),
            "write": lambda: drawn.write(choice) if drawn is not None else None,
        }
        return seconds(jobs[self.task])

    def by_command(self, limit: float = MOST_SECONDS) -> Run:
        """Its seconds are infinite if it has no answer in time."""
        words = {
            "read": ["optimize"],
            "prepare": ["prepare", "-o", str(self.folder / "output.isotrope")],
            "sample": ["sample", "--ess", str(ESS), "--walk", self.choice],
            "volume": ["volume", "--method", self.choice],
            "optimize": ["optimize", "--method", self.choice],
            "report": ["diagnose", "--report", self.argument],
            "write": ["sample", "--draws", str(DRAWS), "-o", self.argument],
        }.get(self.task, [self.task])
        run = launch([self.binary, *words, self.input, "--seed", 1, "--time-limit", limit])
        spent = run.report["seconds"][self.task] if self.task in ("read", "write") else run.wall_seconds
        return replace(run, wall_seconds=spent if run.exit == 0 else math.inf)

    def floor(self, report: dict[str, Any]) -> float:
        """One copy of the input, and one multiply-add for each of its numbers in each step or iteration."""
        products, bandwidth = machine()
        passes = report.get("steps", report.get("iterations", 0))
        passes /= report["dimension"] if report.get("walk") in ALONG_AXES else 1
        numbers = inputs.numbers(json.loads(self.input.read_bytes())) if passes else 0
        return float(self.input.stat().st_size / bandwidth + passes * numbers / products)


def milliseconds(times: list[float]) -> str:
    def text(spent: float) -> str:
        return "failed" if math.isnan(spent) else "stopped" if math.isinf(spent) else figure(1e3 * spent, 2)

    return " / ".join(map(text, times))


def row(feature: Feature, jobs: list[Job]) -> list[str]:
    columns: list[list[float]] = [[], [], [], []]
    lags = []
    for job in jobs:
        run, peer = job.by_command(), feature.peer
        done = run.wall_seconds < math.inf
        if peer is None:
            other = job.floor(run.report) if done else math.inf
        else:
            other = math.inf if math.inf in columns[3] else within_limit(partial(peer, job.input, job.argument))
        rust, python = (job.in_rust(), job.in_python()) if done else (math.inf, math.inf)
        for column, spent in zip(columns, (rust, run.wall_seconds, python, other), strict=True):
            column.append(spent)
        rivals = [replace(job, choice=name).by_command(min(run.wall_seconds, MOST_SECONDS)) for name in feature.rivals]
        lags += [run.wall_seconds / rival.wall_seconds for rival in rivals if rival.wall_seconds < math.inf]
    sizes = ", ".join(f"{size:,}" if isinstance(size, int) else size.split(".")[0] for size in feature.sizes)
    *own, others = map(milliseconds, columns)
    return [
        feature.name,
        f"{feature.family.__name__} {sizes}" if feature.family else sizes,
        *own,
        figure(run.megabytes, 2),
        str(feature.peer.__doc__) if feature.peer else "floor",
        others,
        figure(max([1.0, *lags]), 2) if feature.rivals else "",
    ]


def tables(data: Path | None, xtask: Path, binary: Path, folder: Path, wanted: Callable[[str], bool]) -> list[str]:
    published, rows = {path.name: path for path in data.rglob("*")} if data else {}, []
    for feature in FEATURES:
        if wanted(f"survey {feature.name}") and (feature.family or published.keys() >= set(feature.sizes)):
            paths = [
                inputs.write(feature.family, int(size), folder) if feature.family else published[str(size)]
                for size in feature.sizes
            ]
            rows.append(row(feature, [Job(feature.task, p, feature.choice, binary, xtask, folder) for p in paths]))
            print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["Feature", "Inputs", "Rust, ms", "Command, ms", "Python, ms", "Peak MB", "Beside", "Its ms", "Lag"]
    return [table(header, rows)]
