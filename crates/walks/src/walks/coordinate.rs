//! Coordinate hit-and-run, for any density on a convex or star-shaped set in `n` dimensions.
//!
//! **Step.** Take the next axis of a [`Scan`], and draw from the target restricted to the line along it. Where that law has
//! no closed form it is slice sampled, and the step size is the width of the window.
//! **Cost.** On a polytope, `O(m)` for the `m` rows that the axis affects. No allocation.
//! **Mixing.** Polynomial in `n` with random axes. In practice it depends on the axes: ten times slower than the
//! billiard on generic ones, and faster where they follow the facets, as on a simplex.
//! **Reference.** Laddha and Vempala, "Convergence of Gibbs sampling: coordinate hit-and-run mixes fast", SoCG 2021.

use isotrope_oracles::{Axes, OracleError, Target};

use crate::parts::{Layout, LineSampler, Scan};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// Coordinate hit-and-run on one target.
pub struct Coordinate<'a> {
    dimension: usize,
    axes: Axes<'a>,
    scan: Scan,
    line: LineSampler<'a>,
    layout: Layout<2>,
}

impl<'a> Coordinate<'a> {
    /// Registers the walk as `coordinate`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "coordinate",
        fit: |_| Fit::Promising,
        bind: |target| Ok(Box::new(Coordinate::new(target))),
    };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let line = LineSampler::new(target);
        Self {
            dimension: target.dimension(),
            axes: target.axes(),
            scan: Scan::new(target.dimension()),
            line,
            layout: Layout::new([target.length(), line.length()]),
        }
    }
}

impl Walk for Coordinate<'_> {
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

    #[inline(always)]
    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        let axis = self.scan.next(&mut memory.position);
        let [room, line] = self.layout.split(&mut memory.numbers);
        self.line.step(&mut cursor.0, (&self.axes.get(axis, room), step_size), line, rng)
    }
}
