//! The least value of a linear cost, by an infeasible predictor-corrector method.
//!
//! **References.** Mehrotra, "On the implementation of a primal-dual interior point method", SIAM J. Optim. 2(4), 1992.
//! Gondzio, "Multiple centrality corrections in a primal-dual method for linear programming", Comput. Optim. Appl. 6, 1996.

use isotrope_linalg_kernels::Wide;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use isotrope_oracles::Control;

use crate::balanced_start::balanced_start;
use crate::independent::Independent;
use crate::iterate::{Care, Iterate, Step};
use crate::{SolverError, System};

const MOST_ITERATIONS: usize = 400;
/// The method gives up if neither residual nor the gap has halved in so many iterations.
const PATIENCE: usize = 25;
/// So does a gap that has grown by this factor, as it does when there is no optimum.
const DIVERGED: f64 = 1e12;
/// A step goes at least this far toward the boundary, and at most this far.
const BOLDNESS: (f64, f64) = (0.9, 0.99995);
/// One more corrector is tried for each factor of ten by which the factor has more entries than this.
const SMALL_FACTOR: usize = 1000;
/// A corrector aims at a step that is this much longer, with products within this factor of their target.
const LENGTHENING: f64 = 0.3;
const SPREAD: f64 = 10.0;
/// The residual that a solve aims at, and the one that shows a lost direction and calls for restating the rows.
const RESIDUALS: (f64, f64) = (1e-12, 1e-9);
/// A set with no interior has duals without limit, and a point that nears its rows much faster than the gap falls drives
/// them there. So no residual gets further ahead of the gap than this, and rows that hold to this share are let be.
const LEAD: f64 = 1e-3;
const MET: f64 = 1e-10;

/// A point on the way to the optimum. It is within the bounds, but meets the rows only in the end.
#[derive(Clone, Debug)]
pub struct Reached<'a> {
    /// The point.
    pub point: Vec<f64>,
    /// For each row, how the least cost would change with its right-hand side.
    pub multipliers: Vec<f64>,
    /// The sum of the products of slacks and duals, which is the duality gap once the residuals are gone.
    pub gap: f64,
    /// A plausible magnitude for each column.
    pub sizes: &'a [f64],
}

/// Follows the central path until a point is `enough`, which the caller judges. It fails with
/// [`SolverError::Undecided`] if there is no optimum, or if precision runs out first.
pub fn minimize(
    system: &System,
    cost: &[f64],
    care: Care,
    control: &Control<'_>,
    mut enough: impl FnMut(Reached<'_>) -> bool,
) -> Result<(), SolverError> {
    let independent = Independent::new(system, control)?.map_err(|_| SolverError::Undecided)?;
    let fenced = independent.fenced(&vec![Wide::default(); cost.len()]);
    let (iterate, multipliers) = balanced_start(&fenced, &independent.sizes, cost)?;
    let floor = |row: &[(usize, f64)]| row.iter().map(|&(j, a)| a.abs() * independent.sizes[j]).sum::<f64>().min(1.0);
    let mut path = PathFollower {
        iterate,
        multipliers,
        cost,
        floors: fenced.matrix.iter().map(floor).collect(),
        left: [1.0; 2],
        first_norms: None,
        first_gap: 0.0,
        care,
    };
    path.first_gap = path.gap();
    // The shares of the two residuals and the gap, when each last halved.
    let (mut marks, mut least_gap, mut idle) = ([f64::INFINITY; 3], f64::INFINITY, 0);
    for _ in 0..MOST_ITERATIONS {
        let (point, gap) = (path.iterate.x.iter().map(|x| x.0).collect(), path.gap());
        if enough(Reached { point, multipliers: independent.spread(&path.multipliers), gap, sizes: &independent.sizes })
        {
            return Ok(());
        }
        (least_gap, idle) = (least_gap.min(gap), idle + 1);
        for (mark, left) in marks
            .iter_mut()
            .zip([path.left[0], path.left[1], gap])
            .filter(|pair| pair.1 < *pair.0 / 2.0 && pair.1 > 1e-30)
        {
            (*mark, idle) = (left, 0);
        }
        if idle > PATIENCE || gap > DIVERGED * least_gap {
            break;
        }
        path.advance(control)?;
    }
    Err(SolverError::Undecided)
}

struct PathFollower<'a> {
    iterate: Iterate<'a>,
    multipliers: Vec<f64>,
    cost: &'a [f64],
    /// What each row's residual is measured by when its terms all vanish.
    floors: Vec<f64>,
    /// The shares of the first primal and dual residual that are left.
    left: [f64; 2],
    first_norms: Option<[f64; 2]>,
    first_gap: f64,
    care: Care,
}

/// What a Newton step is to reach.
struct Aim {
    /// The product of each slack and dual.
    products: Vec<f64>,
    /// The shares of the primal and the dual residual that stay.
    kept: [f64; 2],
    /// The residual of its solve.
    precision: f64,
}

/// A Newton step, with the change of the multipliers and the residual of its solve.
struct Newton {
    step: Step,
    multipliers: Vec<f64>,
    residual: f64,
}

