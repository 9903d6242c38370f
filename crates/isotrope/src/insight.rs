//! Two facts that explain uniform samples which would otherwise surprise a modeller.

use isotrope_optimize::quick_optimum;
use isotrope_prepare::runaway_variables;
use serde::{Deserialize, Serialize};

use crate::{Control, Findings, Origin, Problem, Subject};

/// A flux bound of at least this size is taken for a placeholder.
pub const DEFAULT_BOUND: f64 = 1000.0;

/// Context for the draws. It never holds up a result: what could not be found in time is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    /// The best value of the problem's objective on a polytope. Uniform draws lie far from it.
    pub optimum: Option<f64>,
    /// The fluxes of a metabolic model that only a default bound holds, as in internal loops.
    pub loop_fluxes: Vec<usize>,
}

impl Insight {
    pub(crate) fn new(problem: &Problem, findings: &Findings, control: &Control<'_>) -> Self {
        let (polytope, control) = (problem.polytope(), &Control { observer: None, ..*control });
        let mut moves = vec![true; polytope.variables()];
        findings.fixed.iter().for_each(|&j| moves[j] = false);
        let without_defaults = |subject| match (subject, polytope.limits(subject)) {
            (Subject::Variable(j), (lower, upper)) if moves[j] => (
                if lower <= -DEFAULT_BOUND { f64::NEG_INFINITY } else { lower },
                if upper >= DEFAULT_BOUND { f64::INFINITY } else { upper },
            ),
            (Subject::Variable(_), _) => (0.0, 0.0),
            (Subject::Row(_), limits) => limits,
        };
        let loops =
            (problem.origin() == Origin::Metabolic).then(|| runaway_variables(polytope, without_defaults, control));
        let objective = problem.objective().filter(|_| problem.region().pieces().is_empty());
        Self {
            optimum: objective.and_then(|objective| quick_optimum(polytope, objective, control)),
            loop_fluxes: loops.and_then(Result::ok).unwrap_or_default(),
        }
    }
}
