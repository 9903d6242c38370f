//! The shadow-vertex simplex method on a randomly perturbed polytope, with rescaling.
//!
//! **Attempt.** Move the facets out by random amounts, go to the vertex that is best for a random objective, and follow
//! the polytope's shadow on the plane of that and the true objective. If the budget of pivots runs out, the path has
//! probably met a far vertex: shrink space along it, double the budget, and start again.
//! **End.** The last basis is solved with the true limits. Its duals bound the optimum, whatever the perturbation was.
//! **Reference.** Kelner and Spielman, "A randomized polynomial-time simplex algorithm for linear programming", 2006.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

use crate::facets::Facets;
use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{Status, Stop};

/// The first perturbation as a share of each limit, and how it shrinks when its best basis is not the true one.
const PERTURBATION: (f64, f64) = (1e-4, 1e-3);
const MOST_ATTEMPTS: usize = 24;
/// A rate or a dual under this share of its scale is rounding error.
const NOISE: f64 = 1e-11;

/// A point at which `n` rows are held. At first these are the coordinates; at a vertex they are all facets.
struct Basis {
    facets: Facets,
    point: Vec<f64>,
    held: Vec<Option<usize>>,
    /// The inverse of the held rows.
    edges: Mat<f64>,
    pivots: usize,
}

impl Basis {
    fn at_origin(facets: Facets) -> Self {
        let n = facets.normals.ncols();
        Self { facets, point: vec![0.0; n], held: vec![None; n], edges: Mat::identity(n, n), pivots: 0 }
    }

    fn normal(&self, facet: usize) -> Vec<f64> {
        self.facets.normals.row(facet).iter().copied().collect()
    }

    /// Lets one held row go, and moves along its edge to the first facet. `None` if precision has run out.
    fn pivot(&mut self, released: usize) -> Option<()> {
        let edge = self.edges.col_as_slice(released).to_vec();
        let (rates, slacks) = (dense::apply(self.facets.normals.as_ref(), &edge), self.facets.slacks(&self.point));
        let least = NOISE * dot(&edge, &edge).sqrt();
        let ahead = (0..rates.len()).filter(|&i| -rates[i] > least && !self.held.contains(&Some(i)));
        let (facet, length) = ahead.map(|i| (i, slacks[i].max(0.0) / -rates[i])).min_by(|a, b| a.1.total_cmp(&b.1))?;
        add_scaled(&mut self.point, -length, &edge);
        for (k, rate) in dense::apply(self.edges.transpose(), &self.normal(facet)).into_iter().enumerate() {
            add_scaled(self.edges.col_as_slice_mut(k), (f64::from(k == released) - rate) / rates[facet], &edge);
        }
        (self.held[released], self.pivots) = (Some(facet), self.pivots + 1);
        if self.pivots.is_multiple_of(self.held.len()) {
            self.refactor()?;
        }
        Some(())
    }

    /// Clears the rounding error of the updates, at a vertex. Gives the held facets.
    fn refactor(&mut self) -> Option<Vec<usize>> {
        let held: Vec<_> = self.held.iter().copied().collect::<Option<_>>()?;
        self.edges =
            Mat::from_fn(held.len(), held.len(), |i, j| self.facets.normals[(held[i], j)]).partial_piv_lu().inverse();
        self.point =
            dense::apply(self.edges.as_ref(), &held.iter().map(|&i| self.facets.limits[i]).collect::<Vec<_>>());
        self.edges.is_all_finite().then_some(held)
    }

    /// The held row to release next, as the objective to maximize turns from `from` to `to`. `None` at the end.
    fn leaving(&self, from: &[f64], to: &[f64]) -> Option<usize> {
        let [before, after] = [from, to].map(|objective| dense::apply(self.edges.transpose(), objective));
        let noise = NOISE * after.iter().fold(0.0, |most: f64, dual| most.max(dual.abs()));
        let turns = (0..after.len())
            .filter(|&j| after[j] < -noise)
            .map(|j| (j, before[j].max(0.0) / (before[j].max(0.0) - after[j])));
        turns.min_by(|a, b| a.1.total_cmp(&b.1)).map(|turn| turn.0)
    }
}

