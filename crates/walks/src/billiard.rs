//! The billiard walk for the uniform law on a convex body in `n` dimensions.
//!
//! **Step.** Draw a standard Gaussian velocity and fly for a random time, reflecting at the boundary. The step size
//! is the mean of that time. A path with too many reflections returns to its start, and counts as a step: stopping
//! where it is, or drawing again, would bias the law.
//! **Cost.** On a polytope with `m` rows, `O(mn)` for the velocity and `O(m)` for each reflection. No allocation.
//! **Mixing.** No bound is proved. On a rounded polytope, a few paths make an effective sample.
//! **Reference.** Gryazina and Polyak, "Random sampling: billiard walk algorithm", Eur. J. Oper. Res. 238, 2014.

use isotrope_linalg_kernels::Lanes;
use isotrope_oracles::{OracleError, Path, Reflection};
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
    /// The parts of a chain's memory: encoded velocities, the path's start, scratch, and raw velocities.
    layout: [usize; 4],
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
        let (cursor, scratch) = (body.cursor(&vec![0.0; body.dimension()]), Lanes::padded(body.scratch_length()));
        Self { body, cap, layout: [BATCH * body.velocity_length(), cursor.0.len(), scratch, BATCH * body.dimension()] }
    }

    /// Draws a chain's next path. With it come a copy of its start, and the chain's scratch memory.
    fn launch<'c>(
        &self,
        Chain { cursor, memory, rng }: &'c mut Chain,
        step_size: f64,
    ) -> (Path<'c>, &'c [f64], &'c mut [f64]) {
        let mut numbers = &mut memory.numbers[..];
        let [encoded, start, scratch, raw] =
            self.layout.map(|length| numbers.split_off_mut(..length).unwrap_or_default());
        if memory.position == 0 {
            raw.fill_with(|| rng.sample(StandardNormal));
            self.body.encode_velocities(raw, encoded);
        }
        let length = encoded.len() / BATCH;
        let rates = &mut encoded[memory.position * length..][..length];
        memory.position = (memory.position + 1) % BATCH;
        start.copy_from_slice(&cursor.0);
        let remaining = step_size * (0.5 + rng.random::<f64>());
        (Path { values: &mut cursor.0, rates, remaining, reflections: 0 }, start, scratch)
    }

    /// One step of each chain, which the body can fly faster together than apart.
    fn step_together<const N: usize>(&self, chains: [&mut Chain; N], step_size: f64) -> Result<Tally, OracleError> {
        let (mut starts, mut scratch) = ([&[][..]; N], &mut [][..]);
        let mut places = starts.iter_mut();
        let mut paths = chains.map(|chain| {
            let (path, start, own_scratch) = self.launch(chain, step_size);
            places.next().into_iter().for_each(|place| *place = start);
            scratch = own_scratch;
            path
        });
        let mut tally = Tally { work: self.body.fly(&mut paths, self.cap, scratch)?, ..Tally::default() };
        for (path, start) in paths.iter_mut().zip(starts) {
            let completed = path.reflections <= self.cap;
            if !completed {
                path.values.copy_from_slice(start);
            }
            tally += Tally::step(completed, 0);
        }
        Ok(tally)
    }
}

impl Walk for Billiard<'_> {
    fn memory(&self) -> Memory {
        Memory { numbers: Lanes::filled(self.layout.iter().sum(), 0.0), position: 0 }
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

    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        self.step_together([chain], step_size)
    }

    fn steps(&self, chains: &mut [Chain], step_size: f64, count: u64) -> Result<Tally, OracleError> {
        let ((pairs, single), mut tally) = (chains.as_chunks_mut::<2>(), Tally::default());
        for _ in 0..count {
            for pair in &mut *pairs {
                tally += self.step_together(pair.each_mut(), step_size)?;
            }
            for chain in &mut *single {
                tally += self.step(chain, step_size)?;
            }
        }
        Ok(tally)
    }
}
