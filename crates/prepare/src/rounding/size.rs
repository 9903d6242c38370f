//! What rounding a set would take, known before it is tried.

use isotrope_linalg_kernels::{Multiple, fit_in_memory};
use isotrope_oracles::MOST_GRAM_ROWS;

use crate::{PrepareError, Presolved};

/// The most rows times dimensions of a body whose rows are too many to store their products. Each of its
/// reflections reads that many numbers.
pub(crate) const MOST_TALL_ENTRIES: usize = 50_000_000;

/// The size of a presolved set as a dense polytope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseSize {
    /// The distinct variables and inequalities.
    pub rows: usize,
    /// The dimension.
    pub dimension: usize,
    /// Whether so few rows are not coordinates that the coordinate walk's steps take constant time.
    simple: bool,
}

impl Presolved<'_> {
    /// Its size as a dense polytope.
    pub fn dense_size(&self) -> DenseSize {
        let leads = |(j, class): &(usize, &Option<Multiple>)| class.is_some_and(|class| class.leader == *j);
        let (rows, dimension) = (self.classes.iter().enumerate().filter(leads).count(), self.findings().dimension);
        DenseSize { rows, dimension, simple: rows <= dimension + 2 }
    }
}

impl DenseSize {
    /// Fails if it would not fit in memory.
    pub fn check(self) -> Result<(), PrepareError> {
        let Self { rows, dimension, .. } = self;
        let fits = rows <= MOST_GRAM_ROWS || rows.saturating_mul(dimension) <= MOST_TALL_ENTRIES;
        if !fits {
            return Err(PrepareError::TooLarge { rows, dimension });
        }
        // The rows, their products, and a transform with its inverse.
        let numbers = rows * (dimension + if rows <= MOST_GRAM_ROWS { rows } else { 0 }) + 2 * dimension * dimension;
        if fit_in_memory(numbers) { Ok(()) } else { Err(PrepareError::NoMemory(8e-9 * numbers as f64)) }
    }

    /// About the counted work of rounding it, warming up, and drawing so many effective samples.
    pub fn work(self, ess: usize) -> f64 {
        let (m, n) = (self.rows as f64, self.dimension as f64);
        m * n * (n + 1000.0) + ess as f64 * n * if self.simple { 600.0 } else { 10.0 * m }
    }
}
