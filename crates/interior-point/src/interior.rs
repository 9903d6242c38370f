//! What can be done from a point strictly inside a set: centre it, and tell its scales.

use isotrope_linalg_kernels::{Echelon, Pivots, Wide};
use isotrope_oracles::{Control, Halt, Pull, Side};

use crate::iterate::{Iterate, MOST_CLEAN_STEPS, local_scales, walls};
use crate::{SolverError, System};

const MOST_ITERATIONS: usize = 200;
/// The point is central enough once every product of slack and dual is this close to 1.
const CENTRALITY: f64 = 0.2;

/// A system with independent rows, and a point that meets them strictly inside the bounds.
#[derive(Clone, Debug)]
pub struct Interior {
    system: System,
    x: Vec<Wide>,
    magnitudes: Vec<f64>,
    /// What the point was centred towards. There may be none.
    pulls: Vec<Pull>,
}

impl Interior {
    pub(crate) fn new(system: System, x: Vec<Wide>, magnitudes: Vec<f64>) -> Self {
        Self { system, x, magnitudes, pulls: Vec::new() }
    }

    /// For a system whose rows are independent and met by the origin, which lies strictly inside the bounds, and
    /// whose columns are of size 1.
    pub fn at_origin(system: System) -> Self {
        let columns = system.bounds.len();
        Self::new(system, vec![0.0.into(); columns], vec![1.0; columns])
    }

    /// The system without its dependent rows.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The point.
    pub fn point(&self) -> Vec<f64> {
        self.x.iter().map(|x| x.0).collect()
    }

    /// The `(lower, upper)` bounds of each column as seen from the point, to full relative precision.
    pub fn room(&self) -> Vec<(f64, f64)> {
        let from = |limit: f64, x: Wide| if limit.is_finite() { (Wide::from(limit) - x).0 } else { limit };
        self.system
            .bounds
            .iter()
            .zip(&self.x)
            .map(|((lower, upper), &x)| (from(lower.value, x), from(upper.value, x)))
            .collect()
    }

    /// A length for each column by which it can move without coming much nearer to a bound.
    pub fn scales(&self) -> Vec<f64> {
        local_scales(&self.system, &walls(&self.system, &self.x, 1.0), &self.pulls, &self.magnitudes)
    }

    /// Eliminates the equations, first in the columns that nothing holds.
    pub fn echelon(&self, scales: &[f64], pivots: Pivots, control: &Control<'_>) -> Result<Echelon, Halt> {
        self.system.echelon(scales, &self.pulls, pivots, control)
    }

    /// Moves the point close to the analytic centre. The set must be bounded.
    pub fn centre(&mut self, control: &Control<'_>) -> Result<(), SolverError> {
        self.centre_towards(vec![Pull::default(); self.x.len()], control)
    }

    /// Moves the point close to where the product of all slacks and of one pull for each column is largest. That is
    /// near the mean of the pulls' law on the set, even far out in a tail. That law must have a finite mass.
    pub fn centre_towards(&mut self, pulls: Vec<Pull>, control: &Control<'_>) -> Result<(), SolverError> {
        self.pulls = pulls;
        let cost = |x: &[Wide]| -> Vec<_> { self.pulls.iter().zip(x).map(|(pull, x)| pull.slope_at(x.0)).collect() };
        // A barrier as strong as the pulls keeps the point from the walls until it has come near.
        let mut mu = cost(&self.x).iter().zip(self.scales()).map(|(c, scale)| c.abs() * scale).fold(1.0, f64::max);
        let mut iterate = Iterate::new(&self.system, &self.magnitudes, &self.pulls, self.x.clone(), mu)?;
        for wall in iterate.walls.iter_mut().filter(|wall| wall.side == Side::Lower) {
            wall.weight += self.pulls[wall.column].exponent;
            wall.dual *= wall.weight;
        }
        let (zeros, curved) = (vec![0.0; self.x.len()], self.pulls.iter().any(|pull| pull.precision > 0.0));
        for _ in 0..MOST_ITERATIONS {
            let directions = iterate.directions(&cost(&iterate.x), &zeros, control)?;
            let step = iterate.step(&directions, 1.0, mu);
            let (primal, dual) = step.lengths(0.9);
            let lengths = if curved { (primal.min(dual), primal.min(dual)) } else { (primal, dual) };
            let central = iterate.products_after(&step, lengths).all(|product| (product - 1.0).abs() <= CENTRALITY);
            iterate.advance(&step, lengths)?;
            if central && lengths == (1.0, 1.0) {
                break;
            }
            mu = (mu * (1.0 - 0.9 * primal.min(dual).powi(2))).max(1.0);
        }
        for _ in 0..MOST_CLEAN_STEPS {
            if iterate.meets_rows() {
                break;
            }
            let directions = iterate.directions(&zeros, &zeros, control)?;
            let step = iterate.step(&directions, 1.0, 0.0);
            iterate.advance(&step, (step.lengths(0.9).0, 0.0))?;
        }
        self.x = iterate.x;
        Ok(())
    }
}
