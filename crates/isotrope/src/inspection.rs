//! What kind of set a problem has.

use isotrope_prepare::{Outcome, Presolved, Reduced, presolve_problem};

use crate::preparation::{Form, anneal, is_surely_bounded};
use crate::{Conflict, Control, Density, Error, Findings, Halt, Insight, Problem, Rounding};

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
        /// Whether the density is known to decay along every ray, so that the problem can be sampled all the same.
        decays: bool,
    },
    /// The set has no point. The conflict is empty if it is the bodies that leave no interior.
    Empty(Conflict),
    /// Presolve was stopped before it knew.
    Halted(Halt),
}

/// Finds the dimension, the fixed variables and the hidden equalities of a problem, or why it cannot be sampled.
pub fn inspect(problem: &Problem, control: &Control<'_>) -> Result<Inspection, Error> {
    inspect_set(problem, control).or_else(|error| error.into_halt().map(Inspection::Halted))
}

fn inspect_set(problem: &Problem, control: &Control<'_>) -> Result<Inspection, Error> {
    let set = problem.clone().with_density(Density::Uniform)?;
    if let Some((_, findings)) = <() as Form>::of_round_body(&set) {
        return Ok(Inspection::Bounded { findings, insight: Insight::default() });
    }
    let mut inspection = match presolve_problem(&set, control)? {
        Outcome::Bounded(presolved) if set.region().pieces().is_empty() => Inspection::Bounded {
            insight: Insight::new(&set, presolved.findings(), control),
            findings: presolved.findings().clone(),
        },
        Outcome::Bounded(presolved) => inspect_bodies(&set, &presolved, control)?,
        Outcome::Unbounded { findings, runaway } => Inspection::Unbounded { findings, runaway, decays: false },
        Outcome::Empty(conflict) => Inspection::Empty(conflict),
    };
    if let (Inspection::Unbounded { decays, .. }, Density::Gaussian(_) | Density::Exponential(_)) =
        (&mut inspection, problem.density())
    {
        let linear = Problem::from(problem.polytope().clone()).with_density(problem.density().clone())?;
        *decays = matches!(presolve_problem(&linear, control)?, Outcome::Bounded(_));
    }
    Ok(inspection)
}

/// Whether a spectrahedron or a hull with rays is bounded is found out by sampling it.
fn inspect_bodies(set: &Problem, presolved: &Presolved<'_>, control: &Control<'_>) -> Result<Inspection, Error> {
    let mut reduced = Reduced::new(set, presolved)?;
    let Some(fitted) = reduced.fit(Rounding::Auto, control)? else { return Ok(Inspection::Empty(Conflict::default())) };
    let findings =
        Findings { point: reduced.variables().apply(&fitted.transform.origin), ..presolved.findings().clone() };
    if findings.dimension > 0
        && !is_surely_bounded(set, control)?
        && let Err(runaway) = anneal(set, &reduced, fitted.transform, 0, control)?
    {
        return Ok(Inspection::Unbounded { findings, runaway, decays: false });
    }
    Ok(Inspection::Bounded { findings, insight: Insight::default() })
}
