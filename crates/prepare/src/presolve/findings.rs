//! What presolve has learnt, in the user's own variables and rows.

use isotrope_linalg_kernels::{Inexact, Multiple};
use isotrope_oracles::{Constraint, Side, Subject};
use serde::{Deserialize, Serialize};

use super::hull::{Hull, Settled};

/// A row is constant, or at its limit, if it differs by this share of its terms.
const CANCELLED: f64 = 1e-11;

/// The shape of a set that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The dimension of the affine hull.
    pub dimension: usize,
    /// A point of the relative interior; near the analytic centre if the set is bounded.
    pub point: Vec<f64>,
    /// The variables that take one value only, which `point` holds.
    pub fixed: Vec<usize>,
    /// Inequalities that hold with equality on the whole set.
    pub hidden_equalities: Vec<Constraint>,
    /// `(row, an earlier row that it is a multiple of)`, once fixed variables are put in.
    pub parallel_rows: Vec<(usize, usize)>,
    /// `(variable, an earlier variable that it moves in proportion to)`.
    pub coupled: Vec<(usize, usize)>,
}

impl Findings {
    pub(super) fn new(settled: &Settled<'_>, hull: &Hull, classes: &[Option<Multiple>]) -> Self {
        let polytope = settled.reduction.polytope;
        let mut point: Vec<_> = settled.reduction.bounds.iter().map(|bounds| bounds.0.value).collect();
        // How far each variable moves along one direction that is generic within the hull.
        let mut motion = vec![None; point.len()];
        let (inside, constants) = (settled.interior.point(), hull.echelon.particular_solution());
        let mut coupled = Vec::new();
        for (column, subject) in settled.subjects.iter().enumerate() {
            let &Subject::Variable(j) = subject else { break };
            point[j] = inside[column];
            match classes[column] {
                None if constants[column].cleaned() == 0.0 => point[j] = 0.0,
                None => {}
                Some(class) => {
                    motion[j] = Some(hull.motion(column));
                    if let Subject::Variable(leader) = settled.subjects[class.leader] {
                        coupled.extend((leader != j).then_some((j, leader)));
                    }
                }
            }
        }
        point.iter_mut().zip(polytope.bounds()).for_each(|(x, &(lower, upper))| *x = x.clamp(lower, upper));
        let fixed: Vec<_> = (0..point.len()).filter(|&j| motion[j].is_none()).collect();

        let vanishes = |sum: Inexact| sum.value.abs() <= CANCELLED * sum.size;
        let row_sum = |i: usize, of: &dyn Fn(usize) -> f64| {
            Inexact::sum(polytope.matrix().row(i).iter().map(|&(j, a)| Inexact::from(a * of(j))))
        };
        let constant_rows = (0..polytope.rows()).filter(|&i| {
            settled.subjects.binary_search(&Subject::Row(i)).is_err()
                && vanishes(row_sum(i, &|j| motion[j].unwrap_or(0.0)))
        });
        let constants = (fixed.iter().map(|&j| (Subject::Variable(j), point[j].into())))
            .chain(constant_rows.map(|i| (Subject::Row(i), row_sum(i, &|j| point[j]))));
        let tight = |(subject, value): (Subject, Inexact)| {
            let (lower, upper) = polytope.limits(subject);
            let met = [(Side::Lower, lower), (Side::Upper, upper)]
                .into_iter()
                .find(|side| vanishes(value.plus(-1.0, side.1.into())));
            met.filter(|_| lower < upper).map(|(side, _)| Constraint { subject, side })
        };
        Self {
            dimension: hull.echelon.free_columns().len(),
            hidden_equalities: constants.filter_map(tight).collect(),
            parallel_rows: settled.reduction.parallel.clone(),
            point,
            fixed,
            coupled,
        }
    }
}
