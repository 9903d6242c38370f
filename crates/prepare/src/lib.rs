//! From a polytope as the user states it to one that a walk can sample.
//!
//! [`presolve`] finds the affine hull and a central point, and stays sparse. [`round`] turns that into a dense,
//! full-dimensional, nearly isotropic body with the map back to the user's variables.
//!
//! ```
//! use isotrope_oracles::{Body, Control, families};
//! use isotrope_prepare::{Outcome, Rounding, presolve, round};
//!
//! let (matrices, control) = (families::birkhoff(3), Control::default());
//! let Outcome::Bounded(presolved) = presolve(&matrices, &control)? else { panic!() };
//! let rounded = round(&presolved, Rounding::default(), &control)?;
//! assert_eq!(rounded.body().dimension(), 4);
//! let middle = rounded.to_variables(&[0.0; 4]);
//! assert!(middle.iter().all(|entry| (entry - 1.0 / 3.0).abs() < 0.05));
//! # Ok::<(), isotrope_prepare::PrepareError>(())
//! ```

mod presolve;
mod rounding;

use isotrope_interior_point::SolverError;
use isotrope_oracles::{Halt, MOST_GRAM_ROWS};
pub use presolve::{Conflict, Findings, Outcome, Presolved, presolve, runaway_variables};
use rounding::MOST_TALL_ENTRIES;
pub use rounding::{Rounded, Rounding, VariableMap, round};

/// Why a polytope could not be prepared. An empty or unbounded set is an [`Outcome`], not an error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PrepareError {
    /// The caller stopped the work.
    #[error(transparent)]
    Halted(#[from] Halt),
    /// The solver found no proof.
    #[error(transparent)]
    Solver(SolverError),
    /// The point that presolve found fails the final check.
    #[error(
        "presolve could not meet `{0}` to nine digits; the constraints nearly conflict, or huge bounds such as 1e30 stand for infinite ones"
    )]
    Inaccurate(String),
    /// The dense body would not fit in memory.
    #[error(
        "the set has {rows} rows in dimension {dimension}, and sampling takes at most {MOST_GRAM_ROWS} rows, or \
         more if rows times dimension is at most {MOST_TALL_ENTRIES}"
    )]
    TooLarge {
        /// The distinct variables and inequalities.
        rows: usize,
        /// The dimension.
        dimension: usize,
    },
    /// No ellipsoid could be fitted.
    #[error("the set is too skewed for its shape to be held in double precision")]
    Skewed,
}

impl From<SolverError> for PrepareError {
    fn from(error: SolverError) -> Self {
        match error {
            SolverError::Halted(halt) => Self::Halted(halt),
            error => Self::Solver(error),
        }
    }
}
