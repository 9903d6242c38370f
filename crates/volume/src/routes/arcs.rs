//! Gaussian cooling of a polytope, by exact Hamiltonian Monte Carlo on the reflection kernel.
//!
//! **Step.** Lower the precision `a` a little, which multiplies the weight by `exp(Δa |y|² / 2)`. Then draw a velocity
//! and swing on arcs under the new precision. A path with too many reflections returns to its start.
//! **Cost.** `O(m)` for each reflection at one of `m` facets. Velocities and `|y|²` come in batches, from matrix products.
//! **References.** Cousins and Vempala, "A practical volume algorithm", Math. Program. Comput. 8, 2016. Pakman and
//! Paninski, "Exact Hamiltonian Monte Carlo for truncated multivariate Gaussians", J. Comput. Graph. Stat. 23(2), 2014.

use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::passes::dot;
use isotrope_linalg_kernels::{Lanes, dense};
use isotrope_oracles::{Control, Law, Path, Stretch, Target, Transform};
use isotrope_walks::parts::{Directions, Layout, reflection_cap};
use isotrope_walks::{Chain, Memory, WalkError};
use rand::RngExt;

use super::cooling::Cooling;
use super::{REFRESH, Route};
use crate::entrance::{Entrance, Shape};
use crate::meter::Meter;

/// The mean duration of a path, in standard deviations of the law.
const DURATION: f64 = 1.7;
/// No path turns the spring by a larger angle, which must be under a right one.
const MOST_PHASE: f64 = 1.55;
const BATCH: usize = 32;

pub(super) struct Arcs {
    target: Target,
    entrance: Entrance,
    cooling: Cooling,
    to_point: Mat<f64>,
    /// Velocities, the path's start, a batch of readouts, and their points.
    layout: Layout<4>,
}

impl Arcs {
    pub fn new(law: &Law, transform: Transform, seed: u64, control: &Control<'_>) -> Result<Self, WalkError> {
        let target =
            Target::new(law, Transform { matrix: Stretch::Dense(transform.matrix.into_matrix()), ..transform });
        let (entrance, batch) = (Entrance::fit(Shape::Gaussian, &target, seed, control)?, BATCH * target.dimension());
        // The products of the rows are made once, on all cores.
        target.flight();
        Ok(Self {
            cooling: Cooling::new(entrance.scale.powi(-2), 1.0),
            to_point: target.readout_matrix(),
            layout: Layout::new([Directions::new(&target).length(), target.length(), batch, batch]),
            entrance,
            target,
        })
    }

    /// One path of each chain. Gives the work.
    fn swing(&self, chains: &mut [Chain; 2], precision: f64, scratch: &mut [f64]) -> u64 {
        let (target, cap) = (&self.target, reflection_cap(&self.target));
        let [(first, first_start), (second, second_start)] = chains.each_mut().map(|Chain { cursor, memory, rng }| {
            let [batch, start, ..] = self.layout.split(&mut memory.numbers);
            start.copy_from_slice(&cursor.0);
            let rates = Directions::new(target).gaussian(batch, &mut memory.position, rng);
            let duration = DURATION * rng.random_range(0.7..1.3) / (1.0 + precision).sqrt();
            let remaining = duration.min(MOST_PHASE / precision.sqrt());
            (Path { walls: target.walls(), values: &mut cursor.0, rates, remaining, reflections: 0 }, start)
        });
        let mut paths = [first, second];
        let work = target.flight().swing(&mut paths, precision, cap, scratch);
        for (path, start) in paths.iter_mut().zip([first_start, second_start]).filter(|path| path.0.reflections > cap) {
            path.values.copy_from_slice(start);
        }
        work + 2 * (target.direction_work() + (target.dimension().pow(2) / 6) as u64)
    }

    /// Keeps a chain's readout in the given `place` of its batch. If that is the `last`, gives the sum of `|y|²` over
    /// the batch, and otherwise 0.
    fn record(&self, chain: &mut Chain, place: usize, last: bool) -> f64 {
        let ([.., readouts, points], n) = (self.layout.split(&mut chain.memory.numbers), self.target.dimension());
        readouts[place * n..][..n].copy_from_slice(self.target.readout(&chain.cursor));
        if !last {
            return 0.0;
        }
        let (count, points) = (place + 1, &mut points[..(place + 1) * n]);
        let readouts = MatRef::from_column_major_slice(&readouts[..count * n], n, count);
        dense::multiply(MatMut::from_column_major_slice_mut(points, n, count), self.to_point.as_ref(), readouts);
        dot(points, points)
    }
}

impl Route for Arcs {
    fn enter(&self, hits: u64, chain: &mut Chain, meter: &mut Meter<'_>) -> Result<f64, WalkError> {
        self.entrance.enter(&self.target, hits, chain, meter)
    }

    fn memory(&self) -> Memory {
        self.layout.memory()
    }

    fn legs(&self) -> usize {
        self.cooling.legs()
    }

    fn travel(
        &self,
        leg: usize,
        steps: u64,
        chains: &mut [Chain; 2],
        meter: &mut Meter<'_>,
    ) -> Result<[f64; 2], WalkError> {
        let (precision, (fall, shares)) = (self.entrance.scale.powi(-2), self.cooling.shares(leg, steps));
        let (mut squares, mut scratch) = ([0.0; 2], Lanes::filled(self.target.scratch_length(), 0.0));
        for (step, share) in (1..).zip(shares) {
            let place = (step - 1) as usize % BATCH;
            for (chain, square) in chains.iter_mut().zip(&mut squares) {
                *square += self.record(chain, place, place + 1 == BATCH || step == steps);
                if step % REFRESH == 0 {
                    self.target.refresh(&mut chain.cursor);
                }
            }
            if share > 0.0 {
                meter.charge(self.swing(chains, share * precision, &mut scratch))?;
            }
        }
        Ok(squares.map(|square| fall * precision * square / 2.0))
    }
}
