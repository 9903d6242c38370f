//! What a body and a problem are.
//!
//! A [`Problem`] is a sparse [`Polytope`] in the user's own variables. A [`Body`] is what a walk moves in: it offers
//! capabilities such as [`Chords`] and [`Reflection`], and keeps what makes a step cheap in a [`Cursor`].
//!
//! ```
//! use isotrope_oracles::{Polytope, families};
//!
//! let mut triangle = Polytope::new(["x", "y"].map(|name| (name.to_owned(), 0.0, f64::INFINITY)))?;
//! triangle.add_row("budget", [(0, 1.0), (1, 3.0)], f64::NEG_INFINITY, 6.0)?;
//! let broken = triangle.broken_constraint(&[4.0, 1.0], &[4.0, 1.0]).unwrap();
//! assert_eq!(triangle.describe(broken), "budget <= 6");
//! assert_eq!(families::birkhoff(4).variables(), 16);
//! # Ok::<(), isotrope_oracles::ProblemError>(())
//! ```

mod ball;
mod body;
mod control;
mod dense_polytope;
pub mod families;
mod polytope;
mod problem;
mod projection;
mod sparse_axes;

pub use ball::Ball;
pub use body::{Body, Chords, Cursor, OracleError, Reflection};
pub use control::{Control, Halt, Progress, Stage};
pub use dense_polytope::{DensePolytope, MOST_GRAM_ROWS};
pub use isotrope_linalg_kernels::passes::Path;
pub use polytope::{Constraint, MOST_VARIABLES, Polytope, ProblemError, Side, Subject, short_number};
pub use problem::{Objective, Origin, Problem, Sense};
pub use projection::Projection;
