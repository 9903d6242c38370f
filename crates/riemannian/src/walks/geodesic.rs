//! The geodesic walk, for a density with a gradient on a body with a barrier in `n` dimensions.
//!
//! **Step.** Draw the velocity `√h ξ + h μ / 2`, where `ξ` is standard in the local norm, `μ` is the drift and `h` the
//! step size, and follow its geodesic for the time 1. The flow keeps volume in position and momentum, so the
//! Metropolis filter needs no Jacobi field. A geodesic that cannot be solved, or not be solved back to its start, is a
//! rejection, which keeps the law exact.
//! **Cost.** With `m` facets, `O(mn²)` for each piece, and `O(mn)` for each of about fifteen iterations on it. No
//! allocation.
//! **Mixing.** `O*(m n^(3/4))` steps with the logarithmic barrier and `h = n^(-3/4)`. In practice `h` can be near 1.
//! **Reference.** Lee and Vempala, "Geodesic walks in polytopes", STOC 2017.

use isotrope_linalg_kernels::passes::dot;
use isotrope_oracles::{OracleError, Target};
use isotrope_walks::parts::{Layout, Weighting, accepts};
use isotrope_walks::{Chain, Experience, Memory, Tally, Walk, WalkFactory};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::station::{Station, Stations, fit};
use crate::flow::Flow;
use crate::{BarrierMetric, Metric};

const BEST_ACCEPTANCE: f64 = 0.5;
/// A piece moves about this far in the local norm of any one direction. Their number depends on `h` alone.
const PIECE: f64 = 0.3;
const MOST_PIECES: f64 = 100.0;
/// The way back must end this near to the start, in its local norm.
const RETURNED: f64 = 1e-5;

/// The geodesic walk on one target.
pub struct GeodesicWalk<'a> {
    stations: Stations<'a>,
    flow: Flow,
    /// What the stations need; the flow's workspace; a momentum, a velocity and a point.
    layout: Layout<7>,
}

impl<'a> GeodesicWalk<'a> {
    /// Registers the walk on the logarithmic barrier's metric as `geodesic`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "geodesic",
        fit: |target| fit(target, Weighting::Dikin),
        bind: |target| Ok(Box::new(GeodesicWalk::new(target, BarrierMetric::new(target, Weighting::Dikin)))),
    };

    /// Registers it on Lee and Sidford's metric as `geodesic-lee-sidford`.
    pub const LEE_SIDFORD: WalkFactory = WalkFactory {
        name: "geodesic-lee-sidford",
        fit: |target| fit(target, Weighting::LEE_SIDFORD),
        bind: |target| Ok(Box::new(GeodesicWalk::new(target, BarrierMetric::new(target, Weighting::LEE_SIDFORD)))),
    };

    /// The walk on any metric in the target's coordinates.
    pub fn new(target: &'a Target, metric: impl Metric + 'a) -> Self {
        let (stations, n) = (Stations::new(target, Box::new(metric), 1.0), target.dimension());
        let (flow, [both, room, own]) = (Flow::new(n), stations.lengths());
        Self { layout: Layout::new([both, room, own, flow.workspace_length(), n, n, n]), stations, flow }
    }

    /// The logarithm of the Metropolis ratio for the velocity `v` at the point `x`, with the geodesic cut into so many
    /// `pieces`. `None` if that cannot be solved.
    pub fn log_ratio(&self, x: &[f64], v: &[f64], step_size: f64, pieces: usize) -> Result<Option<f64>, OracleError> {
        let (mut memory, n) = (self.memory(), x.len());
        let [both, room, own, flow, momentum, velocity, _] = self.layout.split(&mut memory.numbers);
        let [here, mut there] = self.stations.split(both, (&self.stations.target.cursor(x).0, 0), [room, own])?;
        momentum[..n].copy_from_slice(v);
        here.unshape(&mut momentum[..n]);
        here.unwhiten(&mut momentum[..n]);
        self.propose(
            (&here, &mut there),
            [&mut momentum[..n], &mut velocity[..n]],
            (step_size, pieces),
            [room, own, flow],
            &mut 0,
        )
    }

    /// Follows the geodesic with the given momentum from a station, and leaves its end in `point` and `momentum`.
    fn follow(
        &self,
        from: &Station<'_>,
        [point, momentum, velocity]: [&mut [f64]; 3],
        pieces: usize,
        workspaces: [&mut [f64]; 2],
        work: &mut u64,
    ) -> Result<bool, OracleError> {
        point.copy_from_slice(from.point);
        velocity.copy_from_slice(momentum);
        from.whiten(velocity);
        from.shape(velocity);
        self.flow.follow(&*self.stations.metric, ([point, momentum], velocity), pieces, workspaces, work)
    }

    /// Surveys the end of a geodesic, and gives the logarithm of its ratio. `momentum` becomes that of the way back.
    fn propose(
        &self,
        (here, there): (&Station<'_>, &mut Station<'_>),
        [momentum, vector]: [&mut [f64]; 2],
        (step_size, pieces): (f64, usize),
        [room, own, flow]: [&mut [f64]; 3],
        work: &mut u64,
    ) -> Result<Option<f64>, OracleError> {
        // Minus the logarithm of the joint density of a point and the momentum that is drawn there.
        let surprise = |station: &Station<'_>, momentum: &[f64], noise: &mut [f64]| {
            noise
                .iter_mut()
                .zip(momentum.iter().zip(&*station.pull))
                .for_each(|(noise, (p, pull))| *noise = p + step_size / 2.0 * pull);
            station.whiten(noise);
            station.energy() + station.half_log_det() + dot(noise, noise) / (2.0 * step_size)
        };
        let forth = surprise(here, momentum, vector);
        if !(self.follow(here, [there.point, momentum, vector], pieces, [flow, own], work)?
            && self.stations.survey(there, [room, own])?)
        {
            return Ok(None);
        }
        *work += self.stations.work();
        momentum.iter_mut().for_each(|p| *p = -*p);
        Ok(Some(forth - surprise(there, momentum, vector)))
    }
}

