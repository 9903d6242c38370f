//! What a body, a density and a problem are.
//!
//! A [`Problem`] is a [`Region`] and a [`Density`] in the user's own variables. A region is a sparse [`Polytope`], cut
//! by any number of [`Body`]s: standard ones, or oracles made from closures. A [`Law`] is the same on the affine hull,
//! and a [`Target`] is that in round coordinates, as a walk sees it.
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

mod affine;
mod blueprint;
mod bodies;
mod body;
mod choice;
mod closures;
mod constrained;
mod control;
mod density;
pub mod families;
mod law;
mod polytope;
mod problem;
mod projection;
mod pull;
mod region;
mod separator;
mod symmetric;
mod target;
mod transform;

pub use affine::{Affine, Piece};
pub use blueprint::{Blueprint, Closures, HullBlueprint, ProblemBlueprint, RegionBlueprint};
pub use bodies::Ball;
pub use body::{Barrier, Body, Chords, OracleError, Outline, Reflection};
pub use choice::by_name;
pub use closures::{
    Answer, BarrierOracle, FalseGuarantee, FunctionOracle, Guarantee, MembershipOracle, SeparationOracle,
};
pub use constrained::{ColumnPower, ConstrainedLaw};
pub use control::{Control, Halt, Progress, Stage};
pub use density::{Density, Gaussian};
pub use isotrope_linalg_kernels::passes::{Path, Walls};
pub use law::{Factor, Law, Powers};
pub use polytope::{Constraint, MOST_VARIABLES, Polytope, ProblemError, Side, Subject, short_number};
pub use problem::{Objective, Origin, Problem, Sense};
pub use projection::Projection;
pub use pull::Pull;
pub use region::{Region, independent_rows};
pub use separator::Separator;
pub use target::{Axes, Cursor, Direction, Flight, MOST_GRAM_ROWS, Placed, Target};
pub use transform::{Stretch, Transform};
