//! The `density` of the native file.

use isotrope_oracles::{Density, Gaussian};
use serde_json::Value;

use super::object::{Kind, Object};
use crate::Fault;

const KINDS: [Kind; 4] = [
    (&["uniform"], &[]),
    (&["gaussian", "normal"], &["mean", "sd", "covariance"]),
    (&["exponential"], &["rate"]),
    (&["dirichlet"], &["alpha"]),
];

pub(super) struct StatedDensity(Object);

impl StatedDensity {
    pub fn new(value: Value) -> Result<Self, Fault> {
        Object::new("density".into(), value, &KINDS).map(Self)
    }

    /// The number of variables, if it tells.
    pub fn variables(&self) -> Option<usize> {
        self.0.length(&["mean", "sd", "rate", "alpha"]).or(self.0.shape("covariance").map(|shape| shape[0]))
    }

    pub fn build(&self, n: usize) -> Result<Density, Fault> {
        let object = &self.0;
        let gaussian = match object.kind {
            "uniform" => return Ok(Density::Uniform),
            "exponential" => return object.vector("rate", n, None, None).map(Density::Exponential),
            "dirichlet" => return object.vector("alpha", n, None, None).map(Density::Dirichlet),
            _ if object.either("sd", "covariance")? => {
                let sds = object.vector("sd", n, None, Some(f64::INFINITY))?;
                // A variable that is left unweighted needs no mean.
                let means = object.vector("mean", n, None, Some(f64::NAN))?.into_iter().zip(&sds);
                let means: Vec<_> = means.map(|(mean, sd)| if sd.is_infinite() { 0.0 } else { mean }).collect();
                if let Some(j) = means.iter().position(|mean| mean.is_nan()) {
                    return Err(Fault::new(format!("`density.mean[{j}]` must be a number, not null")));
                }
                Gaussian::independent(means, sds)
            }
            _ => Gaussian::correlated(object.vector("mean", n, None, None)?, object.matrix("covariance")?.as_ref()),
        };
        Ok(Density::Gaussian(gaussian?))
    }
}
