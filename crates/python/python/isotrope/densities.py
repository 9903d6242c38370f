"""Densities, none of which is normalized.

A vector has a number for each variable. One number stands for all, and a dictionary or a Series gives them by name.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats, dense, labels, per_variable, vector
from .errors import InputError


class Density(ABC):
    """The base of all densities."""

    @abstractmethod
    def _onto(self, problem: _native.Problem) -> _native.Problem: ...


@dataclass(frozen=True)
class Uniform(Density):
    """The density 1."""

    def _onto(self, problem: _native.Problem) -> _native.Problem:
        return problem.with_density("uniform", [], [])


@dataclass(frozen=True, eq=False)
class Exponential(Density):
    """exp(-rate @ x)."""

    rate: Any

    def _onto(self, problem: _native.Problem) -> _native.Problem:
        return problem.with_density("exponential", per_variable("rate", self.rate, problem, 0.0), [])


@dataclass(frozen=True, eq=False)
class Dirichlet(Density):
    """The product of x ** (alpha - 1) where x >= 0. It does not imply that the variables add up to 1."""

    alpha: Any

    def _onto(self, problem: _native.Problem) -> _native.Problem:
        return problem.with_density("dirichlet", per_variable("alpha", self.alpha, problem, 1.0), [])


@dataclass(frozen=True, eq=False)
class Gaussian(Density):
    """A Gaussian with either standard deviations `sd` or a `covariance`.

    With `sd`, a variable that is not named, or whose `sd` is None, is left unweighted.
    """

    mean: Any
    _: KW_ONLY
    sd: Any = None
    covariance: Any = None

    def __post_init__(self) -> None:
        if (self.sd is None) == (self.covariance is None):
            raise InputError("a Gaussian needs either `sd` or `covariance`")

    def _onto(self, problem: _native.Problem) -> _native.Problem:
        means, names = per_variable("mean", self.mean, problem, math.nan), labels(self.mean)
        if self.covariance is not None:
            covariance = dense("covariance", self.covariance)
            # Its rows are in the order of its own labels, or else in that of the mean's.
            if (order := labels(self.covariance) or names) and covariance.shape == (len(order),) * 2:
                places = np.argsort(problem.find(order))
                covariance = covariance[np.ix_(places, places)]
            return problem.with_covariance(means, covariance)
        sd = self.sd
        if names and not labels(sd):
            given = vector("sd", sd, math.inf)
            if given.size not in (1, len(names)):
                raise InputError(f"`sd` has {given.size} entries, but `mean` names {len(names)} variables")
            sd = dict(zip(names, np.broadcast_to(given, len(names)), strict=True))
        sds = per_variable("sd", sd, problem, math.inf)
        means = [0.0 if math.isinf(sd) else mean for mean, sd in zip(means, sds, strict=True)]
        return problem.with_density("gaussian", means, sds)


class FunctionOracle(Density):
    """exp(-f(x)) for a convex `f`, which may be infinite. `optimize` minimizes `f` itself.

    The ball of radius `r` around `x0` must lie where `f` is finite, and `R` bounds the spread of the density.
    """

    def __init__(
        self,
        f: Callable[[Floats], float],
        x0: Any,
        r: float,
        R: float = math.inf,
        *,
        gradient: Callable[[Floats], Any] | None = None,
    ) -> None:
        self._space = oracle("function", f, (x0, r, R), gradient)

    def _onto(self, problem: _native.Problem) -> _native.Problem:
        return problem.with_function(self._space)


def oracle(kind: str, function: Any, guarantee: tuple[Any, float, float], gradient: Any = None) -> _native.Problem:
    """The problem that a callable states by itself."""
    x0, r, R = guarantee
    start = np.atleast_1d(vector("x0", x0)).tolist()
    return _native.Problem.of_oracle(_native.Oracle(kind, function, (start, r, R), gradient))
