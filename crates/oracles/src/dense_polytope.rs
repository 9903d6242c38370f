//! A full-dimensional polytope as a body: the fast path of every Euclidean walk.
//!
//! A cursor holds the row values `A x` and not `x`. The last `n` rows form a *frame*: they are independent, so their
//! values fix the point, and they are the body's readout.

use std::ops::Range;
use std::sync::OnceLock;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use isotrope_linalg_kernels::passes::{self, Normals, Path, Walls};
use isotrope_linalg_kernels::{Lanes, SparseRows, dense};

use crate::sparse_axes::SparseAxes;
use crate::{Body, Chords, Cursor, OracleError, Reflection};

/// With more rows their products would take over 2 GB, and each reflection computes those that it needs.
pub const MOST_GRAM_ROWS: usize = 16_000;
/// Rows that are multiplied together when velocities are encoded. Smaller bands skip more zeros.
const BAND: usize = 96;
/// The work of a pass that is not in its loop: the reductions, and the wait for their result.
const PASS_OVERHEAD: u64 = 100;

/// The body `{x : lower <= A x <= upper}`.
#[derive(Debug)]
pub struct DensePolytope {
    rows: usize,
    dimension: usize,
    /// `A` by padded columns, with rows of unit length.
    columns: Lanes,
    lower: Lanes,
    upper: Lanes,
    frame_inverse: Mat<f64>,
    /// For each column, the whole blocks of rows outside which it is zero.
    column_spans: Vec<Range<usize>>,
    /// For each band of rows, the columns outside which it is zero.
    band_spans: Vec<Range<usize>>,
    gram: OnceLock<Lanes>,
    reciprocals: OnceLock<Lanes>,
    sparse_axes: Option<SparseAxes>,
}

impl DensePolytope {
    /// Builds the body from `A` and the `(lower, upper)` limits of its rows, which must hold the origin strictly.
    /// The last `n` rows must be independent, and `frame_inverse` must be their inverse.
    pub fn new(matrix: MatRef<'_, f64>, limits: &[(f64, f64)], mut frame_inverse: Mat<f64>) -> Self {
        let (rows, dimension) = matrix.shape();
        let padded = Lanes::padded(rows);
        let lengths: Vec<f64> = matrix.row_iter().map(|row| row.norm_l2().max(f64::MIN_POSITIVE)).collect();
        let mut columns = Lanes::filled(padded * dimension, 0.0);
        let mut unit = MatMut::from_column_major_slice_mut(&mut columns, padded, dimension).get_mut(..rows, ..);
        dense::for_column_blocks(unit.rb_mut(), |first, mut block| {
            block.copy_from(matrix.subcols(first, block.ncols()));
            block
                .col_iter_mut()
                .for_each(|column| column.iter_mut().zip(&lengths).for_each(|(a, length)| *a /= length));
        });
        for (column, length) in frame_inverse.col_iter_mut().zip(&lengths[rows - dimension..]) {
            column.iter_mut().for_each(|value| *value *= length);
        }
        let (lower, upper): (Vec<_>, Vec<_>) =
            limits.iter().zip(&lengths).map(|(limit, length)| (limit.0 / length, limit.1 / length)).unzip();
        let unit = MatRef::from_column_major_slice(&columns, padded, dimension);
        let column_span = |j| {
            let span = dense::column_support(unit.subcols(j, 1).transpose());
            span.start / Lanes::BLOCK * Lanes::BLOCK..Lanes::padded(span.end)
        };
        let band_span = |first| dense::column_support(unit.subrows(first, BAND.min(padded - first)));
        Self {
            rows,
            dimension,
            column_spans: (0..dimension).map(column_span).collect(),
            band_spans: (0..padded).step_by(BAND).map(band_span).collect(),
            columns,
            lower: Lanes::from_slice(&lower, f64::NEG_INFINITY),
            upper: Lanes::from_slice(&upper, f64::INFINITY),
            frame_inverse,
            gram: OnceLock::new(),
            reciprocals: OnceLock::new(),
            sparse_axes: None,
        }
    }

    /// Makes chords follow other axes than the coordinates: `n` independent directions that each change few rows.
    /// Each row of `axes` holds the changes along one, in the rows of `A` scaled to unit length.
    #[must_use]
    pub fn with_sparse_axes(self, axes: &SparseRows) -> Self {
        Self { sparse_axes: Some(SparseAxes::new(axes, self.walls(0..self.rows))), ..self }
    }

    /// The point with the given readout.
    pub fn point_of(&self, readout: &[f64]) -> Vec<f64> {
        dense::apply(self.frame_inverse.as_ref(), readout)
    }

    fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.columns, self.lower.len(), self.dimension)
    }

    #[inline]
    fn walls(&self, rows: Range<usize>) -> Walls<'_> {
        Walls { lower: &self.lower[rows.clone()], upper: &self.upper[rows] }
    }

    /// The part of a padded `m x n` matrix that belongs to `axis` and can differ from zero.
    #[inline]
    fn span_of<'a>(&self, matrix: &'a [f64], axis: usize) -> &'a [f64] {
        &matrix[axis * self.lower.len()..][self.column_spans[axis].clone()]
    }

    fn reciprocals(&self) -> &[f64] {
        self.reciprocals.get_or_init(|| {
            let mut all = self.columns.clone();
            all.iter_mut().for_each(|value| *value = passes::reciprocal(*value));
            all
        })
    }

    fn gram(&self) -> Option<&[f64]> {
        // In few dimensions, computing a column of products is about as quick as fetching it from a large matrix.
        if self.rows > (200 * self.dimension).clamp(4000, MOST_GRAM_ROWS) {
            return None;
        }
        // Not `get_or_init`: a thread that waits for the parallel product may take up a task that asks for it again.
        if self.gram.get().is_none() {
            let size = self.lower.len();
            let mut gram = Lanes::filled(size * size, 0.0);
            dense::gram(MatMut::from_column_major_slice_mut(&mut gram, size, size), self.matrix());
            self.gram.get_or_init(|| gram);
        }
        self.gram.get().map(|gram| &**gram)
    }
}

impl Body for DensePolytope {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn cursor(&self, point: &[f64]) -> Cursor {
        Cursor(Lanes::from_slice(&dense::apply(self.matrix(), point), 0.0))
    }

    fn point(&self, cursor: &Cursor) -> Vec<f64> {
        self.point_of(self.readout(cursor))
    }

    fn readout<'a>(&self, cursor: &'a Cursor) -> &'a [f64] {
        &cursor.0[self.rows - self.dimension..self.rows]
    }

    fn reach(&self, direction: &[f64]) -> Result<f64, OracleError> {
        let reciprocals: Vec<_> = self.cursor(direction).0.iter().map(|&rate| passes::reciprocal(rate)).collect();
        Ok(passes::chord(self.walls(0..reciprocals.len()), &vec![0.0; reciprocals.len()], &reciprocals).1)
    }

    fn as_chords(&self) -> Option<&dyn Chords> {
        if let Some(axes) = &self.sparse_axes {
            return Some(axes);
        }
        self.reciprocals();
        Some(self)
    }

    fn as_reflection(&self) -> Option<&dyn Reflection> {
        self.gram();
        Some(self)
    }
}

impl Chords for DensePolytope {
    fn axis_chord(&self, cursor: &Cursor, axis: usize) -> Result<(f64, f64), OracleError> {
        let span = self.column_spans[axis].clone();
        Ok(passes::chord(self.walls(span.clone()), &cursor.0[span], self.span_of(self.reciprocals(), axis)))
    }

    fn move_along_axis(&self, cursor: &mut Cursor, axis: usize, distance: f64) -> u64 {
        let direction = self.span_of(&self.columns, axis);
        passes::add_scaled(&mut cursor.0[self.column_spans[axis].clone()], distance, direction);
        direction.len() as u64 + PASS_OVERHEAD
    }
}

impl Reflection for DensePolytope {
    fn velocity_length(&self) -> usize {
        self.lower.len()
    }

    fn encode_velocities(&self, velocities: &[f64], encoded: &mut [f64]) {
        let (length, count) = (self.velocity_length(), velocities.len() / self.dimension);
        let velocities = MatRef::from_column_major_slice(velocities, self.dimension, count);
        let mut encoded = MatMut::from_column_major_slice_mut(encoded, length, count);
        for (first, span) in (0..length).step_by(BAND).zip(&self.band_spans) {
            let band = first..length.min(first + BAND);
            let rows = self.matrix().get(band.clone(), span.clone());
            dense::multiply(encoded.rb_mut().get_mut(band, ..), rows, velocities.get(span.clone(), ..));
        }
    }

    fn scratch_length(&self) -> usize {
        self.velocity_length()
    }

    fn fly(&self, paths: &mut [Path<'_>], cap: u64, scratch: &mut [f64]) -> Result<u64, OracleError> {
        let (rows, dimension) = (self.lower.len() as u64, self.dimension as u64);
        let (normals, pass) = match self.gram() {
            Some(gram) => (Normals::Gram(gram), rows),
            None => (Normals::Rows { columns: &self.columns, scratch }, rows * (1 + dimension)),
        };
        passes::fly(self.walls(0..self.lower.len()), normals, paths, cap);
        let encoding = dimension * (20 + rows / 6);
        Ok(paths.iter().map(|path| (path.reflections + 2) * (pass + PASS_OVERHEAD) + encoding).sum())
    }
}
