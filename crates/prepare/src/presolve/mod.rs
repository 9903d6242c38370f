//! Presolve: is the set empty, unbounded or bounded, and what is its affine hull?

mod conflict;
mod findings;
mod hull;
mod reduction;
mod simplified;

use std::borrow::Cow;

pub use conflict::Conflict;
pub use findings::Findings;
use hull::{Hull, settle};
use isotrope_interior_point::Interior;
use isotrope_linalg_kernels::{Multiple, Pivots};
use isotrope_oracles::{Control, Factor, OracleError, Polytope, Problem, Pull, Stage, Subject};
pub use simplified::Simplified;

use crate::PrepareError;

/// So many rows for each variable, in general position, bound a set.
const TELLING_ROWS: usize = 10;

/// What kind of set a polytope is.
#[derive(Clone, Debug)]
pub enum Outcome<'a> {
    /// It has a point, and is bounded, or else the density or a body holds every direction.
    Bounded(Box<Presolved<'a>>),
    /// It holds a ray, along which the density does not decay.
    Unbounded {
        /// Its shape.
        findings: Findings,
        /// The variables that can grow without limit.
        runaway: Vec<usize>,
    },
    /// It has no point.
    Empty(Conflict),
}

/// A set as sparse independent equations with a central point strictly inside all remaining bounds.
#[derive(Clone, Debug)]
pub struct Presolved<'a> {
    pub(crate) polytope: &'a Polytope,
    pub(crate) interior: Interior,
    /// What each column of the interior's system stands for: variables first, then inequalities.
    pub(crate) subjects: Vec<Subject>,
    pub(crate) hull: Hull,
    pub(crate) classes: Vec<Option<Multiple>>,
    findings: Findings,
}

impl Presolved<'_> {
    /// The shape of the set.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }
}

/// Finds the affine hull and an interior point of `polytope`, or why it has none.
pub fn presolve<'a>(polytope: &'a Polytope, control: &Control<'_>) -> Result<Outcome<'a>, PrepareError> {
    presolve_towards(polytope, &vec![Pull::default(); polytope.variables()], control)
}

/// The same for a problem's linear constraints, with a point near where its density and its bodies put the mass.
/// Bodies and functions are taken to hold every direction; only sampling can tell if they do not.
pub fn presolve_problem<'a>(problem: &'a Problem, control: &Control<'_>) -> Result<Outcome<'a>, PrepareError> {
    let pulls = problem.region().pulls().iter().enumerate().map(|(j, pull)| pull.and(problem.density().pull(j)));
    presolve_towards(problem.polytope(), &pulls.collect::<Vec<_>>(), control)
}

fn presolve_towards<'a>(
    polytope: &'a Polytope,
    pulls: &[Pull],
    control: &Control<'_>,
) -> Result<Outcome<'a>, PrepareError> {
    control.report(Stage::Presolve, None);
    let Some(mut settled) = settle(polytope, |subject| polytope.limits(subject), control)? else {
        return Ok(Outcome::Empty(conflict::explain(polytope, control)?));
    };
    // The mass is infinite exactly if a ray moves no variable that has a precision, and does not climb the slopes.
    let mut level = Cow::Borrowed(polytope);
    if pulls.iter().any(|pull| pull.slope != 0.0) {
        let slopes = pulls.iter().map(|pull| pull.slope).enumerate();
        level
            .to_mut()
            .add_row("the rate", slopes, f64::NEG_INFINITY, 0.0)
            .map_err(|error| OracleError(error.into()))?;
    }
    let held = |subject| match subject {
        Subject::Variable(j) if pulls[j].precision > 0.0 => (0.0, 0.0),
        Subject::Row(i) if i == polytope.rows() => level.limits(subject),
        _ => {
            let (lower, upper) = settled.reduction.limits(subject);
            (lower.value, upper.value)
        }
    };
    // Of very many facets in few dimensions, a few mostly bound the set already.
    let stride = polytope.rows() / (TELLING_ROWS * polytope.variables()).max(1);
    let held_by_few = |subject| match subject {
        Subject::Row(i) if i < polytope.rows() && i % stride != 0 => Factor::FREE.limits,
        _ => held(subject),
    };
    let is_held = stride >= 4 && runaway_variables(&level, held_by_few, control)?.is_empty();
    let runaway = if is_held { Vec::new() } else { runaway_variables(&level, held, control)? };
    if runaway.is_empty() {
        let pull = |subject: &Subject| if let &Subject::Variable(j) = subject { pulls[j] } else { Pull::default() };
        settled.interior.centre_towards(settled.subjects.iter().map(pull).collect(), control)?;
    }
    let hull = Hull::new(&settled.interior, if runaway.is_empty() { Pivots::Stable } else { Pivots::Cheap }, control)?;
    let classes = hull.classes();
    let findings = Findings::new(&settled, &hull, &classes);

    let mut sizes = findings.point.clone();
    for (column, subject) in settled.subjects.iter().enumerate() {
        if let &Subject::Variable(j) = subject {
            sizes[j] = sizes[j].abs().max(hull.motion(column).abs());
        }
    }
    if let Some(broken) = polytope.broken_constraint(&findings.point, &sizes) {
        return Err(PrepareError::Inaccurate(polytope.describe(broken)));
    }
    if !runaway.is_empty() {
        return Ok(Outcome::Unbounded { findings, runaway });
    }
    let (interior, subjects) = (settled.interior, settled.subjects);
    Ok(Outcome::Bounded(Box::new(Presolved { polytope, interior, subjects, hull, classes, findings })))
}

/// The variables that can grow without limit in a set that is not empty, if the rows and variables of `polytope`
/// had the given limits. They are those that move in the set's recession cone.
pub fn runaway_variables(
    polytope: &Polytope,
    limits: impl Fn(Subject) -> (f64, f64),
    control: &Control<'_>,
) -> Result<Vec<usize>, PrepareError> {
    let Some(cone) = settle(polytope, |subject| recession(limits(subject)), control)? else { return Ok(Vec::new()) };
    let hull = Hull::new(&cone.interior, Pivots::Cheap, control)?;
    let moving = |(column, &subject): (usize, &Subject)| match subject {
        Subject::Variable(j) if hull.moves(column) => Some(j),
        _ => None,
    };
    Ok(cone.subjects.iter().enumerate().filter_map(moving).collect())
}

/// A direction in which `polytope` has no end, and along which `cost · x` falls at the rate 1.
pub fn descending_ray(
    polytope: &Polytope,
    cost: &[f64],
    control: &Control<'_>,
) -> Result<Option<Vec<f64>>, PrepareError> {
    let mut sloped = polytope.clone();
    sloped
        .add_row("the cost", cost.iter().copied().enumerate(), -1.0, -1.0)
        .map_err(|error| OracleError(error.into()))?;
    let limits = |subject| {
        if subject == Subject::Row(polytope.rows()) { (-1.0, -1.0) } else { recession(sloped.limits(subject)) }
    };
    Ok(settle(&sloped, limits, control)?.map(|cone| cone.reduction.variables(&cone.subjects, &cone.interior.point())))
}

/// The limits of the recession cone.
fn recession((lower, upper): (f64, f64)) -> (f64, f64) {
    [lower, upper].map(|limit| if limit.is_finite() { 0.0 } else { limit }).into()
}
