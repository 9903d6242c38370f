//! The native problem file.

use isotrope_oracles::{MOST_VARIABLES, Objective, Origin, Problem, ProblemError, Region, Sense};
use serde::Deserialize;
use serde_json::Value;

use super::body::StatedBody;
use super::constraints::{Constraints, agreed};
use super::density::StatedDensity;
use super::values::{Number, Vector};
use crate::Fault;
use crate::error::unknown;

const KEYS: [&str; 12] =
    ["A_ub", "b_ub", "A_eq", "b_eq", "lb", "ub", "c", "constant", "sense", "names", "body", "density"];

/// The keys beside the linear constraints.
#[derive(Debug, Default, Deserialize)]
pub(super) struct File {
    pub c: Option<Vector>,
    pub constant: Option<Number>,
    pub sense: Option<String>,
    pub names: Option<Vec<String>>,
    pub body: Option<Value>,
    pub density: Option<Value>,
}

pub(super) fn check_key(key: &str) -> Result<(), Fault> {
    if KEYS.contains(&key) { Ok(()) } else { Err(Fault::new(format!("the file has {}", unknown("key", key, KEYS)))) }
}

impl File {
    pub fn into_problem(self, constraints: Constraints) -> Result<Problem, Fault> {
        let body = self.body.map(|body| StatedBody::new("body".into(), body)).transpose()?;
        let density = self.density.map(StatedDensity::new).transpose()?;
        let mut counts = Vec::from_iter(self.names.as_ref().map(|names| ("`names`".to_owned(), names.len())));
        counts.extend(constraints.counts(""));
        counts.extend(self.c.as_ref().and_then(Vector::length).map(|length| ("`c`".to_owned(), length)));
        let others = body
            .as_ref()
            .map_or(Ok(None), StatedBody::variables)?
            .or(density.as_ref().and_then(StatedDensity::variables));
        let n = agreed(&counts)?.or(others).ok_or_else(|| match body {
            Some(_) => Fault::new("nothing tells the number of variables; give the body a `dimension` or a `center`"),
            None => ProblemError::NoVariables.into(),
        })?;
        if n > MOST_VARIABLES {
            return Err(ProblemError::TooLarge.into());
        }

        let mut region = Region::from(constraints.into_polytope(n, self.names, "")?);
        if let Some(body) = body {
            region = region.intersection(body.build(n)?)?;
        }
        let density = density.map(|density| density.build(region.polytope().names())).transpose()?.unwrap_or_default();
        let sense = self.sense.map_or(Ok(Sense::Minimize), |word| word.parse())?;
        let terms = self.c.unwrap_or(Vector::Same(0.0)).entries("c", n, None)?.into_iter().enumerate().collect();
        let problem = Problem::new(region, Origin::NativeFile).with_density(density)?;
        Ok(problem.with_objective(Objective {
            terms,
            constant: self.constant.map_or(0.0, |constant| constant.0),
            sense,
        })?)
    }
}
