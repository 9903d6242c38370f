//! The `density` of the native file.

use isotrope_oracles::{Density, Gaussian};
use serde_json::Value;

use super::object::{Kind, Object};
use crate::Fault;
use crate::conditions::Names;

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

    /// Turns each vector that is given by name into a list. A variable that it leaves out has no weight.
    fn list(&mut self, names: &[String]) -> Result<(), Fault> {
        for (key, absent) in [("mean", Value::Null), ("sd", Value::Null), ("rate", 0.into()), ("alpha", 1.into())] {
            let Some(Value::Object(given)) = self.0.keys.get(key) else { continue };
            let (known, mut list) = (Names::new(names), vec![absent; names.len()]);
            for (name, value) in given {
                list[known.find(name).map_err(|fault| Fault::new(format!("`density.{key}`: {fault}")))?] =
                    value.clone();
            }
            // One sd then stands for those of the named variables.
            if let Some(sd @ Value::Number(_)) = self.0.keys.get_mut("sd").filter(|_| key == "mean") {
                *sd = list.iter().map(|mean| if mean.is_null() { Value::Null } else { sd.clone() }).collect();
            }
            self.0.keys.insert(key.into(), list.into());
        }
        Ok(())
    }

    pub fn build(mut self, names: &[String]) -> Result<Density, Fault> {
        self.list(names)?;
        let (object, n) = (&self.0, names.len());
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
