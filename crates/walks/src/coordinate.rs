//! Coordinate hit-and-run for the uniform law on a convex body in `n` dimensions.
//!
//! **Step.** Take the next axis in turn, and move to a uniform point of the whole chord along it.
//! **Cost.** On a polytope, `O(m)` for the `m` rows that the axis affects. No allocation.
//! **Mixing.** Polynomial in `n` with random axes. In practice it depends on the axes: ten times slower than the
//! billiard on generic ones, and faster where they follow the facets, as on a simplex.
//! **Reference.** Laddha and Vempala, "Convergence of Gibbs sampling: coordinate hit-and-run mixes fast", SoCG 2021.

use isotrope_oracles::{Body, Chords, OracleError};
use rand::RngExt;

use crate::{Chain, Memory, Tally, Walk, WalkFactory};

/// Coordinate hit-and-run on one body.
pub struct Coordinate<'a> {
    chords: &'a dyn Chords,
    dimension: usize,
}

impl<'a> Coordinate<'a> {
    /// Registers the walk as `coordinate`.
    pub const FACTORY: WalkFactory =
        WalkFactory { name: "coordinate", automatic: true, bind: |body| Some(Box::new(Coordinate::new(body)?)) };

    /// The walk on `body`, if that knows its chords.
    pub fn new(body: &'a dyn Body) -> Option<Self> {
        Some(Self { chords: body.as_chords()?, dimension: body.dimension() })
    }
}

impl Walk for Coordinate<'_> {
    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn first_step_size(&self) -> Option<f64> {
        None
    }

    fn sweep(&self) -> u64 {
        self.dimension as u64
    }

    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, _: f64) -> Result<Tally, OracleError> {
        let axis = memory.position;
        memory.position = if axis + 1 == self.dimension { 0 } else { axis + 1 };
        let share: f64 = rng.random();
        let (back, ahead) = self.chords.axis_chord(cursor, axis)?;
        Ok(Tally::step(true, self.chords.move_along_axis(cursor, axis, back + share * (ahead - back))))
    }
}
