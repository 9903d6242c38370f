"""The rows of the survey: each feature, its three inputs, and what it is held against."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs
import survey_peers as peers
from inputs import Family


@dataclass(frozen=True)
class Feature:
    name: str
    task: str
    # A family with three sizes, or three published files.
    family: Family | None
    sizes: tuple[int | str, ...]
    # A walk, a method, or the suffix of the file to write.
    choice: str = "auto"
    # Gives the seconds of a peer for the same job. Its docstring names it.
    peer: Callable[[Path, str], float] | None = None
    # Other choices, of which none should be twice as fast.
    rivals: tuple[str, ...] = ()


MODELS = ("iAB_RBC_283.xml.gz", "iAT_PLT_636.xml.gz", "Recon3D.xml.gz")
SMALLER_MODELS = ("iAB_RBC_283.xml.gz", "iAT_PLT_636.xml.gz", "RECON1.xml.gz")
PROGRAMS = ("afiro.mps.gz", "25fv47.mps.gz", "80bau3b.mps.gz")
BOUNDED_PROGRAMS = ("afiro.mps.gz", "grow7.mps.gz", "fit1d.mps.gz")
FAST_WALKS = ("billiard", "coordinate", "reflective-hmc", "rhmc")
WALKS = [*FAST_WALKS, "bouncy", "hit-and-run", "ball", "grid", "dikin", "vaidya", "john", "lee-sidford"]
WALKS += ["geodesic", "geodesic-lee-sidford", "euler-maruyama", "john-ellipsoid"]
METHODS = ["ellipsoid", "cutting-plane", "vaidya", "lee-sidford-wong", "annealing", "barrier", "lee-sidford"]
METHODS += ["perceptron", "shadow-vertex"]
USUAL, SMALL, FEW, MANY = (5, 100, 1000), (3, 10, 100), (30, 100, 1000), (100, 10_000, 100_000)


def sampling(name: str, family: Family | None, sizes: tuple[int | str, ...], has_peer: bool = True) -> Feature:
    return Feature(f"sample {name}", "sample", family, sizes, "auto", peers.sample if has_peer else None, FAST_WALKS)


def walk(name: str) -> Feature:
    has_peer = name in peers.HOPSY or name in peers.POLYTOPEWALK
    peer = (peers.sample if name in peers.HOPSY else peers.sample_weighted) if has_peer else None
    return Feature(f"walk {name}", "sample", inputs.cell, FEW, name, peer)


FEATURES = [
    Feature("read SBML", "read", None, MODELS, peer=peers.read_model),
    Feature("read MPS", "read", None, PROGRAMS, peer=peers.read_program),
    Feature("read JSON", "read", inputs.facets, MANY, peer=peers.read_json),
    Feature("presolve models", "inspect", None, MODELS, peer=peers.presolve),
    Feature("presolve facets", "inspect", inputs.facets, MANY, peer=peers.presolve),
    Feature("round models", "prepare", None, SMALLER_MODELS, peer=peers.prepare),
    Feature("round order", "prepare", inputs.order, USUAL, peer=peers.prepare),
    sampling("models", None, SMALLER_MODELS),
    sampling("Netlib", None, BOUNDED_PROGRAMS),
    sampling("order", inputs.order, USUAL),
    sampling("transport", inputs.transport, (9, 1000, 10_000)),
    sampling("facets", inputs.facets, MANY),
    sampling("Gaussian", inputs.gaussian, USUAL),
    sampling("exponential", inputs.exponential, USUAL, has_peer=False),
    sampling("Dirichlet", inputs.dirichlet, USUAL, has_peer=False),
    sampling("ellipsoid", inputs.ellipsoid, (3, 30, 300), has_peer=False),
    sampling("lp-ball", inputs.lp_ball, SMALL, has_peer=False),
    sampling("V-polytope", inputs.hull, (3, 10, 32), has_peer=False),
    sampling("zonotope", inputs.zonotope, (3, 10, 32), has_peer=False),
    sampling("spectrahedron", inputs.spectrahedron, (3, 15, 50), has_peer=False),
    *map(walk, WALKS),
    Feature("diagnose", "diagnose", inputs.draws, USUAL, peer=peers.diagnose),
    Feature("volume", "volume", inputs.order, (5, 30, 300), peer=peers.volume, rivals=("balls",)),
    Feature("volume by balls", "volume", inputs.order, (3, 10, 32), "balls", peers.volume),
    Feature("integrate", "integrate", inputs.gaussian, (3, 30, 300), peer=peers.probability),
    Feature("optimize Netlib", "optimize", None, PROGRAMS, peer=peers.solve),
    Feature("optimize transport", "optimize", inputs.transport, (9, 10_000, 100_000), peer=peers.solve),
    Feature("optimize facets", "optimize", inputs.facets, MANY, peer=peers.solve, rivals=tuple(METHODS)),
    Feature("optimize Gaussian", "optimize", inputs.gaussian, (3, 30, 300), rivals=("vaidya",)),
    *(Feature(f"method {method}", "optimize", inputs.cell, FEW, method) for method in METHODS),
    Feature("write CSV", "write", inputs.box, USUAL, ".csv", peers.write_table),
    Feature("write Parquet", "write", inputs.box, USUAL, ".parquet", peers.write_table),
    Feature("write NumPy", "write", inputs.box, USUAL, ".npy", peers.write_array),
    Feature("report", "report", inputs.draws, USUAL, ".html"),
]
