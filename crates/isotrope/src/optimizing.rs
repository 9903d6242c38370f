//! The optimum of a problem, and the part of its set that lies near that.

use isotrope_optimize::{OptimizeError, Settings};

use crate::{
    BarrierKind, Certificate, Control, Error, OptimizeMethod, Options, Outcome, Problem, Sense, Solution,
    SolutionStatus,
};

/// How to optimize.
#[derive(Clone, Debug, Default)]
pub struct OptimizeOptions {
    /// Default: the interior-point method for a linear program, and else one that serves the problem.
    pub method: OptimizeMethod,
    /// That of [`OptimizeMethod::Barrier`], which giving one chooses. Default: the log barrier.
    pub barrier: Option<BarrierKind>,
    /// The gap to reach, relative to `max(1, |value|)`. Default: 1e-8, and 1e-3 for methods that sample.
    pub tolerance: Option<f64>,
    /// Whether a function is only quasi-convex. Default: it is convex.
    pub quasi_convex: bool,
    /// Whether to keep the point of every iteration. Default: no.
    pub path: bool,
    /// Default: a fresh one, which the result reports.
    pub seed: Option<u64>,
    /// Default: the current rayon pool, which uses all cores. The result does not depend on it.
    pub threads: Option<usize>,
}

/// Optimizes the problem's objective. Without one it minimizes minus the logarithm of the density, which for a
/// [`FunctionOracle`](crate::FunctionOracle) is the function itself. Without either it finds a point.
///
/// ```
/// use isotrope::{Control, OptimizeOptions, SolutionStatus};
///
/// let problem = isotrope::parse("Maximize\n 3 x + 2 y\nSubject To\n x + y <= 4\nBounds\n x <= 3\nEnd")?;
/// let solution = isotrope::optimize(&problem, &OptimizeOptions::default(), &Control::default())?;
/// assert!(solution.status == SolutionStatus::Optimal && (solution.value - 11.0).abs() < 1e-6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimize(problem: &Problem, options: &OptimizeOptions, control: &Control<'_>) -> Result<Solution, Error> {
    let OptimizeOptions { method, barrier, tolerance, quasi_convex, path, seed, threads } = *options;
    let common = Options { seed, threads, ..Options::default() };
    let settings = Settings { method, barrier, tolerance, quasi_convex, path, seed: common.settings()?.seed };
    common.on_threads(|| Ok(isotrope_optimize::optimize(problem, &settings, control)?))
}

/// The problem with its objective kept within `(1 - fraction) |optimum|` of its optimum, if the options ask for that.
pub(crate) fn near_optimum(
    problem: &Problem,
    options: &Options,
    seed: u64,
    control: &Control<'_>,
) -> Result<Outcome<Option<Problem>>, Error> {
    let Some(fraction) = options.optimum_fraction else { return Ok(Outcome::Done(None)) };
    let unfit = |cause: &str| Error::Optimize(OptimizeError::Unfit(cause.into()));
    if !(0.0..=1.0).contains(&fraction) {
        return Err(unfit("the fraction of the optimum must be from 0 to 1"));
    }
    let objective =
        problem.objective().ok_or_else(|| unfit("a fraction of the optimum needs a problem with an objective"))?;
    let settings = Settings { seed, ..Settings::default() };
    let solution = options.on_threads(|| Ok(isotrope_optimize::optimize(problem, &settings, control)?))?;
    match (solution.status, solution.certificate) {
        (SolutionStatus::Optimal | SolutionStatus::Approximate, _) => {}
        (SolutionStatus::Halted(halt), _) => return Ok(Outcome::Halted(halt)),
        (SolutionStatus::Infeasible, Some(Certificate::Conflict(conflict))) => return Ok(Outcome::Empty(conflict)),
        (SolutionStatus::Unbounded, Some(Certificate::Ray(ray))) => {
            return Ok(Outcome::Unbounded((0..ray.len()).filter(|&j| ray[j] != 0.0).collect()));
        }
        _ => return Err(unfit("no optimum was found to take a fraction of; `optimize` tells more")),
    }
    // The optimal face itself is reached as a slab that is as thin as the optimum is uncertain.
    let uncertainty = 2.0 * solution.gap.unwrap_or(0.0) + 1e-10 * solution.value.abs();
    let limit = solution.value - objective.constant
        + objective.sense.sign() * ((1.0 - fraction) * solution.value.abs()).max(uncertainty);
    let limits = if objective.sense == Sense::Minimize { (f64::NEG_INFINITY, limit) } else { (limit, f64::INFINITY) };
    Ok(Outcome::Done(Some(problem.clone().with_row("the objective", objective.terms.iter().copied(), limits)?)))
}
