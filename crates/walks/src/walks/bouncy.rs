//! The bouncy particle sampler, for a log-concave density with a gradient on a convex body in `n` dimensions.
//!
//! **Step.** Fly for the time that is the step size, with the velocity that the last step ended with. The particle
//! reflects at the boundary, and in the gradient whenever the energy has risen by a fresh exponential amount. At the
//! times of a Poisson clock, once in a step on average, it gets a new velocity. Draws are taken at fixed times,
//! because the points of the events do not follow the target. A flight with too many turns goes back to its start
//! with its velocity reversed.
//! **Cost.** `O(m)` for a reflection at one of `m` facets, and `O(mn)` for a bounce. Its time has a closed form for an
//! exponential or Gaussian density, and otherwise takes about 60 queries. No allocation.
//! **Reference.** Bouchard-Côté, Vollmer and Doucet, "The bouncy particle sampler", J. Am. Stat. Assoc. 113, 2018.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::add_scaled;
use isotrope_oracles::{Direction, Flight, OracleError, Path, Target};
use rand::RngExt;
use rand_distr::Exp1;

use crate::parts::{BEST_DURATION, Directions, Layout, reflection_cap, tune_duration};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// Halvings that find the lowest energy of a leg, and the time of a bounce, to about eleven digits.
const HALVINGS: (u32, u32) = (20, 36);
/// The energy is asked about only this share of a leg, because rounding can put its very end outside.
const INSIDE: f64 = 1.0 - 1e-9;

/// The bouncy particle sampler on one target.
pub struct Bouncy<'a> {
    target: &'a Target,
    flight: Flight<'a>,
    directions: Directions<'a>,
    cap: u64,
    /// Fresh velocities; whether there is a present one, and that; the start of a flight and its velocity; scratch
    /// memory for the flight; a point and scratch memory for the search of a bounce.
    layout: Layout<8>,
}

impl<'a> Bouncy<'a> {
    /// Registers the walk as `bouncy`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "bouncy",
        fit: |target| Fit::able_if(target.has_reflections() && target.has_gradient() && !target.is_singular()),
        bind: |target| Ok(Box::new(Bouncy::new(target))),
    };

    /// The walk with a cap on turns that tuned flights do not reach.
    pub fn new(target: &'a Target) -> Self {
        Self::with_cap(target, 4 * reflection_cap(target))
    }

    /// The walk with at most `cap` reflections and bounces between two fresh velocities.
    pub fn with_cap(target: &'a Target, cap: u64) -> Self {
        let (directions, row, scratch) = (Directions::new(target), target.length(), target.scratch_length());
        let layout = Layout::new([directions.length(), Lanes::BLOCK, row, row, row, scratch, row, scratch]);
        Self { target, flight: target.flight(), directions, cap, layout }
    }

    /// When the energy has risen by `budget`, where it is any convex function. It counts its `queries`.
    fn search_bounce(
        &self,
        (values, rates): (&[f64], &[f64]),
        (budget, horizon): (f64, f64),
        [trial, scratch]: [&mut [f64]; 2],
        queries: &mut u64,
    ) -> Result<Option<f64>, OracleError> {
        // The energy at a time, and its slope if that is wanted.
        let mut at = |time: f64, sloped: bool| {
            trial.copy_from_slice(values);
            add_scaled(trial, time, rates);
            *queries += 1 + u64::from(sloped);
            let energy = self.target.potential(trial)?;
            let slope =
                if sloped && energy.is_finite() { self.target.slope(trial, rates, scratch)? } else { f64::INFINITY };
            Ok::<_, OracleError>((energy, slope))
        };
        let end = INSIDE * horizon;
        let ((mut lowest, slope), highest) = (at(0.0, true)?, at(end, false)?.0);
        // The tangent lies below the energy, which rules out a bounce on most short legs.
        if highest - (lowest + slope.min(0.0) * end) < budget {
            return Ok(None);
        }
        let (mut early, mut late) = (0.0f64, end);
        for _ in (0..HALVINGS.0).take_while(|_| slope < 0.0) {
            let (energy, slope) = at(early.midpoint(late), true)?;
            lowest = lowest.min(energy);
            *(if slope < 0.0 { &mut early } else { &mut late }) = early.midpoint(late);
        }
        if highest - lowest < budget {
            return Ok(None);
        }
        let (mut below, mut above) = ((early, lowest), (end, highest));
        for _ in 0..HALVINGS.1 {
            let time = below.0.midpoint(above.0);
            let energy = at(time, false)?.0;
            *(if energy - lowest < budget { &mut below } else { &mut above }) = (time, energy);
        }
        if above.1.is_infinite() && self.target.has_function() {
            let cause =
                "the density drops to zero at an edge that is no constraint, where the bouncy walk cannot reflect";
            return Err(OracleError(cause.into()));
        }
        Ok(Some(below.0))
    }
}

/// When a quadratic with the given first and second derivative has risen by `budget`.
fn quadratic_bounce((slope, curvature): (f64, f64), budget: f64) -> f64 {
    if slope > 0.0 {
        2.0 * budget / (slope + (slope * slope + 2.0 * curvature * budget).sqrt())
    } else {
        ((2.0 * curvature * budget).sqrt() - slope) / curvature
    }
}

impl Walk for Bouncy<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(BEST_DURATION)
    }

    fn theory_step_size(&self) -> Option<f64> {
        Some(2.0)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        tune_duration(self.target, step_size, self.target.direction_work(), seen)
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [batch, moving, rates, start, start_rates, scratch, trial, trial_scratch] =
            self.layout.split(&mut memory.numbers);
        let (target, mut left, mut completed) = (self.target, step_size, true);
        let (mut work, mut queries) = (0, 0);
        while left > 0.0 {
            if moving[0] == 0.0 {
                rates.copy_from_slice(self.directions.gaussian(batch, &mut memory.position, rng));
                work += target.direction_work();
            }
            let remaining = left.min(step_size * rng.sample::<f64, _>(Exp1));
            (moving[0], left) = (f64::from(remaining == left), left - remaining);
            start.copy_from_slice(&cursor.0);
            start_rates.copy_from_slice(rates);
            let mut path = [Path { walls: target.walls(), values: &mut cursor.0, rates, remaining, reflections: 0 }];
            let bounce = |values: &[f64], rates: &[f64], horizon: f64| {
                let budget = rng.sample(Exp1);
                if !target.is_quadratic() {
                    return self.search_bounce(
                        (values, rates),
                        (budget, horizon),
                        [trial, trial_scratch],
                        &mut queries,
                    );
                }
                queries += 1;
                let time = quadratic_bounce(target.quadratic_along(values, &Direction::dense(rates)), budget);
                Ok((time < horizon).then_some(time))
            };
            work += if target.is_uniform() {
                self.flight.fly(&mut path, self.cap, [scratch])?
            } else {
                self.flight.fly_bouncing(&mut path[0], self.cap, scratch, bounce)?
            };
            if path[0].reflections > self.cap {
                cursor.0.copy_from_slice(start);
                rates.iter_mut().zip(&*start_rates).for_each(|(rate, start)| *rate = -start);
                completed = false;
            }
        }
        Ok(Tally::step(completed, work + queries * (target.potential_work() + target.pass_work())))
    }
}
