//! Coordinate hit-and-run on a polytope that is never made dense, for the uniform density.
//!
//! **Step.** Take the next axis of a [`Scan`], and draw from its chord.
//! **Cost.** The few rows that the axis changes, whatever the dimension: two on a simplex, four on a transport polytope.
//! **Mixing.** A few sweeps on such bodies. Nothing rounds the body, so on others it can take far longer.

use isotrope_linalg_kernels::{Lanes, SparseAxes, SparseRows};
use isotrope_oracles::{Cursor, OracleError};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::parts::{Scan, slide, sweep_work};
use crate::{Chain, FARTHEST_START, Memory, Space, Tally, Walk};

/// The walk on `{z : limits hold for rows * z}`, which is its own [`Space`]. A cursor holds the values of all rows.
#[derive(Debug)]
pub struct SparseCoordinate {
    rows: SparseRows,
    limits: Vec<(f64, f64)>,
    axes: SparseAxes,
    scan: Scan,
}

impl SparseCoordinate {
    /// The first `rows` must be the identity, and the set must be bounded, with the origin inside.
    pub fn new(rows: SparseRows, limits: Vec<(f64, f64)>) -> Self {
        let axes = SparseAxes::new(&rows.transpose(), |row| limits[row]);
        Self { scan: Scan::new(rows.columns()), rows, limits, axes }
    }

    /// The work of a step along each axis.
    pub fn sweep_work(&self) -> u64 {
        sweep_work(&self.axes, self.rows.columns())
    }
}

impl Walk for SparseCoordinate {
    fn memory(&self) -> Memory {
        Memory::default()
    }

    fn first_step_size(&self) -> Option<f64> {
        None
    }

    fn sweep(&self) -> u64 {
        self.rows.columns() as u64
    }

    fn step(&self, chain: &mut Chain, step_size: f64) -> Result<Tally, OracleError> {
        self.steps(std::slice::from_mut(chain), step_size, 1)
    }

    fn steps(&self, chains: &mut [Chain], _: f64, count: u64) -> Result<Tally, OracleError> {
        Ok(slide(&self.axes, &self.scan, chains, count))
    }
}

impl Space for SparseCoordinate {
    fn dimension(&self) -> usize {
        self.rows.rows()
    }

    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64] {
        &cursor.0[..self.rows.rows()]
    }

    fn start(&self, given: Option<&[f64]>, rng: &mut ChaCha8Rng) -> Result<Cursor, OracleError> {
        let mut values =
            given.map_or(vec![0.0; self.rows.rows()], |given| self.rows.apply(&given[..self.rows.columns()]));
        let reach = values.iter().zip(&self.limits).map(|(value, limits)| (value / limits.0).max(value / limits.1));
        let share = (FARTHEST_START / reach.fold(0.0, f64::max)).min(1.0);
        values.iter_mut().for_each(|value| *value *= share);
        for axis in (0..self.rows.columns()).filter(|_| given.is_none()) {
            self.axes.get(axis).slide(&mut [&mut values], [if rng.random() { 0.05 } else { 0.95 }]);
        }
        Ok(Cursor(Lanes::from_slice(&values, 0.0)))
    }

    fn refresh(&self, cursor: &mut Cursor) {
        let (point, forms) = cursor.0[..self.rows.rows()].split_at_mut(self.rows.columns());
        forms.iter_mut().zip(point.len()..).for_each(|(value, row)| *value = self.rows.dot(row, point));
    }
}
