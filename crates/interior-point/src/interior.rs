//! What can be done from a point strictly inside a bounded set: centre it, or follow the central path to an optimum.

use isotrope_linalg_kernels::Wide;
use isotrope_oracles::Control;

use crate::iterate::{Iterate, MOST_CLEAN_STEPS, local_scales, walls};
use crate::{SolverError, System};

const MOST_ITERATIONS: usize = 200;
/// The point is central enough once every product of slack and dual is this close to 1.
const CENTRALITY: f64 = 0.2;
/// The duality gap at which an optimum is found, relative to the objective.
const GAP: f64 = 1e-6;

/// A system with independent rows, and a point that meets them strictly inside the bounds.
#[derive(Clone, Debug)]
pub struct Interior {
    system: System,
    x: Vec<Wide>,
    magnitudes: Vec<f64>,
}

impl Interior {
    pub(crate) fn new(system: System, x: Vec<Wide>, magnitudes: Vec<f64>) -> Self {
        Self { system, x, magnitudes }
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
        local_scales(&self.system, &walls(&self.system, &self.x, 1.0), &self.magnitudes)
    }

    /// Moves the point close to the analytic centre. The set must be bounded.
    pub fn centre(&mut self, control: &Control<'_>) -> Result<(), SolverError> {
        let mut iterate = Iterate::new(&self.system, &self.magnitudes, self.x.clone(), 1.0)?;
        let zeros = vec![0.0; self.x.len()];
        for _ in 0..MOST_ITERATIONS {
            let directions = iterate.directions(&zeros, &zeros, control)?;
            let step = iterate.step(&directions, 1.0, 1.0);
            let lengths = step.lengths(0.9);
            let central = iterate.products_after(&step, lengths).all(|product| (product - 1.0).abs() <= CENTRALITY);
            iterate.advance(&step, lengths)?;
            if central && lengths == (1.0, 1.0) {
                break;
            }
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

    /// A point where `cost · x` is least, to about six digits. The set must be bounded.
    pub fn minimizer(&self, cost: &[f64], control: &Control<'_>) -> Result<Vec<f64>, SolverError> {
        let spread: f64 = cost.iter().zip(self.scales()).map(|(c, scale)| c.abs() * scale).sum();
        if spread == 0.0 {
            return Ok(self.point());
        }
        let mut iterate = Iterate::new(&self.system, &self.magnitudes, self.x.clone(), spread)?;
        let (no_pull, count) = (vec![0.0; cost.len()], iterate.walls.len() as f64);
        let value_at = |x: &[Wide]| cost.iter().zip(x).map(|(c, x)| c * x.0).sum::<f64>();
        // The duals bound the objective only once they have taken up the cost.
        let mut dual_residual = 1.0;
        // Taking the rows' share out of the cost changes no direction, and keeps the large parts from cancelling.
        let mut reduced_cost = cost.to_vec();
        for _ in 0..MOST_ITERATIONS {
            let gap: f64 = iterate.walls.iter().map(|wall| wall.slack * wall.dual).sum();
            let (value, gain) = (value_at(&iterate.x), (value_at(&self.x) - value_at(&iterate.x)).abs());
            // The gain over the centre sets the scale where the optimum is 0, and the spread where the gain is.
            if gap <= GAP * value.abs().clamp(1e-3 * gain, gain).max(1e-9 * spread) && dual_residual <= GAP {
                return Ok(iterate.x.iter().map(|x| x.0).collect());
            }
            let directions = iterate.directions(&reduced_cost, &no_pull, control)?;
            let affine = iterate.step(&directions, 1.0, 0.0);
            let centring =
                (iterate.products_after(&affine, affine.lengths(1.0)).sum::<f64>() / gap).powi(2).clamp(0.01, 0.4);
            let mu = centring * gap / count;
            let step = iterate.step(&directions, 1.0, mu);
            let lengths = step.lengths(0.95);
            iterate.advance(&step, lengths)?;
            dual_residual *= 1.0 - lengths.1;
            for (i, row) in self.system.matrix.iter().enumerate() {
                let y = lengths.1 * (directions.affine.multipliers[i] + mu * directions.centring.multipliers[i]);
                row.iter().for_each(|&(j, a)| reduced_cost[j] -= y * a);
            }
        }
        Err(SolverError::Undecided)
    }
}
