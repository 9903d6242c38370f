//! Random walks on convex bodies, and the driver that runs them to convergence.
//!
//! A [`Walk`] only steps. [`run`] owns everything around it: starts, warm-up and tuning, threads, thinning, the
//! decision to stop, progress and cancellation. An [`Annealer`] leads chains through changing laws, and
//! [`conformance`] tests a walk.
//!
//! ```
//! use isotrope_oracles::{Control, Factor, Law, Projection, Target, Transform};
//! use isotrope_walks::{Goal, Registry, Settings, Status, run};
//!
//! // A standard Gaussian within the cube [-1, 1]³.
//! let law = Law::independent(vec![Factor::between(-1.0, 1.0).and(Factor::gaussian(0.0, 1.0)); 3]);
//! let target = Target::new(&law, Transform::uniform(vec![0.0; 3], 0.5));
//! let walks = Registry::default().bind("billiard", &target)?;
//! let settings = Settings { goal: Goal::Ess(500), seed: 1, ..Settings::default() };
//! let run = run(&target, &Projection::identity(3), &walks, &settings, &Control::default())?;
//! assert!(run.status == Status::Converged && run.verdict.min_ess >= 500.0);
//! # Ok::<(), isotrope_walks::WalkError>(())
//! ```

mod annealing;
pub mod conformance;
mod driver;
pub mod parts;
mod registry;
mod rounding;
mod support;
mod walk;
mod walks;

pub use annealing::{Annealer, Cloud, Phase, Spreading};
pub use driver::{
    Draws, Explored, FARTHEST_START, Goal, MOST_CHAINS, Run, RunState, Settings, Space, Status, StepSize, Stint,
    StintReply, Verdict, explore, judge, mixes_within, run, run_with,
};
use isotrope_oracles::{Halt, OracleError};
pub use registry::{BoundWalk, Fit, Registry, WalkFactory};
pub use rounding::{Roundness, is_round_enough, round_by_sampling};
pub use support::{Crew, Keeper, Support};
pub use walk::{Chain, Experience, Memory, Tally, Walk};
pub use walks::{BallWalk, Billiard, Bouncy, Coordinate, Dikin, GridWalk, HitAndRun, ReflectiveHmc, SparseCoordinate};

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WalkError {
    /// No registered walk has the name.
    #[error("there is no walk `{name}`; choose one of auto, {}", known.join(", "))]
    NoSuchWalk {
        /// The name that was asked for.
        name: String,
        /// The registered walks.
        known: Vec<&'static str>,
    },
    /// The walk needs something that the set or the density lacks.
    #[error("the walk `{name}` cannot serve this set and density; choose one of auto, {}", usable.join(", "))]
    Unfit {
        /// The name that was asked for.
        name: String,
        /// The walks that can.
        usable: Vec<&'static str>,
    },
    /// A setting is out of range.
    #[error("{0}")]
    BadSetting(String),
    /// Annealing was stopped. A [`run`] that is stopped gives its draws instead.
    #[error(transparent)]
    Halted(#[from] Halt),
    /// An oracle failed to answer.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}
