//! Coordinate hit-and-run, for any density on a convex or star-shaped set in `n` dimensions.
//!
//! **Step.** Take the next axis of a [`Scan`], and draw from the target restricted to the line along it. Where that law has
//! no closed form it is slice sampled, and the step size is the width of the window.
//! **Cost.** On a polytope, `O(m)` for the `m` rows that the axis affects. No allocation.
//! **Mixing.** Polynomial in `n` with random axes. In practice it depends on the axes: ten times slower than the
//! billiard on generic ones, and faster where they follow the facets, as on a simplex.
//! **Reference.** Laddha and Vempala, "Convergence of Gibbs sampling: coordinate hit-and-run mixes fast", SoCG 2021.

use isotrope_linalg_kernels::SparseAxes;
use isotrope_oracles::{Axes, OracleError, Target};

use crate::parts::{Layout, LineSampler, Scan, slide};
use crate::{Chain, Experience, Fit, Memory, Tally, Walk, WalkFactory};

/// Coordinate hit-and-run on one target.
pub struct Coordinate<'a> {
    dimension: usize,
    axes: Axes<'a>,
    /// The same, if they are sparse and walls alone make the law.
    plain_axes: Option<&'a SparseAxes>,
    scan: Scan,
    line: LineSampler<'a>,
    layout: Layout<2>,
}

impl<'a> Coordinate<'a> {
    /// Registers the walk as `coordinate`.
    pub const FACTORY: WalkFactory = WalkFactory {
        name: "coordinate",
        // A Dirichlet density is drawn exactly along sparse axes.
        fit: |target| {
            if target.sparse_axes().is_some() && !target.is_quadratic() { Fit::Likeliest } else { Fit::Promising }
        },
        bind: |target| Ok(Box::new(Coordinate::new(target))),
    };

    /// The walk on `target`.
    pub fn new(target: &'a Target) -> Self {
        let line = LineSampler::new(target);
        Self {
            dimension: target.dimension(),
            axes: target.axes(),
            plain_axes: target.sparse_axes().filter(|_| target.is_plain()),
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

    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        self.steps(std::slice::from_mut(chain), step_size, 1)
    }

    fn steps(&self, chains: &mut [Chain], step_size: f64, count: u64) -> Result<Tally, OracleError> {
        if let Some(axes) = self.plain_axes {
            return Ok(slide(axes, &self.scan, chains, count));
        }
        let mut tally = Tally::default();
        for _ in 0..count {
            for Chain { cursor, memory, rng } in &mut *chains {
                let axis = self.scan.next(&mut memory.position);
                let [room, line] = self.layout.split(&mut memory.numbers);
                tally += self.line.step(&mut cursor.0, (&self.axes.get(axis, room), step_size), line, rng)?;
            }
        }
        Ok(tally)
    }
}
