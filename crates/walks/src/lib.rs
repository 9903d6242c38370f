//! Random walks on convex bodies, and the driver that runs them to convergence.
//!
//! A [`Walk`] only steps. [`run`] owns everything around it: starts, warm-up and tuning, threads, thinning, the
//! decision to stop, progress and cancellation.
//!
//! ```
//! use faer::Mat;
//! use isotrope_oracles::{Control, DensePolytope, Projection};
//! use isotrope_walks::{Goal, Registry, Settings, Status, run};
//!
//! let cube = DensePolytope::new(Mat::identity(3, 3).as_ref(), &[(-1.0, 1.0); 3], Mat::identity(3, 3));
//! let walks = Registry::default().bind("billiard", &cube)?;
//! let settings = Settings { goal: Goal::Ess(500), seed: 1, ..Settings::default() };
//! let run = run(&cube, &Projection::identity(3), &walks, &settings, &Control::default())?;
//! assert!(run.status == Status::Converged && run.verdict.min_ess >= 500.0);
//! # Ok::<(), isotrope_walks::WalkError>(())
//! ```

mod billiard;
mod coordinate;
mod driver;
mod registry;
mod walk;

pub use billiard::Billiard;
pub use coordinate::Coordinate;
pub use driver::{Draws, Goal, MOST_CHAINS, MOST_STORED_NUMBERS, Run, Settings, Status, Verdict, run};
use isotrope_oracles::OracleError;
pub use registry::{BoundWalk, Registry, WalkFactory};
pub use walk::{Chain, Experience, Memory, Tally, Walk};

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WalkError {
    /// No registered walk has the name, or it cannot serve the body.
    #[error("there is no walk `{name}` for this body; choose one of auto, {}", usable.join(", "))]
    NoSuchWalk {
        /// The name that was asked for.
        name: String,
        /// The walks that can serve the body.
        usable: Vec<&'static str>,
    },
    /// A setting is out of range.
    #[error("{0}")]
    BadSetting(String),
    /// The body failed to answer.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}
