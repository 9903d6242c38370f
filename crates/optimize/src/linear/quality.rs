//! How good a primal and a dual solution are for a linear program as it was stated.

use isotrope_oracles::Polytope;

/// A row holds, and a reduced cost has its sign, to this share of its terms.
const FEASIBLE: f64 = 1e-9;
const DUAL_FEASIBLE: f64 = 1e-8;
/// A limit that is this many times farther away than its row's terms are large holds nothing.
const FAR: f64 = 1e6;

pub(super) struct Candidate {
    pub point: Vec<f64>,
    pub value: f64,
    /// Of the rows and of the variables.
    pub duals: (Vec<f64>, Vec<f64>),
    pub is_feasible: bool,
    /// `None` unless the duals are feasible.
    pub gap: Option<f64>,
}

impl Candidate {
    /// `sizes` are plausible magnitudes of the variables. They judge a row or a cost whose terms all vanish.
    pub fn new(
        polytope: &Polytope,
        (cost, value): (&[f64], f64),
        mut point: Vec<f64>,
        (mut rows, mut reduced): (Vec<f64>, Vec<f64>),
        sizes: &[f64],
    ) -> Self {
        point.iter_mut().zip(polytope.bounds()).for_each(|(x, (lower, upper))| *x = x.max(*lower).min(*upper));
        let holding = |dual: f64, (lower, upper): (f64, f64)| if dual > 0.0 { lower } else { upper };
        let (mut is_feasible, mut gap, mut terms) = (true, 0.0, cost.iter().map(|c| c.abs()).collect::<Vec<_>>());
        for ((row, &limits), dual) in polytope.matrix().iter().zip(polytope.row_limits()).zip(&mut rows) {
            let (mut sum, mut size, mut floor) = (0.0, 0.0, 0.0);
            for &(j, a) in row {
                (sum, size, floor) = (sum + a * point[j], size + (a * point[j]).abs(), floor + (a * sizes[j]).abs());
                terms[j] += (a * *dual).abs();
            }
            is_feasible &= (limits.0 - sum).max(sum - limits.1) <= FEASIBLE * (size + floor.min(1.0));
            let limit = holding(*dual, limits);
            // A dual that should be 0 may have either sign, and the limit on that side may be far away or missing.
            if (sum - limit).abs() <= FAR * size.max(1.0) {
                gap += (*dual * (sum - limit)).abs();
            } else {
                row.iter().for_each(|&(j, a)| reduced[j] += a * *dual);
                *dual = 0.0;
            }
        }
        for (j, (&dual, &x)) in reduced.iter().zip(&point).enumerate() {
            let distance = (x - holding(dual, polytope.bounds()[j])).abs();
            let negligible =
                dual.abs() <= DUAL_FEASIBLE * (terms[j] + (value.abs().max(1.0) / sizes[j].abs()).min(1.0));
            gap += dual.abs() * if negligible { distance.min(x.abs()) } else { distance };
        }
        Self { point, value, duals: (rows, reduced), is_feasible, gap: Some(gap).filter(|gap| gap.is_finite()) }
    }
}
