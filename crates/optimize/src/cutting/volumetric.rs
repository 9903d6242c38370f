//! Cuts at the volumetric centre of a polytope, which takes `O(n log(R / r))` of them. Facets with a small leverage
//! score are dropped, so about `3 n` remain. The hybrid centre adds a little of the log barrier, and a ridge.
//!
//! **References.** Vaidya, "A new algorithm for minimizing convex functions over convex sets", FOCS 1989. Lee, Sidford
//! and Wong, "A faster cutting plane method and its implications for combinatorial and convex optimization", FOCS 2015.

use isotrope_linalg_kernels::dense;
use isotrope_linalg_kernels::passes::{add_scaled, dot};
use isotrope_oracles::Control;

use super::Remainder;
use crate::Stop;
use crate::facets::{Curvature, Facets, Local, localized, moved};

/// A facet with a smaller leverage score is dropped.
const IDLE: f64 = 0.1;
/// A cut stands this far behind the centre, in the barrier's norm, so that the centre stays inside.
const SETBACK: f64 = 1.0 / 3.0;
/// The hybrid's weight of the log barrier.
const LOG_WEIGHT: f64 = 0.01;
/// The squared Newton decrement at which the centre is found, and the most steps toward it.
const CENTRED: (f64, usize) = (2e-3, 30);

pub(super) struct Volumetric {
    facets: Facets,
    local: Local,
    log_weight: f64,
    ridge: f64,
}

impl Volumetric {
    pub fn new(n: usize, radius: f64, hybrid: bool) -> Result<Self, Stop> {
        let (facets, (log_weight, ridge)) =
            (Facets::cube(n, radius), if hybrid { (LOG_WEIGHT, 1.0 / radius) } else { (0.0, 0.0) });
        let local =
            facets.local(&vec![0.0; n], ridge).ok_or_else(|| Stop::unfit("the outer radius is out of range"))?;
        Ok(Self { facets, local, log_weight, ridge })
    }

    fn weights(&self) -> Vec<f64> {
        self.local.leverages().iter().map(|score| score + self.log_weight).collect()
    }

    /// Moves to the centre of the present facets. `None` if precision has run out.
    fn recentre(&mut self) -> Option<()> {
        self.local = self.facets.local(&self.local.point, self.ridge)?;
        for _ in 0..CENTRED.1 {
            let (local, mut weights) = (&self.local, self.weights());
            let mut gradient = local.combination(&weights);
            add_scaled(&mut gradient, self.ridge * self.ridge, &localized(local.frame.as_ref(), &local.point));
            weights.resize(local.rows.nrows(), 1.0);
            // The true Hessian lies between this matrix and three times it, so half a step is about right.
            let step = Curvature::new(local.weighted_square(&weights))?.solve(&gradient);
            if dot(&step, &gradient) <= CENTRED.0 {
                break;
            }
            let fastest =
                dense::apply(local.rows.as_ref(), &step).iter().fold(1.0, |most: f64, rate| most.max(rate.abs()));
            self.local =
                self.facets.local(&moved(&local.point, local.frame.as_ref(), &step, -0.5 / fastest), self.ridge)?;
        }
        Some(())
    }

    fn try_cut(&mut self, normal: &[f64]) -> Option<()> {
        let along = localized(self.local.frame.as_ref(), normal);
        self.facets.push(normal, dot(normal, &self.local.point) + SETBACK * dot(&along, &along).sqrt());
        loop {
            self.recentre()?;
            let scores = self.local.leverages();
            let idle = (0..scores.len()).filter(|&i| scores[i] < IDLE).min_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            let Some(idle) = idle else { return Some(()) };
            self.facets.retain(|i| i != idle);
        }
    }
}

impl Remainder for Volumetric {
    fn centre(&self) -> &[f64] {
        &self.local.point
    }

    fn reach(&self, direction: &[f64]) -> f64 {
        self.local.reach(Some(&self.weights()), direction)
    }

    fn cut(&mut self, normal: &[f64], _: f64, _: &Control<'_>) -> Result<bool, Stop> {
        Ok(self.try_cut(normal).is_some())
    }
}
