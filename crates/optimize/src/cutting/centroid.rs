//! Cuts through the mean of random points of what is left, which takes `O(n log(R / r))` of them. The points that
//! survive a cut are copied, and spread out again by a few steps of the billiard walk.
//!
//! **Reference.** Bertsimas and Vempala, "Solving convex programs by random walks", J. ACM 51(4), 2004.

use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{Control, Transform};
use isotrope_walks::Cloud;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Remainder;
use crate::Stop;
use crate::facets::Facets;

/// The points for each dimension, and besides.
const POINTS: (usize, usize) = (10, 30);

pub(super) struct Centroid {
    facets: Facets,
    cloud: Cloud,
    mean: Vec<f64>,
}

impl Centroid {
    pub fn new(n: usize, radius: f64, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let points = (0..POINTS.0 * n + POINTS.1).map(|_| (0..n).map(|_| rng.random_range(-radius..radius)).collect());
        let cloud = Cloud::new(points.collect(), Transform::uniform(vec![0.0; n], radius / 3f64.sqrt()), seed);
        Self { facets: Facets::cube(n, radius), mean: cloud.mean(), cloud }
    }
}

impl Remainder for Centroid {
    fn centre(&self) -> &[f64] {
        &self.mean
    }

    fn reach(&self, direction: &[f64]) -> f64 {
        self.facets.reach_from_centre(&self.mean, direction)
    }

    fn cut(&mut self, normal: &[f64], _: f64, control: &Control<'_>) -> Result<bool, Stop> {
        // No convex body reaches more than n + 1 standard deviations from its centroid, so farther facets are idle.
        let spreads = dense::product(self.facets.normals.as_ref(), self.cloud.shape().as_ref());
        let slacks = self.facets.slacks(&self.mean);
        self.facets.retain(|i| slacks[i] < 3.0 * (normal.len() + 1) as f64 * spreads.row(i).norm_l2());
        let limit = dot(normal, &self.mean);
        self.facets.push(normal, limit);
        self.cloud.resample(|point| if dot(normal, point) < limit { 0.0 } else { f64::NEG_INFINITY });
        if !self.facets.holds(&self.cloud.mean()) {
            return Ok(false);
        }
        self.cloud.spread(&self.facets.to_law(), 1.0, control)?;
        self.mean = self.cloud.mean();
        Ok(true)
    }
}
