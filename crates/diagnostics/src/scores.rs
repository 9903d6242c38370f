//! Normal scores.

use rayon::prelude::*;
use statrs::function::erf::erfc_inv;

use crate::order::Order;

/// The normal score of each rank, computed once for all variables.
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    /// For an even `count` of draws.
    pub fn new(count: usize) -> Self {
        let lower_half = (0..count / 2).into_par_iter().with_min_len(1024).map(|rank| score(rank as f64, count));
        let mut scores: Vec<_> = lower_half.collect();
        (0..count / 2).rev().for_each(|rank| scores.push(-scores[rank]));
        Self(scores)
    }

    /// The score of each value, at its place. Equal values share their mean rank.
    pub fn assign<'a>(&self, order: &'a mut Order) -> &'a mut [f64] {
        order.spread(&self.0, |tied| score((tied.start + tied.end - 1) as f64 / 2.0, self.0.len()))
    }
}

/// Blom's score of a rank that counts from 0.
fn score(rank: f64, count: usize) -> f64 {
    -std::f64::consts::SQRT_2 * erfc_inv(2.0 * (rank + 0.625) / (count as f64 + 0.25))
}
