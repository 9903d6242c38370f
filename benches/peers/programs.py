"""Linear programs: our interior-point method beside that of HiGHS, without crossover, on one thread."""

import gzip
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import highspy

from tables import figure, table

REPEATS = 3
SHIFTS = (0.0, 0.01, 1.0)
AGREEMENT = 1e-6
SCRATCH = TemporaryDirectory()


def unpacked(path: Path) -> Path:
    """HiGHS from PyPI reads no compressed file."""
    if path.suffix != ".gz":
        return path
    plain = Path(SCRATCH.name, path.stem)
    plain.write_bytes(gzip.decompress(path.read_bytes()))
    return plain


def highs(path: Path) -> tuple[float, float]:
    """The seconds after reading, and the optimum."""
    solver = highspy.Highs()
    for option, value in {"output_flag": False, "solver": "ipm", "run_crossover": "off", "threads": 1}.items():
        solver.setOptionValue(option, value)
    assert solver.readModel(str(path)) != highspy.HighsStatus.kError
    began = time.perf_counter()
    solver.run()
    return time.perf_counter() - began, solver.getObjectiveValue()


def ours(binary: Path, path: Path) -> tuple[float, float]:
    command = [str(binary), "optimize", str(path), "--threads", "1", "--json"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return report["seconds"]["solve"], report["objective"]


def tables(programs: Path, binary: Path, wanted: Callable[[str], bool]) -> list[str]:
    times: dict[str, tuple[float, float]] = {}
    for path in sorted(path for path in programs.glob("*.mps*") if wanted(f"program {path.name}")):
        print(f"solving {path.name}", file=sys.stderr)
        plain = unpacked(path)
        runs = [(highs(plain), ours(binary, plain)) for _ in range(REPEATS)]
        (_, their_optimum), (_, our_optimum) = runs[0]
        if abs(their_optimum - our_optimum) > AGREEMENT * max(1, abs(our_optimum)):
            print(f"{path.name}: HiGHS finds {their_optimum}, and isotrope {our_optimum}", file=sys.stderr)
        times[path.name.split(".")[0]] = (median(run[0][0] for run in runs), median(run[1][0] for run in runs))
    if not times:
        return []

    def shifted(side: int, shift: float) -> float:
        return geometric_mean(pair[side] + shift for pair in times.values()) - shift

    rows = {f"geometric mean of {len(times)}, shifted by {s:g} s": (shifted(0, s), shifted(1, s)) for s in SHIFTS}
    rows |= dict(sorted(times.items(), key=lambda item: -max(item[1]))[:3])
    cells = [[name, figure(1e3 * peer), figure(1e3 * own), figure(own / peer)] for name, (peer, own) in rows.items()]
    return [table(["Program", "HiGHS, ms", "Ours, ms", "Our share"], cells)]
