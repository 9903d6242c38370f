//! The ball walk, for any density on a convex or star-shaped set in `n` dimensions.
//!
//! **Step.** Propose a uniform point of the ball around the present one, and pass it through the Metropolis filter.
//! The step size is the radius.
//! **Cost.** One membership query and one value of the density. No allocation.
//! **Mixing.** `O*(n² R²)` steps from a warm start with the radius `1 / √n`, where the body holds a unit ball and `R²`
//! is its mean square radius.
//! **Reference.** Kannan, Lovász and Simonovits, "Random walks and an O*(n⁵) volume algorithm for convex bodies", 1997.

use isotrope_oracles::{Direction, OracleError, Target};

use crate::parts::{Directions, Filter, Layout};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// Where only walls reject, the acceptance is `exp(-c δ)`, so the squared jump `δ² exp(-c δ)` is largest at `exp(-2)`.
/// A smooth density alone would ask for 0.234.
const BEST_ACCEPTANCE: (f64, f64) = (0.135, 0.2);

/// The ball walk on one target.
pub struct BallWalk<'a> {
    target: &'a Target,
    directions: Directions<'a>,
    filter: Filter<'a>,
    layout: Layout<2>,
    work: u64,
}

impl<'a> BallWalk<'a> {
    /// Registers the walk as `ball`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "ball",
        fit: |target| Fit::able_if(!target.is_singular()),
        bind: |target| Ok(Box::new(BallWalk::new(target))),
    };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let (directions, filter) = (Directions::new(target), Filter::new(target));
        let layout = Layout::new([directions.length(), filter.length()]);
        Self { target, directions, filter, layout, work: target.direction_work() + target.energy_work() }
    }
}

impl Walk for BallWalk<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some((self.target.dimension() as f64).sqrt().recip())
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        let (walls, smooth) = BEST_ACCEPTANCE;
        seen.toward_acceptance(step_size, if self.target.is_uniform() { walls } else { smooth })
    }

    fn sweep(&self) -> u64 {
        self.target.dimension().max(8) as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [batch, filter] = self.layout.split(&mut memory.numbers);
        let direction = Direction::dense(self.directions.next(batch, &mut memory.position, rng, Directions::into_ball));
        Ok(Tally::step(self.filter.try_move(&mut cursor.0, (&direction, step_size), filter, rng)?, self.work))
    }
}