/// `budget` is that of the first attempt.
pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>, mut budget: usize) -> Result<Status, Stop> {
    let (facets, n, mut perturbation) = (&scene.facets, scene.dimension(), PERTURBATION.0);
    let gain: Vec<_> = scene.linear_cost().iter().map(|cost| -cost).collect();
    // Shrinking space is the same as drawing the random objective from a Gaussian that is shrunk alike.
    let (mut shrinking, mut rng) = (Mat::<f64>::identity(n, n), ChaCha8Rng::seed_from_u64(ledger.settings.seed));
    'attempts: for _ in 0..MOST_ATTEMPTS {
        let limits =
            facets.limits.iter().map(|limit| limit * (1.0 + perturbation * rng.sample::<f64, _>(Exp1))).collect();
        let mut basis = Basis::at_origin(Facets { normals: facets.normals.clone(), limits });
        if (0..n).any(|axis| basis.pivot(axis).is_none()) {
            break;
        }
        let mut outward = vec![0.0; n];
        basis.held.iter().flatten().for_each(|&facet| add_scaled(&mut outward, rng.sample(Exp1), &basis.normal(facet)));
        let random =
            dense::apply(shrinking.transpose(), &(0..n).map(|_| rng.sample(StandardNormal)).collect::<Vec<_>>());
        for (from, to) in [(&outward, &random), (&random, &gain)] {
            while let Some(released) = basis.leaving(from, to) {
                if basis.pivots >= n + budget || basis.pivot(released).is_none() {
                    let far = dense::apply(shrinking.as_ref(), &basis.point);
                    let (back, square) = (dense::apply(shrinking.transpose(), &far), dot(&far, &far));
                    shrinking -= Mat::from_fn(n, n, |i, j| far[i] * back[j] / (2.0 * square));
                    budget *= 2;
                    continue 'attempts;
                }
                ledger.iterate(&basis.point, scene.value(&basis.point)?)?;
            }
        }
        basis.facets.limits.clone_from(&facets.limits);
        if basis.refactor().is_some() {
            // The true vertex may lie outside, and is then drawn in toward the origin.
            let gauge = facets
                .slacks(&basis.point)
                .iter()
                .zip(&facets.limits)
                .map(|(slack, limit)| 1.0 - slack / limit)
                .fold(1.0, f64::max);
            let point: Vec<_> = basis.point.iter().map(|x| x / gauge).collect();
            let value = scene.value(&point)?;
            ledger.visit(&point, value);
            ledger.bound(value - dot(&gain, &basis.point) * (1.0 - 1.0 / gauge));
        }
        if ledger.is_met() {
            return Ok(Status::Optimal);
        }
        perturbation = (perturbation * PERTURBATION.1).max(1e-13);
    }
    Ok(Status::NotConverged)
}

#[cfg(test)]
mod tests {
    use isotrope_oracles::{Control, Objective, Problem, Sense, families};

    use super::*;
    use crate::Settings;

    #[test]
    fn a_budget_that_runs_out_leads_to_rescaling_and_the_same_optimum() {
        let objective =
            Objective { terms: (0..12).map(|j| (j, 1.0 + j as f64)).collect(), constant: 0.0, sense: Sense::Minimize };
        let (settings, control) = (Settings::default(), Control::default());
        let scene = Scene::new(&Problem::from(families::cube(12)).with_objective(objective).unwrap(), &control)
            .unwrap()
            .unwrap();
        let mut ledger = Ledger::new(&settings, &control);
        assert_eq!(run(&scene, &mut ledger, 1).unwrap(), Status::Optimal);
        assert!((ledger.best() + 78.0).abs() < 1e-9 && ledger.solution.iterations > 1 + 2 + 4);
    }
}
