//! The Euler-Maruyama step of the geodesic walk's diffusion, as the baseline that ignores the geometry within a step.
//!
//! **Step.** Propose `x + h μ + √h ξ` along a straight line, where `ξ` is standard in the local norm, `μ` is the drift
//! and `h` the step size, and pass it through the Metropolis filter.
//! **Cost.** `O(mn²)` for `m` facets. No allocation.
//! **Mixing.** It needs `h = O(1 / n)`, as the Dikin walk does.
//! **Reference.** Lee and Vempala, "Geodesic walks in polytopes", STOC 2017.

use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{OracleError, Target};
use isotrope_walks::parts::{Layout, Weighting, accepts};
use isotrope_walks::{Chain, Experience, Memory, Tally, Walk, WalkFactory};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::station::{Station, Stations, fit};
use crate::BarrierMetric;

const BEST_ACCEPTANCE: f64 = 0.3;

/// The Euler-Maruyama walk on one target.
pub struct EulerMaruyama<'a> {
    stations: Stations<'a>,
    /// What the stations need, and two vectors.
    layout: Layout<5>,
}

impl<'a> EulerMaruyama<'a> {
    /// Registers the walk as `euler-maruyama`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "euler-maruyama",
        fit: |target| fit(target, Weighting::Dikin),
        bind: |target| Ok(Box::new(EulerMaruyama::new(target))),
    };

    /// The walk on the metric of the target's barriers.
    pub fn new(target: &'a Target) -> Self {
        // In straight coordinates the drift has all of the volume's gradient, and half of the density's.
        let stations = Stations::new(target, Box::new(BarrierMetric::new(target, Weighting::Dikin)), 0.5);
        let ([both, room, own], n) = (stations.lengths(), target.dimension());
        Self { stations, layout: Layout::new([both, room, own, n, n]) }
    }
}

/// Minus the logarithm of the joint density of a point and of the proposal of another from there.
fn surprise(from: &Station<'_>, to: &[f64], step_size: f64, [step, drift]: [&mut [f64]; 2]) -> f64 {
    step.iter_mut().zip(to.iter().zip(&*from.point)).for_each(|(step, (to, from))| *step = to - from);
    from.unshape(step);
    drift.copy_from_slice(from.pull);
    from.whiten(drift);
    step.iter_mut().zip(&*drift).for_each(|(step, pull)| *step += step_size * pull);
    from.energy() - from.half_log_det() + dot(step, step) / (2.0 * step_size)
}

impl Walk for EulerMaruyama<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(0.3 / self.stations.target.dimension() as f64)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size.sqrt(), BEST_ACCEPTANCE).powi(2)
    }

    fn sweep(&self) -> u64 {
        self.stations.target.dimension().max(8) as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [both, room, own, step, drift] = self.layout.split(&mut memory.numbers);
        let [here, mut there] = self.stations.split(both, (&cursor.0, memory.position), [room, own])?;
        let [step, drift] = [step, drift].map(|padded| &mut padded[..here.point.len()]);
        step.copy_from_slice(here.pull);
        here.whiten(step);
        step.iter_mut()
            .for_each(|step| *step = step_size.sqrt() * rng.sample::<f64, _>(StandardNormal) - step_size * *step);
        here.shape(step);
        there.point.iter_mut().zip(here.point.iter().zip(&*step)).for_each(|(end, (start, step))| *end = start + step);
        if !self.stations.survey(&mut there, [room, own])? {
            return Ok(Tally::step(false, self.stations.target.gradient_work()));
        }
        let rise = surprise(&there, here.point, step_size, [step, drift])
            - surprise(&here, there.point, step_size, [step, drift]);
        let accepted = accepts(rise, rng);
        if accepted {
            self.stations.accept((&mut cursor.0, &mut memory.position), room);
        }
        Ok(Tally::step(accepted, self.stations.work()))
    }
}
