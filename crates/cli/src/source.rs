//! From an input and its conditions to a problem.

use std::path::Path;

use isotrope::{Error, Integers, Prepared, conditions};

use crate::arguments::Source;

impl Source {
    /// The files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.input].into_iter().chain(&self.bounds).chain(&self.density).chain(&self.measured).map(AsRef::as_ref)
    }

    pub fn load(&self) -> Result<Prepared, Error> {
        let loaded = Prepared::load(&self.input, if self.relax { Integers::Relax } else { Integers::Refuse })?;
        if self.files().count() == 1 && self.bound.is_empty() && self.constraint.is_empty() {
            return Ok(loaded);
        }
        let again = loaded.findings().map(|_| "the conditions change the problem, so it is prepared again".into());
        let mut problem = loaded.into_problem();
        let (names, notices) =
            (problem.polytope().names().to_vec(), problem.notices().iter().cloned().chain(again).collect());
        for path in &self.bounds {
            problem = conditions::with_bounds(problem, &conditions::read_bounds(path, &names)?)?;
        }
        problem = conditions::with_constraints(conditions::with_bounds(problem, &self.bound)?, &self.constraint)?;
        if let Some(path) = &self.density {
            problem = problem.with_density(conditions::read_density(path, &names)?)?;
        }
        for path in &self.measured {
            problem = conditions::with_measurements(problem, &conditions::read_measurements(path, &names)?)?;
        }
        Ok(problem.with_notices(notices).into())
    }
}
