//! Convex optimization: from oracles, by sampling, and along the central path.
//!
//! [`optimize`] takes a problem's linear objective, or else maximizes its density, or else finds a point. Every
//! [`Method`] gives the same kind of [`Solution`], and says [`Status::Optimal`] only with a bound on its gap.
//! [`cutting::search`] needs nothing but a separation oracle.
//!
//! ```
//! use isotrope_optimize::{Method, Settings, Status, optimize};
//! use isotrope_oracles::{Control, Objective, Problem, Sense, families};
//!
//! let objective = Objective { terms: vec![(0, 1.0), (1, 3.0)], constant: 0.0, sense: Sense::Maximize };
//! let problem = Problem::from(families::simplex(2)).with_objective(objective)?;
//! for method in [Method::InteriorPoint, Method::Ellipsoid] {
//!     let solution = optimize(&problem, &Settings { method, ..Settings::default() }, &Control::default())?;
//!     assert!(solution.status == Status::Optimal && (solution.value - 3.0).abs() < 1e-7);
//! }
//! # Ok::<(), isotrope_optimize::OptimizeError>(())
//! ```

mod annealing;
mod barrier;
pub mod cutting;
mod facets;
mod fence;
mod ledger;
mod linear;
mod perceptron;
mod scene;
mod settings;
mod shadow_vertex;
mod solution;

use isotrope_oracles::{Control, Density, Halt, Objective, OracleError, Problem, ProblemError, Sense};
use isotrope_prepare::PrepareError;
use isotrope_walks::WalkError;
pub use linear::quick_optimum;
pub use settings::{BarrierKind, Method, Settings};
pub use solution::{Certificate, Solution, Status, Waypoint};

/// Why a problem cannot be optimized as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptimizeError {
    /// A setting is out of range, or the method needs something that the problem lacks.
    #[error("{0}")]
    Unfit(String),
    /// Some numbers do not make a problem.
    #[error(transparent)]
    Problem(#[from] ProblemError),
    /// The set cannot be prepared.
    #[error(transparent)]
    Prepare(PrepareError),
    /// An oracle failed to answer.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}

/// Why work has ended early.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Halted(#[from] Halt),
    #[error(transparent)]
    Failed(#[from] OptimizeError),
}

impl Stop {
    fn unfit(cause: impl Into<String>) -> Self {
        OptimizeError::Unfit(cause.into()).into()
    }

    /// A stop is an outcome.
    fn into_status(self) -> Result<Status, OptimizeError> {
        match self {
            Self::Halted(halt) => Ok(Status::Halted(halt)),
            Self::Failed(error) => Err(error),
        }
    }
}

impl From<OracleError> for Stop {
    fn from(error: OracleError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<ProblemError> for Stop {
    fn from(error: ProblemError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<PrepareError> for Stop {
    fn from(error: PrepareError) -> Self {
        match error {
            PrepareError::Halted(halt) => halt.into(),
            PrepareError::Oracle(error) => error.into(),
            error => OptimizeError::Prepare(error).into(),
        }
    }
}

impl From<WalkError> for Stop {
    fn from(error: WalkError) -> Self {
        match error {
            WalkError::Halted(halt) => halt.into(),
            WalkError::Oracle(error) => error.into(),
            error => Self::unfit(error.to_string()),
        }
    }
}

/// Optimizes the problem's objective. Without one it minimizes minus the logarithm of the density, and without that it
/// finds a point. It runs on the current rayon pool.
pub fn optimize(problem: &Problem, settings: &Settings, control: &Control<'_>) -> Result<Solution, OptimizeError> {
    if let (None, Density::Exponential(rate)) = (problem.objective(), problem.density()) {
        let objective =
            Objective { terms: rate.iter().copied().enumerate().collect(), constant: 0.0, sense: Sense::Minimize };
        let linear = problem.clone().with_density(Density::Uniform).and_then(|set| set.with_objective(objective));
        return optimize(&linear.map_err(|error| OptimizeError::Unfit(error.to_string()))?, settings, control);
    }
    let settings = &settings.resolved(problem)?;
    let solved = match settings.method {
        Method::InteriorPoint => linear::solve(problem.polytope(), problem.objective(), settings, control),
        _ => fence::solve(problem, settings, control),
    };
    solved.or_else(|stop| Ok(Solution::without_point(stop.into_status()?, settings)))
}

/// Whether the problem asks to optimize a linear function, which may be zero.
fn is_linear(problem: &Problem) -> bool {
    problem.objective().is_some() || *problem.density() == Density::Uniform
}
