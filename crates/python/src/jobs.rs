//! The jobs of the facade. Each gives a report, what it has found, and any exception that has stopped it early.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use isotrope::{
    Aids, BarrierKind, Checkpoint, Goal, OptimizeMethod, OptimizeOptions, Options, Outcome, Rounding, StepSize,
    VolumeMethod, VolumeOptions,
};
use isotrope_report::{Quantity, Report as Said, Times};
use numpy::PyArray2;
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;

use crate::arrays::from_mat;
use crate::errors::{InputError, named};
use crate::problem::Problem;
use crate::results::{Export, Exported, Report};
use crate::running::Common;
use crate::workers::PythonCourier;

/// With fewer variables times draws than this, waking other threads costs more than they save.
const SMALL_JOB: usize = 8000;

type Ended<T> = PyResult<(Report, Option<T>, Option<Py<PyBaseException>>)>;

fn ended<T>(py: Python<'_>, report: Said, found: Option<T>, stop: Option<PyErr>) -> Ended<T> {
    Ok((Report(report), found, stop.map(|stop| stop.into_value(py))))
}

impl Problem {
    /// Threads would only take turns at the GIL to call an oracle.
    fn usual_threads(&self, draws: usize) -> Option<usize> {
        let variables = self.prepared.problem().polytope().variables();
        (!self.oracles.is_empty() || variables.saturating_mul(draws.max(200)) < SMALL_JOB).then_some(1)
    }
}

/// A checkpoint with the seconds between its saves, and a courier.
#[derive(FromPyObject)]
pub struct Leaning(Option<PathBuf>, Option<f64>, Option<Py<PyAny>>);

impl Leaning {
    fn aids(self) -> PyResult<Aids> {
        let every = self.1.map_or(Ok(Checkpoint::EVERY), Duration::try_from_secs_f64);
        let every = every.map_err(|_| InputError::new_err("checkpoint_every must be a number of seconds"))?;
        let courier = self.2.map(|courier| Arc::new(PythonCourier(courier)) as _);
        Ok(Aids { checkpoint: self.0.map(|path| Checkpoint { path, every }), courier })
    }
}

/// `None` leaves the default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Sampling {
    draws: Option<usize>,
    ess: Option<usize>,
    chains: Option<usize>,
    walk: Option<String>,
    thin: Option<u64>,
    step_size: Option<f64>,
    theory: bool,
    starts: Vec<Vec<f64>>,
}

/// The name of a rounding, and a fraction of the optimum.
#[derive(FromPyObject)]
pub struct Shaping(Option<String>, Option<f64>);

impl Shaping {
    fn options(self, common: &Common) -> PyResult<Options> {
        let rounding = named("rounding", self.0.as_deref(), &Rounding::ALL, Rounding::name)?.unwrap_or_default();
        Ok(Options { rounding, optimum_fraction: self.1, seed: common.seed, ..Options::default() })
    }
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    problem: &Problem,
    how: Sampling,
    shaping: Shaping,
    leaning: Leaning,
    common: Common,
) -> Ended<Exported<'py>> {
    let usual = shaping.options(&common)?;
    let options = Options {
        goal: how.ess.map(Goal::Ess).or(how.draws.map(Goal::Draws)).unwrap_or(usual.goal),
        chains: how.chains.unwrap_or(usual.chains),
        walk: how.walk.map_or_else(|| usual.walk.clone(), |walk| walk.replace('_', "-")),
        thinning: how.thin,
        step_size: how.step_size.map_or(if how.theory { StepSize::Theory } else { StepSize::Tuned }, StepSize::Fixed),
        starts: how.starts,
        aids: leaning.aids()?,
        ..usual
    };
    let (Goal::Draws(count) | Goal::Ess(count)) = options.goal;
    let ((report, export), stop) = common.run(py, problem.usual_threads(count), |control| {
        let began = Instant::now();
        let outcome = problem.prepared.sample(&options, control)?;
        let times = Times { job: began.elapsed(), ..Times::default() };
        let report = Said::of_sampling(problem.prepared.problem(), &options, &outcome, times);
        Ok((report, outcome.done().as_ref().map(Export::new)))
    })?;
    ended(py, report, export.map(|export| export.into_arrays(py)).transpose()?, stop)
}

