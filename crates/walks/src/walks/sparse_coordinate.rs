//! Coordinate hit-and-run on a polytope that is never made dense, for the uniform density.
//!
//! **Step.** Take the next axis of a [`Scan`], and draw from its chord.
//! **Cost.** The few rows that the axis changes, whatever the dimension: two on a simplex, four on a transport polytope.
//! **Mixing.** A few sweeps on such bodies. Nothing rounds the body, so on others it can take far longer.

use isotrope_linalg_kernels::{Lanes, SparseRows};
use isotrope_oracles::{Cursor, OracleError};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::parts::Scan;
use crate::{Chain, FARTHEST_START, Memory, Space, Tally, Walk};

/// The work of a step besides its rows, and that of each row. None of it is in SIMD passes.
const WORK: (u64, u64) = (50, 15);

/// A row that an axis changes.
#[derive(Clone, Copy, Debug)]
struct Crossing {
    row: usize,
    rate: f64,
    reciprocal: f64,
    /// The limits that the row meets backward and forward.
    limits: (f64, f64),
}

/// The walk on `{z : limits hold for rows * z}`, which is its own [`Space`]. A cursor holds the values of all rows.
#[derive(Debug)]
pub struct SparseCoordinate {
    rows: SparseRows,
    limits: Vec<(f64, f64)>,
    crossings: Vec<Crossing>,
    /// Where the crossings of each axis start.
    starts: Vec<usize>,
    scan: Scan,
}

impl SparseCoordinate {
    /// The first `rows` must be the identity, and the set must be bounded, with the origin inside.
    pub fn new(rows: SparseRows, limits: Vec<(f64, f64)>) -> Self {
        let (mut crossings, mut starts) = (Vec::new(), vec![0]);
        for axis in rows.transpose().iter() {
            crossings.extend(axis.iter().map(|&(row, rate)| {
                let (lower, upper) = limits[row];
                Crossing {
                    row,
                    rate,
                    reciprocal: 1.0 / rate,
                    limits: if rate > 0.0 { (lower, upper) } else { (upper, lower) },
                }
            }));
            starts.push(crossings.len());
        }
        Self { scan: Scan::new(rows.columns()), rows, limits, crossings, starts }
    }

    /// The work of a step along each axis.
    pub fn sweep_work(&self) -> u64 {
        WORK.0 * self.sweep() + WORK.1 * self.crossings.len() as u64
    }

    /// Moves to the given `share` of the way along the chord of an axis. Gives the number of rows that it changes.
    #[inline(always)]
    fn slide(&self, values: &mut [f64], axis: usize, share: f64) -> u64 {
        let crossings = &self.crossings[self.starts[axis]..self.starts[axis + 1]];
        let narrowed = |(back, ahead): (f64, f64), Crossing { row, reciprocal, limits, .. }: &Crossing| {
            let (behind, before) = ((limits.0 - values[*row]) * reciprocal, (limits.1 - values[*row]) * reciprocal);
            (if behind > back { behind } else { back }, if before < ahead { before } else { ahead })
        };
        let (back, ahead) = crossings.iter().fold((f64::NEG_INFINITY, f64::INFINITY), narrowed);
        let length = back + share * (ahead - back);
        crossings.iter().for_each(|crossing| values[crossing.row] += length * crossing.rate);
        crossings.len() as u64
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

    #[inline(always)]
    fn step(&self, Chain { cursor, memory, rng }: &mut Chain, _: f64) -> Result<Tally, OracleError> {
        let axis = self.scan.next(&mut memory.position);
        Ok(Tally::step(true, WORK.0 + WORK.1 * self.slide(&mut cursor.0, axis, rng.random())))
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
            self.slide(&mut values, axis, if rng.random() { 0.05 } else { 0.95 });
        }
        Ok(Cursor(Lanes::from_slice(&values, 0.0)))
    }

    fn refresh(&self, cursor: &mut Cursor) {
        let (point, forms) = cursor.0[..self.rows.rows()].split_at_mut(self.rows.columns());
        forms.iter_mut().zip(point.len()..).for_each(|(value, row)| *value = self.rows.dot(row, point));
    }
}
