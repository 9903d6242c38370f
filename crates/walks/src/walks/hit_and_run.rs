//! Hit-and-run, for any density on a convex or star-shaped set in `n` dimensions.
//!
//! **Step.** Pick a uniform direction, and draw from the target restricted to the line along it. Where that law has no
//! closed form it is slice sampled, and the step size is the width of the window.
//! **Cost.** One chord, `O(mn)` for `m` dense facets; or two to three queries of an oracle. No allocation.
//! **Mixing.** `O*(n² (R/r)²)` steps from any interior point, for a body between balls of radii `r` and `R`.
//! **Reference.** Lovász and Vempala, "Hit-and-run from a corner", SIAM J. Comput. 35(4), 2006.

use isotrope_oracles::{Direction, OracleError, Target};

use crate::parts::{Directions, Layout, LineSampler};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// Hit-and-run on one target.
pub struct HitAndRun<'a> {
    dimension: usize,
    directions: Directions<'a>,
    line: LineSampler<'a>,
    layout: Layout<2>,
    /// One over the typical length of a Gaussian direction.
    unit: f64,
    work: u64,
}

impl<'a> HitAndRun<'a> {
    /// Registers the walk as `hit-and-run`.
    pub const FACTORY: WalkFactory =
        WalkFactory { name: "hit-and-run", fit: |_| Fit::Able, bind: |target| Ok(Box::new(HitAndRun::new(target))) };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let (dimension, directions, line) = (target.dimension(), Directions::new(target), LineSampler::new(target));
        let (layout, unit) = (Layout::new([directions.length(), line.length()]), (dimension as f64).sqrt().recip());
        Self { dimension, directions, line, layout, unit, work: target.direction_work() }
    }
}

impl Walk for HitAndRun<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        self.line.first_width()
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        self.line.tune(step_size, seen)
    }

    fn sweep(&self) -> u64 {
        self.dimension as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [batch, line] = self.layout.split(&mut memory.numbers);
        let direction = Direction::dense(self.directions.gaussian(batch, &mut memory.position, rng));
        let tally = self.line.step(&mut cursor.0, (&direction, step_size * self.unit), line, rng)?;
        Ok(Tally { work: tally.work + self.work, ..tally })
    }
}
