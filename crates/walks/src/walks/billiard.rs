//! The billiard walk on a convex body in `n` dimensions, for a density that is a product of one-dimensional factors.
//!
//! **Step.** Draw a standard Gaussian velocity and fly for a random time, reflecting at the boundary. The step size
//! is the mean of that time. A path with too many reflections returns to its start, and counts as a step: stopping
//! where it is, or drawing again, would bias the law.
//! **Densities.** Before a path, each factor draws a level below its present value, and is replaced by the two walls
//! where it falls to that level. Between those walls the law is uniform, so the flight is the same. An exponential
//! density on a polytope is a constant force instead, under which paths are parabolas: walls would slow them more and
//! more as the dimension grows.
//! **Cost.** On a polytope with `m` rows, `O(mn)` for the velocity and `O(m)` for each reflection. No allocation.
//! **Mixing.** No bound is proved. On a rounded polytope, a few paths make an effective sample.
//! **References.** Gryazina and Polyak, "Random sampling: billiard walk algorithm", Eur. J. Oper. Res. 238, 2014.
//! Damien, Wakefield and Walker, "Gibbs sampling for Bayesian non-conjugate and hierarchical models by using
//! auxiliary variables", J. R. Stat. Soc. B 61(2), 1999.

use isotrope_linalg_kernels::Lanes;
use isotrope_linalg_kernels::passes::exponentials;
use isotrope_oracles::{Flight, OracleError, Path, Target, Walls};
use rand::{Rng, RngExt};
use rand_chacha::ChaCha8Rng;
use rand_distr::Exp1;

use crate::parts::{BEST_DURATION, Directions, Layout, reflection_cap, tune_duration};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// The work of drawing the level of one factor.
const LEVEL_WORK: u64 = 15;

/// The billiard walk on one target.
pub struct Billiard<'a> {
    target: &'a Target,
    flight: Flight<'a>,
    directions: Directions<'a>,
    gravity: Option<Lanes>,
    cap: u64,
    /// The work of a step before its flight.
    work: u64,
    /// Velocities, the path's start, scratch memory, the rises of the factors, and the path's own limits.
    layout: Layout<6>,
}

impl<'a> Billiard<'a> {
    /// Registers the walk as `billiard`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "billiard",
        fit: |target| Fit::promising_if(target.has_reflections() && !target.has_function() && !target.is_singular()),
        bind: |target| Ok(Box::new(Billiard::new(target))),
    };

    /// The walk with a cap on reflections that tuned paths do not reach.
    pub fn new(target: &'a Target) -> Self {
        Self::with_cap(target, reflection_cap(target))
    }

    /// The walk with at most `cap` reflections in a path.
    pub fn with_cap(target: &'a Target, cap: u64) -> Self {
        let (directions, gravity) = (Directions::new(target), target.gravity());
        let (limits, factors) =
            if target.is_uniform() || gravity.is_some() { (0, 0) } else { (target.length(), target.factors().1.len()) };
        let rises = factors.next_multiple_of(2 * Lanes::BLOCK);
        let layout =
            Layout::new([directions.length(), target.length(), target.scratch_length(), rises, limits, limits]);
        let levels = factors + 5 * target.powers().0.len();
        let work = target.direction_work() + LEVEL_WORK * levels as u64;
        Self { target, flight: target.flight(), directions, gravity, cap, work, layout }
    }

    /// Draws the walls that stand in for the density.
    fn slice<'c>(&self, values: &[f64], [rises, lower, upper]: [&'c mut [f64]; 3], rng: &mut ChaCha8Rng) -> Walls<'c> {
        let (walls, (factors, rows), (bases, exponents)) =
            (self.target.walls(), self.target.factors(), self.target.powers());
        lower.copy_from_slice(walls.lower);
        upper.copy_from_slice(walls.upper);
        exponentials(rises, |bytes| rng.fill_bytes(bytes));
        let own = [&mut lower[rows.clone()], &mut upper[rows.clone()]];
        factors.part(rows.clone()).slices(walls.part(rows.clone()), &values[rows], rises, own);
        for (row, exponent) in bases.zip(exponents) {
            lower[row] = values[row] * (-rng.sample::<f64, _>(Exp1) / exponent).exp();
        }
        Walls { lower, upper }
    }

    /// Draws a chain's next path. With it come a copy of its start, and the chain's scratch memory.
    fn launch<'c>(
        &'c self,
        Chain { cursor, memory, rng }: &'c mut Chain,
        step_size: f64,
    ) -> (Path<'c>, &'c [f64], &'c mut [f64]) {
        let [batch, start, scratch, rises, lower, upper] = self.layout.split(&mut memory.numbers);
        let rates = self.directions.gaussian(batch, &mut memory.position, rng);
        let walls =
            if lower.is_empty() { self.target.walls() } else { self.slice(&cursor.0, [rises, lower, upper], rng) };
        start.copy_from_slice(&cursor.0);
        let remaining = step_size * (0.5 + rng.random::<f64>());
        (Path { walls, values: &mut cursor.0, rates, remaining, reflections: 0 }, start, scratch)
    }

    /// One step of each chain, which fly faster together than apart.
    fn step_together<const N: usize>(&self, chains: [&mut Chain; N], step_size: f64) -> Result<Tally, OracleError> {
        let (mut starts, mut scratch) = ([&[][..]; N], std::array::from_fn(|_| &mut [][..]));
        let mut places = starts.iter_mut().zip(&mut scratch);
        let mut paths = chains.map(|chain| {
            let (path, start, own_scratch) = self.launch(chain, step_size);
            if let Some(place) = places.next() {
                (*place.0, *place.1) = (start, own_scratch);
            }
            path
        });
        let work = match &self.gravity {
            Some(gravity) => self.flight.fall(&mut paths, gravity, self.cap, scratch[0]),
            None => self.flight.fly(&mut paths, self.cap, scratch)?,
        };
        let mut tally = Tally { work, ..Tally::default() };
        for (path, start) in paths.iter_mut().zip(starts) {
            let completed = path.reflections <= self.cap;
            if !completed {
                path.values.copy_from_slice(start);
            }
            tally += Tally::step(completed, self.work);
        }
        Ok(tally)
    }
}

impl Walk for Billiard<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(BEST_DURATION)
    }

    /// The time in which a Gaussian velocity crosses a round body.
    fn theory_step_size(&self) -> Option<f64> {
        Some(2.0)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        tune_duration(self.target, step_size, self.work, seen)
    }

    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        self.step_together([chain], step_size)
    }

    fn steps(&self, chains: &mut [Chain], step_size: f64, count: u64) -> Result<Tally, OracleError> {
        let ((fours, rest), mut tally) = (chains.as_chunks_mut::<4>(), Tally::default());
        let (pairs, single) = rest.as_chunks_mut::<2>();
        for _ in 0..count {
            for four in &mut *fours {
                tally += self.step_together(four.each_mut(), step_size)?;
            }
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
