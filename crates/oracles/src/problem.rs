//! A set together with what its file says about it.

use crate::{Ball, Body, Polytope, ProblemError};

/// Whether an objective should be small or large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// Small.
    Minimize,
    /// Large.
    Maximize,
}

/// The linear function `constant + Σ coefficient * x[column]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Objective {
    /// `(column, coefficient)` pairs.
    pub terms: Vec<(usize, f64)>,
    /// The value at the origin.
    pub constant: f64,
    /// The direction of improvement.
    pub sense: Sense,
}

impl Objective {
    /// The value at `point`.
    pub fn value(&self, point: &[f64]) -> f64 {
        self.constant + self.terms.iter().map(|&(j, c)| c * point[j]).sum::<f64>()
    }
}

/// The kind of source, which decides the conventions that messages explain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Plain constraints.
    #[default]
    Constraints,
    /// The native file, whose variables are free unless it bounds them.
    NativeFile,
    /// A metabolic model, whose variables are fluxes and whose widest bounds are placeholders.
    Metabolic,
}

/// What every command starts from.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    polytope: Polytope,
    ball: Option<Ball>,
    objective: Option<Objective>,
    origin: Origin,
}

impl Problem {
    /// A problem with no objective.
    pub fn new(polytope: Polytope, origin: Origin) -> Self {
        Self { polytope, ball: None, objective: None, origin }
    }

    /// The unit ball, in variables named `x0`, `x1`, ...
    pub fn ball(dimension: usize) -> Result<Self, ProblemError> {
        let around = Polytope::unnamed(std::iter::repeat_n((-1.0, 1.0), dimension))?;
        Ok(Self { ball: Some(Ball { dimension }), ..around.into() })
    }

    /// Sets the objective. One whose coefficients are all zero counts as none.
    pub fn with_objective(mut self, mut objective: Objective) -> Result<Self, ProblemError> {
        self.polytope.check_terms("the objective", &objective.terms)?;
        objective.terms.retain(|term| term.1 != 0.0);
        self.objective = (!objective.terms.is_empty()).then_some(objective);
        Ok(self)
    }

    /// The feasible set if it is a curved body. It is round, and its coordinates are the problem's variables.
    pub fn body(&self) -> Option<&dyn Body> {
        self.ball.as_ref().map(|ball| ball as &dyn Body)
    }

    /// The feasible set, or the box around it if that is a [`body`](Self::body).
    pub fn polytope(&self) -> &Polytope {
        &self.polytope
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

impl From<Polytope> for Problem {
    fn from(polytope: Polytope) -> Self {
        Self::new(polytope, Origin::Constraints)
    }
}
