//! The two barriers that are integrals. Their derivatives are the mean and covariance of a law that changes little from
//! one step to the next, so one cloud of points follows it all along the path.
//!
//! **Reference.** Bubeck and Eldan, "The entropic barrier: a simple and optimal universal self-concordant barrier", 2015.

use faer::Mat;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use isotrope_linalg_kernels::{dense, small};
use isotrope_oracles::{Control, Law, Transform};
use isotrope_walks::Cloud;

use super::{Barrier, Derivatives};
use crate::Stop;
use crate::facets::{Curvature, Facets};

/// The points for each dimension, and besides. They leave noise of about 0.2 in the Newton decrement.
const POINTS: (usize, usize) = (40, 200);
const PACE: (f64, f64) = (0.4, 0.9);
/// Rounds of spreading that take a cloud from one point to its law.
const FIRST_ROUNDS: usize = 6;
/// The longest change of the exponent that the cloud can follow at once, in its own norm, and the most changes.
const TILT: (f64, usize) = (0.7, 50);

fn cloud_at_origin(n: usize, scale: f64, seed: u64) -> Cloud {
    Cloud::new(vec![vec![0.0; n]; POINTS.0 * n + POINTS.1], Transform::uniform(vec![0.0; n], scale), seed)
}

/// `φ(y) = ln vol (K - y)°`. The polar body is the convex hull of the facets' normals over their slacks.
pub(super) struct Universal<'a> {
    facets: &'a Facets,
    cloud: Cloud,
    /// The point whose polar body the cloud fills.
    point: Option<Vec<f64>>,
}

impl<'a> Universal<'a> {
    pub fn new(facets: &'a Facets, seed: u64) -> Self {
        let n = facets.normals.ncols();
        Self { facets, cloud: cloud_at_origin(n, 1.0 / (n + 1) as f64, seed), point: None }
    }
}

impl Barrier for Universal<'_> {
    fn parameter(&self) -> f64 {
        self.facets.normals.ncols() as f64
    }

    fn pace(&self) -> (f64, f64) {
        PACE
    }

    fn derivatives(&mut self, point: &[f64], control: &Control<'_>) -> Result<Option<Derivatives>, Stop> {
        let Some(corners) = self.facets.polar_points(point) else { return Ok(None) };
        let (polar, n) =
            (Law::uniform_on(&isotrope_hulls::vertex_polytope(corners.as_ref(), None)?), point.len() as f64);
        let rounds = self.point.replace(point.into()).map_or(FIRST_ROUNDS, |before| {
            // A projective map takes one polar body to the other, and its Jacobian gives the weights.
            let change: Vec<_> = point.iter().zip(before).map(|(now, before)| now - before).collect();
            self.cloud.resample(|u| -(n + 1.0) * (-dot(u, &change)).ln_1p());
            self.cloud.map(|u| u.iter().map(|entry| entry / (1.0 - dot(u, &change))).collect());
            1
        });
        for _ in 0..rounds {
            self.cloud.spread(&polar, 1.0, control)?;
        }
        let (mean, covariance) = (self.cloud.mean(), self.cloud.covariance());
        let hessian = Mat::from_fn(mean.len(), mean.len(), |i, j| {
            (n + 1.0) * ((n + 2.0) * covariance[(i, j)] + mean[i] * mean[j])
        });
        let gradient = mean.iter().map(|mean| (n + 1.0) * mean).collect();
        Ok(Some(Derivatives { frame: Mat::identity(mean.len(), mean.len()), gradient, hessian }))
    }
}

/// The gradient of `φ` at `y` is the `θ` for which `exp(θ · x)` on the set has the mean `y`. Its Hessian is the inverse
/// of that law's covariance.
pub(super) struct Entropic {
    law: Law,
    cloud: Cloud,
    /// `θ`, once the cloud fills the set.
    exponent: Option<Vec<f64>>,
}

impl Entropic {
    pub fn new(facets: &Facets, seed: u64) -> Self {
        Self { law: facets.to_law(), cloud: cloud_at_origin(facets.normals.ncols(), 1.0, seed), exponent: None }
    }
}

impl Barrier for Entropic {
    fn parameter(&self) -> f64 {
        self.law.dimension() as f64
    }

    fn pace(&self) -> (f64, f64) {
        PACE
    }

    fn derivatives(&mut self, point: &[f64], control: &Control<'_>) -> Result<Option<Derivatives>, Stop> {
        for _ in 0..if self.exponent.is_none() { FIRST_ROUNDS } else { 0 } {
            self.cloud.spread(&self.law, 1.0, control)?;
        }
        let (n, mut near) = (point.len(), false);
        let exponent = self.exponent.get_or_insert_with(|| vec![0.0; n]);
        for _ in 0..TILT.1 {
            let (mut miss, covariance) = (point.to_vec(), self.cloud.covariance());
            add_scaled(&mut miss, -1.0, &self.cloud.mean());
            let Some(mut tilt) = Curvature::new(covariance.clone()).map(|curvature| curvature.solve(&miss)) else {
                break;
            };
            if near {
                let (Some(factor), mut hessian) = (dense::cholesky(covariance), Mat::zeros(n, n)) else { break };
                small::invert_factored(factor.as_ref(), hessian.as_mut());
                add_scaled(&mut tilt, 1.0, exponent);
                return Ok(Some(Derivatives { frame: Mat::identity(n, n), gradient: tilt, hessian }));
            }
            let excess = (dot(&tilt, &miss).sqrt() / TILT.0).max(1.0);
            add_scaled(exponent, 1.0 / excess, &tilt);
            self.cloud.resample(|x| dot(x, &tilt) / excess);
            let first = self.law.forms.rows();
            self.law.factors[first..]
                .iter_mut()
                .zip(&*exponent)
                .for_each(|(factor, exponent)| factor.slope = -exponent);
            self.cloud.spread(&self.law, 1.0, control)?;
            near = excess == 1.0;
        }
        Ok(None)
    }
}
