//! SIMD loops behind plain slice functions.
//!
//! The passes over a polytope work in slack space: a point `x` is held as its row values `A x`. Their slices all
//! have one length, a multiple of [`Lanes::BLOCK`](crate::Lanes::BLOCK), with infinite limits in the padding.

mod chord;
mod flight;
mod series;

pub use chord::{add_scaled, chord, reciprocal};
pub use flight::{Normals, Path, fly};
pub use series::{dot, lagged_overlap, range, sum};

/// The limits `lower <= A x <= upper` of every row. Either may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Walls<'a> {
    /// The lower limits.
    pub lower: &'a [f64],
    /// The upper limits.
    pub upper: &'a [f64],
}

#[cfg(test)]
mod tests;
