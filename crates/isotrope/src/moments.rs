//! The centroid and the covariance of a sample, with standard errors.

use isotrope_linalg_kernels::dense;

use crate::{Error, Estimate, Goal, Mat, Options, Problem, ProblemError, Sample, VolumeOptions};

/// The covariance of more variables, with its errors, would take over 1 GB.
pub const MOST_MOMENT_VARIABLES: usize = 6000;
/// The fewest effective samples that the moments of an integral rest on.
const LEAST_ESS: f64 = 1000.0;
/// The errors of the covariance come from the scatter of so many consecutive parts of the draws.
const BATCHES: usize = 40;

/// The first two moments of a law.
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    /// The mean of each variable.
    pub centroid: Vec<Estimate>,
    /// The covariance of each pair.
    pub covariance: Mat<f64>,
    /// The standard error of each of those.
    pub covariance_std_error: Mat<f64>,
}

impl VolumeOptions {
    /// How to sample the problem so that its centroid is known to the same error, in standard deviations.
    pub fn for_moments(&self, problem: &Problem) -> Result<Options, Error> {
        if problem.polytope().variables() > MOST_MOMENT_VARIABLES {
            return Err(ProblemError::invalid(format!("moments take at most {MOST_MOMENT_VARIABLES} variables")).into());
        }
        let goal = Goal::Ess(self.error.powi(-2).max(LEAST_ESS) as usize);
        Ok(Options { goal, seed: self.seed, threads: self.threads, ..Options::default() })
    }
}

impl Sample {
    /// `None` if there are fewer than 40 draws, or more than [`MOST_MOMENT_VARIABLES`] variables.
    pub fn moments(&self) -> Option<Moments> {
        let (n, count) = (self.names().len(), self.draws());
        if count < BATCHES || n > MOST_MOMENT_VARIABLES {
            return None;
        }
        let (centroid, mut points): (Vec<_>, _) = ((0..n).map(|j| self.estimate(j)).collect(), self.points());
        let (mut sum, mut squares) = (Mat::<f64>::zeros(n, n), Mat::<f64>::zeros(n, n));
        for batch in 0..BATCHES {
            let own: Vec<_> = points.by_ref().take((batch + 1) * count / BATCHES - batch * count / BATCHES).collect();
            let mut products = Mat::zeros(n, n);
            dense::gram(products.as_mut(), Mat::from_fn(n, own.len(), |j, t| own[t][j] - centroid[j].mean).as_ref());
            squares += Mat::from_fn(n, n, |i, j| products[(i, j)].powi(2) / own.len() as f64);
            sum += products;
        }
        let count = count as f64;
        let error =
            |i, j| ((squares[(i, j)] - sum[(i, j)].powi(2) / count).max(0.0) / (BATCHES - 1) as f64 / count).sqrt();
        Some(Moments { centroid, covariance_std_error: Mat::from_fn(n, n, error), covariance: sum / (count - 1.0) })
    }
}
