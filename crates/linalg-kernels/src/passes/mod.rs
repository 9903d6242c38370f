//! SIMD loops behind plain slice functions.
//!
//! The passes over a polytope work in slack space: a point `x` is held as its row values `A x`. Their slices all
//! have one length, a multiple of [`Lanes::BLOCK`](crate::Lanes::BLOCK), with infinite limits in the padding.

mod chord;
mod elementary;
mod factors;
mod flight;
mod intervals;
mod leg;
mod series;
mod tiles;
mod variates;

pub use chord::{add_scaled, chord, chord_of_rates, reciprocal, within};
pub use factors::Factors;
pub use flight::{Normals, Path, fall, fly, fly_leg, swing};
pub use intervals::Intervals;
pub use series::{dot, lagged_overlap, range, sum};
pub use tiles::{Padded, add_weighted_gram, solved_lengths, tile_room};
pub use variates::{exponentials, gaussians};

/// The limits `lower <= A x <= upper` of every row. Either may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Walls<'a> {
    /// The lower limits.
    pub lower: &'a [f64],
    /// The upper limits.
    pub upper: &'a [f64],
}

impl Walls<'_> {
    /// The limits of some of the rows.
    #[inline]
    pub fn part(self, rows: std::ops::Range<usize>) -> Self {
        Self { lower: &self.lower[rows.clone()], upper: &self.upper[rows] }
    }
}

#[cfg(test)]
mod tests;
