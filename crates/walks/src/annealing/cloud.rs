//! Many points that follow a changing law together.
//!
//! When the law changes, each point is copied in proportion to its new weight. A few steps of a walk then part the copies.
//! The cloud has the right law all along, so it needs far fewer steps than it would take one chain to forget its start.

use faer::Mat;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::add_scaled;
use isotrope_oracles::{Control, Law, Target, Transform};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::isotropy::isotropy;
use crate::{Billiard, Chain, Coordinate, WalkError};

/// The points that share one random stream.
const BLOCK: usize = 16;
/// The paths of the billiard in one spreading, where the law is uniform, and else the sweeps of the coordinate walk.
const SWEEPS: (u64, u64) = (2, 6);

/// What one spreading has done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spreading {
    /// The points that the walk has asked about.
    pub tries: u64,
    /// The largest factor by which the cloud's coordinates have been stretched to fit it.
    pub growth: f64,
}

/// Points of a convex set, in a law's own coordinates, with coordinates in which they are round.
#[derive(Clone, Debug)]
pub struct Cloud {
    points: Vec<Vec<f64>>,
    transform: Transform,
    rng: ChaCha8Rng,
}

impl Cloud {
    /// There should be about ten points for each dimension. They may all be the same.
    pub fn new(points: Vec<Vec<f64>>, transform: Transform, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(u64::MAX);
        Self { points, transform, rng }
    }

    /// The points.
    pub fn points(&self) -> &[Vec<f64>] {
        &self.points
    }

    /// Their mean.
    pub fn mean(&self) -> Vec<f64> {
        let mut mean = vec![0.0; self.transform.origin.len()];
        self.points.iter().for_each(|point| add_scaled(&mut mean, 1.0 / self.points.len() as f64, point));
        mean
    }

    /// Their covariance.
    pub fn covariance(&self) -> Mat<f64> {
        let (mean, root) = (self.mean(), (self.points.len() as f64 - 1.0).sqrt());
        let moves = Mat::from_fn(mean.len(), self.points.len(), |k, t| (self.points[t][k] - mean[k]) / root);
        dense::product(moves.as_ref(), moves.transpose())
    }

    /// A square root of the covariance, without what is only noise.
    pub fn shape(&self) -> Mat<f64> {
        self.transform.matrix.clone().into_matrix()
    }

    /// Moves each point by a map that distorts the cloud only a little.
    pub fn map(&mut self, change: impl Fn(&[f64]) -> Vec<f64>) {
        self.points.iter_mut().for_each(|point| *point = change(point));
    }

    /// Copies each point in proportion to the weight whose logarithm is given, and gives the parent of each new point.
    /// If no point has any weight, nothing changes.
    pub fn resample(&mut self, mut log_weight: impl FnMut(&[f64]) -> f64) -> Vec<usize> {
        let (logs, count): (Vec<_>, _) =
            (self.points.iter().map(|point| log_weight(point)).collect(), self.points.len());
        let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights: Vec<_> =
            logs.iter().map(|log| if largest.is_finite() { (log - largest).exp().max(0.0) } else { 1.0 }).collect();
        let (spacing, mut reached, mut parents) =
            (weights.iter().sum::<f64>() / count as f64, self.rng.random::<f64>(), Vec::new());
        for (parent, weight) in weights.iter().enumerate() {
            reached += weight / spacing;
            parents.resize((reached as usize).min(count), parent);
        }
        parents.resize(count, parents[0]);
        self.points = parents.iter().map(|&parent| self.points[parent].clone()).collect();
        parents
    }

    /// Moves every point under `law`, with its density raised to a positive `power`, and fits the coordinates anew.
    pub fn spread(&mut self, law: &Law, power: f64, control: &Control<'_>) -> Result<Spreading, WalkError> {
        self.transform.origin = self.mean();
        let original = Target::new(law, self.transform.clone());
        let mut target = original.clone();
        target.temper(&original, power, (0..0, 0.0));
        let flies = target.is_uniform() && target.has_reflections();
        let (factory, sweeps) = if flies { (Billiard::FACTORY, SWEEPS.0) } else { (Coordinate::FACTORY, SWEEPS.1) };
        let (walk, transform, seed) = ((factory.bind)(&target)?, &self.transform, self.rng.random());
        let move_block = |(block, points): (usize, &mut [Vec<f64>])| {
            let (mut chain, mut tries) =
                (Chain::new(target.cursor(&transform.undo(&points[0])), walk.memory(), seed, block as u64), 0);
            for point in points {
                control.check()?;
                chain.cursor = target.cursor(&transform.undo(point));
                // The memory may hold the function's value at the last point.
                if target.has_function() {
                    chain.memory = walk.memory();
                }
                tries += walk
                    .steps(
                        std::slice::from_mut(&mut chain),
                        walk.first_step_size().unwrap_or(0.0),
                        sweeps * walk.sweep(),
                    )?
                    .tries;
                let ((origin, scales), readout) = (target.readout_units(), target.readout(&chain.cursor));
                point.iter_mut().enumerate().for_each(|(k, z)| *z = origin[k] + scales[k] * readout[k]);
            }
            Ok::<_, WalkError>(tries)
        };
        let tries: Vec<_> = self.points.par_chunks_mut(BLOCK).enumerate().map(move_block).collect::<Result<_, _>>()?;

        let round: Vec<_> = self.points.iter().map(|point| self.transform.undo(point)).collect();
        let change = isotropy(Mat::from_fn(law.dimension(), round.len(), |k, t| round[t][k]), round.len() as f64 / 2.0);
        let mut growth = 1.0;
        if let Some(change) = change {
            growth = change.matrix.clone().into_matrix().singular_values().map_or(1.0, |values| values[0]);
            self.transform = self.transform.clone().after(change);
        }
        Ok(Spreading { tries: tries.iter().sum(), growth })
    }
}
