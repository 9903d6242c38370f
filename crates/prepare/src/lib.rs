//! From a problem as the user states it to a target that a walk can sample.
//!
//! [`presolve`] finds the affine hull and a central point, and stays sparse. [`Reduced`] puts the density and the
//! bodies on that hull and fits coordinates, and gives a [`Rounded`] target with the map back to the user's variables.
//!
//! ```
//! use isotrope_oracles::{Control, Problem, families};
//! use isotrope_prepare::{Outcome, Reduced, Rounding, presolve_problem};
//!
//! let (matrices, control) = (Problem::from(families::birkhoff(3)), Control::default());
//! let Outcome::Bounded(presolved) = presolve_problem(&matrices, &control)? else { panic!() };
//! let mut reduced = Reduced::new(&matrices, &presolved)?;
//! let fitted = reduced.fit(Rounding::Auto, &control)?.expect("a polytope has no bodies that could miss each other");
//! let rounded = reduced.finish(fitted.transform, true);
//! assert_eq!(rounded.target().dimension(), 4);
//! let middle = rounded.to_variables(&[0.0; 4]);
//! assert!(middle.iter().all(|entry| (entry - 1.0 / 3.0).abs() < 0.05));
//! # Ok::<(), isotrope_prepare::PrepareError>(())
//! ```

mod presolve;
mod rounding;
mod unrounded;

use isotrope_interior_point::SolverError;
use isotrope_oracles::{Halt, MOST_GRAM_ROWS, OracleError};
pub use presolve::{
    Conflict, Findings, Outcome, Presolved, Simplified, descending_ray, presolve, presolve_problem, runaway_variables,
};
use rounding::MOST_TALL_ENTRIES;
pub use rounding::{
    Charted, DenseSize, Fitted, Layout, MOST_ELLIPSOID_FACETS, Measure, Reduced, Rounded, Rounding, VariableMap,
    inscribed_ellipsoid,
};
pub use unrounded::{Maps, Unrounded};

/// Why a problem could not be prepared. An empty or unbounded set is an [`Outcome`], not an error.
#[derive(Debug, thiserror::Error)]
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
        "the set has {rows} rows in dimension {dimension}, and rounding takes at most {MOST_GRAM_ROWS} rows, or \
         more if rows times dimension is at most {MOST_TALL_ENTRIES}; past that only the walks auto and rhmc serve, for linear \
         constraints and a bounded density of independent factors"
    )]
    TooLarge {
        /// The distinct variables and inequalities.
        rows: usize,
        /// The dimension.
        dimension: usize,
    },
    /// The system does not grant so many gigabytes.
    #[error("rounding the set takes {0:.1} GB of memory, which is more than there is")]
    NoMemory(f64),
    /// No ellipsoid could be fitted.
    #[error("the set is too skewed for its shape to be held in double precision")]
    Skewed,
    /// An inscribed ellipsoid was asked of something else than a polytope.
    #[error("rounding by the largest ellipsoid needs linear constraints and the uniform density")]
    NoPolytope,
    /// An inscribed ellipsoid would take too long.
    #[error("the set has {0} facets, and rounding by the largest ellipsoid takes at most {MOST_ELLIPSOID_FACETS}")]
    TooManyFacets(usize),
    /// A set that should be star-shaped has no kernel to start from.
    #[error(
        "the set is not known to be star-shaped: the members of a union must share an interior point, which also \
         meets all other constraints"
    )]
    NoCore,
    /// No point was found where the function is finite.
    #[error("the density is zero where the search entered the set; give an x0 that meets the constraints strictly")]
    ZeroDensity,
    /// Some variables reach zero together, where the Dirichlet density has this exponent in sum.
    #[error("the Dirichlet density has no finite mass: {0} reach zero together, and their exponents add up to {1}")]
    InfiniteMass(String, String),
    /// An oracle failed to answer.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}

impl From<SolverError> for PrepareError {
    fn from(error: SolverError) -> Self {
        match error {
            SolverError::Halted(halt) => Self::Halted(halt),
            error => Self::Solver(error),
        }
    }
}