/// A volume, or else an integral with or without its `moments`.
#[pyfunction]
pub fn measure(
    py: Python<'_>,
    problem: &Problem,
    how: (Option<String>, Option<f64>, Option<bool>),
    leaning: Leaning,
    common: Common,
) -> Ended<()> {
    let (method, error, moments) = how;
    let (method, usual) =
        (named("method", method.as_deref(), &VolumeMethod::ALL, VolumeMethod::name)?, VolumeOptions::default());
    let (error, aids) = (error.unwrap_or(usual.error), leaning.aids()?);
    let options = VolumeOptions { error, method: method.unwrap_or_default(), seed: common.seed, aids, ..usual };
    let quantity = if moments.is_some() { Quantity::Integral } else { Quantity::Volume };
    let ((report, _), stop) = common.run(py, problem.usual_threads(usize::MAX), |control| {
        Said::measure(&problem.prepared, (quantity, &options), moments == Some(true), control)
    })?;
    ended(py, report, None, stop)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Optimizing {
    method: Option<String>,
    barrier: Option<String>,
    tolerance: Option<f64>,
    quasi_convex: bool,
    path: bool,
}

#[pyfunction]
pub fn optimize(py: Python<'_>, problem: &Problem, how: Optimizing, common: Common) -> Ended<()> {
    let Optimizing { tolerance, quasi_convex, path, .. } = how;
    let method =
        named("method", how.method.as_deref(), &OptimizeMethod::ALL, OptimizeMethod::name)?.unwrap_or_default();
    let barrier = named("barrier", how.barrier.as_deref(), &BarrierKind::ALL, BarrierKind::name)?;
    let options = OptimizeOptions { method, barrier, tolerance, quasi_convex, path, seed: common.seed, threads: None };
    let (report, stop) = common.run(py, problem.usual_threads(0), |control| {
        let (problem, began) = (problem.prepared.problem(), Instant::now());
        let solution = isotrope::optimize(problem, &options, control)?;
        Ok(Said::of_solution(problem, &solution, path, [Duration::ZERO, began.elapsed()]))
    })?;
    ended(py, report, None, stop)
}

#[pyfunction]
pub fn inspect(py: Python<'_>, problem: &Problem, common: Common) -> Ended<()> {
    let (threads, problem) = (problem.usual_threads(0), problem.prepared.problem());
    let (inspection, stop) = common.run(py, threads, |control| isotrope::inspect(problem, control))?;
    ended(py, Said::of_inspection(problem, inspection), None, stop)
}

#[pyfunction]
pub fn prepare(py: Python<'_>, problem: &Problem, shaping: Shaping, common: Common) -> Ended<Problem> {
    let options = shaping.options(&common)?;
    let (outcome, stop) =
        common.run(py, problem.usual_threads(0), |control| problem.prepared.prepare(&options, control))?;
    let report = Said::of_preparation(problem.prepared.problem(), &outcome);
    let oracles = problem.oracles.iter().map(|oracle| oracle.clone_ref(py)).collect();
    ended(py, report, outcome.done().map(|prepared| Problem { prepared, oracles }), stop)
}

#[pyfunction]
pub fn round<'py>(
    py: Python<'py>,
    problem: &Problem,
    shaping: Shaping,
    common: Common,
) -> Ended<(Vec<f64>, Bound<'py, PyArray2<f64>>)> {
    let (options, threads, problem) = (shaping.options(&common)?, problem.usual_threads(0), problem.prepared.problem());
    let (outcome, stop) = common.run(py, threads, |control| isotrope::round(problem, &options, control))?;
    let report = Said::of_outcome(problem, &outcome);
    let Outcome::Done(found) = outcome else { return ended(py, report, None, stop) };
    ended(py, report, Some((found.centre, from_mat(py, &found.matrix)?)), stop)
}
