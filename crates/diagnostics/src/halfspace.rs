//! The halfspace test: do two independent groups of chains give every halfspace the same measure?
//!
//! R-hat and ESS look at one variable at a time. This looks along oblique directions, where chains can disagree
//! although every variable looks well mixed. Passing is evidence, not proof.

use faer::Mat;
use isotrope_linalg_kernels::passes::sum;
use isotrope_linalg_kernels::{dense, generic_number, small};
use serde::{Deserialize, Serialize};

use crate::limit::FALSE_ALARMS;

/// Directions at random, and along the slowest principal components.
const RANDOM: usize = 5;
const SLOW: usize = 3;
/// A pilot is cut into this many stretches, whose means differ most along slow directions.
const STRETCHES: usize = 16;
/// The test looks at no more draws than this, evenly spaced, and counts on no more than half of them.
const MOST_DRAWS: usize = 4096;

/// The normals of the halfspaces, which must be fixed before the draws that they judge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halfspaces {
    /// One in each column.
    #[serde(with = "isotrope_linalg_kernels::stored_matrix")]
    normals: Mat<f64>,
}

impl Halfspaces {
    /// Chooses them from a pilot. `fill(variable, series)` writes its `draws` values of one variable, chain after chain.
    pub fn from_pilot(variables: usize, draws: usize, seed: u64, fill: impl Fn(usize, &mut [f64])) -> Self {
        let (mut series, mut means, mut scales) = (vec![0.0; draws], Mat::zeros(variables, STRETCHES), Vec::new());
        for variable in 0..variables {
            fill(variable, &mut series);
            let mean = sum(&series) / draws as f64;
            let sd = (series.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / draws as f64).sqrt();
            scales.push(if sd.is_normal() { 1.0 / sd } else { 0.0 });
            for (stretch, part) in series.chunks(draws.div_ceil(STRETCHES).max(1)).enumerate() {
                means[(variable, stretch)] = (sum(part) / part.len() as f64 - mean) * scales[variable];
            }
        }
        let components = small::eigen(dense::product(means.transpose(), means.as_ref()).as_ref());
        let slow =
            components.map(|(_, vectors)| dense::product(means.as_ref(), vectors.subcols(STRETCHES - SLOW, SLOW)));
        let entry = |variable: usize, k: usize| match &slow {
            Some(slow) if k < SLOW => slow[(variable, k)],
            _ => generic_number(seed.wrapping_add((variable * (SLOW + RANDOM) + k) as u64)) - 1.0,
        };
        Self { normals: Mat::from_fn(variables, SLOW + RANDOM, |variable, k| scales[variable] * entry(variable, k)) }
    }

    /// The largest difference between the measures that the first and the second half of the chains give to any of
    /// the halfspaces. `value(chain, draw, variable)` reads the run. It is NaN if there are under two draws.
    pub fn distance(&self, chains: usize, length: usize, value: impl Fn(usize, usize, usize) -> f64) -> f64 {
        let (variables, total) = (self.normals.nrows(), chains * length);
        let count = total.min(MOST_DRAWS) / 2 * 2;
        let mut heights = Mat::zeros(count, self.normals.ncols());
        for first in (0..count).step_by(64) {
            let places: Vec<_> =
                (first..count.min(first + 64)).map(|t| t * total / count).map(|t| (t / length, t % length)).collect();
            let draws = Mat::from_fn(variables, places.len(), |variable, t| value(places[t].0, places[t].1, variable));
            dense::multiply(heights.subrows_mut(first, places.len()), draws.transpose(), self.normals.as_ref());
        }
        let most = (0..heights.ncols()).map(|k| greatest_lead(heights.col_as_slice_mut(k))).max().unwrap_or(0);
        most as f64 / (count / 2) as f64
    }

    /// The distance that `ess` independent draws stay under 999 times in 1,000.
    pub fn limit(ess: f64) -> f64 {
        (2.0 * (2.0 * (SLOW + RANDOM) as f64 / FALSE_ALARMS).ln() / ess.min(MOST_DRAWS as f64 / 2.0)).sqrt()
    }
}

/// The most by which one half of `heights` has more values up to some level than the other.
fn greatest_lead(heights: &mut [f64]) -> usize {
    let (first, second) = heights.split_at_mut(heights.len() / 2);
    first.sort_unstable_by(f64::total_cmp);
    second.sort_unstable_by(f64::total_cmp);
    let (mut i, mut j, mut lead) = (0, 0, 0);
    while i < first.len() && j < second.len() {
        let order = first[i].total_cmp(&second[j]);
        (i, j) = (i + usize::from(order.is_le()), j + usize::from(order.is_ge()));
        lead = lead.max(i.abs_diff(j));
    }
    lead
}
