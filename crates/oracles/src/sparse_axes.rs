//! Chords of a polytope along directions that change few rows, as a move between two coordinates of a simplex does.

use isotrope_linalg_kernels::SparseRows;
use isotrope_linalg_kernels::passes::Walls;

use crate::{Chords, Cursor, OracleError};

/// The work of a step, and of each row that it changes. Scalar code pays far more for a row than a SIMD pass does.
const WORK: (u64, u64) = (50, 10);

/// One row that an axis changes.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    row: usize,
    rate: f64,
    reciprocal: f64,
    /// The row's limits behind and ahead.
    limits: (f64, f64),
}

#[derive(Debug)]
pub(crate) struct SparseAxes(Vec<Box<[Crossing]>>);

impl SparseAxes {
    pub fn new(axes: &SparseRows, walls: Walls<'_>) -> Self {
        let crossing = |&(row, rate): &(usize, f64)| {
            let (lower, upper) = (walls.lower[row], walls.upper[row]);
            Crossing {
                row,
                rate,
                reciprocal: 1.0 / rate,
                limits: if rate > 0.0 { (lower, upper) } else { (upper, lower) },
            }
        };
        Self(axes.iter().map(|axis| axis.iter().map(crossing).collect()).collect())
    }
}

impl Chords for SparseAxes {
    fn axis_chord(&self, cursor: &Cursor, axis: usize) -> Result<(f64, f64), OracleError> {
        let (mut back, mut ahead) = (f64::NEG_INFINITY, f64::INFINITY);
        for Crossing { row, reciprocal, limits, .. } in &self.0[axis] {
            let (behind, before) = ((limits.0 - cursor.0[*row]) * reciprocal, (limits.1 - cursor.0[*row]) * reciprocal);
            // Plain comparisons compile to one instruction each, where `max` and `min` also test for NaN.
            (back, ahead) = (if back > behind { back } else { behind }, if ahead < before { ahead } else { before });
        }
        Ok((back, ahead))
    }

    fn move_along_axis(&self, cursor: &mut Cursor, axis: usize, distance: f64) -> u64 {
        self.0[axis].iter().for_each(|crossing| cursor.0[crossing.row] += distance * crossing.rate);
        WORK.0 + WORK.1 * self.0[axis].len() as u64
    }
}
