//! Uniform samples from high-dimensional polytopes, such as the flux spaces of metabolic networks.
//!
//! [`load`] a problem or build a [`Polytope`], then [`inspect`] or [`sample`] it.
//!
//! ```
//! use isotrope::{Control, Goal, Options, Polytope, Sampled, Status};
//!
//! // Three shares that add up to one.
//! let mut shares = Polytope::unnamed([(0.0, 1.0); 3])?;
//! shares.add_row("total", [(0, 1.0), (1, 1.0), (2, 1.0)], 1.0, 1.0)?;
//!
//! let options = Options { goal: Goal::Draws(4000), seed: Some(1), ..Options::default() };
//! let Sampled::Drawn(sample) = isotrope::sample(&shares.into(), &options, &Control::default())? else {
//!     panic!("the set is empty or unbounded");
//! };
//! assert_eq!(sample.run.status, Status::Converged);
//! let first = sample.estimate(0);
//! assert!((first.mean - 1.0 / 3.0).abs() < 5.0 * first.std_error);
//! # Ok::<(), isotrope::Error>(())
//! ```

mod draws;
mod input;
mod insight;
mod inspection;
mod options;
mod sampling;

pub use draws::{Estimate, Sample};
pub use input::load;
pub use insight::{DEFAULT_BOUND, Insight};
pub use inspection::{Inspection, inspect};
pub use isotrope_formats::{FileError, Output, parse, read_points};
pub use isotrope_oracles::{
    Constraint, Control, Halt, Objective, Origin, Polytope, Problem, Progress, Sense, Side, Stage, Subject, families,
    short_number,
};
pub use isotrope_prepare::{Conflict, Findings, Rounding};
pub use isotrope_walks::{Goal, Registry, Run, Status, Verdict};
pub use options::Options;
pub use sampling::{Sampled, sample};

/// Input that cannot be used. An empty set or a run that stops short is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A family's name or size is wrong.
    #[error(transparent)]
    Family(#[from] families::FamilyError),
    /// Some numbers do not make a problem.
    #[error(transparent)]
    Problem(#[from] isotrope_oracles::ProblemError),
    /// The set cannot be prepared.
    #[error(transparent)]
    Prepare(#[from] isotrope_prepare::PrepareError),
    /// The run cannot be made as asked.
    #[error(transparent)]
    Walk(#[from] isotrope_walks::WalkError),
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
