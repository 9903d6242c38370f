"""The one measure of efficiency that every sampler is held to."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import arviz
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Measurement:
    ess: float
    seconds: float

    @property
    def rate(self) -> float:
        return self.ess / self.seconds


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The median of at least so many runs. A short job is repeated for a while."""
    times: list[float] = []
    while len(times) < repeats or sum(times) < 0.3:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return median(times)


def smallest_ess(draws: Array) -> float:
    """The minimum over moving variables of ArviZ's bulk and tail ESS; `draws` is (chain, draw, variable)."""
    # PolyRound leaves rounding noise on fixed fluxes, which must not count against hopsy.
    moving = np.flatnonzero(draws.std(axis=(0, 1)) > 1e-9)
    return min(float(arviz.ess(draws[:, :, j], method=method)) for j in moving for method in ("bulk", "tail"))
