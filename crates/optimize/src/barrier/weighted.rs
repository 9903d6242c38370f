//! Barriers whose gradient is that of the log barrier with a weight on each facet.
//!
//! **References.** Vaidya and Atkinson, "A technique for bounding the number of iterations in path following
//! algorithms", 1993. Lee and Sidford, "Path finding methods for linear programming", FOCS 2014.

use faer::Mat;
use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::Control;

use super::{Barrier, Derivatives, FULL_STEP};
use crate::Stop;
use crate::facets::{Curvature, Facets, Local};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// All weights are 1.
    Log,
    /// `√m` times the leverage scores.
    Volumetric,
    /// Regularized Lewis weights, which add up to `1.5 n`. They get one round of their iteration at each point.
    LeeSidford,
}

pub(super) struct Weighted {
    facets: Facets,
    rule: Rule,
    weights: Vec<f64>,
}

impl Weighted {
    pub fn new(facets: Facets, rule: Rule) -> Self {
        let (m, n) = facets.normals.shape();
        Self { weights: vec![if rule == Rule::LeeSidford { 1.5 * n as f64 / m as f64 } else { 1.0 }; m], facets, rule }
    }

    fn reweigh(&mut self, local: &Local) -> Option<()> {
        let (m, n) = local.rows.shape();
        let floor = n as f64 / (2 * m) as f64;
        let powers: Vec<_> = self.weights.iter().map(|weight| weight.powf(1.0 + 1.0 / floor.log2())).collect();
        let curvature = Curvature::new(local.weighted_square(&powers))?;
        for (weight, (row, power)) in self.weights.iter_mut().zip(local.rows.row_iter().zip(powers)) {
            let row: Vec<_> = row.iter().copied().collect();
            *weight = power * dot(&row, &curvature.solve(&row)) + floor;
        }
        Some(())
    }

    fn at(&mut self, point: &[f64]) -> Option<Derivatives> {
        let local = self.facets.local(point, 0.0)?;
        let root = (self.weights.len() as f64).sqrt();
        match self.rule {
            Rule::Log => {}
            Rule::Volumetric => self.weights = local.leverages().iter().map(|score| root * score).collect(),
            Rule::LeeSidford => self.reweigh(&local)?,
        }
        let mut hessian = local.weighted_square(&self.weights);
        if self.rule == Rule::Volumetric {
            // The squared projection is the Gram matrix of the rows' outer products, so it need not be formed.
            hessian *= 3.0;
            for column in local.rows.col_iter() {
                let slice: Mat<f64> = local.weighted_square(&column.iter().copied().collect::<Vec<_>>());
                hessian -= 2.0 * root * (&slice * &slice);
            }
        }
        Some(Derivatives { gradient: local.combination(&self.weights), hessian, frame: local.frame })
    }
}

impl Barrier for Weighted {
    fn parameter(&self) -> f64 {
        let (m, n) = (self.facets.normals.nrows() as f64, self.facets.normals.ncols() as f64);
        match self.rule {
            Rule::Log => m,
            Rule::Volumetric => n * m.sqrt(),
            Rule::LeeSidford => 1.5 * n,
        }
    }

    fn pace(&self) -> (f64, f64) {
        if self.rule == Rule::LeeSidford { (0.25, 2.0 * FULL_STEP) } else { (0.125, FULL_STEP) }
    }

    fn derivatives(&mut self, point: &[f64], _: &Control<'_>) -> Result<Option<Derivatives>, Stop> {
        Ok(self.at(point))
    }
}
