//! Why a set is empty: few constraints that cannot all hold.

use std::collections::BTreeSet;

use isotrope_interior_point::{Finding, Goal, SolverError, search};
use isotrope_linalg_kernels::Inexact;
use isotrope_oracles::{Constraint, Control, Polytope, Side, Subject};

use super::hull::settle;
use super::reduction::Reduction;

/// Trials at leaving constraints out stop after about this many matrix entries, a second or two of work.
const TRIAL_BUDGET: usize = 300_000;
/// An entry of `Aᵀy` this small beside its terms has cancelled.
const CANCELLED: f64 = 1e-9;

/// Constraints that no point meets together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conflict {
    /// Those with a limit other than zero come first: they are the ones that a modeller can adjust.
    pub constraints: Vec<Constraint>,
    /// Whether each of them was shown to be needed.
    pub minimal: bool,
    /// A Farkas certificate, unless a pair of limits is crossed or none was found: with these weights `y` on the rows,
    /// `(Aᵀy) · x` is larger throughout the bounds than the rows' limits allow.
    pub multipliers: Vec<f64>,
}

pub(super) fn explain(polytope: &Polytope, control: &Control<'_>) -> Result<Conflict, SolverError> {
    let subjects = (0..polytope.variables()).map(Subject::Variable).chain((0..polytope.rows()).map(Subject::Row));
    let both_sides = |subject| [Side::Lower, Side::Upper].map(|side| Constraint { subject, side });
    if let Some(crossed) = subjects.clone().find(|&subject| polytope.limits(subject).0 > polytope.limits(subject).1) {
        return Ok(Conflict { constraints: both_sides(crossed).into(), minimal: true, multipliers: Vec::new() });
    }
    let multipliers = certificate(polytope, control)?;
    let mut constraints = support(polytope, &multipliers);
    if !conflicts(polytope, &constraints, control)? {
        constraints =
            subjects.flat_map(both_sides).filter(|&constraint| polytope.limit(constraint).is_finite()).collect();
    }
    constraints.sort_by_key(|&constraint| (polytope.limit(constraint) == 0.0, constraint));

    // Leave out a block at a time: twice as many after a success, and half as many after a failure.
    let (mut needed, mut block) = (0, 1);
    let mut trials = TRIAL_BUDGET / (polytope.matrix().nonzeros() + polytope.variables());
    // A certificate in a large network needs most of its balances and signs, and trials would hardly shorten it.
    while constraints
        .get(needed)
        .is_some_and(|&next| polytope.limit(next) != 0.0 || constraints.len() - needed <= trials)
        && trials > 0
    {
        let end = constraints.len().min(needed + block);
        let rest = [&constraints[..needed], &constraints[end..]].concat();
        trials -= 1;
        if conflicts(polytope, &rest, control)? {
            (constraints, block) = (rest, 2 * block);
        } else if end - needed > 1 {
            block = (end - needed) / 2;
        } else {
            needed += 1;
        }
    }
    Ok(Conflict { minimal: needed == constraints.len(), constraints, multipliers })
}

/// Whether the constraints are proved to have no common point.
fn conflicts(polytope: &Polytope, constraints: &[Constraint], control: &Control<'_>) -> Result<bool, SolverError> {
    let kept: BTreeSet<_> = constraints.iter().copied().collect();
    let limit = |constraint, absent| if kept.contains(&constraint) { polytope.limit(constraint) } else { absent };
    let limits = |subject| {
        let side = |side| Constraint { subject, side };
        (limit(side(Side::Lower), f64::NEG_INFINITY), limit(side(Side::Upper), f64::INFINITY))
    };
    match settle(polytope, limits, control) {
        Err(SolverError::Undecided) => Ok(false),
        outcome => Ok(outcome?.is_none()),
    }
}

/// A Farkas certificate of the problem as stated, since reductions would blur whose limit is whose.
fn certificate(polytope: &Polytope, control: &Control<'_>) -> Result<Vec<f64>, SolverError> {
    let Ok(stated) = Reduction::new(polytope, |subject| polytope.limits(subject)) else { return Ok(Vec::new()) };
    let (system, _, rows) = stated.system();
    let multipliers = match search(&system, None, Goal::Conflict, control) {
        Ok(Finding::Empty(multipliers)) => multipliers,
        Ok(_) | Err(SolverError::Undecided) => return Ok(Vec::new()),
        Err(error) => return Err(error),
    };
    let mut all = vec![0.0; polytope.rows()];
    rows.into_iter().zip(multipliers).for_each(|(row, y)| all[row] = y);
    Ok(all)
}

/// The constraints that a certificate uses.
fn support(polytope: &Polytope, multipliers: &[f64]) -> Vec<Constraint> {
    let mut weights = vec![Inexact::ZERO; polytope.variables()];
    for (row, &y) in multipliers.iter().enumerate() {
        polytope.matrix().row(row).iter().for_each(|&(j, a)| weights[j] = weights[j].plus(y, a.into()));
    }
    let variables = weights.iter().enumerate().filter(|(_, weight)| weight.value.abs() > CANCELLED * weight.size);
    let variables = variables.map(|(j, weight)| (Subject::Variable(j), weight.value));
    let rows = multipliers.iter().enumerate().filter(|entry| *entry.1 != 0.0).map(|(i, y)| (Subject::Row(i), -y));
    let constraint =
        |(subject, weight)| Constraint { subject, side: if weight > 0.0 { Side::Lower } else { Side::Upper } };
    variables.chain(rows).map(constraint).filter(|&constraint| polytope.limit(constraint).is_finite()).collect()
}
