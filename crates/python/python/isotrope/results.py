"""What the jobs give. Every result can be pickled."""

import html
import json
import math
import pathlib
import textwrap
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Floats, Path, floats, texts
from .errors import EmptySetError, InputError, NoAnswerError, NotConvergedError, TimeLimitError, UnboundedError

_FAILURES: dict[str, type[NoAnswerError]] = {
    "empty": EmptySetError,
    "infeasible": EmptySetError,
    "unbounded": UnboundedError,
    "out_of_time": TimeLimitError,
}
_Z_95 = 1.96


class Result:
    """The base of all results. It prints as the command's summary."""

    def __init__(self, report: _native.Report) -> None:
        self._report = report

    @cached_property
    def details(self) -> dict[str, Any]:
        """The JSON object that the command would print."""
        return dict(json.loads(self._report.json))

    @property
    def status(self) -> str:
        """One of the command's statuses, such as "ok" or "optimal"."""
        return str(self.details["status"])

    def _number(self, key: str) -> float:
        """NaN if it is not known."""
        return math.nan if self.details.get(key) is None else float(self.details[key])

    def _array(self, key: str) -> Floats | None:
        return None if self.details.get(key) is None else np.array(self.details[key], float)

    def _error(self, partial: "Result | None" = None) -> NoAnswerError:
        error = _FAILURES.get(self.status, NotConvergedError)(self._report.failure)
        error.details = self.details
        if isinstance(error, NotConvergedError):
            error.result = partial
        return error

    def _lines(self) -> list[tuple[str, str]]:
        return self._report.lines + ([("failure", self._report.failure)] if self._report.failure else [])

    def __repr__(self) -> str:
        width = max(len(label) for label, _ in self._lines())
        lines = "\n".join(f"{label:{width}}  {text}" for label, text in self._lines())
        return f"{type(self).__name__}\n{textwrap.indent(lines, '  ')}"

    def _repr_html_(self) -> str:
        style = 'style="text-align: left; white-space: pre-line"'
        cells = (
            f"<tr><th {style}>{label}</th><td {style}>{html.escape(text)}</td></tr>" for label, text in self._lines()
        )
        return f"<table><caption {style}>{type(self).__name__}</caption>{''.join(cells)}</table>"

    def _shown_draws(self) -> _native.Draws | None:
        return None

    def report(self, path: Path, title: str | None = None) -> None:
        """Writes one HTML page about it, which works offline."""
        self._report.write_page(path, pathlib.Path(path).stem if title is None else title, self._shown_draws())


class Estimate(NamedTuple):
    """The mean of a quantity, its standard deviation, and the standard error of the mean."""

    mean: float
    sd: float
    std_error: float


class Sample(Result):
    """Draws, with all that is known about how far to trust them.

    `points` has a row for each draw, chain after chain, and a column for each of `names`. `rhat`, `ess_bulk` and
    `ess_tail` describe each variable over the whole run before its final thinning, and are NaN for a fixed one.
    """

    def __init__(self, report: _native.Report, names: list[str], arrays: "_native.Exported") -> None:
        super().__init__(report)
        self.names = names
        self.points, self.chain_lengths, diagnostics, self._fixed = arrays
        self.rhat, self.ess_bulk, self.ess_tail = diagnostics.T

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.points, dtype) if copy else np.asarray(self.points, dtype)

    def __getitem__(self, name: str) -> Floats:
        """The draws of one variable, as a view."""
        if name not in self.names:
            raise KeyError(name)
        return self.points[:, self.names.index(name)]

    @property
    def by_chain(self) -> Floats:
        """The shape (chain, draw, variable), cut to the shortest chain. It is a view if all are equally long."""
        shortest = min(self.chain_lengths)
        if shortest == max(self.chain_lengths):
            return self.points.reshape(len(self.chain_lengths), shortest, len(self.names))
        return np.stack([chain[:shortest] for chain in np.split(self.points, np.cumsum(self.chain_lengths)[:-1])])

    @property
    def converged(self) -> bool:
        """Whether the diagnostics pass."""
        return self._report.failure is None

    @property
    def min_ess(self) -> float:
        """The smallest bulk or tail effective sample size of any variable."""
        return self._number("min_ess")

    @property
    def max_rhat(self) -> float:
        """The largest R-hat. It is infinite if a chain has not moved, or is too short to tell."""
        return math.inf if self.details["max_rhat"] is None else self._number("max_rhat")

    @property
    def seed(self) -> int | None:
        """The seed that repeats the run."""
        return self.details.get("seed")

    @property
    def walk(self) -> str | None:
        """The walk that made the draws."""
        return self.details.get("walk")

    @property
    def dimension(self) -> int | None:
        """That of the set's affine hull."""
        return self.details.get("dimension")

    @property
    def fixed(self) -> dict[str, float]:
        """The variables that can take one value only, with that value."""
        return {self.names[j]: float(self.points[0, j]) for j in self._fixed}

    def _draws(self) -> _native.Draws:
        return _native.Draws(self.names, self.points, [length for length in self.chain_lengths if length])

    def _shown_draws(self) -> _native.Draws:
        return self._draws()

    def expectation(self, function: Callable[[Floats], float]) -> Estimate:
        """The mean of a function of the variables, with its error."""
        values = floats("function(x)", [function(point) for point in self.points])
        if values.ndim != 1:
            raise InputError(f"the function must give one number, not the shape {values.shape[1:]}")
        return Estimate(*self._draws().estimate(values))

    def covariance(self) -> tuple[Floats, Floats]:
        """The covariance of the variables, and the standard error of each entry."""
        return self._draws().covariance()

    def summary(self) -> Any:
        """A pandas DataFrame with each variable's mean and its error, quantiles and diagnostics."""
        import pandas as pd

        mean, sd, std_error = self._draws().estimates().T
        low, median, high = np.quantile(self.points, [0.025, 0.5, 0.975], axis=0)
        columns = {"mean": mean, "std_error": std_error, "sd": sd, "2.5%": low, "50%": median, "97.5%": high}
        columns |= {"ess_bulk": self.ess_bulk, "ess_tail": self.ess_tail, "r_hat": self.rhat}
        return pd.DataFrame(columns, index=self.names)

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each draw and a column for each variable. It shares the memory of `points`."""
        import pandas as pd

        return pd.DataFrame(self.points, columns=self.names, copy=False)

    def to_arviz(self, *, fixed: bool = False) -> Any:
        """ArviZ's form, with each variable in the posterior. Those that are `fixed` have no diagnostics."""
        import arviz as az

        chains, left_out = self.by_chain, set() if fixed else set(self._fixed)
        posterior = {name: chains[:, :, j] for j, name in enumerate(self.names) if j not in left_out}
        return az.from_dict(posterior if az.__version__.startswith("0.") else {"posterior": posterior})

    def write(self, path: Path, variables: Iterable[str] | None = None) -> None:
        """Writes a .csv, .npy or .parquet file, as the command does."""
        _native.write(
            path, (self.names, self.points, self.chain_lengths), None if variables is None else texts(variables)
        )


