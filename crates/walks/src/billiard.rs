//! The billiard walk for the uniform law on a convex body in `n` dimensions.
//!
//! **Step.** Draw a standard Gaussian velocity and fly for a random time, reflecting at the boundary. The step size
//! is the mean of that time. A path with too many reflections returns to its start, and counts as a step: stopping
//! where it is, or drawing again, would bias the law.
//! **Cost.** On a polytope with `m` rows, `O(mn)` for the velocity and `O(m)` for each reflection. No allocation.
//! **Mixing.** No bound is proved. On a rounded polytope, a few paths make an effective sample.
//! **Reference.** Gryazina and Polyak, "Random sampling: billiard walk algorithm", Eur. J. Oper. Res. 238, 2014.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{OracleError, Reflection};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{Chain, Experience, Memory, Tally, Walk, WalkFactory};

/// Velocities are encoded this many at a time, as one matrix product.
const BATCH: usize = 32;
/// The mean duration on an isotropic body. Bodies with corners mix best at 1.4 to 2, and rounder ones anywhere from
/// 1.4 to 5.
const BEST_DURATION: f64 = 1.8;

/// The billiard walk on one body.
pub struct Billiard<'a> {
    body: &'a dyn Reflection,
    cap: u64,
    cursor_length: usize,
}

impl<'a> Billiard<'a> {
    /// Registers the walk as `billiard`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "billiard",
        automatic: true,
        bind: |body| Some(Box::new(Billiard::new(body.as_reflection()?))),
    };

    /// The walk with a cap on reflections that tuned paths do not reach.
    pub fn new(body: &'a dyn Reflection) -> Self {
        Self::with_cap(body, 1000 + 100 * body.dimension() as u64)
    }

    /// The walk with at most `cap` reflections in a path.
    pub fn with_cap(body: &'a dyn Reflection, cap: u64) -> Self {
        Self { body, cap, cursor_length: body.cursor(&vec![0.0; body.dimension()]).0.len() }
    }

    /// The parts of a chain's memory: encoded velocities, the path's start, scratch, and raw velocities.
    fn layout(&self) -> [usize; 4] {
        let scratch = Lanes::padded(self.body.scratch_length());
        [BATCH * self.body.velocity_length(), self.cursor_length, scratch, BATCH * self.body.dimension()]
    }
}

impl Walk for Billiard<'_> {
    fn memory(&self) -> Memory {
        Memory { numbers: Lanes::filled(self.layout().iter().sum(), 0.0), position: 0 }
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(BEST_DURATION)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        let fitting = BEST_DURATION * seen.spread;
        // On a skewed body the cap binds first.
        match seen.acceptance {
            ..0.5 => fitting.min(step_size / 4.0),
            ..0.95 => fitting.min(step_size * 0.8),
            _ => fitting.min(step_size * 4.0),
        }
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let mut numbers = &mut memory.numbers[..];
        let [encoded, start, scratch, raw] =
            self.layout().map(|length| numbers.split_off_mut(..length).unwrap_or_default());
        if memory.position == 0 {
            raw.fill_with(|| rng.sample(StandardNormal));
            self.body.encode_velocities(raw, encoded);
        }
        let length = encoded.len() / BATCH;
        let velocity = &mut encoded[memory.position * length..][..length];
        memory.position = (memory.position + 1) % BATCH;

        start.copy_from_slice(&cursor.0);
        let duration = step_size * (0.5 + rng.random::<f64>());
        let flight = self.body.fly(cursor, velocity, duration, self.cap, scratch)?;
        if !flight.completed {
            cursor.0.copy_from_slice(start);
        }
        Ok(Tally::step(flight.completed, flight.work))
    }
}
