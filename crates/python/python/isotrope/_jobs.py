"""The jobs: sample, measure, optimize, inspect, prepare and diagnose."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from . import _native
from ._arrays import Floats, Path, dense, floats, labels, optional_count, per_variable, texts
from ._progress import Observer, observer
from ._workers import courier
from .bodies import Body, read
from .cobra import from_cobra
from .densities import Density, FunctionOracle
from .errors import InputError
from .results import Inspection, Integral, Result, Sample, Solution, Volume

Found = TypeVar("Found")
Kind = TypeVar("Kind", bound=Result)


class Common(TypedDict, total=False):
    """The options that every job takes."""

    seed: int | None
    threads: int | None
    time_limit: float | None
    progress: bool | Observer | None


def as_body(given: Any, density: Density | Path | None = None, *, uses_objective: bool = False) -> Body:
    """From a body, a cobrapy model, a path, or a function on all of space."""
    if isinstance(given, Body):
        body = given
    elif isinstance(given, str | os.PathLike):
        body = read(given)
    elif isinstance(given, FunctionOracle):
        body = Body(given._space)
    elif hasattr(given, "reactions"):
        body = from_cobra(given)
    else:
        raise InputError(f"expected a body, a cobrapy model or a path, not {type(given).__name__}")
    if uses_objective and body._objective_fault:
        raise InputError(body._objective_fault)
    return body if density is None else body.with_density(density)


def _run(job: Callable[..., Found], common: Common, *arguments: Any) -> Found:
    if unknown := common.keys() - Common.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    counts = {key: optional_count(key, common.get(key)) for key in ("seed", "threads")}
    with observer(common.get("progress")) as progress:
        return job(*arguments, counts | {"time_limit": common.get("time_limit"), "progress": progress})


def _check(report: _native.Report, partial: Result | None, stop: BaseException | None) -> None:
    """Raises whatever has stopped a job, or why it has no answer, with the result so far."""
    if stop is not None:
        vars(stop)["result"] = partial
        raise stop
    if report.failure is not None:
        raise Result(report)._error(partial)


def sample(
    body: Any,
    draws: int | None = None,
    *,
    ess: int | None = None,
    density: Density | Path | None = None,
    optimum_fraction: float | None = None,
    chains: int | None = None,
    walk: str = "auto",
    thin: int | None = None,
    step_size: float | str | None = None,
    start: Any = None,
    rounding: str = "auto",
    executor: Any = None,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **common: Unpack[Common],
) -> Sample:
    """Draws from a body until the chains have converged.

    Args:
        body: A `Body`, a cobrapy model or the path of a file.
        draws: Gives exactly so many nearly independent draws. Default: 1000.
        ess: In place of `draws`, runs to this effective sample size in every variable, and gives all draws.
        density: Replaces the body's own, which is uniform by default.
        optimum_fraction: Keeps the objective within this fraction of its optimum, such as 0.9.
        chains: Default: 8.
        walk: One of `WALKS`. By default the likely ones are tried in warm-up.
        thin: Steps between draws. Default: chosen in warm-up.
        step_size: A number, or "theory". Default: tuned in warm-up.
        start: Points that the chains take in turn, one in each row.
        rounding: "auto", "sampling", "ellipsoid" or "none".
        executor: A `concurrent.futures.Executor` or a Dask client that takes the steps.
        checkpoint: A file to save the run to, and to go on from if it exists.
        checkpoint_every: The seconds between two saves. Default: 60.
        seed: Gives the same draws at any number of threads, on any executor and from the command.
        threads: Default: all cores, but one for a small job or a Python callable.
        time_limit: In seconds.
        progress: True or False for the bar, or a callable that gets the stage and the share of it that is done.

    Raises:
        NotConvergedError: Its `result` has the draws so far. So has that of a `KeyboardInterrupt`.
        EmptySetError, UnboundedError: There is no law to draw from.
    """
    problem = as_body(body, density, uses_objective=optimum_fraction is not None)._problem
    if draws is not None and ess is not None:
        raise InputError("give either `draws` or `ess`")
    if isinstance(step_size, str) and step_size != "theory":
        raise InputError(f'`step_size` must be a number or "theory", not {step_size!r}')
    counts = {"draws": draws, "ess": ess, "chains": chains, "thin": thin}
    how: dict[str, Any] = {key: optional_count(key, value) for key, value in counts.items()}
    how |= {"walk": walk, "theory": step_size == "theory", "step_size": None if step_size == "theory" else step_size}
    how["starts"] = _starts(start, problem)
    with courier(executor, problem) as crew:
        leaning = (checkpoint, checkpoint_every, crew)
        report, arrays, stop = _run(_native.sample, common, problem, how, (rounding, optimum_fraction), leaning)
    result = None if arrays is None else Sample(report, problem.names, arrays)
    _check(report, result if result is not None and len(result) else None, stop)
    assert result is not None
    return result


def _starts(start: Any, problem: _native.Problem) -> list[list[float]]:
    if start is None:
        return []
    if labels(start) is None:
        return list(dense("start", start).tolist())
    points = start.to_dict("records") if hasattr(start, "columns") else [start]
    return [per_variable("start", point, problem, np.nan) for point in points]


def _measure(kind: type[Kind], body: Body, how: Any, leaning: tuple[Any, Any, Any], common: Common) -> Kind:
    with courier(leaning[2], body._problem) as crew:
        report, _, stop = _run(_native.measure, common, body._problem, how, (*leaning[:2], crew))
    result = kind(report)
    _check(report, None if result.details["std_error"] is None else result, stop)
    return result


def volume(
    body: Any,
    error: float | None = None,
    *,
    method: str = "auto",
    executor: Any = None,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **common: Unpack[Common],
) -> Volume:
    """Measures a body within its affine hull, until the standard error of the logarithm is `error` (default 0.1).

    `method` is "auto", "gaussian-cooling", "balls" or "exact". Other options and exceptions are those of `sample`.
    """
    return _measure(Volume, as_body(body), (str(method), error, None), (checkpoint, checkpoint_every, executor), common)


def integrate(
    body: Any,
    density: Density | Path | None = None,
    *,
    error: float | None = None,
    moments: bool = False,
    method: str = "auto",
    executor: Any = None,
    checkpoint: Path | None = None,
    checkpoint_every: float | None = None,
    **common: Unpack[Common],
) -> Integral:
    """Integrates a density over a body, as `volume` measures it.

    `moments` adds the centroid and the covariance. `method` is "auto", "gaussian-cooling" or "tilting".
    """
    how, leaning = (str(method), error, bool(moments)), (checkpoint, checkpoint_every, executor)
    return _measure(Integral, as_body(body, density), how, leaning, common)


def optimize(
    body: Any,
    c: Any = None,
    *,
    sense: str | None = None,
    method: str = "auto",
    barrier: str | None = None,
    tolerance: float | None = None,
    quasi_convex: bool = False,
    path: bool = False,
    **common: Unpack[Common],
) -> Solution:
    """Optimizes over a body. An infeasible or unbounded problem gives a result whose `objective` raises.

    Args:
        c: The costs, in order or by name; or a `FunctionOracle` to minimize; or another density to find the mode of.
            Default: the body's own objective, or else its density.
        sense: "min" or "max". Default: "min" for `c`, and else that of the body's own objective.
        method: "auto", "interior-point", "ellipsoid", "cutting-plane", "vaidya", "lee-sidford-wong", "annealing",
            "barrier", "lee-sidford", "perceptron" or "shadow-vertex".
        barrier: "log", "volumetric", "universal", "entropic" or "canonical".
        tolerance: The gap to reach, relative to max(1, |objective|). Default: 1e-8, and 1e-3 for methods that sample.
        quasi_convex: Whether the function is only quasi-convex.
        path: Whether to keep every iteration in `details["path"]`.
    """
    problem = as_body(body, uses_objective=c is None)._problem
    if isinstance(c, Density):
        if sense not in (None, "min"):
            raise InputError("a convex function can only be minimized")
        problem = c._onto(problem).with_objective([0.0] * problem.size, None, 0.0)
    elif c is not None or sense is not None:
        problem = problem.with_objective(None if c is None else per_variable("c", c, problem, 0.0), sense, 0.0)
    how = {"method": method, "barrier": barrier, "tolerance": tolerance, "quasi_convex": quasi_convex, "path": path}
    report, _, stop = _run(_native.optimize, common, problem, how)
    solution = Solution(report)
    if stop is not None or solution.status not in ("infeasible", "unbounded"):
        _check(report, solution, stop)
    return solution


def inspect(body: Any, **common: Unpack[Common]) -> Inspection:
    """Finds the dimension, the fixed variables and the hidden equalities, or why the set is empty or unbounded."""
    report, _, stop = _run(_native.inspect, common, as_body(body)._problem)
    _check(report, None, stop)
    return Inspection(report)


def prepare(
    body: Any,
    density: Density | Path | None = None,
    *,
    optimum_fraction: float | None = None,
    rounding: str = "auto",
    **common: Unpack[Common],
) -> Body:
    """Presolves and rounds once, for many later jobs. A body that is changed afterwards is prepared anew by each."""
    given = as_body(body, density, uses_objective=optimum_fraction is not None)
    report, problem, stop = _run(_native.prepare, common, given._problem, (rounding, optimum_fraction))
    _check(report, None, stop)
    assert problem is not None
    return given._with(problem)


def rounding(body: Any, method: str = "auto", **common: Unpack[Common]) -> tuple[Floats, Floats]:
    """The center and the matrix of x = center + matrix @ y, in which y is nearly isotropic.

    With the method "ellipsoid", |y| <= 1 is the ellipsoid of largest volume in the body.
    """
    report, found, stop = _run(_native.round, common, as_body(body)._problem, (method, None))
    _check(report, None, stop)
    assert found is not None
    return np.array(found[0]), found[1]


def diagnose(draws: Any, *, chains: int | None = None, names: Iterable[str] | None = None) -> Sample:
    """Judges draws from any sampler, and does not raise if they have not `converged`.

    `draws` is a file, a DataFrame, or an array of the shape (chain, draw, variable) or (draw, variable). Without a
    column or an axis for the chains, the rows are so many `chains` of equal length.
    """
    chains = optional_count("chains", chains)
    if isinstance(draws, str | os.PathLike):
        judged = _native.Draws.read(draws, chains)
    else:
        lengths = None
        if hasattr(draws, "columns") and "chain" in draws.columns:
            lengths = draws.groupby("chain").size().tolist()
            draws = draws.sort_values("chain", kind="stable").drop(columns=["chain", "draw"], errors="ignore")
        array = floats("draws", draws)
        if array.ndim < 3 and array.size:
            count = 1 if chains is None or lengths else chains
            if count == 0 or len(np.atleast_1d(array)) % count:
                raise InputError(f"the draws do not make {count} chains of equal length")
            array = array.reshape(count, -1, array.shape[1] if array.ndim == 2 else 1)
        if array.ndim != 3:
            raise InputError(f"`draws` must have one to three axes, but has the shape {array.shape}")
        own = texts(names) if names is not None else labels(draws) or [f"x{j}" for j in range(array.shape[2])]
        points = array.reshape(len(array) * array.shape[1], array.shape[2])
        judged = _native.Draws(own, points, lengths or [array.shape[1]] * len(array))
    report, arrays = judged.judge()
    return Sample(report, judged.names, arrays)