def _exp(logarithm: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(logarithm))


class _Measurement(Result):
    @property
    def std_error(self) -> float:
        """The standard error of the logarithm, which is about the relative error."""
        return self._number("std_error")

    @property
    def dimension(self) -> int:
        """That of the affine hull, within which the set is measured."""
        return int(self.details["dimension"])

    @property
    def method(self) -> str:
        """The method that was used."""
        return str(self.details["method"])

    @property
    def seed(self) -> int:
        """The seed that repeats the run."""
        return int(self.details["seed"])

    def _interval(self, logarithm: float) -> tuple[float, float]:
        return _exp(logarithm - _Z_95 * self.std_error), _exp(logarithm + _Z_95 * self.std_error)


class Volume(_Measurement):
    """A volume, with its error."""

    @property
    def log_volume(self) -> float:
        """Its natural logarithm."""
        return self._number("log_volume")

    @property
    def volume(self) -> float:
        """The volume itself, which is 0 or infinite outside the range of a float."""
        return _exp(self.log_volume)

    @property
    def interval(self) -> tuple[float, float]:
        """Its 95% confidence interval."""
        return self._interval(self.log_volume)


class Integral(_Measurement):
    """The integral of a density that is not normalized, with its error."""

    @property
    def log_integral(self) -> float:
        """Its natural logarithm."""
        return self._number("log_integral")

    @property
    def integral(self) -> float:
        """The integral itself, which is 0 or infinite outside the range of a float."""
        return _exp(self.log_integral)

    @property
    def interval(self) -> tuple[float, float]:
        """Its 95% confidence interval."""
        return self._interval(self.log_integral)

    @property
    def log_probability(self) -> float:
        """The logarithm of the probability of the set under a Gaussian. NaN for other densities and for flat sets."""
        return self._number("log_probability")

    @property
    def probability(self) -> float:
        """The probability itself."""
        return _exp(self.log_probability)

    @property
    def centroid(self) -> Floats | None:
        """The mean, if moments were asked for. `details` has its errors."""
        return self._array("centroid")

    @property
    def covariance(self) -> Floats | None:
        """The covariance, if moments were asked for. `details` has its errors."""
        return self._array("covariance")


class Solution(Result):
    """What an optimizer has found. `details` has the duals, or the proof that there is no optimum, and any path."""

    @property
    def objective(self) -> float:
        """The optimal value. It raises if there is none."""
        if self._report.failure is not None:
            raise self._error(self)
        return self._number("objective")

    @property
    def point(self) -> Floats | None:
        """The best feasible point, if one was found."""
        return self._array("point")

    @property
    def names(self) -> list[str]:
        """The names of its coordinates."""
        return list(self.details["names"])

    @property
    def gap(self) -> float:
        """A bound on how far the value is from the optimum, or NaN."""
        return self._number("gap")

    @property
    def method(self) -> str:
        """The method that was used."""
        return str(self.details["method"])

    @property
    def iterations(self) -> int:
        """Its iterations or phases."""
        return int(self.details["iterations"])

    @property
    def oracle_calls(self) -> int:
        """Its calls of the oracle."""
        return int(self.details["oracle_calls"])

    def to_pandas(self) -> Any:
        """The point as a Series. It raises if there is none."""
        import pandas as pd

        if self.point is None:
            raise self._error(self)
        return pd.Series(self.point, index=self.names)


class Inspection(Result):
    """What presolve has found. Its `status` is "ok", "empty" or "unbounded", and `details` has the rest."""

    @property
    def dimension(self) -> int | None:
        """That of the affine hull, unless the set is empty."""
        return self.details.get("dimension")

    @property
    def fixed(self) -> dict[str, float]:
        """The variables that can take one value only, with that value."""
        return dict(self.details.get("fixed", {}))

    @property
    def interior_point(self) -> Floats | None:
        """A point of the relative interior, unless the set is empty."""
        return self._array("interior_point")
