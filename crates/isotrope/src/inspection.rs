//! What kind of set a problem has.

use isotrope_prepare::{Outcome, PrepareError, presolve};

use crate::{Conflict, Control, Error, Findings, Halt, Insight, Problem};

/// What presolve has found.
#[derive(Clone, Debug, PartialEq)]
pub enum Inspection {
    /// The set has a point and is bounded, so it can be sampled.
    Bounded {
        /// Its shape.
        findings: Findings,
        /// Its optimum and its loops.
        insight: Insight,
    },
    /// The set holds a ray.
    Unbounded {
        /// Its shape.
        findings: Findings,
        /// The variables that can grow without limit.
        runaway: Vec<usize>,
    },
    /// The set has no point.
    Empty(Conflict),
    /// Presolve was stopped before it knew.
    Halted(Halt),
}

/// Finds the dimension, the fixed variables and the hidden equalities of a problem, or why it cannot be sampled.
pub fn inspect(problem: &Problem, control: &Control<'_>) -> Result<Inspection, Error> {
    if let Some(body) = problem.body() {
        return Ok(Inspection::Bounded { findings: Findings::full(body.dimension()), insight: Insight::default() });
    }
    match presolve(problem.polytope(), control) {
        Ok(Outcome::Bounded(presolved)) => Ok(Inspection::Bounded {
            insight: Insight::new(problem, &presolved, control),
            findings: presolved.findings().clone(),
        }),
        Ok(Outcome::Unbounded { findings, runaway }) => Ok(Inspection::Unbounded { findings, runaway }),
        Ok(Outcome::Empty(conflict)) => Ok(Inspection::Empty(conflict)),
        Err(PrepareError::Halted(halt)) => Ok(Inspection::Halted(halt)),
        Err(error) => Err(error.into()),
    }
}
