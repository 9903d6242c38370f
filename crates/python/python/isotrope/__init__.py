"""Sampling, volume, integration and optimization over high-dimensional convex bodies.

>>> import isotrope
>>> shares = isotrope.Polytope(A_eq=[[1, 1, 1]], b_eq=[1], lb=0)
>>> isotrope.sample(shares, draws=1000, seed=1).points.shape
(1000, 3)
"""

from . import _native, cobra
from ._batch import batch
from ._jobs import diagnose, inspect, integrate, optimize, prepare, rounding, sample, volume
from .bodies import (
    Ball,
    BarrierOracle,
    Body,
    Box,
    Ellipsoid,
    MembershipOracle,
    Polytope,
    SeparationOracle,
    Simplex,
    Space,
    Spectrahedron,
    VPolytope,
    Zonotope,
    read,
    union,
)
from .cobra import from_cobra
from .densities import Density, Dirichlet, Exponential, FunctionOracle, Gaussian, Uniform
from .errors import (
    EmptySetError,
    FileError,
    GuaranteeError,
    InputError,
    IsotropeError,
    NoAnswerError,
    NotConvergedError,
    TimeLimitError,
    UnboundedError,
)
from .results import Estimate, Inspection, Integral, Result, Sample, Solution, Volume

__version__ = _native.VERSION
WALKS = tuple(_native.walks())
"""The names that `sample` takes as `walk`, besides "auto"."""

__all__ = [
    "WALKS",
    "Ball",
    "BarrierOracle",
    "Body",
    "Box",
    "Density",
    "Dirichlet",
    "Ellipsoid",
    "EmptySetError",
    "Estimate",
    "Exponential",
    "FileError",
    "FunctionOracle",
    "Gaussian",
    "GuaranteeError",
    "InputError",
    "Inspection",
    "Integral",
    "IsotropeError",
    "MembershipOracle",
    "NoAnswerError",
    "NotConvergedError",
    "Polytope",
    "Result",
    "Sample",
    "SeparationOracle",
    "Simplex",
    "Solution",
    "Space",
    "Spectrahedron",
    "TimeLimitError",
    "UnboundedError",
    "Uniform",
    "VPolytope",
    "Volume",
    "Zonotope",
    "batch",
    "cobra",
    "diagnose",
    "from_cobra",
    "inspect",
    "integrate",
    "optimize",
    "prepare",
    "read",
    "rounding",
    "sample",
    "union",
    "volume",
]
