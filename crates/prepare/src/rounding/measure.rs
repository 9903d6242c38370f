//! A problem as an integral in round coordinates.

use isotrope_linalg_kernels::{SparseRows, dense};
use isotrope_oracles::{Law, OracleError, Problem, Stretch, Transform};

use super::{Reduced, RoundBody};

/// A law with round coordinates, and the scale that leads back to the user's variables and density.
#[derive(Clone, Debug)]
pub struct Measure {
    /// The law.
    pub law: Law,
    /// Its round coordinates.
    pub transform: Transform,
    /// Take the law's density as 1 at the transform's origin, and integrate it. Adding this to the logarithm gives that
    /// of the problem's own integral, for the Euclidean volume within its affine hull.
    pub log_scale: f64,
}

impl Measure {
    /// As [`Rounded::of_round_body`](super::Rounded::of_round_body).
    pub fn of_round_body(problem: &Problem) -> Option<Self> {
        let RoundBody { law, transform, map, .. } = RoundBody::of(problem)?;
        Some(Self { law, transform, log_scale: -log_volume_factor(&map.matrix) })
    }
}

impl Reduced<'_> {
    /// The integral in the given coordinates, whose origin must be inside.
    pub fn measure(&self, transform: Transform) -> Result<Measure, OracleError> {
        let log_density = self.problem.density().log_value(&self.variables.apply(&transform.origin))?;
        Ok(Measure {
            law: self.law.clone(),
            transform,
            log_scale: log_density + log_volume_factor(&self.variables.matrix),
        })
    }
}

fn log_volume_factor(matrix: &SparseRows) -> f64 {
    let diagonal = matrix.diagonal().map(|scales| Stretch::Diagonal(scales).log_determinant());
    diagonal.unwrap_or_else(|| dense::log_volume_factor(matrix.to_matrix().as_ref()))
}
