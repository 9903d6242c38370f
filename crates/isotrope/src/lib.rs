//! Samples from log-concave densities on high-dimensional convex bodies, such as the flux spaces of metabolic
//! networks.
//!
//! [`load`] a problem or build one from a [`Polytope`], a [`Region`] and a [`Density`]. Then [`inspect`], [`round`] or
//! [`sample`] it, find its [`volume`], [`integrate`] it or [`optimize`] over it.
//!
//! ```
//! use isotrope::{Control, Goal, Options, Outcome, Polytope, Status};
//!
//! // Three shares that add up to one.
//! let mut shares = Polytope::unnamed([(0.0, 1.0); 3])?;
//! shares.add_row("total", [(0, 1.0), (1, 1.0), (2, 1.0)], 1.0, 1.0)?;
//!
//! let options = Options { goal: Goal::Draws(4000), seed: Some(1), ..Options::default() };
//! let Outcome::Done(sample) = isotrope::sample(&shares.into(), &options, &Control::default())? else {
//!     panic!("the set is empty or unbounded");
//! };
//! assert_eq!(sample.run.status, Status::Converged);
//! let first = sample.estimate(0);
//! assert!((first.mean - 1.0 / 3.0).abs() < 5.0 * first.std_error);
//! # Ok::<(), isotrope::Error>(())
//! ```
//!
//! A body or a density can also be a closure, with a guarantee `(x0, r, R)`:
//!
//! ```
//! use std::sync::Arc;
//!
//! use isotrope::{Control, Density, FunctionOracle, Guarantee, MembershipOracle, Options, Problem, Region};
//!
//! // The density exp(-|x|) on a strip that is 2,000 long and 2 wide.
//! let strip = |x: &[f64]| x[0].abs() <= 1000.0 && x[1].abs() <= 1.0;
//! let body = Arc::new(MembershipOracle::new(Guarantee::new([0.0, 0.0], 1.0, 1001.0), strip)?);
//! let energy = FunctionOracle::new(Guarantee::new([0.0, 0.0], 1.0, 10.0), |x: &[f64]| x[0].abs())?;
//! let problem = Problem::from(Region::of(body.clone())?).with_density(Density::Function(Arc::new(energy)))?;
//!
//! let options = Options { seed: Some(1), ..Options::default() };
//! let sample = isotrope::sample(&problem, &options, &Control::default())?.done().unwrap();
//! assert!((sample.estimate(0).sd - 2f64.sqrt()).abs() < 0.35 && body.calls() > 1000);
//! # Ok::<(), isotrope::Error>(())
//! ```

mod aids;
mod draws;
mod insight;
mod inspection;
mod measuring;
mod moments;
mod optimizing;
mod options;
mod preparation;
mod prepared;
mod rounding;
mod sampling;
mod sparse;
mod worker;

pub use aids::{Aids, Checkpoint, Courier};
pub use draws::{Estimate, Sample};
pub use faer::{Mat, MatRef, mat};
pub use insight::{DEFAULT_BOUND, Insight};
pub use inspection::{Inspection, inspect};
pub use isotrope_diagnostics::Diagnosis;
pub use isotrope_formats::{
    Arrays, Destination, Fault, FileError, Integers, Numbers, Output, Points, ProblemFormat, Rows, Table, conditions,
    parse, parse_with, read_draws, read_points, write_problem,
};
pub use isotrope_hulls::{vertex_polytope, zonotope};
use isotrope_optimize::OptimizeError;
pub use isotrope_optimize::{
    BarrierKind, Certificate, Method as OptimizeMethod, Settings as OptimizeSettings, Solution,
    Status as SolutionStatus, Waypoint, cutting,
};
pub use isotrope_oracles::{
    Answer, Barrier, BarrierOracle, Body, Chords, Closures, Constraint, Control, Density, FalseGuarantee,
    FunctionOracle, Gaussian, Guarantee, Halt, MembershipOracle, Objective, OracleError, Origin, Outline, Polytope,
    Problem, ProblemError, Progress, Reflection, Region, Sense, SeparationOracle, Side, Stage, Subject, Target,
    by_name, families, short_number,
};
use isotrope_prepare::PrepareError;
pub use isotrope_prepare::{Conflict, Findings, Rounding};
pub use isotrope_riemannian as riemannian;
pub use isotrope_volume::{LogEstimate, Method as VolumeMethod};
use isotrope_walks::WalkError;
pub use isotrope_walks::{Goal, Registry, Run, Status, StepSize, Verdict};
pub use measuring::{Measurement, VolumeOptions, integrate, volume};
pub use moments::{MOST_MOMENT_VARIABLES, Moments};
pub use optimizing::{OptimizeOptions, optimize};
pub use options::{Options, registry};
pub use preparation::Outcome;
pub use prepared::{Prepared, load, load_with};
pub use rounding::{RoundingTransform, round};
pub use sampling::sample;
pub use worker::Worker;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/oracles.md")]
struct Tutorial;

/// Input that cannot be used. An empty set or a run that stops short is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// Some input that is not from a file is wrong.
    #[error(transparent)]
    Input(#[from] Fault),
    /// A family's name or size is wrong.
    #[error(transparent)]
    Family(#[from] families::FamilyError),
    /// Some numbers do not make a problem.
    #[error(transparent)]
    Problem(#[from] ProblemError),
    /// The set cannot be prepared.
    #[error(transparent)]
    Prepare(PrepareError),
    /// The run cannot be made as asked.
    #[error(transparent)]
    Walk(WalkError),
    /// The problem cannot be optimized as asked.
    #[error(transparent)]
    Optimize(OptimizeError),
    /// An oracle has failed, or broken its guarantee.
    #[error(transparent)]
    Oracle(#[from] OracleError),
    /// A starting point is not in the set.
    #[error("starting point {} {fault}", index + 1)]
    Start {
        /// Which one, counted from 0.
        index: usize,
        /// What is wrong with it.
        fault: String,
    },
    /// The threads cannot be started.
    #[error("cannot start {threads} threads: {cause}")]
    Threads {
        /// How many were asked for.
        threads: usize,
        /// Why not.
        cause: String,
    },
}

impl From<PrepareError> for Error {
    fn from(error: PrepareError) -> Self {
        if let PrepareError::Oracle(error) = error { Self::Oracle(error) } else { Self::Prepare(error) }
    }
}

impl From<WalkError> for Error {
    fn from(error: WalkError) -> Self {
        match error {
            // A checkpoint that cannot be written ends a run as a failed oracle does.
            WalkError::Oracle(OracleError(cause)) => {
                cause.downcast().map_or_else(|cause| Self::Oracle(OracleError(cause)), |file| Self::File(*file))
            }
            error => Self::Walk(error),
        }
    }
}

impl From<OptimizeError> for Error {
    fn from(error: OptimizeError) -> Self {
        if let OptimizeError::Oracle(error) = error { Self::Oracle(error) } else { Self::Optimize(error) }
    }
}

impl Error {
    /// A stop travels as an error, but is an outcome.
    fn into_halt(self) -> Result<Halt, Self> {
        match self {
            Self::Prepare(PrepareError::Halted(halt)) | Self::Walk(WalkError::Halted(halt)) => Ok(halt),
            error => Err(error),
        }
    }
}
