//! Simulated annealing, which needs only to know whether a point is in the set, and its value.
//!
//! **Phase.** A cloud of points follows the law `exp(-t f)`. Each phase multiplies `t` by `1 + 1 / √n`, copies the points
//! in proportion to their new weights, and spreads them out again in coordinates that fit the cloud.
//! **End.** Under that law the mean of `f` is within `n / t` of the least value, so it stops at `t = n / ε`. That also
//! holds, about, if `f` is only within `ε / n` of a convex function.
//! **References.** Kalai and Vempala, "Simulated annealing for convex optimization", Math. Oper. Res. 31(2), 2006.
//! Belloni, Liang, Narayanan and Rakhlin, "Escaping the local minima via simulated annealing", COLT 2015.

use isotrope_oracles::Transform;
use isotrope_walks::Cloud;

use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{Status, Stop};

/// The points for each dimension, and besides.
const POINTS: (usize, usize) = (10, 60);
/// A power that leaves the law uniform, and still keeps out points where the function is infinite.
const UNIFORM: f64 = 1e-200;
/// The most rounds of spreading at one temperature.
const MOST_ROUNDS: usize = 100;
/// A linear program is cooled up to this many times further, until its gap can be proved.
const MOST_EXTRA_COOLING: f64 = 30.0;

struct Annealing<'a, 'b> {
    scene: &'a Scene,
    ledger: &'a mut Ledger<'b>,
    cloud: Cloud,
    values: Vec<f64>,
}

pub(crate) fn run(scene: &Scene, ledger: &mut Ledger<'_>) -> Result<Status, Stop> {
    let (n, origin) = (scene.dimension() as f64, vec![0.0; scene.dimension()]);
    let points = vec![origin.clone(); POINTS.0 * origin.len() + POINTS.1];
    let cloud = Cloud::new(points, Transform::uniform(origin, 1.0), ledger.settings.seed);
    let mut annealing = Annealing { scene, ledger, cloud, values: Vec::new() };
    annealing.fill_the_set()?;
    let (mut t, provable) = (0.0, scene.cost.is_some() && scene.law.pieces.is_empty());
    loop {
        let last = n / annealing.ledger.allowed();
        if t >= last {
            if scene.certify(annealing.ledger) {
                return Ok(Status::Optimal);
            } else if !provable {
                return Ok(Status::Approximate);
            } else if t >= MOST_EXTRA_COOLING * last {
                return Ok(Status::NotConverged);
            }
        }
        let next =
            if t > 0.0 { t * (1.0 + 1.0 / n.sqrt()) } else { (0.5 / moments(&annealing.values).1.sqrt()).min(last) };
        if !annealing.cool(t, next)? {
            return Ok(Status::NotConverged);
        }
        t = next;
    }
}

/// The mean and the variance.
fn moments(values: &[f64]) -> (f64, f64) {
    let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

impl Annealing<'_, '_> {
    /// Moves every point under `exp(-t f)`. Gives by how much the cloud has grown in the direction that grew most.
    fn spread(&mut self, t: f64) -> Result<f64, Stop> {
        let spreading = self.cloud.spread(&self.scene.law, t, self.ledger.control)?;
        self.values = self.cloud.points().iter().map(|point| self.scene.value(point)).collect::<Result<_, _>>()?;
        self.cloud.points().iter().zip(&self.values).for_each(|(point, &value)| self.ledger.visit(point, value));
        self.ledger.solution.oracle_calls += spreading.tries + 2 * self.values.len() as u64;
        Ok(spreading.growth)
    }

    fn fill_the_set(&mut self) -> Result<(), Stop> {
        let mut steady = 0;
        for _ in 0..MOST_ROUNDS {
            steady = if self.spread(UNIFORM)? < 1.4 { steady + 1 } else { 0 };
            if steady == 2 {
                break;
            }
        }
        Ok(())
    }

    /// One phase. False if the cloud has not come to rest.
    fn cool(&mut self, from: f64, to: f64) -> Result<bool, Stop> {
        let mut values = self.values.iter();
        let parents = self.cloud.resample(|_| (from - to) * values.next().copied().unwrap_or(f64::INFINITY));
        self.values = parents.iter().map(|&parent| self.values[parent]).collect();
        for _ in 0..MOST_ROUNDS {
            let before = moments(&self.values).0;
            self.spread(to)?;
            // A cloud that lags behind its law is still sinking.
            let (mean, variance) = moments(&self.values);
            if before - mean <= 3.0 * (variance / self.values.len() as f64).sqrt() {
                self.ledger.t = Some(to);
                self.ledger.solution.oracle_calls += 1;
                self.scene.arrive(&self.cloud.mean(), self.ledger)?;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
