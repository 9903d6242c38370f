"""The one measure of efficiency that every sampler is held to."""

from dataclasses import dataclass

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


def smallest_ess(draws: Array) -> float:
    """The minimum over moving variables of ArviZ's bulk and tail ESS; `draws` is (chain, draw, variable)."""
    # PolyRound leaves rounding noise on fixed fluxes, which must not count against hopsy.
    moving = np.flatnonzero(draws.std(axis=(0, 1)) > 1e-9)
    return min(float(arviz.ess(draws[:, :, j], method=method)) for j in moving for method in ("bulk", "tail"))
