//! Changes to a problem that leave its file alone: bounds, constraints, measurements and a density.
//!
//! ```
//! use isotrope_formats::conditions;
//!
//! let problem = isotrope_formats::parse(r#"{"names": ["PGI", "PFK"], "lb": 0, "ub": 10}"#)?;
//! let problem = conditions::with_bounds(problem, &["PGI=:5".parse()?])?;
//! let problem = conditions::with_constraints(problem, &["PGI - 2 PFK <= 5"])?;
//! assert_eq!((problem.polytope().bounds()[0], problem.polytope().rows()), ((0.0, 5.0), 1));
//! # Ok::<(), isotrope_formats::Fault>(())
//! ```

mod expression;
mod names;
mod tables;

use std::str::FromStr;

pub(crate) use expression::Relation;
use isotrope_oracles::{Density, Gaussian, Problem, short_number};
pub use names::Names;
pub use tables::{read_bounds, read_measurements};

use crate::Fault;
use crate::error::excerpt;
pub use crate::json::read_density;

/// New bounds for a variable. `None` leaves one as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The variable.
    pub name: String,
    /// Its lower bound.
    pub lower: Option<f64>,
    /// Its upper bound.
    pub upper: Option<f64>,
}

/// Reads `NAME=LO:HI`, where either number may be left out, or `NAME=VALUE`.
impl FromStr for Bound {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let fault = || Fault::new(format!("`{}` must be NAME=LO:HI or NAME=VALUE", excerpt(text)));
        let (name, range) = text.rsplit_once('=').filter(|parts| !parts.0.ends_with(['<', '>'])).ok_or_else(fault)?;
        let number = |text: &str| {
            let text = Some(text.trim().replace('\u{2212}', "-")).filter(|text| !text.is_empty());
            text.map(|text| text.parse().ok().filter(|number: &f64| !number.is_nan()).ok_or_else(fault)).transpose()
        };
        let (lower, upper) = range.split_once(':').unwrap_or((range, range));
        let bound = Self { name: name.trim().into(), lower: number(lower)?, upper: number(upper)? };
        bound.lower.or(bound.upper).map(|_| bound).ok_or_else(fault)
    }
}

/// A value with its standard deviation.
#[derive(Clone, Debug, PartialEq)]
pub struct Measured {
    /// The variable.
    pub name: String,
    /// What was measured.
    pub value: f64,
    /// Positive.
    pub sd: f64,
}

/// Replaces bounds, in turn. They may be wider than the problem's own.
pub fn with_bounds(mut problem: Problem, bounds: &[Bound]) -> Result<Problem, Fault> {
    let names = Names::new(problem.polytope().names());
    let columns = bounds.iter().map(|bound| names.find(&bound.name)).collect::<Result<Vec<_>, _>>()?;
    for (j, bound) in columns.into_iter().zip(bounds) {
        let (lower, upper) = problem.polytope().bounds()[j];
        problem = problem.with_bounds(j, bound.lower.unwrap_or(lower), bound.upper.unwrap_or(upper))?;
    }
    Ok(problem)
}

/// Adds linear constraints such as `PGI - 2 PFK <= 5` or `1 <= a + b <= 2`.
pub fn with_constraints(problem: Problem, constraints: &[impl AsRef<str>]) -> Result<Problem, Fault> {
    let names = Names::new(problem.polytope().names());
    let rows = constraints.iter().map(|text| expression::rows(text.as_ref(), &names)).collect::<Result<Vec<_>, _>>()?;
    let add = |problem: Problem, (name, terms, limits)| problem.with_row(name, terms, limits);
    Ok(rows.into_iter().flatten().try_fold(problem, add)?)
}

/// Puts a Gaussian density on the measured variables. Several measurements of one are pooled by their precisions.
pub fn with_measurements(problem: Problem, measurements: &[Measured]) -> Result<Problem, Fault> {
    let (names, n) = (Names::new(problem.polytope().names()), problem.polytope().variables());
    let (mut means, mut sds) = match problem.density() {
        _ if measurements.is_empty() => return Ok(problem),
        Density::Uniform => (vec![0.0; n], vec![f64::INFINITY; n]),
        Density::Gaussian(prior) if prior.whitening().is_none() => (prior.mean().to_vec(), prior.sds().to_vec()),
        other => {
            let kind = other.kind();
            return Err(Fault::new(format!(
                "measurements go with a uniform or an independent Gaussian density, not with this {kind} one"
            )));
        }
    };
    for measured in measurements {
        let (j, Measured { value, sd, .. }) = (names.find(&measured.name)?, measured.check()?.clone());
        let share = 1.0 / (1.0 + (sd / sds[j]).powi(2));
        (means[j], sds[j]) = (means[j] + share * (value - means[j]), sd * share.sqrt());
    }
    Ok(problem.with_density(Density::Gaussian(Gaussian::independent(means, sds)?))?)
}

impl Measured {
    fn check(&self) -> Result<&Self, Fault> {
        let fault = || {
            let (name, value, sd) = (excerpt(&self.name), short_number(self.value), short_number(self.sd));
            format!(
                "`{name}` is measured as {value} ± {sd}, but needs a finite value and a positive standard deviation; bounds can fix a value"
            )
        };
        if self.value.is_finite() && self.sd.is_finite() && self.sd > 0.0 { Ok(self) } else { Err(Fault::new(fault())) }
    }
}
