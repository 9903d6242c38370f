//! A set together with a density, and what its file says about it.

use serde::{Deserialize, Serialize};

use crate::{Density, Polytope, ProblemError, Region};

/// Whether an objective should be small or large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sense {
    /// Small.
    Minimize,
    /// Large.
    Maximize,
}

impl Sense {
    /// What to multiply an objective by so that it should be small.
    pub fn sign(self) -> f64 {
        if self == Self::Minimize { 1.0 } else { -1.0 }
    }
}

/// Reads `max`, `maximize` and the like in any letter case.
impl std::str::FromStr for Sense {
    type Err = ProblemError;

    fn from_str(word: &str) -> Result<Self, ProblemError> {
        match word.to_ascii_lowercase().as_str() {
            "min" | "minimize" | "minimise" => Ok(Self::Minimize),
            "max" | "maximize" | "maximise" => Ok(Self::Maximize),
            _ => Err(ProblemError::invalid(format!("`sense` must be `min` or `max`, not `{word}`"))),
        }
    }
}

/// The linear function `constant + Σ coefficient * x[column]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    /// `(column, coefficient)` pairs.
    pub terms: Vec<(usize, f64)>,
    /// The value at the origin.
    pub constant: f64,
    /// The direction of improvement.
    pub sense: Sense,
}

impl Objective {
    /// The cost of each of so many variables, and the constant, of the same objective as one to minimize.
    pub fn to_minimize(&self, variables: usize) -> (Vec<f64>, f64) {
        let (mut cost, sign) = (vec![0.0; variables], self.sense.sign());
        self.terms.iter().for_each(|&(j, c)| cost[j] += sign * c);
        (cost, sign * self.constant)
    }

    /// The value at `point`.
    pub fn value(&self, point: &[f64]) -> f64 {
        self.constant + self.terms.iter().map(|&(j, c)| c * point[j]).sum::<f64>()
    }
}

/// The kind of source, which decides the conventions that messages explain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// Plain constraints.
    #[default]
    Constraints,
    /// The native file, whose variables are free unless it bounds them.
    NativeFile,
    /// A metabolic model, whose variables are fluxes and whose widest bounds are placeholders.
    Metabolic,
    /// A spreadsheet, whose variables are free unless a row bounds them.
    Table,
}

/// What every command starts from.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub(crate) region: Region,
    pub(crate) density: Density,
    pub(crate) objective: Option<Objective>,
    pub(crate) origin: Origin,
    pub(crate) notices: Vec<String>,
}

impl Problem {
    /// A problem with the uniform density and no objective.
    pub fn new(region: impl Into<Region>, origin: Origin) -> Self {
        Self { region: region.into(), density: Density::Uniform, objective: None, origin, notices: Vec::new() }
    }

    /// All of space, in variables named `x0`, `x1`, ...
    pub fn unconstrained(variables: usize) -> Result<Self, ProblemError> {
        Ok(Polytope::free(variables)?.into())
    }

    /// Sets the density. A Dirichlet density also keeps every variable from being negative.
    pub fn with_density(mut self, density: Density) -> Result<Self, ProblemError> {
        let variables = self.region.dimension();
        density.check(variables)?;
        if let Density::Dirichlet(_) = density {
            self.region = self.region.intersection(Polytope::unnamed(vec![(0.0, f64::INFINITY); variables])?.into())?;
        }
        Ok(Self { density, ..self })
    }

    /// Sets the objective. One that is zero everywhere counts as none.
    pub fn with_objective(mut self, mut objective: Objective) -> Result<Self, ProblemError> {
        self.polytope().check_terms("the objective", &objective.terms)?;
        ProblemError::check_finite("the objective's constant", &[objective.constant])?;
        objective.terms.retain(|term| term.1 != 0.0);
        self.objective = (!objective.terms.is_empty() || objective.constant != 0.0).then_some(objective);
        Ok(self)
    }

    /// Replaces the bounds of a variable.
    pub fn with_bounds(mut self, variable: usize, lower: f64, upper: f64) -> Result<Self, ProblemError> {
        let least = if matches!(self.density, Density::Dirichlet(_)) { 0.0 } else { f64::NEG_INFINITY };
        self.region.polytope.set_bounds(variable, if lower < least { least } else { lower }, upper)?;
        Ok(self)
    }

    /// Adds a row, as [`Polytope::add_row`] does.
    pub fn with_row(
        mut self,
        name: impl Into<String>,
        terms: impl IntoIterator<Item = (usize, f64)>,
        (lower, upper): (f64, f64),
    ) -> Result<Self, ProblemError> {
        self.region.polytope.add_row(name, terms, lower, upper)?;
        Ok(self)
    }

    /// Gives the variables new names.
    pub fn with_names(mut self, names: Vec<String>) -> Result<Self, ProblemError> {
        self.region.polytope.rename(names)?;
        Ok(self)
    }

    /// Keeps the problem within another set too.
    pub fn within(self, set: impl Into<Region>) -> Result<Self, ProblemError> {
        Ok(Self { region: self.region.intersection(set.into())?, ..self })
    }

    /// Sets the [`notices`](Self::notices).
    #[must_use]
    pub fn with_notices(self, notices: Vec<String>) -> Self {
        Self { notices, ..self }
    }

    /// Where reading has followed a convention that the file's author may not have expected.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The feasible set.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// The variables and the linear constraints.
    pub fn polytope(&self) -> &Polytope {
        self.region.polytope()
    }

    /// The density.
    pub fn density(&self) -> &Density {
        &self.density
    }

    /// The objective, if there is one.
    pub fn objective(&self) -> Option<&Objective> {
        self.objective.as_ref()
    }

    /// The kind of source.
    pub fn origin(&self) -> Origin {
        self.origin
    }
}

impl<Set: Into<Region>> From<Set> for Problem {
    fn from(set: Set) -> Self {
        Self::new(set, Origin::Constraints)
    }
}
