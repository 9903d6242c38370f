"""The bodies of the comparison, as files that both sides read."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

DIMENSION = 100
ORDER = 10


def write_bodies(folder: Path) -> dict[str, Path]:
    """Writes the synthetic bodies as native problem files. The two metabolic models are cobrapy's copies."""
    generator = np.random.default_rng(1)
    rotation = np.linalg.qr(generator.normal(size=(DIMENSION, DIMENSION)))[0]
    normals = generator.normal(size=(10 * DIMENSION, DIMENSION))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    margins = np.vstack([np.kron(np.eye(ORDER), np.ones(ORDER)), np.kron(np.ones(ORDER), np.eye(ORDER))])
    problems = {
        "rotated cube 100": {"A_ub": np.vstack([rotation, -rotation]).tolist(), "b_ub": [1] * 2 * DIMENSION},
        "simplex 100": {"A_ub": [[1] * DIMENSION], "b_ub": [1], "lb": [0] * DIMENSION},
        "Birkhoff 10": {"A_eq": margins.tolist(), "b_eq": [1] * 2 * ORDER, "lb": [0] * ORDER**2},
        "random 1000 x 100": {"A_ub": normals.tolist(), "b_ub": [1] * len(normals)},
    }
    paths = {name: folder / f"{name.replace(' ', '-')}.json" for name in problems}
    for name, path in paths.items():
        path.write_text(json.dumps(problems[name]), encoding="utf-8")
    models = Path(str(files("cobra") / "data"))
    return {"e_coli_core": models / "textbook.xml.gz", **paths, "iJO1366": models / "iJO1366.xml.gz"}
