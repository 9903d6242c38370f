//! The grid walk, for any density on a convex or star-shaped set in `n` dimensions.
//!
//! **Step.** Propose a neighbour on the lattice, along a random axis, and pass it through the Metropolis filter. The
//! step size is the lattice's spacing. The classical walk stands still every other step and samples only lattice
//! points, which biases it by the spacing. This one spends those steps on a shift of the lattice along one axis, by a
//! uniform part of the spacing, which makes it exact.
//! **Cost.** One membership query and one value of the density. No allocation.
//! **Mixing.** Polynomial in `n`; the first such bound.
//! **Reference.** Dyer, Frieze and Kannan, "A random polynomial-time algorithm for approximating the volume of convex
//! bodies", J. ACM 38(1), 1991.

use isotrope_oracles::{Axes, OracleError, Target};
use rand::RngExt;

use crate::parts::{Filter, Layout};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

const BEST_ACCEPTANCE: f64 = 0.45;

/// The grid walk on one target.
pub struct GridWalk<'a> {
    target: &'a Target,
    axes: Axes<'a>,
    filter: Filter<'a>,
    layout: Layout<2>,
    work: u64,
}

impl<'a> GridWalk<'a> {
    /// Registers the walk as `grid`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "grid",
        fit: |target| Fit::able_if(!target.is_singular()),
        bind: |target| Ok(Box::new(GridWalk::new(target))),
    };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let filter = Filter::new(target);
        let layout = Layout::new([target.length(), filter.length()]);
        Self { target, axes: target.axes(), filter, layout, work: target.pass_work() + target.energy_work() }
    }
}

impl Walk for GridWalk<'_> {
    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn first_step_size(&self) -> Option<f64> {
        Some(1.0)
    }

    fn theory_step_size(&self) -> Option<f64> {
        Some(1.0 / self.target.dimension() as f64)
    }

    fn tune(&self, step_size: f64, seen: Experience) -> f64 {
        seen.toward_acceptance(step_size, BEST_ACCEPTANCE)
    }

    fn sweep(&self) -> u64 {
        self.target.dimension().max(8) as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let [room, filter] = self.layout.split(&mut memory.numbers);
        let direction = self.axes.get(rng.random_range(0..self.target.dimension()), room);
        let distance = step_size * rng.random_range(-2.0..2.0f64).clamp(-1.0, 1.0);
        Ok(Tally::step(self.filter.try_move(&mut cursor.0, (&direction, distance), filter, rng)?, self.work))
    }
}
