//! A bounded problem as the dense methods see it: full-dimensional, with the origin inside, and roughly round.

use faer::Mat;
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, dense};
use isotrope_oracles::{Affine, Control, Density, Law, OracleError, Problem, Separator, Target, Transform};
use isotrope_prepare::{Conflict, Outcome, Reduced, Rounding, presolve_problem};

use crate::facets::Facets;
use crate::ledger::Ledger;
use crate::{Stop, is_linear};

pub(crate) struct Scene {
    /// The set, with the objective as its energy.
    pub law: Law,
    pub target: Target,
    pub facets: Facets,
    /// The problem, with minus the objective as the logarithm of its density, but for the constant.
    weighted: Problem,
    constant: f64,
    variables: Affine,
    /// The gradient of the objective, if that is linear.
    pub cost: Option<Vec<f64>>,
}

/// The facets for each dimension that a second proof rests on.
const NEAR_FACETS: usize = 4;

impl Scene {
    pub fn new(problem: &Problem, control: &Control<'_>) -> Result<Result<Self, Conflict>, Stop> {
        let (mut weighted, mut constant) = (problem.clone(), 0.0);
        if let Some(objective) = problem.objective() {
            let (cost, own) = objective.to_minimize(problem.polytope().variables());
            (weighted, constant) = (weighted.with_density(Density::Exponential(cost))?, own);
        }
        // A linear objective has no scale of its own to round by.
        let shaped =
            &if is_linear(problem) { problem.clone().with_density(Density::Uniform)? } else { problem.clone() };
        let presolved = match presolve_problem(shaped, control)? {
            Outcome::Bounded(presolved) => presolved,
            Outcome::Empty(conflict) => return Ok(Err(conflict)),
            Outcome::Unbounded { .. } => return Err(Stop::unfit("the set is too wide to be fenced in")),
        };
        let Some(fitted) = Reduced::new(shaped, &presolved)?.fit(Rounding::Auto, control)? else {
            return Ok(Err(Conflict::default()));
        };
        let (reduced, change) = (Reduced::new(&weighted, &presolved)?, fitted.transform.to_affine());
        let (law, variables) = (reduced.law().after(&change), reduced.variables().after(&change));
        let target = Target::new(&law, Transform::uniform(vec![0.0; law.dimension()], 1.0));
        let (normals, limits) = target.facets();
        let mut scene =
            Self { facets: Facets { normals, limits }, law, target, weighted, constant, variables, cost: None };
        if is_linear(problem) && scene.dimension() > 0 {
            scene.cost = Some(scene.gradient(&vec![0.0; scene.dimension()])?);
        }
        Ok(Ok(scene))
    }

    pub fn dimension(&self) -> usize {
        self.law.dimension()
    }

    /// The user's variables, which keep their bounds exactly.
    pub fn variables(&self, point: &[f64]) -> Vec<f64> {
        let bounds = self.weighted.polytope().bounds();
        self.variables.apply(point).iter().zip(bounds).map(|(x, (lower, upper))| x.max(*lower).min(*upper)).collect()
    }

    /// The user's variables at any point, inside or not.
    pub fn unclamped_variables(&self, point: &[f64]) -> Vec<f64> {
        self.variables.apply(point)
    }

    /// Whether a point is known to be strictly inside.
    pub fn holds(&self, point: &[f64]) -> bool {
        matches!(Separator::new(&self.law).cut(point), Ok(None))
    }

    /// The objective, as one to minimize.
    pub fn value(&self, point: &[f64]) -> Result<f64, OracleError> {
        Ok(self.constant - self.weighted.density().log_value(&self.variables(point))?)
    }

    /// The gradient of the objective, which must have one.
    pub fn gradient(&self, point: &[f64]) -> Result<Vec<f64>, OracleError> {
        let (mut gradient, mut scratch) = (vec![0.0; point.len()], Lanes::filled(self.target.scratch_length(), 0.0));
        self.target.plain_gradient(&self.target.cursor(point).0, &mut gradient, &mut scratch)?;
        Ok(gradient)
    }

    /// The gradient of a linear objective, and zeros for any other.
    pub fn linear_cost(&self) -> Vec<f64> {
        self.cost.clone().unwrap_or_else(|| vec![0.0; self.dimension()])
    }

    /// Notes a feasible point and counts an iteration.
    pub fn arrive(&self, point: &[f64], ledger: &mut Ledger<'_>) -> Result<(), Stop> {
        let value = self.value(point)?;
        ledger.visit(point, value);
        Ok(ledger.iterate(point, value)?)
    }

    /// Bounds a linear program's optimum by duals that fit its best point so far, and says whether the gap is met.
    pub fn certify(&self, ledger: &mut Ledger<'_>) -> bool {
        if let (Some(cost), true) = (&self.cost, self.law.pieces.is_empty()) {
            let (best, slack) = (&ledger.solution.point, ledger.allowed() / (10 * (cost.len() + 1)) as f64);
            let mut better = self.facets.clone();
            better.push(cost, dot(cost, best) + slack);
            let all = better.reach_from_centre(best, cost);
            // Each facet adds to the bound, however far away it is, and leaving some out keeps it true.
            let near = better.keep_nearest(best, NEAR_FACETS * (cost.len() + 1));
            ledger.bound(ledger.best() - if near { all.min(better.reach_from_centre(best, cost)) } else { all });
        }
        ledger.is_met()
    }

    /// A distance from the origin that no coordinate of the set exceeds.
    pub fn radius(&self) -> Option<f64> {
        let by_body = self.law.pieces.iter().filter_map(|piece| {
            let (outline, map) = (piece.body.outline()?, piece.map.matrix.to_matrix());
            let away: Vec<_> = piece.map.offset.iter().zip(&outline.centre).map(|(u, centre)| u - centre).collect();
            let inverse = dense::invert_lower(map.qr().thin_R().transpose());
            Some((outline.radius + dot(&away, &away).sqrt()) * inverse.norm_l2()).filter(|radius| radius.is_finite())
        });
        let by_facets = || {
            let (n, local) = (self.dimension(), self.facets.centre(&vec![0.0; self.dimension()])?);
            let axes = Mat::from_fn(n, 2 * n, |i, k| f64::from(i == k / 2) * if k % 2 == 0 { 1.0 } else { -1.0 });
            let reach = |k| local.reach(None, axes.col_as_slice(k)) - dot(axes.col_as_slice(k), &local.point);
            Some((0..2 * n).map(reach).fold(0.0, f64::max)).filter(|radius| radius.is_finite())
        };
        by_body.reduce(f64::min).or_else(by_facets)
    }
}