impl Walk for GeodesicWalk<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some((2.0 / (self.stations.target.dimension() as f64).cbrt()).min(1.0))
    }

    fn theory_step_size(&self) -> Option<f64> {
        Some((self.stations.target.dimension() as f64).powf(-0.75))
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size.powf(1.5), BEST_ACCEPTANCE).powf(2.0 / 3.0)
    }

    fn sweep(&self) -> u64 {
        4
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [both, room, own, flow, momentum, velocity, point] = self.layout.split(&mut memory.numbers);
        let [here, mut there] = self.stations.split(both, (&cursor.0, memory.position), [room, own])?;
        let [momentum, velocity, point] = [momentum, velocity, point].map(|padded| &mut padded[..here.point.len()]);
        let (pieces, mut work) = ((step_size.sqrt() / PIECE).ceil().min(MOST_PIECES) as usize, 0);
        momentum.fill_with(|| step_size.sqrt() * rng.sample::<f64, _>(StandardNormal));
        here.unwhiten(momentum);
        momentum.iter_mut().zip(&*here.pull).for_each(|(p, pull)| *p -= step_size / 2.0 * pull);

        let proposed =
            self.propose((&here, &mut there), [momentum, velocity], (step_size, pieces), [room, own, flow], &mut work)?;
        let Some(log_ratio) = proposed else { return Ok(Tally::failure(work)) };
        // The way back costs as much as the way there, so only a step that would be accepted tries it.
        if !accepts(-log_ratio, rng) {
            return Ok(Tally::step(false, work));
        }
        let solved = self.follow(&there, [point, momentum, velocity], pieces, [flow, own], &mut work)?;
        point.iter_mut().zip(&*here.point).for_each(|(end, start)| *end -= start);
        here.unshape(point);
        if !(solved && dot(point, point) <= RETURNED * RETURNED) {
            return Ok(Tally::failure(work));
        }
        self.stations.accept((&mut cursor.0, &mut memory.position), room);
        Ok(Tally::step(true, work))
    }
}
