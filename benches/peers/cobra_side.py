"""The Python package beside cobrapy and the command."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import arviz
import cobra
import isotrope
import numpy as np

from measure import seconds
from tables import figure, table

ESS = 1000
CHAINS = 4
# A method is measured on a run of about this length, and its sampling time is scaled to the ESS.
PEER_SECONDS = 20


def cobra_seconds(model: cobra.Model, method: str) -> float:
    """Set-up, and then the time that its default thinning takes for the ESS."""
    set_up, draws = seconds(lambda: cobra.sampling.sample(model, 1, method, seed=1), 1), 250 * CHAINS
    while True:
        began = time.perf_counter()
        flux = cobra.sampling.sample(model, draws, method, seed=1)
        spent, moving = time.perf_counter() - began, flux.loc[:, flux.std() > 1e-6].to_numpy()
        chains = arviz.convert_to_dataset(moving.reshape(CHAINS, -1, moving.shape[1]))
        ess = min(float(arviz.ess(chains, method=kind).x.min()) for kind in ("bulk", "tail"))
        if ess >= ESS or spent >= PEER_SECONDS:
            return set_up + max(spent - set_up, 0) * ESS / ess
        draws *= 2


def tables(binary: Path, folder: Path, wanted: Callable[[str], bool]) -> list[str]:
    if not wanted("python"):
        return []
    print("measuring python", file=sys.stderr)
    data = Path(cobra.__file__).parent / "data"
    model, large = cobra.io.read_sbml_model(data / "textbook.xml.gz"), data / "iJO1366.xml.gz"
    ours = seconds(lambda: isotrope.cobra.sample(model, ESS), 21)
    pairs = [
        (f"textbook model to a DataFrame, cobrapy's {m}", cobra_seconds(model, m), ours) for m in ("chrr", "optgp")
    ]
    reading = seconds(lambda: cobra.io.read_sbml_model(large), 3), seconds(lambda: isotrope.read(large), 9)
    pairs.append(("reading iJO1366, cobrapy", *reading))

    command = [
        str(binary),
        "sample",
        str(large),
        "--ess",
        "4000",
        "--seed",
        "1",
        "--json",
        "-o",
        str(folder / "flux.npy"),
    ]
    by_command = seconds(lambda: json.loads(subprocess.run(command, check=True, capture_output=True).stdout), 5)
    pairs.append(
        ("iJO1366 to 4,000 ESS, our command", by_command, seconds(lambda: isotrope.sample(large, ess=4000, seed=1), 5))
    )
    rows = [[name, figure(1e3 * theirs), figure(1e3 * own), figure(theirs / own)] for name, theirs, own in pairs]

    normals = np.random.default_rng(1).normal(size=(4, 5))
    small = seconds(lambda: isotrope.sample(isotrope.Polytope(normals, np.ones(4), lb=0, ub=1), 100).points, 201)
    rows.append(["100 draws of 5 variables, from arrays", "", figure(1e3 * small), ""])
    return [table(["Job, and the other side", "Theirs, ms", "Python package, ms", "Ratio"], rows)]
