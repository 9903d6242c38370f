//! Changes to a target that leave its rows alone, so that annealing can make one at every step and keep its chains.

use std::ops::Range;
use std::sync::Arc;

use isotrope_linalg_kernels::Lanes;

use super::Target;
use crate::Body;

impl Target {
    /// Makes this clone of `original` have that one's density raised to a positive `power`, times a Gaussian weight
    /// with mean 0 and the given `precision` on each of some `rows`.
    pub fn temper(&mut self, original: &Self, power: f64, (rows, precision): (Range<usize>, f64)) {
        let scale = |own: &mut [f64], from: &[f64]| own.iter_mut().zip(from).for_each(|(own, x)| *own = power * x);
        scale(&mut self.precisions, &original.precisions);
        scale(&mut self.slopes, &original.slopes);
        scale(&mut self.exponents, &original.exponents);
        self.precisions[rows.clone()].iter_mut().for_each(|own| *own += precision);
        let others = if original.weighted.is_empty() { &rows } else { &original.weighted };
        self.weighted =
            rows.start.min(others.start) / Lanes::BLOCK * Lanes::BLOCK..Lanes::padded(rows.end.max(others.end));
        self.power = power;
    }

    /// What the law's density has been raised to. An energy that a chain has kept holds only for the same power.
    #[inline]
    pub fn power(&self) -> f64 {
        self.power
    }

    /// Puts a `body` in the place of one that has the same dimension and needs the same scratch memory.
    pub fn replace_body(&mut self, piece: usize, body: Arc<dyn Body>) {
        self.pieces[piece].body = body;
    }
}