impl PathFollower<'_> {
    fn gap(&self) -> f64 {
        self.iterate.walls.iter().map(|wall| wall.slack * wall.dual).sum()
    }

    /// The share of the gap that a step would leave, if it went all the way to the boundary.
    fn remaining(&self, step: &Step) -> f64 {
        self.iterate.products_after(step, step.lengths(1.0)).sum::<f64>() / self.gap().max(f64::MIN_POSITIVE)
    }

    fn advance(&mut self, control: &Control<'_>) -> Result<(), SolverError> {
        let (mut descent, residuals): (Vec<_>, _) = (self.cost.iter().map(|c| -c).collect(), self.iterate.residuals());
        self.iterate.system.matrix.add_combination(&self.multipliers, &mut descent);
        let mut unmet = descent.clone();
        self.iterate.walls.iter().for_each(|wall| unmet[wall.column] += wall.sign() * wall.dual);
        let norms = [&residuals, &unmet].map(|misses| dot(misses, misses).sqrt().max(f64::MIN_POSITIVE));
        let first = *self.first_norms.get_or_insert(norms);
        self.left = [norms[0] / first[0], norms[1] / first[1]];
        self.iterate.factor(self.care, control)?;
        let Newton { step, multipliers, .. } = match self.corrected(&descent, &residuals) {
            Ok(newton) if newton.residual <= RESIDUALS.1 => newton,
            _ => {
                self.iterate.factor(Care::Restated, control)?;
                self.corrected(&descent, &residuals)?
            }
        };
        // The nearer a full step is to closing the gap, the nearer to the boundary it may go.
        let lengths = step.lengths((1.0 - 0.1 * self.remaining(&step)).clamp(BOLDNESS.0, BOLDNESS.1));
        self.iterate.advance(&step, lengths)?;
        add_scaled(&mut self.multipliers, lengths.1, &multipliers);
        Ok(())
    }

    /// `descent` is `Aᵀy - c`.
    fn newton(
        &self,
        descent: &[f64],
        residuals: &[f64],
        Aim { products, kept, precision }: &Aim,
    ) -> Result<Newton, SolverError> {
        let mut gradient: Vec<_> = descent.iter().map(|descent| (1.0 - kept[1]) * descent).collect();
        for (wall, product) in self.iterate.walls.iter().zip(products) {
            gradient[wall.column] += wall.sign() * (product / wall.slack - kept[1] * wall.dual);
        }
        let solved = self.iterate.solve(
            gradient,
            residuals.iter().map(|residual| (1.0 - kept[0]) * residual).collect(),
            *precision,
        )?;
        let step = self.iterate.step_along(solved.step, products.iter().copied());
        Ok(Newton { step, multipliers: solved.multipliers, residual: solved.residual })
    }

    /// The predictor, its second-order correction, and corrections that move stray products toward the others.
    fn corrected(&self, descent: &[f64], residuals: &[f64]) -> Result<Newton, SolverError> {
        let (iterate, walls, gap) = (&self.iterate, &self.iterate.walls, self.gap());
        let mut aim = Aim { products: vec![0.0; walls.len()], kept: [0.0; 2], precision: f64::INFINITY };
        let predictor = self.newton(descent, residuals, &aim)?.step;
        let next_gap = self.remaining(&predictor).powi(3).clamp(1e-6, 0.8) * gap;
        let mu = next_gap / walls.len() as f64;
        for ((product, wall), change) in aim.products.iter_mut().zip(walls).zip(&predictor.changes) {
            *product = mu - wall.slack * wall.dual * change.0 * change.1;
        }
        let size = |row: &[(usize, f64)]| row.iter().map(|&(j, a)| (a * iterate.x[j].0).abs()).sum::<f64>();
        let mut rows = iterate.system.matrix.iter().zip(residuals).zip(&self.floors);
        let met = rows.all(|((row, residual), floor)| residual.abs() <= MET * (floor + size(row)));
        aim.kept =
            self.left.map(|left| if gap > 0.0 { (LEAD * next_gap / self.first_gap / left).min(1.0) } else { 0.0 });
        if met && dot(residuals, &self.multipliers).abs() <= gap {
            aim.kept[0] = 1.0;
        }
        // A residual that should have gone by now is the error of the solves.
        aim.precision = if !met && gap < MET * self.first_gap { 0.0 } else { RESIDUALS.0 };

        let mut best = self.newton(descent, residuals, &aim)?;
        for _ in 0..=(iterate.factor_length() / SMALL_FACTOR).max(1).ilog10() {
            let (primal, dual) = best.step.lengths(1.0);
            if primal.min(dual) >= 0.9 {
                break;
            }
            let longer = ((primal + LENGTHENING).min(1.0), (dual + LENGTHENING).min(1.0));
            for ((target, wall), change) in aim.products.iter_mut().zip(walls).zip(&best.step.changes) {
                let product = wall.slack * (1.0 + longer.0 * change.0) * wall.dual * (1.0 + longer.1 * change.1);
                *target += (product.max(mu / SPREAD).min(mu * SPREAD) - product).max(-mu * SPREAD);
            }
            let candidate = self.newton(descent, residuals, &aim)?;
            let lengths = candidate.step.lengths(1.0);
            if lengths.0 + lengths.1 < 1.01 * (primal + dual) {
                break;
            }
            best = candidate;
        }
        Ok(best)
    }
}
