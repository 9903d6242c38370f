//! The order in which a walk takes the axes.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

const ORDERS: usize = 8;

/// Sweeps that each take every axis once, in a few fixed, shuffled orders by turns.
///
/// With one order, mass on a simplex would only pass from each variable to the next. Every single variable would then
/// mix at once, and a sum of neighbours would take `n` sweeps, which no diagnostic of single variables shows.
#[derive(Debug)]
pub struct Scan(Vec<u32>);

impl Scan {
    /// The scan of so many axes.
    pub fn new(axes: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut turns: Vec<_> = (0..ORDERS).flat_map(|_| 0..axes as u32).collect();
        turns.chunks_mut(axes.max(1)).for_each(|order| order.shuffle(&mut rng));
        Self(turns)
    }

    /// The axis at a chain's `position`, which moves on.
    #[inline(always)]
    pub fn next(&self, position: &mut usize) -> usize {
        let axis = self.0[*position];
        *position = if *position + 1 == self.0.len() { 0 } else { *position + 1 };
        axis as usize
    }
}
