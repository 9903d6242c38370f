//! A sparse primal-dual interior-point solver for `{A x = b, lower <= x <= upper}`.
//!
//! [`search`] ends with a proof, never with a tolerance on widths: a point strictly inside the bounds, a combination
//! of rows that pins some variables to their bounds, or one that no point can meet. So units do not matter.
//! [`minimize`] follows the central path to the optimum of a linear cost.
//!
//! ```
//! use isotrope_interior_point::{Care, Finding, Goal, System, minimize, search};
//! use isotrope_linalg_kernels::SparseRows;
//! use isotrope_oracles::Control;
//!
//! // x + y = 1, with both between 0 and 3.
//! let system = System {
//!     matrix: SparseRows::from_dense(2, &[[1.0, 1.0]]),
//!     rhs: vec![1.0.into()],
//!     bounds: vec![(0.0.into(), 3.0.into()); 2],
//! };
//! let control = Control::default();
//! let Finding::Interior(mut interior) = search(&system, None, Goal::AnyProof, &control)? else { panic!() };
//! interior.centre(&control)?;
//! assert!((interior.point()[0] - 0.5).abs() < 0.05);
//!
//! let mut best = Vec::new();
//! minimize(&system, &[1.0, 2.0], Care::None, &control, |reached| {
//!     best = reached.point;
//!     reached.gap < 1e-9
//! })?;
//! assert!((best[0] - 1.0).abs() < 1e-8);
//! # Ok::<(), isotrope_interior_point::SolverError>(())
//! ```

mod balanced_start;
mod certificate;
mod independent;
mod interior;
mod iterate;
mod minimize;
mod search;
mod start;

pub use interior::Interior;
use isotrope_linalg_kernels::{Echelon, Elimination, Inexact, Pivots, SparseRows};
use isotrope_oracles::{Control, Halt, Pull};
pub use iterate::Care;
pub use minimize::{Reached, minimize};
pub use search::{Finding, Goal, search};

/// The set `{x : matrix * x = rhs, lower <= x <= upper}`.
#[derive(Clone, Debug)]
pub struct System {
    /// The equations. They may be dependent.
    pub matrix: SparseRows,
    /// Their right-hand sides.
    pub rhs: Vec<Inexact>,
    /// `(lower, upper)` of each column, with `lower < upper`. Either may be infinite.
    pub bounds: Vec<(Inexact, Inexact)>,
}

impl System {
    /// Marks the columns that have no bound at all.
    pub(crate) fn unbounded_columns(&self) -> Vec<bool> {
        self.bounds.iter().map(|(lower, upper)| lower.value.is_infinite() && upper.value.is_infinite()).collect()
    }

    /// Marks the columns that have no bound and no precision. There may be no `pulls`.
    pub(crate) fn flat_columns(&self, pulls: &[Pull]) -> Vec<bool> {
        let mut flat = self.unbounded_columns();
        flat.iter_mut().zip(pulls).for_each(|(flat, pull)| *flat &= pull.precision == 0.0);
        flat
    }

    /// Eliminates the equations, first in the flat columns.
    pub(crate) fn echelon(
        &self,
        scales: &[f64],
        pulls: &[Pull],
        pivots: Pivots,
        control: &Control<'_>,
    ) -> Result<Echelon, Halt> {
        Elimination { matrix: &self.matrix, rhs: &self.rhs, scales, first: &self.flat_columns(pulls) }
            .run(pivots, || control.check())
    }
}

/// Why the solver has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SolverError {
    /// The caller stopped it.
    #[error(transparent)]
    Halted(#[from] Halt),
    /// The factor of the equations does not fit in memory.
    #[error("the equations are too large to factor in memory")]
    OutOfMemory,
    /// It ran out of precision.
    #[error(
        "the constraints are too close to conflicting to tell in double precision whether the set is empty, flat or \
         thin; loosen the limits that are meant to hold exactly, or state them as equalities"
    )]
    Undecided,
}
